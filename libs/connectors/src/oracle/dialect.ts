import type oracledb from 'oracledb';
import type { CataloguedDialect } from '../sql/dialect.ts';
import { doubleQuoted } from '../sql/names.ts';
import { DAY_AND_TIME } from './columns.ts';
import { type OracleConnection, tableNameOf } from './connection.ts';
import { catalog, inspect } from './dictionary.ts';
import { explain, isFull, isLinkFull } from './errors.ts';
import { pin } from './flashback.ts';
import { hashing } from './hashing.ts';
import { text, time } from './literals.ts';
import { OracleSession } from './session.ts';

const clockOf = (now: string): string => `TO_CHAR(${now}, '${DAY_AND_TIME}.FF6')`;

export const ORACLE: CataloguedDialect<OracleConnection, oracledb.Connection> = {
  name: 'oracle',
  product: 'Oracle',
  address: ({ host, port, service, sid }) =>
    `oracle://${host}:${port}${service === undefined ? `?sid=${sid}` : `/${service}`}`,
  connect: (connection, context) => OracleSession.open(connection, context),
  isFull,
  isLinkFull,
  explain,
  quote: doubleQuoted,
  tableName: tableNameOf,
  text,
  time,
  // FETCH FIRST came with Oracle 12.
  limit: (select, rows) => `SELECT * FROM (${select}) WHERE ROWNUM <= ${rows}`,
  clock: `SELECT ${clockOf('SYS_EXTRACT_UTC(SYSTIMESTAMP)')}, ${clockOf('SYSTIMESTAMP')} FROM DUAL`,
  inspect,
  pin,
  hashing,
  catalog,
};
