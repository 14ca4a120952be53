import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { kafkaProgram } from '@tidegate/lab';

type Settings = Record<string, string | number | boolean>;
type Bytes = string | { base64: string } | null;

export interface Produced {
  value: Bytes;
  key?: Bytes;
  partition?: number;
  time?: number;
  headers?: Record<string, string>;
}

export interface Consumed {
  partition: number;
  offset: number;
  time: number;
  key: string | null;
  value: string | null;
  headers: Record<string, string>;
}

export interface Transaction {
  produce(topic: string, records: readonly (string | Produced)[]): Promise<void>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

export const uniqueName = (prefix: string): string => `${prefix}_${randomBytes(5).toString('hex')}`;

/** Kafka's own client in one JVM, which takes one call at a time. */
export class JavaClient {
  private readonly answers: AsyncIterator<string>;

  private constructor(private readonly child: ChildProcessByStdio<Writable, Readable, null>) {
    this.answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  }

  /** `url` is that of a listener with no TLS and no sign-in. */
  static async start(url: string): Promise<JavaClient> {
    const source = fileURLToPath(new URL('JavaClient.java', import.meta.url));
    const { program, args } = await kafkaProgram(source, url.replace('kafka://', ''));
    return new JavaClient(spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] }));
  }

  /** Returns the topic's name, once its partitions have leaders. */
  async createTopic({
    name = uniqueName('topic'),
    partitions = 1,
    replicas = 1,
    settings = {} as Settings,
  } = {}): Promise<string> {
    await this.call('createTopic', { topic: name, partitions, replicas, settings });
    return name;
  }

  /** `partitions` is the new total. */
  addPartitions(topic: string, partitions: number): Promise<void> {
    return this.call('addPartitions', { topic, partitions });
  }

  deleteTopic(topic: string): Promise<void> {
    return this.call('deleteTopic', { topic });
  }

  /** As retention does: removes what lies before `offset`. */
  deleteRecords(topic: string, partition: number, offset: number): Promise<void> {
    return this.call('deleteRecords', { topic, partition, offset });
  }

  /** Closes a topic to every other user who signs in. */
  allowOnly(topic: string, user: string): Promise<void> {
    return this.call('allowOnly', { topic, user });
  }

  /** Node ids, by partition. */
  leaders(topic: string): Promise<number[]> {
    return this.call('leaders', { topic });
  }

  /** By `topic-partition`. */
  groupOffsets(group: string): Promise<Record<string, number>> {
    return this.call('groupOffsets', { group });
  }

  setGroupOffset(group: string, topic: string, partition: number, offset: number): Promise<void> {
    return this.call('setGroupOffset', { group, topic, partition, offset });
  }

  /** `settings` are the producer's, such as `compression.type`. */
  produce(topic: string, records: readonly (string | Produced)[], settings: Settings = {}): Promise<void> {
    const whole = records.map((record) => (typeof record === 'string' ? { value: record } : record));
    return this.call('produce', { topic, records: whole, settings });
  }

  /** A record for each number from `from` up to `to`, in place of each `#`. Partitions take them in turn. */
  produceNumbered(
    topic: string,
    from: number,
    to: number,
    template = '{"n":#}',
    settings: Settings = {},
  ): Promise<void> {
    return this.call('produce', { topic, numbered: { from, to, template }, settings });
  }

  /** Transactions with the same id share a producer. */
  async begin(id = uniqueName('transaction'), more: Settings = {}): Promise<Transaction> {
    const settings = { 'transactional.id': id, ...more };
    await this.call('begin', { settings });
    return {
      produce: (topic, records) => this.produce(topic, records, settings),
      commit: () => this.call('commit', { settings }),
      abort: () => this.call('abort', { settings }),
    };
  }

  /** All that the topic holds, by partition and offset. */
  async consume(
    topic: string,
    isolation: 'read_committed' | 'read_uncommitted' = 'read_committed',
    asHex = false,
  ): Promise<Consumed[]> {
    const settings = { 'isolation.level': isolation, 'fetch.max.wait.ms': 10, 'max.poll.records': 100_000 };
    type Row = [number, number, number, string | null, string | null, Record<string, string>];
    return (await this.call<Row[]>('consume', { topic, settings, asHex }))
      .map(([partition, offset, time, key, value, headers]) => ({ partition, offset, time, key, value, headers }))
      .sort((a, b) => a.partition - b.partition || a.offset - b.offset);
  }

  /** Of the committed values of a topic with one partition, as a file of lines. */
  md5OfLines(topic: string): Promise<string> {
    return this.call('md5OfLines', { topic, settings: { 'isolation.level': 'read_committed' } });
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    if (this.child.exitCode === null) await once(this.child, 'exit');
  }

  private async call<Result = void>(action: string, command: object): Promise<Result> {
    this.child.stdin.write(`${JSON.stringify({ do: action, ...command })}\n`);
    const line = await this.answers.next();
    if (line.done) throw new Error('The Java client has ended.');
    const { result, error } = JSON.parse(line.value) as { result: Result; error?: string };
    if (error) throw new Error(`${action}: ${error}`);
    return result;
  }
}
