import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { runningServers, stopServers } from '@tidegate/lab';
import * as z from 'zod';
import { benchmarkBitmaps } from './bitmaps.ts';
import { benchmarkCluster } from './cluster.ts';
import { benchmarkExport } from './export.ts';
import { benchmarkKafka } from './kafka.ts';
import { benchmarkLists } from './lists.ts';
import { benchmarkLoading } from './loading.ts';
import { benchmarkMySql } from './mysql.ts';
import { benchmarkScale } from './scale.ts';
import { benchmarkSmallRuns } from './small-runs.ts';
import { benchmarkTransforms } from './transforms.ts';
import { benchmarkWorkers } from './workers.ts';

const SERVERS = ['clickhouse', 'hdfs', 'hive', 'spark', 'cluster', 'mysql', 'kafka'] as const;
const PARTS = {
  loading: benchmarkLoading,
  scale: benchmarkScale,
  workers: benchmarkWorkers,
  transforms: benchmarkTransforms,
  cluster: benchmarkCluster,
  export: benchmarkExport,
  mysql: benchmarkMySql,
  kafka: benchmarkKafka,
  bitmaps: benchmarkBitmaps,
  'small-runs': benchmarkSmallRuns,
  lists: benchmarkLists,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' } },
});
const rounds = z.coerce.number().int().min(1).parse(values.rounds);
const names = Object.keys(PARTS) as (keyof typeof PARTS)[];
const chosen = positionals.length > 0 ? z.array(z.enum(names)).parse(positionals) : names;

const alreadyUp = await runningServers();
const folder = await mkdtemp(join(tmpdir(), 'tidegate-bench-'));
try {
  console.log(`${cpus().length} cores (${cpus()[0]?.model}), shared with every server.\n`);
  for (const name of chosen) console.log(await PARTS[name](folder, rounds));
} finally {
  await rm(folder, { recursive: true });
  await stopServers(SERVERS.filter((server) => !(server in alreadyUp)));
}
