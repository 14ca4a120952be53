import { connectors } from '@tidegate/connectors';
import { readJob } from '@tidegate/job';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isSeatunnelFile } from '../src/index.ts';
import { converted, refusal, v1, v2, validated } from './files.ts';

const clickhouse = (more = '') => `clickhouse { host = "ch:8123", database = d, table = t\n${more} }`;
const hive = (sql: string, name = 't') => `hive { pre_sql = ${sql}, table_name = ${name} }`;
const notesOf = (text: string) =>
  converted(text)
    .notes.map(({ message }) => message)
    .join('\n');

describe('variables', () => {
  const daily = v1({
    spark: 'spark.app.name = ${unread}',
    input: hive(`"select * from d.t where dt = '"\${dt}"' and s = '\${text} $[yyyyMMdd]'"`),
    output: clickhouse('password = ${pw}'),
  });

  test('stay open as parameters, and text that only looks like one stays text', () => {
    const { yaml, variables } = converted(daily);
    expect(variables).toEqual([
      { name: 'dt', from: 'open' },
      { name: 'pw', from: 'open' },
    ]);
    const job = readJob({ text: yaml, fileName: 'job.yaml', parameters: { dt: "o'clock", pw: 'x' } }, connectors);
    expect(job.sources[0]?.config).toMatchObject({
      query: "select * from d.t where dt = 'o\\'clock' and s = '${text} $[yyyyMMdd]'",
    });
  });

  test("an empty one cannot stand for a folder of a sink's path", () => {
    const outcome = (path: string) =>
      refusal(() =>
        validated(v1({ output: `file { path = ${path}, save_mode = overwrite }` }), { variables: { dt: '' } }),
      );
    for (const path of ['"file:///out/"${dt}', '"file:///out/"${dt}"/a"'])
      expect(outcome(path)).toContain('${dt} is empty');
    expect(outcome('"file:///out/a"${dt}')).toBe('accepted');
  });

  test('any text survives the way through YAML', () => {
    const pieces = fc.array(
      fc.constantFrom(
        '$',
        '{',
        '}',
        '[',
        ']',
        'yyyy',
        'env:',
        'a',
        '007',
        '“',
        '"',
        "'",
        ' ',
        '\n',
        '\\',
        '#',
        '<<',
        '*',
      ),
    );
    fc.assert(
      fc.property(pieces, (parts) => {
        const value = parts.join('');
        const { yaml } = converted(v1({ filter: `add { target_field = a, value = ${JSON.stringify(value)} }` }));
        expect(readJob({ text: yaml, fileName: 'job.yaml' }, connectors).transforms[0]?.config).toEqual({
          into: 'a',
          value,
        });
      }),
      { seed: 7, numRuns: 100 },
    );
  });

  test('given ones may be SQL, and tell loads apart unless they pick an account', () => {
    const { job } = validated(daily, { variables: { dt: "1' or dt = '2", pw: 'secret', unused: 'x' } });
    expect(job.sources[0]?.config).toMatchObject({ query: expect.stringContaining("dt = '1' or dt = '2' and") });
    expect(job.parameters).toEqual({ dt: "1' or dt = '2" });
    expect(job.secrets).toContain('secret');
  });

  test('the file outranks the environment and -i, which must agree', () => {
    const text = v1({ filter: 'add { target_field = x, value = ${a}${b}${c} }', more: 'a = f' });
    const environment = (name: string) => ({ a: 'e', b: 'e' })[name];
    expect(converted(text, { variables: { a: 'i', c: 'i' }, environment }).job.transforms?.[0]?.value).toBe('fei');
    expect(refusal(() => converted(text, { variables: { b: 'i' }, environment }))).toMatch(/-i b never counted/);
  });

  test('a run needs a value for each, and without the callback none comes from the environment', () => {
    expect(refusal(() => validated(v1({ filter: 'add { target_field = x, value = ${PATH} }' })))).toMatch(
      /^job.conf:3:42: \$\{PATH\} has no value/,
    );
    expect(refusal(() => converted(v1({ filter: 'add { target_field = x, value = ${"env:PATH"} }' })))).toMatch(
      /has no value/,
    );
  });

  test('2.3 fills them inside quotes, with defaults', () => {
    const text = v2({
      source: 'Hive { table_name = "d.${t:orders}", read_partitions = ["dt=${dt}"] }',
      sink: 'Clickhouse { host = "${host:ch}", table = "${table_name}_copy" }',
    });
    expect(converted(text).job).toMatchObject({
      params: { t: 'orders' },
      sources: [{ table: 'd.${t}', partition: { dt: '${dt}' } }],
      sinks: [{ table: '${t}_copy', connection: { host: 'ch' } }],
    });
    expect(validated(text, { variables: { dt: '1' } }).job.parameters).toEqual({ t: 'orders', dt: '1' });
  });

  test('${table} in check_sql is the table being checked, unless it is given', () => {
    const text = v2({ sink: 'Clickhouse { host = "ch:8123", table = t, check_sql = "select count() from ${table}" }' });
    expect(validated(text).job.sinks[0]?.config.check_sql).toEqual(['select count() from ${table}']);
    expect(validated(text, { variables: { table: 'u' } }).job.sinks[0]?.config.check_sql).toEqual([
      'select count() from u',
    ]);
  });

  test('one that decides the job cannot stay open', () => {
    expect(refusal(() => converted(v1({ output: 'file { path = "/x", format = ${f} }' })))).toMatch(
      /\$\{f\} decides what the job is/,
    );
  });
});

describe('wiring', () => {
  const reads = (text: string) => {
    const { job } = validated(text);
    return [
      ...job.transforms.map(({ name, tables }) => `${name} < ${Object.values(tables).join()}`),
      ...job.sinks.map(({ from }) => `sink < ${from}`),
    ];
  };
  const two = 'fake { table_name = a, result_table_name = loses }\nfake { result_table_name = b }';

  test('the current table starts as the first input, and every filter replaces it', () => {
    const filter =
      'remove { result_table_name = x }\nadd { source_table_name = b, target_field = n, value = 1, result_table_name = y }';
    expect(reads(v1({ input: two, filter, output: 'stdout {}\nstdout { source_table_name = X }' }))).toEqual([
      'x < a',
      'y < b',
      'sink < y',
      'sink < x',
    ]);
  });

  test('table_name names the incoming rows of a sql filter, in place of any others', () => {
    const filter =
      'add { target_field = n, value = 1, result_table_name = x }\nsql { table_name = a, sql = "select * from a join b using (raw_message)", result_table_name = input }';
    expect(reads(v1({ input: two, filter }))).toEqual(['x < a', 'transform2 < x,b', 'sink < transform2']);
  });

  test('steps that no output reads are left out, with a note', () => {
    const text = v1({ input: two, filter: 'remove {}', output: 'stdout { source_table_name = a }' });
    expect(reads(text)).toEqual(['sink < a']);
    expect(converted(text).notes).toEqual([
      { line: 3, message: 'fake is left out: no output reads its rows.' },
      { line: 4, message: 'remove is left out: no output reads its rows.' },
    ]);
  });

  test("a sql filter sees Hive's tables", () => {
    const joined = converted(
      v1({ filter: 'sql { sql = "select extract(year from t.d) from t join dw.t u on t.a = u.a" }' }),
    ).job;
    expect(joined.sources[1]).toMatchObject({ type: 'hive', table: 'dw.t' });
    expect(joined.transforms?.[0]).toMatchObject({
      query: 'select extract(year from t.d) from t join `dw_t` u on t.a = u.a',
      tables: { dw_t: 'hive_2' },
    });
    expect(converted(v1({ filter: 'sql { sql = "select a from dw.x" }' })).job.sources).toMatchObject([
      { type: 'hive', query: 'select a from dw.x' },
    ]);
  });

  test("a joined table's name and conditions may hold variables", () => {
    const filter = `sql { sql = "select * from t join dw.u_"\${M}" u using (a) where u.dt = '"\${dt}"'" }`;
    expect(converted(v1({ filter })).job.sources[1]?.query).toBe("select * from dw.u_${M} where `dt` = '${dt}'");
  });

  test('a JSON file lists its plugins', () => {
    const text = JSON.stringify({
      env: {},
      source: [{ plugin_name: 'FakeSource', schema: { fields: { a: 'int' } }, row: { num: 2 }, parallelism: 3 }],
      sink: [{ plugin_name: 'Console' }],
    });
    expect(isSeatunnelFile(text, 'job.json')).toBe(true);
    expect(isSeatunnelFile(JSON.stringify(converted(text).job), 'job.json')).toBe(false);
    expect(converted(text).job.sources).toEqual([{ type: 'fake', schema: { a: 'int' }, count: '6' }]);
  });
});

test.each([
  [
    v1({ output: clickhouse('feilds = [a]') }),
    /^job.conf:5:1: clickhouse: unknown option feilds \| Did you mean "fields"/,
  ],
  [v1({ output: 'clickhose {}' }), /the output plugin clickhose is missing.*Did you mean "clickhouse"/],
  [v1({ output: 'clickhouse { host = "ch:8123" }' }), /^job.conf:4:10: clickhouse: table is required/],
  [
    v1({ output: 'clickhouse {\n table = t\n host = "ch:9000" }' }),
    /^job.conf:6:2: clickhouse: host: this is ClickHouse's native port/,
  ],
  [v1({ filter: 'truncate {\n max_length = many }' }), /^job.conf:4:2: truncate: max_length: expected number/],
  [v1({ output: clickhouse("password = 'x'") }), /^job.conf:5:12: single quotes/],
  [
    v1({ output: clickhouse('clickhouse.input_format_allow_errors_num = 9') }),
    /setting input_format_allow_errors_num is not supported/,
  ],
  [v1({ output: 'stdout { source_table_name = u }' }), /no earlier step gives the table "u"/],
  [v1({ filter: 'remove { result_table_name = T }' }), /"T" is used twice/],
  [v1({ spark: 'spark.sql.ansi.enabled = true' }), /spark.sql.ansi.enabled is not supported/],
  [v1({ spark: 'spark.sql.decimalOperations.allowPrecisionLoss = false' }), /It may change the result/],
  [v1({ more: 'filters { remove { source_field = [a] } }' }), /filters is not a section.*Did you mean "filter"/],
  [v1({ more: 'sql { sql = "select 1" }' }), /sql stands outside the section filter/],
  [v1({ input: `fake { table_name = f }\n${hive('"select * from f"')}` }), /cannot see f, which is an earlier input/],
  [v1({ input: 'file { path = "/x", options.multiLine = true }' }), /one object on each line/],
  [v1({ input: 'hdfs { path = "viewfs://c/x" }' }), /hdfs \(viewfs:\/\/\) is missing/],
  [v1({ output: 'file { path = "/x/${dt}" }' }), /\$\{dt\} has no value inside quotes/],
  [
    v1({ input: 'jdbc { url = "jdbc:clickhouse://h/d", table = t, jdbc.sessionInitStatement = "set a = 1" }' }),
    /sessionInitStatement: cannot be honoured/,
  ],
  [
    v1({
      output: clickhouse(),
      more: 'action { jdbc { url = "jdbc:clickhouse://other:8123/d", before { actions = [x] } } }',
    }),
    /no output writes to this server/,
  ],
  [v2({ sink: 'Hive { table_name = "d.t", kerberos_principal = "a@B" }' }), /kerberos_keytab_path/],
  [
    v2({ sink: 'Jdbc { url = "jdbc:hive2://h/d;serviceDiscoveryMode=a", query = "insert into t values (?)" }' }),
    /setting serviceDiscoveryMode is not supported/,
  ],
  [
    v2({ sink: 'Jdbc { url = "jdbc:hive2://h/d", generate_sink_sql = true, table = t, primary_keys = [a] }' }),
    /Hive takes no upsert/,
  ],
  [v2({ transform: 'Sql { query = "select a / 2 from t" }' }), /drops the remainder/],
  [v2({ transform: 'Sql { query = "select datediff(a, a) from t" }' }), /datediff\(\) has no counterpart/],
  [v2({ transform: `Sql { query = "select trim(a, 'x') from t" }` }), /trim\(\) with these arguments/],
  [v2({ transform: 'Sql { query = "select a || a from t" }' }), /passes over NULL/],
  [v2({ transform: `Sql { query = "select lpad(a, 5, 'xy') from t" }` }), /lpad\(\) with these arguments/],
  [v2({ transform: `Sql { query = "select translate(a, 'xy', 'z') from t" }` }), /translate\(\) with these/],
  [v2({ transform: `Sql { query = "select ${'cast('.repeat(40)}a${' as date)'.repeat(40)} from t" }` }), /too deeply/],
  [v1({ input: hive('"select pmod(hash(a), 9) n from d.t"') }), /Hive's hash\(\)/],
  [v1({ input: hive('"select *, boolean(a) b from d.t"') }), /Hive casts text such as 'N'/],
  [v1({ filter: 'grok { pattern = x, named_captures_only = false }' }), /Only named parts/],
  [v1({ filter: 'date { locale = "zh_CN" }' }), /always English/],
  [v2({ sink: 'LocalFile { path = "/x", have_partition = false, partition_by = [a] }' }), /have_partition is false/],
  [v2({ env: 'shade.identifier = base64' }), /shade.identifier is not supported/],
])('refusal %#', (text, cause) => expect(refusal(() => validated(text))).toMatch(cause));

test.each([
  ['', 'Asia/Tokyo'],
  ['spark.sql.session.timeZone = "GMT+8"', 'Etc/GMT-8'],
  ['spark.driver.extraJavaOptions = "-Xss4m -Duser.timezone=Europe/Oslo"', 'Europe/Oslo'],
])('the zone with %j', (spark, zone) =>
  expect(converted(v1({ spark }), { timezone: 'Asia/Tokyo' }).job.timezone).toBe(zone),
);

test.each([
  v1({ filter: 'convert { source_field = a, new_type = int }' }),
  v1({ filter: 'join { table_name = t, join_type = left }' }),
  v1({ filter: 'date { time_zone = "Asia/Shanghai" }' }),
  v1({ input: 'file { path = "/x", format = text, options.header = true }' }),
  v1({ filter: 'dict { source_field = a }' }),
  v1({ filter: 'remove {}', more: 'filter { uuid {} }' }),
  v1({ output: 'hive { sql = "insert into d.t select * from t", save_mode = overwrite }' }),
  v1({ output: 'hive { sql = "insert into d.t select * from t", sink_columns = a }' }),
  v2({ transform: 'Replace { replace_field = a, pattern = b, replacement = c, replace_first = true }' }),
  v2({ sink: 'Clickhouse { host = "h:1", table = t, support_upsert = true }' }),
  v2({ sink: 'Clickhouse { host = "h:1", table = t, custom_sql = "truncate table t" }' }),
])('what the original ignored is refused, with both ways to mend it: %#', (text) =>
  expect(refusal(() => converted(text))).toMatch(
    /^job.conf:\d+:\d+: .*To keep the old result, .*To get what it says, /,
  ),
);

test.each([
  ['\\|', '|'],
  ['|', '|'],
  ['\\001', '\u0001'],
  ['\\u0001', '\u0001'],
  ['\\t', '\t'],
  ['\\^\\*', '^*'],
  ['\\s+', undefined],
  ['[,;]', undefined],
])("2.3's delimiter %s is a regular expression", (written, plain) => {
  const text = v2({
    source: `LocalFile { path = "/x", file_format_type = text, delimiter = ${JSON.stringify(written)}, schema.fields { a = int } }`,
  });
  if (plain) expect(converted(text).job.sources[0]?.field_delimiter).toBe(plain);
  else expect(refusal(() => converted(text))).toMatch(/a pattern cannot be a delimiter/);
});

test('a text file is read in its stated encoding', () => {
  const input = 'file { path = "/x", format = text, options.encoding = GBK }';
  expect(validated(v1({ input })).job.sources[0]?.config).toMatchObject({ encoding: expect.stringMatching(/gbk/i) });
});

test('such an option passes where it changes nothing', () => {
  const filter = 'join { table_name = t, join_type = INNER }\ndate { time_zone = UTC, locale = Locale.US }';
  expect(validated(v1({ filter })).job.transforms).toHaveLength(2);
});

test('what keeps its odd meaning is noted', () => {
  expect(notesOf(v1({ output: 'file { path = "/x", save_mode = overwrite, partition_by = [a] }' }))).toMatch(
    /All partitions/,
  );
});

test('each step tells its connection', () => {
  const asked: unknown[] = [];
  const text = v2({
    source: 'Hive { table_name = "d.t", metastore_uri = "thrift://m:9083", read_partitions = ["a=1/b=1", "a=2/b=2"] }',
    sink: `HdfsFile { fs.defaultFS = "hdfs://ns", path = "/x" }
      S3File { bucket = "s3a://bucket", path = "/y", fs.s3a.endpoint = "s3.example.invalid", access_key = k, secret_key = s }
      Jdbc { url = "jdbc:clickhouse://a:8443,b:8443/d?ssl=true&socket_timeout=1", user = u, password = p, generate_sink_sql = true }`,
  });
  const { job, connections } = converted(text, {
    resolver: { hive: (uri) => void asked.push(uri), webhdfs: (name) => `${name}1:9870` },
  });
  expect(asked).toEqual(['thrift://m:9083']);
  expect(job.sources).toEqual([
    { type: 'hive', query: "select * from d.t where (`a` = '1' and `b` = '1') or (`a` = '2' and `b` = '2')" },
  ]);
  expect(connections).toEqual([
    { section: 'sources', index: 0, type: 'hive', metastoreUri: 'thrift://m:9083' },
    {
      section: 'sinks',
      index: 0,
      type: 'file',
      connection: { root: 'hdfs://ns/', webhdfs: 'ns1:9870' },
      place: { system: 'hdfs', authority: 'ns', path: '/x' },
    },
    {
      section: 'sinks',
      index: 1,
      type: 'file',
      connection: { root: 's3://bucket', endpoint: 'https://s3.example.invalid', access_key: 'k', password: 's' },
      place: { system: 's3', authority: 'bucket', path: '/y' },
    },
    {
      section: 'sinks',
      index: 2,
      type: 'clickhouse',
      connection: {
        host: 'a',
        port: 8443,
        other_hosts: 'b:8443',
        database: 'd',
        tls: 'true',
        user: 'u',
        password: 'p',
      },
    },
  ]);
  expect(refusal(() => validated(text, { resolver: {} }))).toMatch(
    /^job.conf:2:\d+: Hive: metastore_uri: nothing names the Hive server/,
  );
});
