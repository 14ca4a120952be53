import type { Limits } from '@tidegate/engine/contract';
import { setupFor } from './credentials.ts';
import { type Attempt, explain, noKeytab, SignInFailed } from './errors.ts';
import { type GssCall, withGssContext } from './helper.ts';

export interface SignIn extends Attempt {
  limits: Limits | undefined;
  signal: AbortSignal | undefined;
}

/** The protections of RFC 4752, as bits. */
const LAYER = { none: 1, integrity: 2 };

async function withTicket<T>(
  signIn: SignIn,
  spnego: boolean,
  use: (token: string, ask: (call: GssCall) => Promise<string>) => Promise<T>,
): Promise<T> {
  const { account, service, limits, signal } = signIn;
  const setup = await setupFor(account, limits);
  if (!setup) throw noKeytab(signIn);
  try {
    return await withGssContext(setup, signal, async (ask) =>
      use(await ask({ op: 'start', service, principal: setup.principal, spnego }), ask),
    );
  } catch (error) {
    throw explain(error, signIn);
  }
}

/** An Authorization header. It serves one request, to that service alone. */
export const negotiateHeader = (signIn: SignIn): Promise<string> =>
  withTicket(signIn, true, async (token) => `Negotiate ${token}`);

/**
 * SASL's GSSAPI mechanism, in which the server proves who it is too. `exchange` sends a token and returns the answer.
 * The token that this returns is the last one.
 */
export function saslGssapi(signIn: SignIn, exchange: (token: Buffer) => Promise<Buffer>): Promise<Buffer> {
  const send = async (token: string): Promise<string> =>
    (await exchange(Buffer.from(token, 'base64'))).toString('base64');
  return withTicket(signIn, false, async (ticket, ask) => {
    const proven = await ask({ op: 'step', token: await send(ticket) });
    const [offered = 0] = Buffer.from(await ask({ op: 'unwrap', token: await send(proven) }), 'base64');
    // The library's `wrap` replaces whatever it is given with the choice of no protection.
    if (!(offered & LAYER.none)) {
      const qop = offered & LAYER.integrity ? 'auth-int' : 'auth-conf';
      throw new SignInFailed(
        'unsupported',
        `${signIn.server} requires the SASL protection ${qop}, which is not supported.`,
        {
          hint: 'Use a server with the HTTP transport, or with TLS and hive.server2.thrift.sasl.qop=auth.',
        },
      );
    }
    return Buffer.from(await ask({ op: 'wrap', token: Buffer.of(LAYER.none, 0, 0, 0).toString('base64') }), 'base64');
  });
}
