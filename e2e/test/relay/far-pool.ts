import { readdirSync } from 'node:fs';
import { connectors, openSpool, spoolSchema } from '@tidegate/connectors';
import { answerCall, planRun, type Json, type Relay, type Spool } from '@tidegate/engine';
import { expect } from 'vitest';
import { cappedAt, viaJson } from '../conformance/context.ts';
import { newFolder } from '../harness.ts';
import { RecordingJournal, steppedRun } from '../stepped-run.ts';
import { newSpoolFolder } from './spool-folder.ts';

type Answer = (spool?: Spool, signal?: AbortSignal) => Promise<Json>;

/** Another pool, of which this one sees only JSON text and the spool. Each datasource there allows one session. */
export async function farPool(kind: 's3' | 'hdfs' = 's3') {
  const { url, files } = await newSpoolFolder(kind);
  const spool = openSpool(spoolSchema.parse(url));
  const [workRoot, journal] = [newFolder(), new RecordingJournal()];
  const pool = {
    spool,
    files,
    journal,
    workRoot,
    /** Every request and reply. */
    traffic: [] as string[],
    /** Replace it to repeat a call, or to interfere with one. */
    deliver: (answer: Answer, _method: string) => answer(),
    relayTo,
    prepare,
    load,
    refusal,
  };

  function relayTo(type: string, connection: unknown): Relay {
    const { limits } = cappedAt(1);
    const options = { connectors, type, connection: viaJson(connection), limits, workRoot };
    async function call(request: Json, given = new AbortController().signal) {
      const sent = JSON.stringify(request);
      const answer: Answer = (own = spool, signal = given) =>
        answerCall(JSON.parse(sent), { ...options, spool: own, signal });
      const reply = JSON.stringify(await pool.deliver(answer, JSON.parse(sent).method));
      pool.traffic.push(sent, reply);
      return JSON.parse(reply);
    }
    return { pool: 'dmz', spool, call };
  }

  /** A run in steps. Every source with a `connection` is in the far pool, which alone knows its password. */
  async function prepare(document: object) {
    const stepped = await steppedRun(document, journal);
    const relays = new Map<string, Relay>();
    for (const step of stepped.job.sources) {
      const { connection, ...options } = step.config as { connection?: object };
      if (!connection) continue;
      step.datasource = JSON.stringify(connection);
      step.config = { ...options, connection: { ...connection, password: undefined } };
      const { datasourceType = step.type } = connectors.sources.find(({ type }) => type === step.type)!;
      relays.set(step.datasource, relayTo(datasourceType, connection));
    }
    stepped.job.secrets = [];
    stepped.options.relayOf = (name) => relays.get(name);
    async function end() {
      await stepped.end();
      expect([...(await files()), ...(await spool.list()), ...readdirSync(workRoot)]).toEqual([]);
    }
    return { ...stepped, end };
  }

  async function load(document: object) {
    const run = await prepare(document);
    const { finish, splits } = await run.stageAll();
    const report = await finish();
    expect(report.error).toBeNull();
    await run.end();
    return { ...report, splits: splits.length };
  }

  /** What planning fails with. */
  async function refusal(document: object) {
    const run = await prepare(document);
    const { report } = await planRun(run.job, run.options);
    await run.end();
    return report.error;
  }
  return pool;
}
