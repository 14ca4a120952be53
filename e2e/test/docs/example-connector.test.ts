import { connectors } from '@tidegate/connectors';
import { FolderJournal, runJob } from '@tidegate/engine';
import { readJob } from '@tidegate/job';
import { describe, expect, test } from 'vitest';
import { fixedWidthSource } from '../../../examples/connector/connector.ts';
import { sourceSuite } from '../conformance/source-suite.ts';
import { clickHouseUrl, jobFile, newFolder, newTable, sql } from '../harness.ts';

const ROWS = ['               1a', '               2', '9007199254740993潮'];

const optionsOf = (...lines: string[]) => ({
  path: jobFile(`${lines.join('\n')}\n`, 'export.txt'),
  columns: [
    { name: 'id', width: 16, type: 'bigint' },
    { name: 'name', width: 10 },
  ],
});

describe('the example connector conforms', () => {
  sourceSuite(fixedWidthSource, {
    threeRows: async () => optionsOf(...ROWS, 'TOTAL 3'),
    missing: async () => ({ ...optionsOf(), path: 'no_such_file' }),
  });
});

test('it loads ClickHouse, and a file that is damaged leaves the old rows', async () => {
  const all = { ...connectors, sources: [...connectors.sources, fixedWidthSource] };
  const table = await newTable();
  const sinks = [{ type: 'clickhouse', connection: await clickHouseUrl(), table, mode: 'overwrite', scope: 'all' }];
  const load = (...lines: string[]) => {
    const text = JSON.stringify({ sources: [{ type: 'fixed_width', ...optionsOf(...lines) }], sinks });
    const options = { connectors: all, journal: new FolderJournal(newFolder()), workRoot: newFolder() };
    return runJob(readJob({ text, fileName: 'job.json' }, all), options);
  };

  expect(await load(...ROWS, 'TOTAL 3')).toMatchObject({ status: 'succeeded' });
  expect(await load(...ROWS.slice(1), 'TOTAL 3')).toMatchObject({ status: 'check_failed' });
  expect((await load('one', 'TOTAL 1')).error).toMatchObject({ code: 'value_does_not_fit' });
  expect((await load(...ROWS)).error).toMatchObject({ code: 'bad_data' });
  expect(await sql(`SELECT id, name FROM ${table} ORDER BY id`)).toEqual(['1\ta', '2\t\\N', '9007199254740993\t潮']);
});
