import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { connectionSchema } from '../../src/hive/connection.ts';
import { hiveSource } from '../../src/hive/connector.ts';
import { meaningfulSetting, withoutSecrets } from '../../src/hive/init-sql.ts';

const problems = (schema, value) =>
  schema
    .safeParse(value)
    .error?.issues.map(({ message }) => message)
    .join() ?? 'none';

describe('connection', () => {
  test('a URL, a JDBC URL and an object say the same', () => {
    const expected = connectionSchema.parse({
      host: 'h.example',
      port: 10_001,
      database: 'dw',
      user: 'etl',
      password: 'p@ss',
      transport: 'http',
      http_path: 'gate/hive',
      tls: true,
      webhdfs: ['n1:9870', 'n2:9870'],
    });
    const options = 'transport=http&http_path=gate%2Fhive&tls=true&webhdfs=n1:9870,n2:9870';
    expect(connectionSchema.parse(`hive://etl:p%40ss@h.example:10001/dw?${options}`)).toEqual(expected);
    const jdbc = 'transportMode=http;httpPath=gate/hive;ssl=true;user=etl;password=p@ss;webhdfs=n1:9870,n2:9870';
    expect(connectionSchema.parse(`jdbc:hive2://h.example:10001/dw;${jdbc}`)).toEqual(expected);
    expect(connectionSchema.parse('jdbc:hive2://[::1]/;auth=noSasl')).toMatchObject({ host: '[::1]', auth: 'nosasl' });
  });

  test('any user and password survive a URL', () => {
    const text = fc.string({ unit: 'grapheme', minLength: 1 });
    fc.assert(
      fc.property(text, text, (user, password) => {
        const url = `hive://${encodeURIComponent(user)}:${encodeURIComponent(password)}@h:1`;
        expect(connectionSchema.parse(url)).toMatchObject({ user, password, host: 'h', port: 1 });
      }),
      { seed: 1 },
    );
  });

  test('an error never repeats a password that was not encoded', () => {
    const mark = fc.constantFrom('@', '/', '?', '#', ';', '%', '&', '=', ':', ' ');
    fc.assert(
      fc.property(fc.array(mark, { minLength: 1, maxLength: 4 }), fc.constantFrom('', '12'), (marks, start) => {
        const password = start + marks.map((one) => `${one}s3cret`).join('');
        expect(problems(connectionSchema, `hive://etl:${password}@h:1/db`)).not.toContain('s3cret');
      }),
      { seed: 2, numRuns: 2000 },
    );
  });

  test.for([
    ['hive://h?webhfds=n:1', /unknown URL option "webhfds". Did you mean "webhdfs"/],
    ['jdbc:hive2://h/db?tez.queue.name=q', /init_sql/],
    ['jdbc:hive2://h/db;principal=hive', /such as hive\/_HOST@EXAMPLE.COM/],
    ['jdbc:hive2://a:2181,b:2181/;serviceDiscoveryMode=zooKeeper', /ZooKeeper/],
    ['hive://h?tls=maybe', /true or false/],
    ['hive://h?tls=true&tls=false', /twice/],
    ['hive://h?ca_file=/a.pem', /add tls=true/],
    ['hive://u:p@h?auth=nosasl', /checks no password/],
    ['hive://h?webhdfs=http://n:9870', /host:port/],
    ['mysql://h', /expected hive:\/\//],
  ])('%s is refused', ([url, message]) => {
    expect(problems(connectionSchema, url)).toMatch(message);
  });
});

describe('options', () => {
  const job = (options) => problems(hiveSource.schema, { connection: 'hive://h', ...options });

  test.for([
    [{}, /either table or query/],
    [{ table: 't', query: 'select 1' }, /either table or query/],
    [{ table: 't; drop table u' }, /dw.orders/],
    [{ query: 'select 1', partition: { dt: '1' } }, /WHERE/],
    [{ query: 'select 1; select 2' }, /one statement/],
    [{ query: 'drop table t' }, /expected a SELECT/],
    [{ table: 't', init_sql: 'set a=1; drop table t' }, /only SET/],
    [{ table: 't', init_sql: ["create function f as 'F'"] }, /only SET/],
    [{ table: 't', queue: 'a; drop' }, /queue name/],
    [{ table: 't', scratch: '/' }, /expected a folder/],
    [{ table: 't', scratch: '/tmp/../warehouse' }, /expected a folder/],
  ])('%j is refused', ([options, message]) => {
    expect(job(options)).toMatch(message);
  });

  test('init_sql takes a script or a list', () => {
    const script = "-- tuning\nSET a.b=1; use dw; ADD JAR hdfs:///x.jar; create temporary function f as 'F';";
    expect(job({ table: '`dw`.t', init_sql: script })).toBe('none');
    expect(job({ query: '/* daily */ select 1;', init_sql: ['create temporary macro m(x int) x + 1'] })).toBe('none');
  });

  test('only settings known to be tuning leave the files readable', () => {
    expect(meaningfulSetting(['SET tez.queue.name=a', 'set hive.exec.parallel = true', 'USE dw'])).toBeUndefined();
    expect(meaningfulSetting(['SET parquet.column.index.access=true'])).toBe('parquet.column.index.access');
  });

  test('a secret setting is masked', () => {
    expect(withoutSecrets('SET fs.s3a.secret.key=abc')).toBe('SET fs.s3a.secret.key=***');
  });
});
