// What differs between Impala and a HiveServer2 that stands in for it.
import { COUNT_THE_DATA } from '../hive/server/server.ts';
import type { Session } from '../hive/server/session.ts';
import type { ImpalaConnection } from './connection.ts';

type Settings = Record<string, string>;

export interface Flavour {
  /** Sent with every statement. */
  settings: Settings;
  /** Makes `*` list nested columns too, where the server has to be told and can be. */
  nestedToo?: Settings;
  /** What the server puts before the names of `SELECT * FROM … t`. */
  namePrefix: string;
  /** The length in bytes of text or bytes. */
  bytes(value: string): string;
  /** As `Dialect.clock`, where that does not suit. */
  clock?: string;
}

const OWN_ZONE = "concat('GMT', date_format(current_timestamp(), 'xxx'))";

const STAND_IN: Flavour = {
  settings: { ...COUNT_THE_DATA, 'hive.vectorized.execution.ptf.enabled': 'false' },
  namePrefix: 't.',
  bytes: (value) => `octet_length(${value})`,
  clock: `SELECT CAST(to_utc_timestamp(current_timestamp(), ${OWN_ZONE}) AS string), CAST(current_timestamp() AS string)`,
};

/** One option that a server does not know fails the statement, so it is asked which it has. */
export async function flavourOf(
  session: Pick<Session, 'info' | 'query'>,
  { pool, abort_on_error }: ImpalaConnection,
  signal: AbortSignal,
): Promise<Flavour> {
  if (!/impala/i.test(await session.info('product', signal))) {
    // Hive would replace `${...}` even inside a quoted value.
    await session.query('SET hive.variable.substitute=false', { brief: true, signal });
    return STAND_IN;
  }
  const options = new Map((await session.query('SET ALL', { signal })).map(([name, value]) => [name, value]));
  const countsCharacters = /^(1|true)$/i.test(options.get('UTF8_MODE') ?? '');
  return {
    settings: { ABORT_ON_ERROR: String(abort_on_error), ...(pool && { REQUEST_POOL: pool }) },
    ...(options.has('EXPAND_COMPLEX_TYPES') && { nestedToo: { EXPAND_COMPLEX_TYPES: 'true' } }),
    namePrefix: '',
    // bytes() takes no BINARY.
    bytes: (value) => (countsCharacters ? `bytes(CAST(${value} AS string))` : `length(${value})`),
  };
}
