// One fault at one exact moment, under the eyes of the same checker.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { until } from '../test/platform/platform.ts';
import type { Worker } from './rig.ts';
import { playRound } from './round.ts';
import { CANNOT_AIM, sharedRig } from './testing.ts';
import { senderOf } from './wire/sender.ts';
import type { Damage } from './wire/tap.ts';

describe.skipIf(CANNOT_AIM)('a load', { timeout: 900_000 }, () => {
  const rig = sharedRig();

  /** One load of that kind, in which the first message that matches is struck. Its reply waits for `first`. */
  async function load(
    kind: string,
    pattern: RegExp,
    fault: Damage | ((sender: Worker) => Promise<unknown>),
    first?: () => Promise<void>,
  ) {
    let struck: Promise<unknown> | undefined;
    const hunter = ({ text, port }) => {
      if (!pattern.test(text)) return undefined;
      rig().tap.hunters.delete(hunter);
      const sender = senderOf(port, rig().workers);
      const spring = async () => {
        await first?.();
        struck = typeof fault === 'string' ? Promise.resolve() : fault(sender);
      };
      return { damage: typeof fault === 'string' ? fault : undefined, spring, done: () => {} };
    };
    rig().tap.hunters.add(hunter);
    const { findings, counts } = await playRound(rig(), { seed: 1, faults: 0, only: [kind] });
    expect(struck).toBeDefined();
    await struck;
    expect(findings).toEqual([]);
    expect([counts.get('runs'), counts.get('runs that succeeded')]).toEqual([1, 1]);
  }

  const cleanedUp = () =>
    until(
      async () => (await rig().platform.sql(`SELECT FROM "Attempt" WHERE phase <> 'cleaned'`)).length === 0,
      'the others to finish the run',
      400,
    );

  test.each([
    ['its first journal entry', /INSERT INTO "public"."JournalEntry"/],
    ["a writer's number", /UPDATE "public"."Attempt" SET "writers"/],
    ['its decision', /"JournalEntry".*"state":"decided"/s],
    ['its confirmation', /"JournalEntry".*"state":"confirmed"/s],
  ])("succeeds though Postgres's reply to %s is lost", (_, pattern) => load('partitions', pattern, 'drop reply'));

  test('keeps its rows when a worker that lost its locks wakes up just before a DELETE', () =>
    load('slice', /_publish\b.*\nSELECT count\(\) FROM \S+slice_target`/s, async (worker) => {
      worker.signal('SIGSTOP');
      // So that it finds the reply first, and the broken connection second.
      await sleep(1000);
      worker.toPostgres.cutAll();
      await Promise.all([cleanedUp(), sleep(7000)]);
      worker.signal('SIGCONT');
    }));

  test('succeeds late if ClickHouse goes down between the confirmation and the last step', async () => {
    const { clickhouse, platform } = rig();
    const failed = `SELECT FROM "Run" WHERE error LIKE '%publish_uncertain%'`;
    const restartLater = async () => {
      await until(async () => (await platform.sql(failed)).length > 0, 'the run to fail', 400);
      await clickhouse.restart();
    };
    await load('partitions', /"JournalEntry".*"state":"confirmed"/s, restartLater, clickhouse.kill);
  });

  test("leaves no folder on a killed worker's disk, though others clean up after the run", () =>
    load('partitions', /query=INSERT/, async (worker) => {
      await worker.end('SIGKILL');
      await cleanedUp();
      await worker.start();
    }));

  test("leaves no file in Hive's folder when a stalled worker goes on with its split after the end", () =>
    load('export', /op=CREATE&(?!.*namenoderpcaddress)/, async (worker) => {
      worker.signal('SIGSTOP');
      await cleanedUp();
      worker.signal('SIGCONT');
    }));

  test('is caught by the checker if it leaves a table', async () => {
    const { findings } = await playRound(rig(), { seed: 1, faults: 0, plants: ['litter'], only: ['partitions'] });
    expect(findings).toEqual([expect.stringMatching(/^staging left over: ClickHouse table \w+_split\d+$/)]);
  });
});
