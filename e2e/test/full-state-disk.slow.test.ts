import { writeFile } from 'node:fs/promises';
import { FolderJournal, type Entry } from '@tidegate/engine';
import { expect, test } from 'vitest';
import { fileJob, load, newFolder, newTable, parquetFolder, run, sql, workTables } from './harness.ts';

class FullJournal extends FolderJournal {
  override save(entry: Entry) {
    return entry.publication?.state === 'confirmed' ? writeFile('/dev/full', 'entry') : super.save(entry);
  }
}

test.skipIf(process.platform !== 'linux')(
  'a run whose state disk fills up after the swap says that it is unfinished, and the next one finishes it',
  async () => {
    const [table, state] = [await newTable('(id Int64) ENGINE = MergeTree ORDER BY id'), newFolder()];
    const job = await fileJob(await parquetFolder('SELECT range AS id FROM range(3)'), table, { mode: 'append' });
    expect((await run(job, { journal: new FullJournal(state) })).error).toMatchObject({
      code: 'publish_uncertain',
      message: expect.stringContaining('ENOSPC'),
    });
    await load(job, { state });
    expect(await sql(`SELECT id FROM ${table} ORDER BY id`)).toEqual(['0', '1', '2']);
    expect(await workTables(table)).toEqual([]);
  },
);
