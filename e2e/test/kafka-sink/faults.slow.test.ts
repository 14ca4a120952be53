import { setTimeout as sleep } from 'node:timers/promises';
import { FolderJournal, resetCursors, stageSplit, type Entry, type CursorMemory } from '@tidegate/engine';
import { describe, expect, test } from 'vitest';
import { clickHouseUrl, newFolder, newTable, run, sql } from '../harness.ts';
import { uniqueName } from '../kafka/java-client.ts';
import { fenceAfter, steppedRun } from '../stepped-run.ts';
import { badIn, catchUp, folderSink, goodIn, Numbers, range, streamOf } from '../streams/numbers.ts';
import { API, following, loseAnswer, runNumbers, useKafka } from './support.ts';

const kafka = useKafka();
const THREE = 'SELECT range AS n FROM range(3)';
const newJournal = () => new FolderJournal(newFolder());

/** Calls `act` once, right after the decision of the last sink is saved. */
class DecidingJournal extends FolderJournal {
  constructor(private act?: () => Promise<unknown>) {
    super(newFolder());
  }

  override async save(entry: Entry) {
    await super.save(entry);
    if (entry.publication?.state !== 'decided' || (entry.peers && entry.peers.at(-1) !== entry.resource)) return;
    const { act } = this;
    this.act = undefined;
    await act?.();
  }
}

/** Waits for the broker's own sweep to abort what is open in the topic. */
const expiry = async (topic: string) => {
  const marker = { value: '{"n":-1}', partition: 0 };
  await kafka.java.produce(topic, [marker]);
  while (!(await kafka.numbers(topic)).includes(-1)) await sleep(500);
};

describe('a crash at each step', () => {
  test.each(['kept', 'lost'])(
    'with the state %s, loses and repeats nothing',
    async (state) => {
      const [topic, rejects] = [await kafka.java.createTopic(), await kafka.java.createTopic()];
      const job = following(kafka.sink(topic), kafka.sink(rejects, { from: 'rejects' }));
      const [numbers, journal] = [new Numbers(0), newJournal()];
      let crashes = 0;
      for (; ; crashes++) {
        numbers.end += 10;
        const own = state === 'kept' ? journal : newJournal();
        let calls = 0;
        const fence = fenceAfter(crashes);
        await runNumbers(numbers, job, { journal: own, fence: () => (calls++, fence()) });
        if (calls <= crashes) break;
        numbers.end += 10;
        expect((await runNumbers(numbers, job, state === 'kept' ? { journal } : {})).error).toBeNull();
      }
      expect(crashes).toBeGreaterThan(15);
      expect(await kafka.numbers(topic)).toEqual(goodIn(0, numbers.end));
      expect(await kafka.numbers(rejects, 'offset')).toEqual(badIn(0, numbers.end));
    },
    400_000,
  );

  test('leaves a folder beside the topic with the same rows', async () => {
    const [topic, folder, numbers, journal] = [
      await kafka.java.createTopic(),
      folderSink(),
      new Numbers(0),
      newJournal(),
    ];
    const job = following(kafka.sink(topic), folder.sink);
    for (let crashes = 0, calls = 1; calls > crashes - 1; crashes++) {
      numbers.end += 5;
      calls = 0;
      const fence = fenceAfter(crashes);
      await runNumbers(numbers, job, { journal, fence: () => (calls++, fence()) });
      expect((await runNumbers(numbers, job, { journal })).error).toBeNull();
    }
    expect(await kafka.numbers(topic)).toEqual(goodIn(0, numbers.end));
    expect(folder.stored()).toEqual(goodIn(0, numbers.end));
  }, 400_000);

  test('of publishing is finished by another worker', async () => {
    for (let times = 0; ; times++) {
      const topic = await kafka.java.createTopic();
      const stepped = await steppedRun(await kafka.job(THREE, topic));
      const { finish } = await stepped.stageAll();
      const { error } = await finish({ fence: fenceAfter(times) });
      expect(await finish()).toMatchObject({ error: null, rows: { written: 3 } });
      await stepped.end();
      expect(await kafka.numbers(topic)).toEqual([0, 1, 2]);
      if (!error) return expect(times).toBeGreaterThan(3);
    }
  });
});

describe('a lost answer', () => {
  test.each(Object.entries(API))('G4 to %s doubles nothing', async (_, api) => {
    const topic = await kafka.java.createTopic();
    const lost = loseAnswer(api);
    expect((await run(await kafka.job(THREE, topic))).error).toBeNull();
    expect(lost.count).toBe(1);
    expect(await kafka.values(topic, 'read_uncommitted')).toEqual(['{"n":0}', '{"n":1}', '{"n":2}']);
    expect(await kafka.numbers(topic)).toEqual([0, 1, 2]);
  });

  test('G4 to a commit is settled by the log, once another producer has the id', async () => {
    const [topic, numbers] = [await kafka.java.createTopic(), new Numbers(5)];
    const job = following(kafka.sink(topic));
    const lost = loseAnswer(API.endTransaction, { meanwhile: () => runNumbers(new Numbers(9), job) });
    expect(await runNumbers(numbers, job)).toMatchObject({ error: null, rows: { written: 5 } });
    expect(lost.count).toBe(1);
    expect(await kafka.numbers(topic)).toEqual(goodIn(0, 9));
  });
});

describe('a former owner that wakes', () => {
  test('while it writes is fenced, and goes on from the new position', async () => {
    const [topic, numbers] = [await kafka.java.createTopic(), new Numbers(30)];
    const job = following(kafka.sink(topic));
    numbers.afterRead = async () => {
      numbers.afterRead = () => {};
      await runNumbers(new Numbers(20), job);
    };
    const report = await runNumbers(numbers, job);
    expect(report).toMatchObject({ error: null, cursors: [{ from: '20', to: '30' }] });
    expect(report.notes.join()).toContain('another run has taken over');
    expect(await kafka.numbers(topic)).toEqual(goodIn(0, 30));
  });

  test('after its decision does not report the aborted rows as published', async () => {
    const topic = await kafka.java.createTopic();
    const job = following(kafka.sink(topic));
    const report = await runNumbers(new Numbers(30), job, {
      journal: new DecidingJournal(() => runNumbers(new Numbers(20), job)),
    });
    expect(report).toMatchObject({ error: null, rows: { written: 9 } });
    expect(await kafka.numbers(topic)).toEqual(goodIn(0, 30));
  });
});

describe('a transaction that expires', () => {
  test('after its decision takes the other sinks back, and moves no position', async () => {
    const [topic, folder, numbers] = [await kafka.java.createTopic(), folderSink(), new Numbers(10)];
    const journal = new DecidingJournal(() => expiry(topic));
    const report = await runNumbers(numbers, following(kafka.sink(topic, { transaction_timeout: '8s' }), folder.sink), {
      journal,
    });
    expect(report).toMatchObject({
      error: { message: expect.stringContaining('took too long') },
      rows: { written: 0 },
    });
    expect(folder.stored()).toEqual([]);
    expect((await runNumbers(numbers, following(kafka.sink(topic), folder.sink), { journal })).error).toBeNull();
    expect(await kafka.numbers(topic)).toEqual([-1, ...goodIn(0, 10)]);
    expect(folder.stored()).toEqual(goodIn(0, 10));
  });

  test('while its process is dead is loaded again by the next run', async () => {
    const topic = await kafka.java.createTopic();
    const job = await kafka.job(THREE, topic, { transaction_timeout: '8s' });
    let isDead = false;
    const journal = new DecidingJournal(async () => (isDead = true));
    const fence = () => {
      if (isDead) throw new Error('killed');
    };
    await runNumbers(new Numbers(0), job, { journal, fence });
    await expiry(topic);
    const report = await run(job, { journal });
    expect(report).toMatchObject({ error: null, rows: { written: 3 } });
    expect(report.notes.join()).toContain('its rows were not accepted');
    expect(await kafka.numbers(topic)).toEqual([-1, 0, 1, 2]);
  });
});

test("another sink's failed check_sql aborts the transaction", async () => {
  const [topic, table] = [await kafka.java.createTopic(), await newTable('(n Int64) ENGINE = MergeTree ORDER BY n')];
  const job = await kafka.job(THREE, topic);
  job.sinks.push({
    type: 'clickhouse',
    connection: await clickHouseUrl(),
    table,
    mode: 'overwrite',
    scope: 'all',
    check_sql: 'select 4',
  });
  expect((await run(job)).error?.code).toBe('check_failed');
  expect(await kafka.valuesThroughMarker(topic)).toEqual([]);
  expect(await sql(`SELECT count() FROM ${table}`)).toEqual(['0']);
});

describe('in steps', () => {
  async function incremental(topic: string) {
    const from = await kafka.java.createTopic();
    await kafka.java.produceNumbered(from, 0, 3);
    const sources = [{ type: 'kafka', connection: kafka.url, topic: from, format: 'lines', until: 'caught_up' }];
    return { name: uniqueName('job'), sources, sinks: [kafka.sink(topic)] };
  }
  const JOBS = { 'a load': (topic: string) => kafka.job(THREE, topic), 'a cursor': incremental };

  test.each(Object.entries(JOBS))('a second attempt at %s aborts the first', async (_, jobOf) => {
    for (const accepted of ['first', 'second']) {
      const topic = await kafka.java.createTopic();
      const stepped = await steppedRun(await jobOf(topic));
      const { outline, splits, finish } = await stepped.stageAll();
      const again = await stageSplit(stepped.job, outline, splits[0].work, stepped.nextWriter, stepped.options);
      if (accepted === 'second') splits[0].staged = again.staged!;
      expect((await finish()).status).toBe(accepted === 'second' ? 'succeeded' : 'failed');
      await stepped.end();
      expect(await kafka.valuesThroughMarker(topic)).toHaveLength(accepted === 'second' ? 3 : 0);
    }
  });

  test.each(Object.entries(JOBS))('cleaning up %s frees the consumers', async (_, jobOf) => {
    const topic = await kafka.java.createTopic();
    const stepped = await steppedRun(await jobOf(topic));
    await stepped.stageAll();
    expect(await kafka.values(topic)).toEqual([]);
    await stepped.end();
    expect(await kafka.valuesThroughMarker(topic)).toEqual([]);
  });

  test('two runs of one job do not fence each other', async () => {
    const topic = await kafka.java.createTopic();
    const staged = [];
    for (const rows of [THREE, 'SELECT 3 AS n'])
      staged.push(await (await steppedRun(await kafka.job(rows, topic, {}, { name: topic }))).stageAll());
    for (const { finish } of staged) expect((await finish()).error).toBeNull();
    expect(await kafka.numbers(topic)).toEqual([0, 1, 2, 3]);
  });
});

describe('positions', () => {
  const ownedBy = (owner: string) => ({ journal: Object.assign(newJournal(), { owner }) });

  test.each(['host', 'tenant'])(
    'are not shared with another %s, whose open transaction is no obstacle',
    async (other) => {
      const [topic, numbers] = [await kafka.java.createTopic(), new Numbers(5)];
      const job = following(kafka.sink(topic));
      const otherJob = { ...job, sources: [{ ...job.sources[0], topic: other === 'host' ? 'elsewhere' : undefined }] };
      const runOther = () => runNumbers(new Numbers(3), otherJob, ownedBy(other === 'host' ? 'a' : 'b'));
      const journal = Object.assign(new DecidingJournal(async () => [await runOther(), await runOther()]), {
        owner: 'a',
      });
      expect(await runNumbers(numbers, job, { journal })).toMatchObject({
        error: null,
        notes: expect.not.arrayContaining([expect.stringContaining('Attempt')]),
      });
      expect(await kafka.numbers(topic)).toEqual([...range(0, 5), ...range(0, 3)]);
    },
  );

  test('outrank a state folder that is behind, also for the other sinks', async () => {
    const [topic, folder, numbers, stale] = [
      await kafka.java.createTopic(),
      folderSink(),
      new Numbers(0),
      newJournal(),
    ];
    for (const journal of [stale, newJournal(), stale]) {
      numbers.end += 10;
      expect((await runNumbers(numbers, following(folder.sink, kafka.sink(topic)), { journal })).error).toBeNull();
    }
    expect(await kafka.numbers(topic)).toEqual(goodIn(0, 30));
    expect(folder.stored()).toEqual(goodIn(0, 30));
  });

  test.each([null, '3'])('give way to a reset to %s, once', async (to) => {
    const [topic, numbers, journal] = [await kafka.java.createTopic(), new Numbers(5), newJournal()];
    const job = { name: topic, ...following(kafka.sink(topic)) };
    await runNumbers(numbers, job, { journal });
    const { key, value } = (await journal.memories(topic)).find((own) => own.key.kind === 'cursor')!;
    const reset = resetCursors(value as CursorMemory, to, 'reset');
    for (let times = 0; times < 2; times++) {
      await journal.remember(key, reset);
      expect((await runNumbers(numbers, job, { journal })).error).toBeNull();
    }
    expect(await kafka.numbers(topic)).toEqual([...range(0, 5), ...range(Number(to), 5)]);
  });

  test('are saved by a batch with no rows', async () => {
    const [topic, numbers] = [await kafka.java.createTopic(), new Numbers(5)];
    const job = streamOf([kafka.sink(topic)], { sources: [{ type: 'numbers', start: 'latest' }] });
    await catchUp(numbers, job);
    numbers.end = 70;
    await catchUp(numbers, job);
    expect(await kafka.numbers(topic)).toEqual(goodIn(5, 70));
  });
});
