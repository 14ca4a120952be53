import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { openSpool, spoolSchema } from '@tidegate/connectors';
import { cleanUpRun, planRun, stageSplit, sweepWorkFolders, type Spool } from '@tidegate/engine';
import { newRunId } from '@tidegate/job';
import { labUrl } from '@tidegate/lab';
import { describe, expect, test } from 'vitest';
import { mirrorsOn } from '../changes/mirror.ts';
import { ACCOUNTS, MYSQL } from '../databases/servers.ts';
import { fileJob, newFolder, newTable, parquetFolder, sql, workTables } from '../harness.ts';
import { farPool } from './far-pool.ts';

type Pool = Awaited<ReturnType<typeof farPool>>;

const { signal } = new AbortController();
const mirror = mirrorsOn(MYSQL, ACCOUNTS[1]);
const newMirror = (source = {}) => mirror('id int, amount int', ['1, 10', '2, 20'], source, { key: 'id' });

const bytesIn = async (spool: Spool, name: string) => buffer(await spool.get(name, signal));
async function store(spool: Spool, name: string, bytes: Buffer) {
  const path = join(newFolder(), 'bytes');
  writeFileSync(path, bytes);
  await spool.put(path, name, signal);
}

/** `harm` is done to the spool after each far read, and before its reply arrives. */
function afterReads(pool: Pool, harm: (name: string) => Promise<unknown>) {
  pool.deliver = async (answer, method) => {
    const reply = await answer();
    if (method === 'read') for (const name of await pool.files()) await harm(name);
    return reply;
  };
}

async function stageFirstSplit(pool: Pool, job: object, more = {}) {
  const run = await pool.prepare(job);
  const { plan } = await planRun(run.job, run.options);
  const options = { ...run.options, ...more };
  const result = await stageSplit(run.job, plan!.outline, plan!.splits[0].work, run.nextWriter, options);
  return { ...result, run };
}

describe.each(['s3', 'hdfs'] as const)('a spool on %s', (kind) => {
  const HARMS: Record<string, [RegExp, (spool: Spool, name: string, bytes: Buffer) => Promise<void>]> = {
    lost: [/is missing/, (spool, name) => spool.remove(name)],
    'cut short': [/not of the size/, (spool, name, bytes) => store(spool, name, bytes.subarray(0, -1))],
    altered: [/does not hold the bytes/, (spool, name, bytes) => store(spool, name, bytes.reverse())],
  };

  test.each(Object.entries(HARMS))('stages no segment that is %s', async (_, [message, harm]) => {
    const [pool, { job, target }] = [await farPool(kind), await newMirror()];
    afterReads(pool, async (name) => harm(pool.spool, name, await bytesIn(pool.spool, name)));
    const { report, staged, run } = await stageFirstSplit(pool, job);
    expect(report.error).toMatchObject({ code: 'bad_data', message: expect.stringMatching(message) });
    expect(staged).toBeUndefined();
    await run.end();
    expect(await workTables(target)).toEqual([]);
  });

  test('reads a split again whose segment was swapped for another of the same size', async () => {
    const [pool, target] = [await farPool(kind), await newTable()];
    const connection = await parquetFolder({ 'dw/dt=a/0': 'SELECT 1 AS id', 'dw/dt=b/0': 'SELECT 2 AS id' });
    const seen: Buffer[] = [];
    afterReads(pool, async (name) => {
      if (seen.push(await bytesIn(pool.spool, name)) === 2) await store(pool.spool, name, seen[0]);
    });
    await pool.load({
      ...(await fileJob('', target)),
      sources: [{ type: 'file', connection, path: 'dw', format: 'parquet' }],
    });
    // One split of two files, read twice.
    expect(seen.map(({ length }) => length)).toEqual(Array(4).fill(seen[0].length));
    expect(await sql(`SELECT * FROM ${target} ORDER BY id`)).toEqual(['1\ta', '2\tb']);
  });

  test('loads each row once where every call runs twice at once, and again after its reply', async () => {
    const pool = await farPool(kind);
    const { job, expectEqual } = await mirror('id int, amount int', ['1, 10', '2, 20'], {}, { mode: 'append' });
    const late: (() => Promise<unknown>)[] = [];
    pool.deliver = async (answer) => {
      late.push(answer);
      return (await Promise.all([answer(), answer()]))[1];
    };
    const run = await pool.prepare(job);
    const { finish } = await run.stageAll();
    expect(await pool.files()).toEqual([]);
    for (const answer of late) await answer();
    expect(await pool.files()).toHaveLength(1);
    expect((await finish()).error).toBeNull();
    await run.end();
    await expectEqual();
  });

  test('loses the folders of runs long abandoned, and no others', async () => {
    const [pool, { job }] = [await farPool(kind), await newMirror()];
    const old = newRunId(new Date('2020-01-01'));
    const kept = [`tidegate-spool-${newRunId()}/a/b`, '0-notes/a', `${old}/a`, `tidegate-spool-${old}-copy/a`];
    for (const name of [...kept, `tidegate-spool-${old}/a/b`]) await store(pool.spool, name, Buffer.from('x'));
    const run = await pool.prepare(job);
    await cleanUpRun(run.job, run.options);
    expect((await pool.files()).toSorted()).toEqual(kept.toSorted());
    for (const name of kept) await pool.spool.remove(name);
  });
});

test('a far worker that is stopped removes what it had put, and another reads the split', async () => {
  const [pool, { job, expectEqual }] = [await farPool(), await newMirror()];
  const stop = new AbortController();
  const stopping: Spool = { ...pool.spool, put: (...args) => pool.spool.put(...args).then(() => stop.abort()) };
  let stopped: unknown;
  pool.deliver = async (answer, method) => {
    if (method !== 'read' || stop.signal.aborted) return answer();
    const reply = await answer(stopping, stop.signal);
    stopped = { reply, files: await pool.files() };
    return reply;
  };
  await pool.load(job);
  expect(stopped).toMatchObject({ reply: { error: { code: 'worker_lost', transient: true } }, files: [] });
  await expectEqual();
});

test("a far worker's sweep finds the rows on its disk by their run", async () => {
  const [pool, { job }] = [await farPool(), await newMirror()];
  let owners: string[] = [];
  async function put(...args: Parameters<Spool['put']>) {
    expect(readdirSync(pool.workRoot)).toHaveLength(1);
    await sweepWorkFolders(pool.workRoot, async (ids) => ((owners = ids), []));
    await pool.spool.put(...args);
  }
  pool.deliver = (answer) => answer({ ...pool.spool, put });
  const { run } = await stageFirstSplit(pool, job);
  expect(owners).toEqual([run.options.runId]);
  await run.end();
});

test('a cancelled run is cancelled, and leaves nothing', async () => {
  const [pool, { job }, cancel] = [await farPool(), await newMirror(), new AbortController()];
  afterReads(pool, async () => cancel.abort());
  const { report, run } = await stageFirstSplit(pool, job, { signal: cancel.signal });
  expect(report.status).toBe('cancelled');
  await run.end();
});

test('a source that changes between describing and planning is not planned', async () => {
  const [pool, { job, place, table }] = [await farPool(), await newMirror()];
  pool.deliver = async (answer, method) => {
    if (method === 'plan') await place.sql(`CREATE OR REPLACE VIEW ${table}_view AS SELECT id FROM ${table}`);
    return answer();
  };
  expect(await pool.refusal(job)).toMatchObject({ code: 'source_changed' });
});

test("a source's error keeps its code and hint", async () => {
  const [pool, { reading, place }] = [await farPool(), await newMirror()];
  const connection = Object.assign(new URL(place.url), { password: 'wrong-secret' }).href;
  const hint = expect.stringMatching(/password/);
  expect(await pool.refusal(reading({ connection }))).toMatchObject({ code: 'access_denied', hint });
  expect(pool.traffic).toHaveLength(2);
  expect(pool.traffic.join()).not.toContain('wrong-secret');
});

test('a spool that refuses the far pool is named as the cause', async () => {
  const [pool, { job }] = [await farPool(), await newMirror()];
  const closed = openSpool(spoolSchema.parse(`webhdfs://nobody@${new URL(await labUrl('hdfs')).host}/no_such_spool`));
  pool.deliver = (answer) => answer(closed);
  const { report, run } = await stageFirstSplit(pool, job);
  expect(report.error).toMatchObject({
    message: expect.stringMatching(/^the spool failed/),
    hint: expect.stringContaining('TIDEGATE_SPOOL'),
  });
  await run.end();
});

test('a source is refused without a spool', async () => {
  const [pool, { job }] = [await farPool(), await newMirror()];
  const run = await pool.prepare(job);
  const relayOf = (name: string) => ({ ...run.options.relayOf!(name)!, spool: undefined });
  const { report } = await planRun(run.job, { ...run.options, relayOf });
  expect(report.error).toMatchObject({ code: 'unsupported', hint: expect.stringContaining('TIDEGATE_SPOOL') });
});
