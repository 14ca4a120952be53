import { convert } from '@tidegate/seatunnel';
import { describe, expect, test } from 'vitest';
import { parseVariables } from '../src/input.ts';
import { parseLaunch } from '../src/launchers/flags.ts';
import { identityOf } from '../src/seatunnel/identity.ts';
import { withoutPasswords } from '../src/seatunnel/passwords.ts';

describe('flags', () => {
  const parse = (line: string) => parseLaunch(line.split(' ')[0] ?? '', line.split(' ').slice(1));

  test.each([
    [
      'start-waterdrop.sh -c f -m local[4] -e client -q etl -i a=1,b=2 -t',
      { queue: 'etl', variable: ['a=1,b=2'], check: true },
    ],
    ['seatunnel.sh --config f --deploy-mode local -cn prod -cj false --async -n x', { name: 'x', async: true }],
    ['seatunnel.sh -c f -i a=1,b=[x,y=2],c="p,q=3" -i d=1,2', { variable: ['a=1', 'b=[x,y=2]', 'c="p,q=3"', 'd=1,2'] }],
    ['start-seatunnel-spark-3-connector-v2.sh --config=f --master spark://h:7077 --deploy-mode cluster', {}],
    ['start-seatunnel-flink.sh --config f --run-mode run -m yarn-cluster -ynm job -p 4 -d -yqu etl', { queue: 'etl' }],
    [
      'start-seatunnel-flink-15-connector-v2.sh -c f -e run-application --target remote -Da=b -D yarn.application.queue=etl',
      { queue: 'etl' },
    ],
  ])('%s', (line, expected) => expect(parse(line)).toMatchObject({ config: 'f', ...expected }));

  test("those that control SeaTunnel's engine are refused", () => {
    expect(() => parse('seatunnel.sh -c f -r 123')).toThrow("-r controls SeaTunnel's own engine");
  });
});

const fileWith = (input: string, table = 'orders') => `input { ${input} }\nfilter {}
  output { clickhouse { host = "h:8123", database = ads, table = ${table}, password = pw0\${?pw} } }`;
const onClickHouse = (query: string, database = 'd') =>
  `jdbc { url = "jdbc:clickhouse://h:8123/"${database}, table = "(${query}) x", table_name = t }`;

describe('what makes two launches the same', () => {
  function identity(
    fileName: string,
    variables: Record<string, string> = {},
    {
      where = Object.keys(variables)
        .filter((name) => name !== 'pw')
        .map((name) => `${name} = '"\${${name}}"'`)
        .join(' and ') || 'a',
      table = 'orders',
      input = `hive { pre_sql = "select a from d.t where ${where}", table_name = t }`,
      queue,
    }: { where?: string; table?: string; input?: string; queue?: string } = {},
  ) {
    return identityOf(convert(fileWith(input, table), { fileName, variables, queue, timezone: 'UTC' }), fileName);
  }

  test.each([
    ['/jobs/orders daily.conf', 'orders-daily'],
    ['/jobs/订单_v2.conf', '订单_v2'],
    ['/tmp/orders_2026-01-31_48213.conf', 'orders'],
    ['/exec/12/34/seatunnel_5678_91011.json', 'ads.orders'],
    ['/tmp/tmp.aB3dE6gH9j', 'ads.orders'],
    ['/tmp/orders-a8Fk2Q.conf', 'orders'],
    ['/dev/fd/63', 'ads.orders'],
  ])('%s is the job %s', (file, name) => expect(identity(file).name).toBe(name));

  test('another Kudu makes another load, and another topic another job', () => {
    const launch = (master: string, topic: string) => {
      const input = `kudu { kudu_master = ${master}, kudu_table = "t_"\${dt}, table_name = t }`;
      const text = `input { ${input} }\noutput { kafka { topic = ${topic}, producer.bootstrap.servers = k } }`;
      const fileName = '/jobs/a.conf';
      return identityOf(convert(text, { fileName, variables: { dt: '20260131' }, timezone: 'UTC' }), fileName);
    };
    expect(launch('east', 'a').load).not.toBe(launch('west', 'a').load);
    expect(launch('east', 'a').keys[0]).not.toBe(launch('east', 'b').keys[0]);
  });

  test('a file that is written for each run is one job, and its text names the load', () => {
    const [first, again, next] = [
      ['a8Fk2Q', '20260130'],
      ['zzTop1', '20260130'],
      ['Qq7x0P', '20260131'],
    ].map(([random, where]) => identity(`/tmp/tmp.${random}`, {}, { where: `dt = ${where}` }));
    expect(next?.keys).toEqual(first?.keys);
    expect(again).toMatchObject({ load: first?.load, date: '2026-01-30' });
    expect(next?.load).not.toBe(first?.load);
  });

  test('a date among the variables names the load, even after an edit', () => {
    const day = { dt: '2026-01-31' };
    const { load } = identity('/exec/1001/orders.conf', day);
    expect(load).toBeDefined();
    expect(identity('/exec/1002/orders.conf', day, { where: `dt = '"\${dt}"' and mended` }).load).toBe(load);
    expect(identity('/exec/1001/refunds.conf', day).load).not.toBe(load);
    expect(identity('/exec/1001/orders.conf', { ...day, hour: '05' }).load).not.toBe(load);
  });

  test("a repeat is the same load in another queue, and in the scheduler's next folder", () => {
    const inQueue = (queue: string) => identity('/x/seatunnel_1_2.conf', {}, { where: 'dt = 20260131', queue }).load;
    expect(inQueue('a')).toBeDefined();
    expect(inQueue('b')).toBe(inQueue('a'));
    for (const folders of [
      ['/ds/exec/process/etl/13571/24682_1/12/34', '/ds/exec/process/etl/13571/24682_2/13/35'],
      ['/tmp/airflowtmpab_xq', '/tmp/airflowtmpzzkjw'],
    ]) {
      const [first, again] = folders.map((folder) => identity(`${folder}/orders.conf`, { dt: '20260131' }).load);
      expect(again).toBe(first);
    }
  });

  test('a variable counts even where the job holds it in another form', () => {
    const loadOf = (cut: string) => identity('/jobs/a.conf', { cut }, { where: '"${cut}"' }).load;
    expect(loadOf("dt = '20260131' and region = 'eu'")).toBeDefined();
    expect(loadOf("dt = '20260131' and region = 'us'")).not.toBe(loadOf("dt = '20260131' and region = 'eu'"));
  });

  test('the same day of another database is another load', () => {
    const input = onClickHouse('select a from t where dt = "${dt}"', '${db}');
    const loadOf = (db: string) => identity('/jobs/a.conf', { db, dt: '20260131' }, { input }).load;
    expect(loadOf('north')).not.toBe(loadOf('south'));
  });

  test.each([
    ["coalesce(seen, '1970-01-01') < born and valid_to = '2099-12-31'", undefined],
    ['bytes / 1073741824 > id / 1000000000', undefined],
    ["dt = date_sub(current_date, 1) and joined >= '2019-01-01'", undefined],
    ["seen <> '1970-01-01' and dt = '2026-01-31' and ts < now()", '2026-01-31'],
    ["ts >= '2026-01-31' and ts <= now()", '2026-01-31'],
  ])("in a scheduler's file, %s loads the day %s", (where, date) => {
    const { load, date: found } = identity('/x/seatunnel_1_2.conf', {}, { where });
    expect([found, load === undefined]).toEqual([date, date === undefined]);
  });

  test('what is the same every day names no load', () => {
    expect(identity('/jobs/orders.conf', { env: 'prod', limit: '100000' }).load).toBeUndefined();
    expect(identity('/jobs/orders.conf', {}, { where: "dt > '2019-01-01'" }).load).toBeUndefined();
  });

  test('one name with two targets is two jobs, and a password is never shown', () => {
    const other = identity('/b/job.conf', {}, { table: 'users' }).keys;
    expect(identity('/a/job.conf').keys.filter((key) => other.includes(key))).toEqual([]);
    expect(identity('/a/job.conf', { pw: 'select', city: 'x' }).variables).toEqual({ city: 'x' });
  });
});

describe('passwords', () => {
  const converted = (input: string) =>
    JSON.stringify(withoutPasswords(convert(fileWith(input), { fileName: 'a.conf', timezone: 'UTC' }).job));

  test.each([
    "remote('h', d.t, 'u', 'hunter2')",
    "remoteSecure('h', 'd', 't', 'u', 'hun''ter2', rand())",
    "mysql('h:3306', 'd', 't', 'u', 'hunter2')",
    "postgresql(stored, password = 'hunter2')",
    "s3('http://h/b/k', 'KEY', 'hunter2', 'CSV')",
    "url('http://u:hunter2@h/x')",
    "jdbc('jdbc:mysql://h/d?user=u&password=hunter2', 'd', 't')",
  ])('leave %s', (call) => {
    const text = converted(onClickHouse(`select * from ${call}`));
    expect(text).toContain('${env:SQL_PASSWORD}');
    expect(text).not.toMatch(/ter2|pw0/);
  });

  test('are not mistaken for other text', () => {
    const query =
      "select 'pw0' from s3('http://h/k', 'CSV', 'a Int8') join remote('h', 'd', 't') where password = 'x' and u like '%?password=%'";
    expect(converted(onClickHouse(query))).toContain(query);
  });

  test.each([
    'jdbc { url = "jdbc:clickhouse://h:8123/d?password=a;hunter2", table = t, table_name = t }',
    'hdfs { path = "s3a://KEY:hunter2/x@bucket/p", format = parquet, table_name = t }',
    'hdfs { path = "webhdfs://u:hunter2@h:9870/p", format = parquet, table_name = t }',
  ])('are refused unquoted in %s', (input) => {
    expect(() => converted(input)).toThrow(/^(?!.*hunter2).*password/);
  });

  test('are refused unquoted in a host', () => {
    const text = fileWith('fake { table_name = t }').replace('h:8123', 'u:hunter2@h:8123');
    expect(() => convert(text, { fileName: 'a.conf', timezone: 'UTC' })).toThrow(/host: expected only host:port$/);
  });

  test('are not quoted from a bad -i', () => {
    expect(() => parseVariables(['a=1', 'pw:hunter2'])).toThrow(/^-i number 2 is not of the form name=value$/);
  });
});
