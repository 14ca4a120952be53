// What only a real Impala does, as its source and manual describe it. The lab has none.
import { expect, test } from 'vitest';
import { SqlError } from '../src/hive/server/sql-error.ts';
import { columnOf, parseDescribe } from '../src/impala/columns.ts';
import { connectionSchema } from '../src/impala/connection.ts';
import { impalaSource } from '../src/impala/connector.ts';
import { impalaDialect } from '../src/impala/dialect.ts';
import { explain } from '../src/impala/errors.ts';
import { flavourOf } from '../src/impala/flavour.ts';
import { ImpalaSession } from '../src/impala/session.ts';
import { Axis } from '../src/sql/axis.ts';
import { conditionSql } from '../src/sql/filter.ts';

const { signal } = new AbortController();
const flavourWith = (options: string[][], url = 'impala://h') =>
  flavourOf({ info: async () => 'Impala', query: async () => options }, connectionSchema.parse(url), signal);

test.each([
  ['impala://h', { host: 'h', port: 21_050, database: 'default', abort_on_error: true }],
  ['impala://etl:p%40ss@h/dw?transport=http&tls=true', { port: 28_000, user: 'etl', password: 'p@ss', tls: true }],
  [
    'jdbc:impala://h:1/dw;AuthMech=3;UID=etl;PWD=a=b;SSL=1;UseNativeQuery=1',
    { auth: 'plain', password: 'a=b', tls: true },
  ],
  ['jdbc:impala://h;UseSasl=0;AuthMech=3;UID=etl;PWD=', { auth: 'nosasl', user: 'etl' }],
  ['jdbc:hive2://h:21050/;auth=noSasl', { auth: 'nosasl', database: 'default' }],
])('reads %s', (url, fields) => expect(connectionSchema.parse(url)).toMatchObject(fields));

test.each([
  ['jdbc:impala://h;AuthMech=1', undefined],
  ['jdbc:impala://h;AuthMech=1;KrbRealm=R;KrbHostFQDN=lb;KrbServiceName=imp', 'imp/lb'],
  ['jdbc:hive2://h/;principal=impala/h@R', 'impala/h@R'],
  ['impala://h?kerberos_principal=etl@R&keytab_file=/k', undefined],
])('reads Kerberos in %s', (url, expected) => {
  const { auth, principal } = connectionSchema.parse(url);
  expect([auth, principal]).toEqual(['kerberos', expected]);
});

test('fails on damaged files, and counts bytes whatever UTF8_MODE is', async () => {
  const old = await flavourWith([['ABORT_ON_ERROR', '0']], 'impala://h?pool=root.etl');
  expect([old.settings, old.bytes('c'), old.nestedToo]).toEqual([
    { ABORT_ON_ERROR: 'true', REQUEST_POOL: 'root.etl' },
    'length(c)',
    undefined,
  ]);
  expect((await flavourWith([['UTF8_MODE', '1']])).bytes('c')).toBe('bytes(CAST(c AS string))');
});

test.each(['jdbc:impala://h;DelegationUID=bob', 'jdbc:hive2://h/;impala.doas.user=bob'])(
  'does not read with its own rights for %s',
  (url) => expect(() => connectionSchema.parse(url)).toThrow(/DelegationUID|doas/),
);

test('spells no timestamp before 1400, which would be NULL and match no row', async () => {
  const [dialect, flavour] = [impalaDialect(), await flavourWith([])];
  const time = columnOf({ name: 'at', type: 'timestamp' }, flavour);
  const first = "CAST('1400-01-01 00:00:00' AS timestamp)";
  const axis = new Axis(dialect, time, 'UTC', 'split');
  const old = axis.written('1000-01-01', 'split');
  expect([axis.ordinary[0], axis.is('>', old), axis.is('<=', old), axis.is('<', old)]).toEqual(
    ['>=', '>=', '<', '<'].map((operator) => `\`at\` ${operator} ${first}`),
  );
  expect(conditionSql(dialect, time, '1000-01-01', 'UTC')).toBe('1 = 0');
  const day = columnOf({ name: 'on', type: 'date' }, flavour);
  expect(conditionSql(dialect, day, '1000-01-01', 'UTC')).toContain("'1000-01-01'");
});

test('finds the nested columns that * leaves out of a query', async () => {
  const thrift = {
    run: (_sql, { settings }, use) =>
      use({
        columns: async () => [
          { name: 'id', type: 'int' },
          ...(settings.EXPAND_COMPLEX_TYPES ? [{ name: 'tags', type: 'string' }] : []),
        ],
      }),
  };
  const session = new ImpalaSession(thrift as never, await flavourWith([['EXPAND_COMPLEX_TYPES', '0']]));
  const columns = await session.describe('(select id, tags from a) t');
  expect(columns.map(({ name, type }) => `${name} ${type.kind}`)).toEqual(['id integer', 'tags unsupported']);
});

test("takes a Kudu table's primary key only if it is unique", () => {
  const headings = ['name', 'type', 'comment', 'primary_key', 'key_unique'];
  const rows = (unique: string) => [
    ['id', 'int', '', 'true', unique],
    ['v', 'string', '', 'false', ''],
  ];
  expect(parseDescribe(headings, rows('true'))).toMatchObject({ isKudu: true, key: ['id'] });
  expect(parseDescribe(headings.slice(0, 4), rows('')).key).toEqual(['id']);
  expect(parseDescribe(headings, rows('false')).key).toBeUndefined();
});

test.each([
  ["AnalysisException: Could not resolve table reference: 'a.b'", 'not_found', false],
  ["AuthorizationException: User 'a' does not have privileges to execute 'SELECT' on: a.b", 'access_denied', false],
  ['Admission for query exceeded timeout 60000ms in pool root.etl.', 'connection_failed', true],
  ['Failed to open HDFS file hdfs://n/a', 'source_changed', false],
])('explains "%s"', (detail, code, transient) =>
  expect(explain(new SqlError(detail))).toMatchObject({ code, transient }),
);

test('says which tables a step reads', async () => {
  const access = (options: object) =>
    impalaSource.access(impalaSource.schema.parse({ connection: 'impala://h/dw', ...options }), []);
  expect((await access({ table: 'Orders' })).reads).toEqual([{ database: 'dw', table: 'orders' }]);
  expect((await access({ query: 'select my_udf(a) from b.c' })).freeSql).toHaveLength(1);
});
