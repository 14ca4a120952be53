import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf, TidegateError } from '@tidegate/job';
import * as z from 'zod';

const exceptionSchema = z.object({
  RemoteException: z.object({ exception: z.string(), message: z.string().nullish() }),
});

/** This NameNode cannot serve, but another one may. */
export class Unavailable extends Error {}
export class Standby extends Unavailable {}

export function parseJson<T>(schema: z.ZodType<T>, body: string): T | undefined {
  try {
    return schema.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

export const bodyOf = (response: IncomingMessage): Promise<string> =>
  text(response).catch((error: unknown) => Promise.reject(new Unavailable(messageOf(error))));

export function refusal(status: number, body: string, path: string, user: string): Error {
  const remote = parseJson(exceptionSchema, body)?.RemoteException;
  const exception = remote?.exception ?? `HTTP ${status}`;
  // A URL may carry a delegation token.
  const reason = (remote?.message?.split('\n')[0] ?? exception).replaceAll(
    /\bhttps?:\/\/\S+|\S*\bdelegation=\S+/g,
    '(a URL)',
  );
  if (exception === 'StandbyException' || exception === 'ObserverRetryOnActiveException') {
    return new Standby('it is a standby');
  }
  if (exception === 'FileNotFoundException') {
    return new TidegateError('not_found', `${path} does not exist in HDFS.`, { hint: 'Check the path.' });
  }
  if (status === 401 || /AccessControl|Security|Authorization/.test(exception)) {
    return new TidegateError('access_denied', `HDFS denies "${user}" access to ${path}: ${reason}`, {
      hint: 'Grant that user access, or connect as another.',
    });
  }
  if (!remote) return new Unavailable(`it answered ${exception}`);
  return new TidegateError('source_failed', `HDFS failed on ${path}: ${reason}`, {
    hint: 'Check the state of HDFS.',
    transient: status >= 500 || /^(Retriable|SafeMode|BlockMissing|IO)Exception$|^InvalidToken$/.test(exception),
  });
}
