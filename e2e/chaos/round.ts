import { randomBytes } from 'node:crypto';
import { Injector } from './injector.ts';
import { leftoversOf } from './leftovers.ts';
import { planter, type Plant } from './plants.ts';
import { Random } from './random.ts';
import type { Rig } from './rig.ts';
import { Runs } from './runs.ts';
import { Servers } from './servers.ts';
import { folderOf } from './tables.ts';
import { Tally } from './tally.ts';
import { datasourceOf, scratchFolder, tasksIn, type Task } from './tasks.ts';
import { Workload } from './workload.ts';

export interface Round {
  seed: number;
  faults: number;
  plants?: readonly Plant[];
  /** Only the tasks of these kinds. */
  only?: readonly string[];
  say?: (line: string) => void;
}

async function prepare(rig: Rig, servers: Servers, database: string, tasks: readonly Task[]): Promise<void> {
  await servers.clickhouse(`CREATE DATABASE ${database}`);
  await servers.hive(`CREATE DATABASE ${database}`);
  for (const type of ['clickhouse', 'hive'] as const) {
    const connection = Object.assign(new URL(rig.urls.tapped[type]), { pathname: `/${database}` }).href;
    await rig.admin.post('datasources', { name: datasourceOf(database, type), type, connection });
  }
  for (const { definition } of tasks) await rig.admin.post('tasks', { definition });
}

/** The workloads go on until every fault has struck and healed. */
async function workUnderFaults(
  injector: Injector,
  workloads: Workload[],
  { seed, faults }: Round,
  tally: Tally,
): Promise<void> {
  const noMoreWork = new AbortController();
  let isOver = false;
  const injecting = injector.inject(seed, faults, noMoreWork.signal).finally(() => (isOver = true));
  // One ends early only if it is stuck, and some faults can meet no other's messages.
  const working = Promise.all(workloads.map((own) => own.work(() => isOver).finally(() => noMoreWork.abort())));
  await Promise.all([injecting, working]);
  if (tally.faults.length < faults)
    tally.violate('stuck runs', `no work was left after ${tally.faults.length} of ${faults} faults`, 0);
}

/** Loads under faults, in a database of its own, and checks all that came of it. */
export async function playRound(rig: Rig, round: Round): Promise<Tally> {
  const { seed, plants = [], only, say = () => {} } = round;
  const [tally, servers] = [new Tally(say), new Servers(rig.urls.direct)];
  const database = `chaos_${randomBytes(3).toString('hex')}`;
  const tasks = tasksIn(servers, database).filter(({ kind }) => only?.includes(kind) ?? true);
  const injector = new Injector(rig, tally);
  const workloads = tasks.map(
    (task) => new Workload(task, new Runs(rig, task.name, injector.overdue), new Random(seed, task.kind), tally),
  );
  try {
    await prepare(rig, servers, database, tasks);
    for (const workload of workloads) await workload.prepare();
    for (const plant of plants) rig.tap.hunters.add(planter(plant, tally));
    say('The workload starts.');
    await workUnderFaults(injector, workloads, round, tally);

    say('The faults are over. The platform cleans up.');
    const excused = workloads.flatMap(({ unknown }) => unknown);
    tally.count('publishes whose outcome is unknown', excused.length);
    for (const left of await leftoversOf(rig, servers, { database, tasks, excused }))
      tally.violate('staging left over', left);
    await Promise.all(workloads.map((workload) => workload.checkWhole()));
    for (const { mishaps } of [rig.api, rig.scheduler, ...rig.workers])
      for (const mishap of mishaps.splice(0)) tally.violate('processes that crashed or hung', mishap);
    return tally;
  } finally {
    rig.tap.hunters.clear();
    // HDFS is shared, and Hive may be.
    if (!rig.hive) await servers.hive(`DROP DATABASE IF EXISTS ${database} CASCADE`);
    for (const folder of [folderOf(`${database}.`), scratchFolder(database)]) await servers.remove(folder);
    await servers.close();
  }
}
