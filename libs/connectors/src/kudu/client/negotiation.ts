import { rpcError, securedCluster, Setback } from './errors.ts';
import type { Link } from './link.ts';
import type { Messages } from './messages.ts';
import { decode, encode } from './protocol.ts';

const CALL_ID = { negotiation: -33, context: -3 };
const STEP = { success: 0, negotiate: 1, initiate: 2 };
const APPLICATION_FEATURE_FLAGS = 1;
const PLAIN = { name: 'PLAIN' };

function refusalOf(fault: Messages['RpcFault'], address: string): Error {
  if (/encrypt/i.test(fault.message)) return securedCluster(address, 'encryption');
  if (/authenticat|sasl|mechanism/i.test(fault.message)) return securedCluster(address, 'authentication');
  // A server that is short of time says so in many ways, with no code of its own.
  if (/timed? ?out|unavailable/i.test(fault.message)) return new Setback('move', `${address}: ${fault.message}`);
  return rpcError(fault, address, 'connection_failed');
}

/** Says who is calling. Kudu takes the name on trust: PLAIN's password is never looked at. */
export async function negotiate(link: Link, user: string, timeoutMs: number): Promise<void> {
  const step = async (request: Messages['Negotiation']): Promise<Messages['Negotiation']> => {
    const reply = await link.exchange({ callId: CALL_ID.negotiation }, encode('Negotiation', request), timeoutMs);
    if (reply.isError) throw refusalOf(decode('RpcFault', reply.message), link.address);
    return decode('Negotiation', reply.message);
  };
  const offer = await step({
    step: STEP.negotiate,
    features: [APPLICATION_FEATURE_FLAGS],
    mechanisms: [PLAIN],
    authentications: [{ sasl: {} }],
  });
  if (!offer.mechanisms.some(({ name }) => name === PLAIN.name)) throw securedCluster(link.address, 'authentication');
  const outcome = await step({ step: STEP.initiate, mechanisms: [PLAIN], token: Buffer.from(`\0${user}\0none`) });
  if (outcome.step !== STEP.success) throw securedCluster(link.address, 'authentication');
  link.send({ callId: CALL_ID.context }, encode('ConnectionContext', { user: { name: user } }));
}
