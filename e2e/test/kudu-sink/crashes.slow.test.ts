import { setTimeout } from 'node:timers/promises';
import { rollBackRun, type Entry } from '@tidegate/engine';
import { kuduCommand, startPrivateKudu } from '@tidegate/lab';
import { expect, onTestFinished, test } from 'vitest';
import { jobFile, load, newFolder, run, startCli } from '../harness.ts';
import { fenceAfter, publishedBy, RecordingJournal, steppedRun } from '../stepped-run.ts';
import { afterFirstWrite, restartInMidLoad } from './faults.ts';
import { ALL, column, describeKudu, ID_AND_V, newTarget } from './tables.ts';

const OLD = [
  [1, 0],
  [2, 0],
];
const ROWS = 'SELECT unnest([2, 3]) id, 7 v';
const MODES = {
  append: { rows: 'SELECT unnest([3, 4]) id, 7 v', sink: { mode: 'append' }, final: ['1 0', '2 0', '3 7', '4 7'] },
  upsert: { rows: ROWS, sink: { mode: 'upsert' }, final: ['1 0', '2 7', '3 7'] },
  overwrite: { rows: ROWS, sink: ALL, final: ['2 7', '3 7'] },
};

/** Calls `act` once the decision is saved, and before any of it is carried out. */
class JournalWithHook extends RecordingJournal {
  act: () => Promise<unknown> = () => Promise.resolve();

  override async save(entry: Entry) {
    await super.save(entry);
    if (entry.publication?.state === 'decided') await this.act();
  }
}

async function afterDecision(job: object, act: () => Promise<unknown>) {
  const journal = Object.assign(new JournalWithHook(), { act });
  return run(job, { journal });
}

/** The journal of a run that has died right after saving its decision. */
async function deadAfterDecision(job: object) {
  const stepped = await steppedRun(job);
  const fence = () => {
    if (stepped.journal.saved.some(({ publication }) => publication)) throw new Error('replaced');
  };
  expect((await (await stepped.stageAll()).finish({ fence })).status).toBe('cancelled');
  await stepped.die();
  return stepped.journal;
}

describeKudu('the kudu sink under faults', () => {
  test.each(['append', 'upsert', 'overwrite', 'created'] as const)(
    'G4 %s: stopped at each step, another worker or the next run ends it',
    async (name) => {
      const { rows, sink, final } = MODES[name === 'created' ? 'overwrite' : name];
      for (let times = 0, isStopped = true; isStopped; times++) {
        for (const isResumed of [true, false]) {
          const target = await (name === 'created' ? newTarget() : newTarget(ID_AND_V, OLD));
          const job = await target.job(rows, { ...sink, key: 'id' });
          const stepped = await steppedRun(job);
          const { finish } = await stepped.stageAll();
          isStopped = (await finish({ fence: fenceAfter(times) })).status === 'cancelled';
          if (isResumed) expect((await finish()).error).toBeNull();
          await (isResumed ? stepped.end() : stepped.die());
          const { error } = isResumed ? { error: null } : await run(job, { journal: stepped.journal });
          expect([error, await target.rows(), await target.leftovers()], `after ${times}`).toEqual([null, final, []]);
        }
      }
    },
    600_000,
  );

  test('a rollback that is stopped at each step is ended by another worker', async () => {
    for (let times = 0, isStopped = true; isStopped; times++) {
      const target = await newTarget(ID_AND_V, OLD);
      const document = await target.job(ROWS, ALL);
      const published = await publishedBy(document);
      const { job, options, end } = await steppedRun(document);
      isStopped =
        (await rollBackRun(job, [published], { ...options, fence: fenceAfter(times) })).status === 'cancelled';
      expect((await rollBackRun(job, [published], options)).error).toBeNull();
      await end();
      expect([await target.rows(), await target.tables()], `after ${times}`).toEqual([['1 0', '2 0'], [target.table]]);
    }
  }, 300_000);

  test.each(['upsert', 'overwrite'] as const)(
    'G1 %s: a value that reads back otherwise restores the rows',
    async (mode) => {
      const target = await newTarget(ID_AND_V, OLD);
      afterFirstWrite(target.table, () => target.write('upsert', [2, 8]));
      let output = '';
      const onEvent = (event) => void (output += event.kind === 'output' ? event.text : '');
      const { error, notes } = await run(await target.job(ROWS, MODES[mode].sink), { onEvent });
      expect(notes.join()).not.toContain('id = 2');
      expect([error?.code, output]).toEqual([
        'check_failed',
        expect.stringContaining('id = 2 is not as it was loaded'),
      ]);
      expect([await target.rows(), await target.tables()]).toEqual([['1 0', '2 0'], [target.table]]);
    },
  );

  test('U1 a row error names key and cause, and the rows that went in are taken back', async () => {
    const range = { columns: ['id'], splits: [[3]] };
    const target = await newTarget({ ...ID_AND_V, range }, OLD);
    const job = await target.job(ROWS, ALL);
    const { error } = await afterDecision(job, () => target.kudu('drop_range_partition', '[3]', '[]'));
    expect(error?.message).toMatch(/refused the row with id = 3: No range partition/);
    expect([await target.rows(), await target.tables()]).toEqual([['1 0', '2 0'], [target.table]]);
  });

  test("U1 an append that meets somebody else's new row fails, and leaves that row", async () => {
    const target = await newTarget(ID_AND_V, OLD);
    const job = await target.job(MODES.append.rows, { mode: 'append' });
    const { error } = await afterDecision(job, () => target.write('upsert', [4, 9]));
    expect(error?.message).toContain('id = 4: key already present');
    expect(await target.rows()).toEqual(['1 0', '2 0', '4 9']);
  });

  test.each([
    [1, undefined, ['1 2 9', '2 1 7', '3 1 7']],
    [3, 'outside_scope', ['1 1 0', '2 1 0', '3 2 9']],
  ])('recovery leaves the key %i, which has left the scope since the crash', async (id, code, final) => {
    const columns = [column('id', 'int32'), column('day', 'int32'), column('v', 'int32')];
    const target = await newTarget({ columns, key: ['id'] }, [
      [1, 1, 0],
      [2, 1, 0],
    ]);
    const job = await target.job(`${ROWS}, 1 AS day`, { mode: 'overwrite', scope: { day: 1 } });
    const journal = await deadAfterDecision(job);
    await target.write('upsert', [id, 2, 9]);
    expect([(await run(job, { journal })).error?.code, await target.rows()]).toEqual([code, final]);
  });

  test('a work table or a target that was dropped after a crash does not block the table', async () => {
    const target = await newTarget(ID_AND_V, OLD);
    const job = await target.job(ROWS, { mode: 'upsert', key: 'id' });
    let journal = await deadAfterDecision(job);
    for (const name of await target.leftovers()) await target.client.deleteTable(name);
    expect((await run(job, { journal })).error?.code).toBe('publish_uncertain');
    await load(job, { journal });
    journal = await deadAfterDecision(job);
    await target.client.deleteTable(target.table);
    await load(job, { journal });
    expect([await target.rows(), await target.tables()]).toEqual([['2 7', '3 7'], [target.table]]);
  });

  test('an append whose process is killed in mid-load is finished by the next', async () => {
    const target = await newTarget(ID_AND_V);
    const [job, state] = [
      await target.job('SELECT range::INT id, 7 v FROM range(400000)', { mode: 'append' }),
      newFolder(),
    ];
    const { child, ended } = startCli(['run', jobFile(job), '--state', state]);
    const table = await target.client.openTable(target.table);
    const [{ id }] = await table.tablets();
    const count = async () => table.count(id, { snapshot: await table.snapshot() });
    while (child.exitCode === null && (await count()) === 0) await setTimeout(10);
    child.kill('SIGKILL');
    expect((await ended).code).toBeNull();
    expect((await load(job, { state })).notes.join()).toContain('was interrupted while publishing');
    expect([(await target.rows()).length, await target.leftovers()]).toEqual([400_000, []]);
  }, 300_000);

  test('a tablet server and the leading master are restarted in mid-load', async () => {
    const cluster = await startPrivateKudu({ masters: 3, tabletServers: 3 });
    onTestFinished(cluster.stop);
    const target = await newTarget(undefined, [], cluster.url);
    const sink = { ...ALL, key: 'id', hash: { buckets: 3 }, range: { columns: 'id', splits: [100_000] } };
    for (const [round, first] of [0, 50_000].entries()) {
      const masters = await kuduCommand(
        cluster.url,
        ['master', 'list'],
        '--columns=rpc-addresses,role',
        '--format=csv',
      );
      const leader = cluster.masters.find(({ address }) => masters.includes(`${address},LEADER`))!;
      const restarted = restartInMidLoad(target.table, cluster.tabletServers[round], leader);
      await load(await target.job(`SELECT range::INT + ${first} id, ${round} v FROM range(250000)`, sink));
      await restarted();
      const expected = Array.from({ length: 250_000 }, (_, at) => `${at + first} ${round}`);
      expect((await target.rows()).toSorted().join() === expected.toSorted().join()).toBe(true);
      expect(await target.leftovers()).toEqual([]);
    }
  }, 600_000);
});
