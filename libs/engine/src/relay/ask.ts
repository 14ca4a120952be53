import { TidegateError } from '@tidegate/job';
import type { Relay, RunContext } from '../contract/index.ts';
import { toJson } from '../run/to-json.ts';
import { PROTOCOL, type Call, type Reply } from './messages.ts';

/** Makes a call in another pool. Its notes, statements and error come out as if it had been made here. */
export async function askPool<Result>(
  relay: Relay,
  call: Omit<Call, 'protocol'>,
  context: Pick<RunContext, 'note' | 'statement'>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  signal?.throwIfAborted();
  const reply = await relay.call(toJson({ protocol: PROTOCOL, ...call }), signal);
  const { events, result, error } = reply as unknown as Reply;
  for (const event of events) {
    if (event.kind === 'note') context.note(event.text);
    if (event.kind === 'statement') context.statement(event.system, event.sql);
  }
  if (error) throw new TidegateError(error.code, error.message, error);
  return result as Result;
}
