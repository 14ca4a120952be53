import { Injectable } from '@nestjs/common';
import {
  createPostgresBackend,
  FlowProducer,
  Queue,
  setDefaultBackendFactory,
  Worker,
  type ConnectionOptions,
  type JobsOptions,
  type Processor,
} from 'bullmq';
import { Database } from '../database/database.ts';
import type { Attempt } from '../database/generated/client.ts';
import { log } from '../log.ts';
import { DEFAULT_POOL } from '../pools/names.ts';
import { Settings } from '../settings.ts';

/** Jobs name rows in Postgres and hold nothing else, so the queue may lose or repeat any of them. */
export interface Payloads {
  /** Takes an attempt one phase further. */
  attempts: { attemptId: string };
  /** Stages every `lanes`-th split of an attempt, from this one on. */
  splits: { attemptId: string; lane: number };
  /** Looks whether what a tenant's runs wait for has arrived. The workers of all pools share it. */
  waits: { tenantId: string };
}
type QueueName = keyof Payloads;

const PROBES_PER_TENANT = 3;
const DISPOSABLE: JobsOptions = { removeOnComplete: true, removeOnFail: true };

const inPool = (name: QueueName, pool: string): string => (pool === DEFAULT_POOL ? name : `${name}-${pool}`);
const jobIdOf = ({ id, phase }: Pick<Attempt, 'id' | 'phase'>): string =>
  `${id}-${phase === 'plan' ? 'plan' : 'finish'}`;
const logging = <T extends { on(event: 'error', listener: (err: Error) => void): unknown }>(emitter: T): T => {
  emitter.on('error', (err) => log.warn({ err }, 'the queue has a problem'));
  return emitter;
};

/** BullMQ, on Redis if there is one and else on Postgres. */
@Injectable()
export class Queues {
  private readonly connection: ConnectionOptions;
  private readonly stallMs: number;
  private readonly attempts = new Map<string, Queue<Payloads['attempts']>>();
  private readonly waits: Queue<Payloads['waits']>;
  private readonly flows: FlowProducer;

  constructor({ env }: Settings, database: Database) {
    if (env.REDIS_URL === undefined) setDefaultBackendFactory(createPostgresBackend);
    this.connection = env.REDIS_URL
      ? { url: env.REDIS_URL }
      : ({ connectionString: database.url, migrate: true, max: 2 } as ConnectionOptions);
    this.stallMs = env.TIDEGATE_STALL_SECONDS * 1000;
    const options = { connection: this.connection };
    this.attemptsIn(DEFAULT_POOL);
    this.waits = logging(new Queue('waits', options));
    this.flows = logging(new FlowProducer(options));
  }

  async ping(): Promise<void> {
    await this.waits.isPaused();
  }

  /** Queues what an attempt needs next. Its splits are a flow's children, and the job that publishes is their parent. */
  async advance(attempt: Pick<Attempt, 'id' | 'phase' | 'lanes'>, pool: string): Promise<void> {
    const [attemptId, opts] = [attempt.id, { ...DISPOSABLE, jobId: jobIdOf(attempt) }];
    if (attempt.phase !== 'stage' || attempt.lanes === 0) {
      await this.attemptsIn(pool).add(attempt.phase, { attemptId }, opts);
      return;
    }
    const children = Array.from({ length: attempt.lanes }, (_, lane) => ({
      name: 'stage',
      queueName: inPool('splits', pool),
      data: { attemptId, lane },
      opts: { ...DISPOSABLE, jobId: `${attemptId}-${lane}`, removeDependencyOnFailure: true },
    }));
    await this.flows.add({ name: 'finish', queueName: inPool('attempts', pool), data: { attemptId }, opts, children });
  }

  async holds(attempt: Pick<Attempt, 'id' | 'phase'>, pool: string): Promise<boolean> {
    return (await this.attemptsIn(pool).getJob(jobIdOf(attempt))) !== undefined;
  }

  /** A tenant has so many jobs here at most, however many of its runs wait. */
  async probe(tenantId: string): Promise<void> {
    const jobs = Array.from({ length: PROBES_PER_TENANT }, (_, at) => ({
      name: 'probe',
      data: { tenantId },
      opts: { ...DISPOSABLE, jobId: `${tenantId}-${at}` },
    }));
    await this.waits.addBulk(jobs);
  }

  work<Name extends QueueName>(
    name: Name,
    pool: string,
    concurrency: number,
    processor: Processor<Payloads[Name]>,
  ): Worker<Payloads[Name]> {
    const { connection, stallMs } = this;
    const options = {
      connection,
      concurrency,
      lockDuration: stallMs,
      stalledInterval: stallMs / 2,
      maxStalledCount: 3,
    };
    return logging(new Worker(inPool(name, pool), processor, options)).on('failed', (job, err) =>
      log.error({ err, ...job?.data }, 'a step failed'),
    );
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.attempts.values(), this.waits, this.flows].map((own) => own.close()));
  }

  private attemptsIn(pool: string): Queue<Payloads['attempts']> {
    const queue =
      this.attempts.get(pool) ?? logging(new Queue(inPool('attempts', pool), { connection: this.connection }));
    this.attempts.set(pool, queue);
    return queue;
  }
}
