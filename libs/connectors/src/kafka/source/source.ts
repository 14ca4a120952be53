import { createHash } from 'node:crypto';
import type {
  Cursor,
  Narrowing,
  ReadRequest,
  RunContext,
  Source,
  SourceDescription,
  Split,
  SplitPlan,
  Stated,
} from '@tidegate/engine/contract';
import { type Column, TidegateError } from '@tidegate/job';
import { openRecordFormat } from '../../records/format.ts';
import type { ColumnHints, RawRecord, RecordFormat } from '../../records/record.ts';
import { inSession } from '../../shared/limits.ts';
import type { KafkaClient } from '../client/client.ts';
import { identityOf } from '../connection.ts';
import { type KafkaSourceConfig, startText } from './config.ts';
import { commitOffsets } from './group.ts';
import { noSuchTopic, Planner } from './planner.ts';
import { positionOf } from './position.ts';
import { readRanges } from './read.ts';
import { endRanges, sampleRecords } from './sample.ts';
import type { Selected, Selection } from './selection.ts';
import { rangesSchema, splitsOf } from './shares.ts';
import { someOf } from './start.ts';

const SAMPLE_PER_END = 500;
const MIN_PREVIEW_OFFSETS = 100;
/** The group is only for monitoring, so it may not hold up a stream for long. */
const COMMIT_LIMIT_MS = 15_000;

const digestOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** What a stream's batches share. */
export interface Shared {
  client: KafkaClient;
  selection: Selection;
  sizes: Map<string, number>;
}

export class KafkaSource implements Source {
  readonly identity: string;
  private readonly client: KafkaClient;
  private readonly selection: Selection;
  private readonly planner: Planner;
  private target: ColumnHints['target'];
  private format: Promise<RecordFormat> | undefined;

  constructor(
    private readonly config: KafkaSourceConfig,
    private readonly context: RunContext,
    { client, selection, sizes }: Shared,
    private readonly release: () => void,
  ) {
    this.identity = identityOf(config.connection);
    this.client = client.under(context.signal);
    this.selection = selection;
    this.planner = new Planner(this.client, config, selection, context, sizes);
  }

  check(): Promise<void> {
    return this.planner.withTopics(() => undefined);
  }

  typeBy(target: ColumnHints['target']): void {
    this.target = target;
  }

  async missing(): Promise<string | undefined> {
    const names = await this.planner.withTopics((selected) => this.lacking(selected));
    return names.length > 0 ? `the topic ${someOf(names)}` : undefined;
  }

  async describe(): Promise<SourceDescription> {
    const selected = await this.planner.withTopics((found) => found);
    const lacking = this.lacking(selected);
    if (lacking.length > 0) throw noSuchTopic(lacking);
    const { label } = this.selection;
    // The position holds each topic by name, so it outlasts a change of the topics or of the brokers' addresses.
    const subject = digestOf(['kafka', selected.clusterId ?? this.identity]);
    const start = startText(this.config.start);
    return {
      label: `kafka ${label}`,
      columns: (await this.openFormat()).columns,
      route: 'rows',
      routeReason: 'Committed records are fetched from the brokers and decoded here.',
      statements: [],
      tracking: { cursor: { column: 'offsets', subject, start, isPosition: true } },
    };
  }

  async plan(_columns: Column[], { window }: Narrowing = {}): Promise<SplitPlan> {
    const { sampleRows } = this.context;
    if (sampleRows !== undefined && !window) {
      // From `start: latest` there would be nothing to show.
      const count = Math.max(sampleRows, MIN_PREVIEW_OFFSETS);
      return { splits: splitsOf(endRanges(await this.planner.logs(), count, 'newest')) };
    }
    const { ranges, cursor } = await this.planner.pin(window ?? {});
    const splits = splitsOf(ranges, (await this.openFormat()).needsOneSplit);
    if (window) return { splits, cursor };
    return {
      splits,
      fingerprint: digestOf(
        ranges.map(({ topic, topicId, partition, from, to }) => [topic, topicId, partition, from, to]),
      ),
    };
  }

  async read(split: Split, request: ReadRequest): Promise<Stated> {
    const reader = (await this.openFormat()).reader(request);
    try {
      const count = await readRanges(
        this.client,
        this.context.limits,
        rangesSchema.parse(split.spec),
        async ({ topic, partition }, records) => {
          await reader.add({ name: topic, partition }, records);
          return true;
        },
      );
      return await reader.finish(count);
    } finally {
      await reader.close();
    }
  }

  async acknowledge(cursor: Cursor): Promise<void> {
    const [{ group }, topics = []] = [this.config, positionOf(cursor)?.topics];
    if (group === undefined || topics.length === 0) return;
    const signal = AbortSignal.timeout(COMMIT_LIMIT_MS);
    const client = this.client.under(signal);
    try {
      await inSession(this.context.limits, signal, () => client.retrying(() => commitOffsets(client, group, topics)));
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new TidegateError('timed_out', `the coordinator of the group ${group} did not answer`, {
        hint: 'The next run tells it again.',
      });
    }
  }

  discard(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    this.release();
    return Promise.resolve();
  }

  /** A stream waits for the first topic that matches. */
  private lacking({ topics, absent }: Selected): string[] {
    const matchesNothing = topics.length === 0 && absent.length === 0 && this.config.until !== undefined;
    return matchesNothing ? [`that matches ${this.selection.label}`] : absent;
  }

  private openFormat(): Promise<RecordFormat> {
    this.format ??= openRecordFormat(this.config, this.context, { target: this.target, sample: () => this.sample() });
    // A failure may be transient, so it is not kept.
    this.format.catch(() => (this.format = undefined));
    return this.format;
  }

  private async sample(): Promise<RawRecord[]> {
    const logs = await this.planner.logs();
    const at = (side: 'oldest' | 'newest'): Promise<RawRecord[]> =>
      sampleRecords(this.client, this.context.limits, logs, SAMPLE_PER_END, side);
    return [...(this.config.start === 'earliest' ? await at('oldest') : []), ...(await at('newest'))];
  }
}
