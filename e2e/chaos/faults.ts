import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import type { Member } from './member.ts';
import type { Random } from './random.ts';
import { STALL_SECONDS, type Rig, type Worker } from './rig.ts';
import { isChange, isDownload, STEPS, type Step } from './wire/steps.ts';
import type { Damage, Message } from './wire/tap.ts';

/** Ends a fault. */
type Heal = () => Promise<unknown>;

/** A kind of fault. Each waits for a worker's message of some step, and strikes while that is on its way. */
export interface Fault {
  kind: string;
  /** How many of 40 faults are of this kind. */
  share: number;
  steps?: readonly Step[];
  /** Why it cannot be injected here. */
  obstacle?: string | false;
  suits?(message: Message): boolean;
  /** One of these is done to the message. */
  damages?: Damage[];
  /** It must have struck before the worker sees the reply. */
  holdsReply?: boolean;
  /** What it puts out of order, and no other fault may meanwhile. */
  victim?(sender: Worker): object | undefined;
  /** Resolves once the harm is done. */
  strike?(sender: Worker, random: Random): Promise<Heal> | Heal;
}

const MORE_AFTER_DECISION: Step[] = [...STEPS, 'publish', 'publish'];
export const stepsOf = (fault: Fault): readonly Step[] => fault.steps ?? MORE_AFTER_DECISION;

function end(member: Member, signal: 'SIGKILL' | 'SIGTERM'): Heal {
  const ended = member.end(signal);
  return () => ended.then(() => member.start());
}

/** For long enough that the queue, and then the other workers, take it for stalled. */
function pause(member: Member, random: Random): Heal {
  if (!member.signal('SIGSTOP')) throw new Error(`${member.name} is not running`);
  return () => sleep(random.between(3 * STALL_SECONDS, 5 * STALL_SECONDS) * 1000).then(() => member.signal('SIGCONT'));
}

/** Some outages are shorter than a step's quick retries, and some longer. */
async function crash(server: { kill(): Promise<void>; restart(): Promise<void> }, random: Random): Promise<Heal> {
  await sleep(random.between(0, 10));
  await server.kill();
  return () => sleep(random.pick([0, 0, 6000])).then(() => server.restart());
}

async function saveRedis(url: string): Promise<void> {
  const redis = new Redis(url);
  await redis.save().finally(() => redis.disconnect());
}

function processFaults(name: string, shares: [number, number, number], pick: (sender: Worker) => Member): Fault[] {
  const victim = (sender: Worker): Member | undefined => (pick(sender).pid === undefined ? undefined : pick(sender));
  return [
    { kind: `kill ${name}`, share: shares[0], victim, strike: (sender) => end(pick(sender), 'SIGKILL') },
    { kind: `pause ${name}`, share: shares[1], victim, strike: (sender, random) => pause(pick(sender), random) },
    { kind: `terminate ${name}`, share: shares[2], victim, strike: (sender) => end(pick(sender), 'SIGTERM') },
  ];
}

export function faultsOf({ scheduler, workers, postgres, redis, clickhouse, hive }: Rig): Fault[] {
  return [
    ...processFaults('a worker', [7, 3, 2], (sender) => sender),
    ...processFaults('the scheduler', [2, 1, 1], () => scheduler),
    {
      // Others then go on with its work, and it wakes up in the middle of a step that is no longer its own.
      kind: 'pause a worker and cut it off Postgres',
      share: 3,
      victim: (sender) => sender,
      strike(sender, random) {
        const heal = pause(sender, random);
        return () => Promise.all([sleep(500).then(() => sender.toPostgres.cutAll()), heal()]);
      },
    },
    { kind: 'restart Postgres', share: 2, victim: () => postgres, strike: (_, random) => crash(postgres, random) },
    {
      kind: 'restart Redis',
      share: 1,
      victim: () => redis,
      strike: (_, random) => saveRedis(redis.url).then(() => crash(redis, random)),
    },
    {
      kind: 'restart Redis without its data',
      share: 2,
      victim: () => redis,
      strike: (_, random) => rm(join(redis.folder, 'dump.rdb'), { force: true }).then(() => crash(redis, random)),
    },
    {
      kind: 'restart ClickHouse',
      share: 3,
      suits: ({ system }) => system === 'clickhouse',
      victim: () => clickhouse,
      strike: (_, random) => crash(clickhouse, random),
    },
    {
      kind: 'restart Hive',
      share: 1,
      steps: ['plan', 'publish', 'publish', 'clean-up'],
      obstacle: !hive && 'the server is shared',
      suits: ({ system }) => system === 'hive',
      victim: () => hive,
      strike: hive && ((_, random) => crash(hive, random)),
    },
    {
      kind: 'cut a connection in mid-body',
      share: 5,
      steps: [...STEPS, 'stage', 'stage', 'publish'],
      damages: ['cut request', 'cut reply'],
    },
    { kind: 'drop a reply after the commit', share: 5, suits: isChange, damages: ['drop reply'] },
    {
      kind: "fill a worker's disk",
      share: 2,
      steps: ['stage'],
      obstacle: !workers.every(({ disk }) => disk.canFill) && 'this account may not mount a tmpfs',
      suits: isDownload,
      holdsReply: true,
      victim: ({ disk }) => disk,
      async strike({ disk }, random) {
        await disk.fill();
        return () => disk.keepFull(random.between(2000, 6000));
      },
    },
  ];
}
