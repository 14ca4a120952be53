import type { Backlog, Cursor, CursorWindow, RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { inSession } from '../../shared/limits.ts';
import type { KafkaClient } from '../client/client.ts';
import { groupBy } from '../client/offsets.ts';
import { type KafkaSourceConfig, startText } from './config.ts';
import { heldBackNote, openTransactions } from './open-transactions.ts';
import { cursorAt, positionOf } from './position.ts';
import { readRanges } from './read.ts';
import { beginnings, positionAfter, resume, type Resumed } from './resume.ts';
import { rangeOf, USUAL_RECORD_BYTES } from './sample.ts';
import type { Selected, Selection } from './selection.ts';
import { fairShare, type Range } from './shares.ts';
import { someOf, type Start } from './start.ts';
import { type Log, surveyLogs } from './survey.ts';

/** A topic's record size is told from the next records of its few fullest partitions. */
const PROBED_PARTITIONS = 3;
const PROBED_OFFSETS = 200;

const lagOf = ({ offset, end }: Resumed): number => Math.max(0, end - offset);

export const noSuchTopic = (names: readonly string[]): TidegateError =>
  new TidegateError('not_found', `Kafka has no topic ${someOf(names)}.`, {
    hint: 'Check the name, and that the user may describe the topic.',
  });

/** Finds what waits beyond a cursor, and pins windows of it. */
export class Planner {
  constructor(
    private readonly client: KafkaClient,
    private readonly config: KafkaSourceConfig,
    private readonly selection: Selection,
    private readonly context: RunContext,
    /** The bytes of a record by topic, as last seen. */
    private readonly sizes: Map<string, number>,
  ) {}

  /** Gives `work` the topics, and does both again while a broker is away. */
  withTopics<T>(work: (selected: Selected) => Promise<T> | T): Promise<T> {
    const { limits, signal } = this.context;
    return this.client.retrying(() =>
      inSession(limits, signal, async () => work(await this.selection.find(this.client))),
    );
  }

  logs(): Promise<Log[]> {
    return this.withTopics(({ topics }) => surveyLogs(this.client, topics));
  }

  openTransactions(): Promise<string[]> {
    return this.withTopics(({ topics }) => openTransactions(this.client, topics));
  }

  /** Where `start` lies now. Whether the logs still reach back to it is for a run to tell. */
  origin(): Promise<Cursor> {
    const { client, start } = this;
    return this.withTopics(async ({ topics, absent }) => {
      if (absent.length > 0) throw noSuchTopic(absent);
      const logs = await surveyLogs(client, topics);
      const begun = await beginnings({ client, logs, saved: undefined, start, note: () => undefined });
      return cursorAt(positionAfter(begun, () => 0, undefined, this.selection.pattern));
    });
  }

  async backlog(after: Cursor | undefined): Promise<Backlog> {
    const resumed = await this.resume(after, () => undefined);
    await this.measure(resumed.filter(({ topic }) => !this.sizes.has(topic.name)));
    const sum = (of: (log: Resumed) => number): number => resumed.reduce((total, log) => total + of(log), 0);
    return { rows: sum(lagOf), bytes: Math.ceil(sum((log) => lagOf(log) * this.bytesEach(log))) };
  }

  async pin({ after, limit }: Partial<CursorWindow>): Promise<{ ranges: Range[]; cursor: Cursor }> {
    const resumed = await this.resume(after, (text) => this.context.note(text));
    const saved = positionOf(after);
    const present = new Set(resumed.map(({ topic }) => topic.name));
    const gone = saved?.topics.map(({ name }) => name).filter((name) => !present.has(name)) ?? [];
    if (gone.length > 0)
      this.context.note(`No longer read, since the job leaves it out or it is gone: ${someOf(gone)}.`);
    const held = limit ? [] : await this.openTransactions();
    if (held.length > 0) this.context.note(heldBackNote(held));
    await this.measure(resumed);
    const waiting = resumed.map((log) => ({ offsets: lagOf(log), bytesEach: this.bytesEach(log) }));
    const share = !limit ? Infinity : limit.rows === 0 ? 0 : fairShare(waiting, limit);
    const taken = (log: Resumed): number => Math.min(share, lagOf(log));
    return {
      ranges: resumed
        .filter(taken)
        .map((log) => rangeOf(log, log.offset, log.offset + taken(log), this.bytesEach(log))),
      cursor: cursorAt(positionAfter(resumed, taken, saved, this.selection.pattern)),
    };
  }

  private get start(): Start {
    const { start, fallback, group } = this.config;
    return { text: startText(start), origin: 'start', fallback, group, timezone: this.context.timezone };
  }

  private bytesEach({ topic }: Log): number {
    return this.sizes.get(topic.name) ?? USUAL_RECORD_BYTES;
  }

  private resume(after: Cursor | undefined, note: (text: string) => void): Promise<Resumed[]> {
    const { client, start: first } = this;
    const saved = positionOf(after);
    // A partition that a reset leaves out must neither be read again nor be passed over.
    const start: Start =
      saved || !after?.value ? first : { ...first, text: after.value, origin: 'the cursor', fallback: 'fail' };
    return this.withTopics(async ({ topics, absent }) => {
      if (absent.length > 0) throw noSuchTopic(absent);
      return resume({ client, logs: await surveyLogs(client, topics), saved, start, note });
    });
  }

  private async measure(resumed: readonly Resumed[]): Promise<void> {
    const probes = [...groupBy(resumed.filter(lagOf), ({ topic }) => topic).values()].flatMap((logs) =>
      logs
        .sort((a, b) => lagOf(b) - lagOf(a))
        .slice(0, PROBED_PARTITIONS)
        .map((log) => rangeOf(log, log.offset, Math.min(log.end, log.offset + PROBED_OFFSETS))),
    );
    if (probes.length === 0) return;
    const seen = new Map<string, [bytes: number, records: number]>();
    await readRanges(this.client, this.context.limits, probes, ({ topic }, records, bytes) => {
      const [bytesBefore, recordsBefore] = seen.get(topic) ?? [0, 0];
      seen.set(topic, [bytesBefore + bytes, recordsBefore + records.length]);
      return false;
    });
    for (const [topic, [bytes, records]] of seen) if (records > 0) this.sizes.set(topic, bytes / records);
  }
}
