// The process that holds one account's tickets. GSSAPI takes its keytab and ticket cache from the environment.
import { createRequire } from 'node:module';
import type { GssAnswer, GssCall, GssRequest } from './helper.ts';

/** What is used of the optional package. Tokens are in base64. */
interface Library {
  GSS_MECH_OID_KRB5: number;
  GSS_MECH_OID_SPNEGO: number;
  initializeClient(service: string, options: { principal?: string; mechOID: number }): Promise<Context>;
}
type Context = Record<'step' | 'wrap' | 'unwrap', (token: string) => Promise<string | null>>;

const contexts = new Map<number, Context>();
let library: Library | undefined;

async function perform(id: number, call: GssCall): Promise<string | null> {
  if (call.op === 'start') {
    library ??= createRequire(import.meta.url)('kerberos') as Library;
    const mechOID = call.spnego ? library.GSS_MECH_OID_SPNEGO : library.GSS_MECH_OID_KRB5;
    const context = await library.initializeClient(call.service, { principal: call.principal, mechOID });
    contexts.set(id, context);
    return context.step('');
  }
  if (call.op !== 'end') return contexts.get(id)?.[call.op](call.token) ?? null;
  contexts.delete(id);
  return null;
}

// In turn, since renewing a ticket empties the cache that another call may be reading.
let turn = Promise.resolve();
process.on('message', ({ id, context, call }: GssRequest) => {
  turn = turn.then(async () => {
    const answer: GssAnswer = await perform(context, call).then(
      (token) => ({ id, token: token ?? '' }),
      (error: Error) => ({ id, error: error.message, isInstalled: library !== undefined }),
    );
    process.send?.(answer, undefined, undefined, () => {});
  });
});

// A parent that is told to stop still needs tickets, to finish or to clean up.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
// An ordinary exit would wait for a call to a silent KDC.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
