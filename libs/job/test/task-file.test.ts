import { expect, test } from 'vitest';
import * as z from 'zod';
import { SINK_SQL_OPTIONS, sinkOptionsSchema, TidegateError } from '../src/index.ts';
import { parseInterval, readTaskJob, readTaskSettings, scheduledTimeOf } from '../src/task/index.ts';

const connection = z.unknown();
const definitions = {
  sources: [{ type: 'hive', sqlOptions: ['query'], schema: z.strictObject({ query: z.string(), connection }) }],
  sinks: [{ type: 'clickhouse', sqlOptions: SINK_SQL_OPTIONS, schema: sinkOptionsSchema.extend({ connection }) }],
};
const datasources = new Map([
  ['warehouse', { type: 'hive', connection: { password: 'a${dt}$[yyyy]' } }],
  ['报表', { type: 'clickhouse', connection: 'http://ch' }],
]);
const task = ({ name = 'orders', top = '', from = 'connection: warehouse', query = 'select 1' }) => `name: ${name}
${top}
sources:
  - type: hive
    query: ${JSON.stringify(query)}
    ${from}
sinks: [{ type: clickhouse, connection: 报表, mode: append }]`;

function read(text: string, parameters = {}, date = '2026-01-31 10:05') {
  const settings = readTaskSettings(text);
  const interval = parseInterval(settings, date);
  return readTaskJob(
    { text, interval, scheduledAt: scheduledTimeOf(settings, interval), parameters, datasources },
    definitions,
  );
}

function refusal(text: string, parameters = {}) {
  try {
    read(text, parameters);
  } catch (error) {
    if (error instanceof TidegateError) return `${error.message} | ${error.hint}`;
    throw error;
  }
  return 'accepted';
}

test('settings have defaults, and durations in seconds', () => {
  const top = `description: Loads \${dt}
schedule: { cron: '30 2 * * *', deadline: 2h }
check_again: { cron: '0 6 * * *' }
wait_for: { tasks: other }
priority: -5
parallelism: \${n}`;
  expect(readTaskSettings(task({ name: '订单.v2', top }))).toEqual({
    name: '订单.v2',
    description: 'Loads ${dt}',
    catchesUp: false,
    timezone: 'UTC',
    interval: '1d',
    schedule: { cron: '30 2 * * *', lag: 1, missed: 'catch_up', deadline: 7200, one_run_per_tick: false },
    check_again: { cron: '0 6 * * *', last: 1 },
    wait_for: { partition: false, tasks: ['other'], timeout: 21_600 },
    queue: 'default',
    priority: -5,
    timeout: 21_600,
    alerts: [],
    datasources: ['warehouse', '报表'],
    sinkDatasources: ['报表'],
  });
});

test.each([
  ['* * * * *', '1m'],
  ['2-59/5 * * * *', '5m'],
  ['10 * * * *', '1h'],
  ['0 9-17 * * mon-fri', '1h'],
  ['0 */6 * * *', '6h'],
  ['0 2,3 * * *', '1d'],
  ['0 2 * * 1', '1d'],
  ['0 2 29 2 ?', '1d'],
])('the cron %s tells the unit %s', (cron, unit) => {
  expect(readTaskSettings(task({ top: `schedule: { cron: '${cron}' }` })).interval).toBe(unit);
});

test.each([
  [{ top: 'shedule: {}' }, 'task:2:1: shedule: unknown option | Did you mean "schedule"?'],
  [{ top: 'paralelism: 2' }, 'Did you mean "parallelism"?'],
  [{ top: 'schedule: { corn: x }' }, 'task:2:13: schedule.corn: unknown option | Did you mean "cron"?'],
  [{ top: "schedule: { cron: '0 0 30 2 *' }" }, 'task:2:13: schedule.cron: this cron never fires'],
  [{ top: "schedule: { cron: '0 0 2 * * ?' }" }, 'five fields'],
  [{ top: "check_again: { cron: '0 24 * * *' }" }, '"24" is not valid in the hour field'],
  [{ top: "schedule: { cron: '*/90 * * * *' }" }, 'not valid in the minute field'],
  [{ top: 'schedule:\n  cron: */5 * * * *' }, 'or starts with *'],
  [{ top: "interval: 5m\nschedule: { cron: '0 0 * * 1' }" }, '2016 runs of 5m, and the limit is 1500'],
  [{ top: 'interval: 7m' }, 'Choose from: 1m, 2m'],
  [{ top: "timezone: '${zone}'" }, 'cannot be a parameter in a task'],
  [{ top: 'timeout: 0' }, 'from 1s to 7d'],
  [{ top: 'priority: 101' }, 'task:2:1: priority'],
  [{ top: 'verify: ful' }, 'task:2:1: verify: "ful" is not allowed'],
  [{ top: 'wait_for: { tasks: [orders] }' }, 'cannot wait for itself'],
  [{ top: 'params: { dt: 2026-01-01 }' }, 'params.dt: is built in'],
  [{ name: '..' }, 'not a valid name'],
  [{ name: 'a/b' }, 'not a valid name'],
  [{ name: '123e4567-e89b-12d3-a456-426614174000' }, 'cannot be a UUID'],
  [{ from: '' }, 'task:4:5: sources[0].connection: must be the name of a datasource'],
  [{ from: 'connection: hive://etl:secret@h' }, 'task:6:5: sources[0].connection: must be the name of a datasource'],
  [{ from: 'connection: { password: secret }' }, 'must be the name of a datasource'],
  [{ from: "connection: '${db}'" }, 'must be the name of a datasource'],
  [{ from: 'connection: warehose' }, 'no datasource is named "warehose" | Did you mean "warehouse"?'],
  [{ from: 'connection: 报表' }, 'is a clickhouse datasource, not a hive one'],
  [{ query: '${env:HOME}' }, "cannot read the server's environment"],
  [{ query: '${dtt}' }, 'Did you mean ${dt}? Give it as a parameter of the run'],
])('%j is refused', (parts, message) => {
  expect(refusal(task(parts))).toContain(message);
  expect(refusal(task(parts))).not.toMatch(/secret| -i |--connections/);
});

test('a job gets its interval, its scheduled time and the stored connections as they are', () => {
  const top =
    "timezone: Asia/Shanghai\nschedule: { cron: '*/5 * * * *' }\nparams: { dt: '${dt_compact}', city: Paris }";
  const query =
    "${dt} ${hour} ${minute} '${start}' ${end_compact} ${start_unix} '${yesterday}' $[HHmm-5/24/60] ${city}";
  expect(read(task({ top, query }), { city: 'Rome' })).toMatchObject({
    name: 'orders',
    parameters: { dt: '20260131', city: 'Rome', '$[HHmm-5/24/60]': '1005' },
    sources: [
      {
        datasource: 'warehouse',
        config: {
          query: "20260131 10 05 '2026-01-31 10:05:00' 20260131101000 1769825100 '2026-01-30' 1005 Rome",
          connection: { password: 'a${dt}$[yyyy]' },
        },
      },
    ],
    sinks: [{ datasource: '报表', config: { connection: 'http://ch' } }],
    secrets: expect.arrayContaining(['a${dt}$[yyyy]']),
  });
});

test('a given parameter is neither a built-in nor unused', () => {
  const text = task({ top: 'params: { city: Paris }', query: '${city} ${dt_compact}' });
  for (const name of ['dt', 'end_unix', 'yesterday', 'system.biz.date']) {
    expect(refusal(text, { [name]: '1' })).toContain('cannot be given. | Give the date of the run');
  }
  expect(refusal(text, { cty: 'Rome' })).toContain('does not use the parameter "cty". | Did you mean "city"?');
});
