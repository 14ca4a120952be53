import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { readJob, SINK_SQL_OPTIONS, sinkOptionsSchema, sqlStatements, sqlTokens, TidegateError } from '../src/index.ts';

const definitions = {
  sources: [
    {
      type: 'hive',
      sqlOptions: ['query'],
      schema: z.strictObject({ query: z.string().optional(), connection: z.unknown().optional() }),
    },
  ],
  transforms: [],
  sinks: [{ type: 'clickhouse', sqlOptions: SINK_SQL_OPTIONS, schema: sinkOptionsSchema }],
};
const read = (text: string, input = {}) => readJob({ text, fileName: 'job.yaml', ...input }, definitions);
const job = ({ top = '', source = '', sink = 'mode: append' }) =>
  `${top}\nsources:\n  - type: hive\n    ${source}\nsinks:\n  - type: clickhouse\n    ${sink}\n`;
const queryOf = (query: string, parameters: object) =>
  (read(job({ source: `query: ${JSON.stringify(query)}` }), { parameters }).sources[0].config as { query: string })
    .query;

test('a task that is run as a job is told to go to a server', () => {
  expect(() => read(job({ top: "schedule: { cron: '30 2 * * *' }" }))).toThrow(
    expect.objectContaining({
      message: "job.yaml:1:1: schedule: is an option of a server's task",
      hint: expect.stringContaining('tidegate apply'),
    }),
  );
});

test.each([
  ['asia/shanghai', 'Asia/Shanghai'],
  ['AMERICA/NEW_YORK', 'America/New_York'],
  ['utc', 'UTC'],
  ['etc/gmt+8', 'Etc/GMT+8'],
  ['us/pacific', 'America/Los_Angeles'],
  ['US/Pacific', 'US/Pacific'],
  ['Asia/Kolkata', 'Asia/Kolkata'],
])('the time zone %s is read as %s, which servers know', (written, zone) => {
  expect(read(job({ top: `timezone: ${written}` })).timezone).toBe(zone);
});

function refusal(text: string, input = {}) {
  try {
    read(text, input);
  } catch (error) {
    if (error instanceof TidegateError && error.code === 'bad_job') return `${error.message} | ${error.hint}`;
    throw error;
  }
  return 'accepted';
}

test.each([
  [job({ top: 'timzone: UTC' }), 'job.yaml:1:1: timzone: unknown option | Did you mean "timezone"?'],
  [
    job({ top: "params: { dt: '' }", sink: 'path: /out/${dt}/' }),
    'job.yaml:7:5: sinks[0].path: ${dt} is empty, so the files would go to another folder',
  ],
  [job({ top: 'timezone: Shanghai' }), 'job.yaml:1:1: timezone: expected a time zone name'],
  [job({ sink: 'mod: append' }), 'job.yaml:7:5: sinks[0].mod: unknown option | Did you mean "mode"?'],
  [
    job({ sink: 'mode: overwite' }),
    'job.yaml:7:5: sinks[0].mode: "overwite" is not allowed | Did you mean "overwrite"?',
  ],
  [job({ sink: '' }), 'job.yaml:6:5: sinks[0].mode: is required | Choose from: overwrite, append.'],
  [
    job({ sink: 'mode: append\n    columns:\n      a: { form: b }' }),
    'job.yaml:9:12: sinks[0].columns.a.form: unknown option | Did you mean "from"?',
  ],
  [job({ sink: 'mode: overwrite\n    scope: { dt: { from: 1, too: 2 } }' }), 'unknown option | Did you mean "to"?'],
  [
    job({ sink: 'mode: append\n    check_sql: { source: a, target: b, tolerence: 1 }' }),
    'job.yaml:8:40: sinks[0].check_sql[0].tolerence: unknown option | Did you mean "tolerance"?',
  ],
  [job({ sink: 'mode: overwrite\n    scope:\n      dt:' }), 'job.yaml:9:10: this option has no value'],
  [
    job({}).replace('hive', 'hiev'),
    'job.yaml:3:5: sources[0].type: "hiev" is not among the sources | Did you mean "hive"?',
  ],
  [
    job({ source: "query: select '${dt}'" }),
    'job.yaml:4:5: sources[0].query: ${dt} has no value | Pass it with -i dt=VALUE',
  ],
  [job({ sink: 'mode: append\n    mode: overwrite' }), 'job.yaml:8:5: Map keys must be unique'],
  [job({ sink: 'scope: { dt: ${dt} }' }), 'quote a value that holds ${...}'],
  [job({ sink: 'mode: overwrite\n    scope: { city: “Paris” }' }), 'job.yaml:8:20: curly quotes'],
  [job({ source: 'connection: warehouse' }), 'no connection is named "warehouse"'],
  [`a: ${'['.repeat(100)}${']'.repeat(100)}`, 'nested more than 32 levels'],
  ['#'.repeat(1_100_000), 'larger than 1 MB'],
  ['', 'job.yaml:1:1: expected object'],
])('refusal %#', (text, message) => {
  expect(refusal(text)).toContain(message);
});

test.each(['*', '&', '!', '!!', '!a!', '!<', '%', '@', '`', '|', '>', '#', ',', '"\\U'])(
  'a password that starts with %s gets its line and a remedy, and is not shown',
  (start) => {
    const said = refusal(
      job({ source: `connection:\n      password: ${start}S3cretPW${start[0] === '"' ? '"' : ''}` }),
    );
    expect(said).toMatch(/^job\.yaml:5:\d+: .* \| .*quote/);
    expect(said).not.toMatch(/S3|[%@`]/);
  },
);

test('an alias follows its anchor', () => {
  expect(read(job({ top: 'name: &n nightly', source: 'query: *n' })).sources[0].config).toEqual({ query: 'nightly' });
  expect(refusal(job({ top: 'name: *n', source: 'query: &n nightly' }))).toContain('job.yaml:1:7: a value that starts');
});

test('numbers and dates mean what was written', () => {
  const { scope } = read(
    job({
      sink: 'mode: overwrite\n    scope: { a: 007, b: 1.10, c: 9007199254740993, d: 2026-01-01, e: no, f: 5, g: null }',
    }),
  ).sinks[0].config;
  expect(scope).toEqual({ a: '007', b: '1.10', c: '9007199254740993', d: '2026-01-01', e: 'no', f: '5', g: null });
});

test('any text is either a job or a refusal', () => {
  const valid = job({
    top: 'params: { a: "${today}" }',
    source: "query: select '${a}'",
    sink: 'mode: overwrite\n    scope: { dt: [1, 2] }',
  });
  const edit = fc.tuple(
    fc.nat(valid.length),
    fc.nat(8),
    fc.string({ unit: fc.constantFrom(...'{}[]:-&*!|>"\'#$\n\t a1'.split('')), maxLength: 4 }),
  );
  fc.assert(
    fc.property(edit, ([at, cut, text]) => {
      expect(refusal(valid.slice(0, at) + text + valid.slice(at + cut))).toMatch(/^(accepted|job\.yaml)/);
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe('parameters', () => {
  test('inside a string stay one string, whatever they hold', () => {
    const hostile = fc.string({ unit: fc.constantFrom(...'\'"`\\;-/*\n${}a '.split('')) });
    fc.assert(
      fc.property(hostile, fc.constantFrom("'", '"'), (value, quote) => {
        const tokens = sqlTokens(queryOf(`select ${quote}\${v}${quote} x`, { v: value }));
        expect(tokens).toHaveLength(3);
        expect(tokens[1].text.slice(1, -1).replaceAll(/\\([^])/g, (_, char) => (char === 'n' ? '\n' : char))).toBe(
          value,
        );
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('outside a string must be a plain name or number', () => {
    expect(queryOf('select 1-${n} from ${t} -- ${t}', { n: '-5', t: 'dw.orders' })).toBe(
      'select 1- -5 from dw.orders -- ',
    );
    for (const dt of ['1 or 1=1', '2026-01-01', ''])
      expect(() => queryOf('select * from t where dt = ${dt}', { dt })).toThrow('outside quotes');
  });

  test("have defaults, and built-in days in the job's zone", () => {
    const text = job({
      top: 'timezone: Asia/Shanghai\nparams: { dt: "${yesterday}" }',
      source: "query: select '${dt}', ${today_compact}, '$${kept}'",
    });
    const now = new Date('2026-03-01T17:00:00Z');
    expect(read(text, { now })).toMatchObject({
      parameters: { dt: '2026-03-01' },
      sources: [{ config: { query: "select '2026-03-01', 20260302, '${kept}'" } }],
    });
    expect(read(text, { now, parameters: { dt: 'x' } }).parameters.dt).toBe('x');
  });

  test('are encoded in the account part of a URL, and leave ${table} to check_sql', () => {
    const text = job({
      source: 'connection: hive://etl:${env:PW}@${host}/dw',
      sink: 'mode: append\n    check_sql: select count() from ${table}',
    });
    expect(read(text, { environment: { PW: 'a@b/c' }, parameters: { host: 'h:1' } })).toMatchObject({
      sources: [{ config: { connection: 'hive://etl:a%40b%2Fc@h:1/dw' } }],
      sinks: [{ config: { check_sql: ['select count() from ${table}'] } }],
    });
  });
});

test('a script is cut at semicolons outside strings and comments', () => {
  expect(sqlStatements("a ';\\';' ; -- b;\n c /* ; */ `;`;;")).toEqual(["a ';\\';'", 'c /* ; */ `;`']);
});
