import { type ErrorCode, messageOf, TidegateError } from '@tidegate/job';
import { SqlError, withoutStack } from '../hive/server/sql-error.ts';

/** Impala's own failures. The rest are worded as Hive's are. */
const KINDS: readonly (readonly [RegExp, ErrorCode, hint: string])[] = [
  [
    /Invalid (or unknown )?(query handle|session id)|session expired|expired due to client inactivity|unreachable impalad/i,
    'connection_failed',
    'The server lost the session or one of its nodes. Run the job again.',
  ],
  [
    /Admission for query exceeded timeout|Rejected query from pool.*queue full/is,
    'connection_failed',
    'The pool is busy. Run the job later, or name another `pool`.',
  ],
  [
    /stale metadata|Failed to open HDFS file|invalid (file length|version number)/i,
    'source_changed',
    "The table's files have changed behind Impala's back. Run REFRESH on it, then the job.",
  ],
  [
    /Error (converting column|parsing row)/i,
    'bad_data',
    'Mend the file, or set abort_on_error=false in the connection to read such values as NULL.',
  ],
];

export function explain(error: unknown): TidegateError {
  if (!(error instanceof SqlError))
    return new TidegateError('source_failed', `Impala: ${messageOf(error)}`, {
      hint: 'Run the job again.',
      cause: error,
    });
  const fallback = error.code === 'bad_job' ? 'Correct the SQL; it should run as it is in impala-shell.' : error.hint;
  const [, code = error.code, hint = fallback] = KINDS.find(([pattern]) => pattern.test(error.detail)) ?? [];
  const message = `Impala: ${withoutStack(error.detail)}`;
  return new TidegateError(code, message, { hint, transient: code === 'connection_failed', cause: error });
}

export const inImpalasWords = <T>(call: Promise<T>): Promise<T> =>
  call.catch((error: unknown) => {
    throw error instanceof SqlError ? explain(error) : error;
  });
