import { expect, test } from 'vitest';
import { clickHouseUrl, load, newTable, sql } from '../harness.ts';
import { logOf, rejectsSink } from './records.ts';

test('K6 a ClickHouse table types the records, and what it cannot hold is a reject', async () => {
  const table = await newTable(`(id UInt64, who String, level Enum8('low' = 1, 'high' = 2) DEFAULT 'low',
    at DateTime('UTC'), ip Nullable(IPv4), items Array(Tuple(sku String, n UInt8)), tags Map(String, Int8), big Int128 DEFAULT -1,
    wide Decimal(50, 2) DEFAULT 1.5, site String, twice UInt64 MATERIALIZED id * 2, next UInt64 DEFAULT id + 1, seen DateTime DEFAULT now()) ENGINE = MergeTree ORDER BY id`);
  const good = { id: 1, user: 'ana', at: '2026-01-01 08:00:00' };
  const log = logOf([
    '{"id":18446744073709551614,"at":"2026-01-01T00:00:00Z","level":"high","items":[{"sku":"a","n":2}],"tags":{"k":-1},"big":1e30,"wide":-1e40}',
    good,
    '',
    ' \t',
    ...[{ id: -1 }, { at: null }, { at: '1969-01-01' }, { at: '2026-01-01 08:00:00.5' }].map((odd) => ({
      ...good,
      ...odd,
    })),
    ...[{ level: 'none' }, { ip: '1.2.3' }, { items: [{ n: 1 }] }, { items: [null] }].map((odd) => ({
      ...good,
      ...odd,
    })),
  ]);
  const rejects = rejectsSink();
  const columns = { who: { from: 'user', if_null: '?' }, site: { value: 'web' } };
  const report = await load({
    timezone: 'Asia/Shanghai',
    sources: [{ ...log, until: 'caught_up' }],
    sinks: [{ type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'append', columns }, rejects.sink],
  });
  expect(report.rows).toMatchObject({ written: 2, rejected: 8 });
  expect(await sql(`SELECT * EXCEPT seen, seen > now() - 3600 FROM ${table} ORDER BY id`)).toEqual([
    '1\tana\tlow\t2026-01-01 00:00:00\t\\N\t[]\t{}\t-1\t1.5\tweb\t2\t1',
    `18446744073709551614\t?\thigh\t2026-01-01 00:00:00\t\\N\t[('a',2)]\t{'k':-1}\t1${'0'.repeat(30)}\t-1${'0'.repeat(40)}\tweb\t18446744073709551615\t1`,
  ]);
  expect((await rejects.reasons()).map((reason) => reason.replace(/^.*?("[\w[\].]+"), which/, '$1'))).toEqual([
    '"id" is out of range for uint64.',
    '"at" must have a value.',
    '"at" is outside 1970-01-01 to 2106-02-07.',
    '"at" has more than 0 fractional digits; see finer_times.',
    '"level" is none of low, high.',
    '"ip" is not an IPv4 address.',
    '"items[].sku" must have a value.',
    '"items[]" must have a value.',
  ]);
});
