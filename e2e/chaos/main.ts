import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { returnServers } from '@tidegate/lab';
import * as z from 'zod';
import { PLANTS, type Plant } from './plants.ts';
import { startRig, type Rig } from './rig.ts';
import { playRound } from './round.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    faults: { type: 'string', default: '200' },
    plant: { type: 'string', multiple: true, default: [] },
    logs: { type: 'string', default: 'test-results/chaos' },
  },
});
const count = z.coerce.number().int().min(0);
const plantSchema = z.enum(Object.keys(PLANTS) as Plant[]);
const { seed, faults, plant, logs } = z
  .object({ seed: count, faults: count, plant: z.array(plantSchema), logs: z.string() })
  .parse(values);

const started = Date.now();
const story: string[] = [];
function say(line: string): void {
  story.push(`${new Date().toISOString().slice(11, 23)} ${line}`);
  console.error(story.at(-1));
}

/** What it takes to find out afterwards why a run went as it did. */
async function saveLogs({ platform }: Rig): Promise<void> {
  const folder = join(logs, `seed-${seed}`);
  await mkdir(folder, { recursive: true });
  const lines = await platform.sql(
    `SELECT concat_ws(' ', to_char(at, 'HH24:MI:SS.MS'), "runId", left(replace(text, E'\\n', ' '), 400)) AS line FROM "LogLine" ORDER BY at`,
  );
  await writeFile(join(folder, 'runs.log'), lines.map(({ line }) => line).join('\n'));
  await writeFile(join(folder, 'processes.log'), platform.servers.map((server) => server.output()).join(''));
  await writeFile(join(folder, 'story.log'), story.join('\n'));
  say(`The logs are in ${folder}.`);
}

const closers: (() => unknown)[] = [returnServers];
const interrupted = new Promise<never>((_, reject) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => reject(new Error(`stopped by ${signal}`)));
});
interrupted.catch(() => {});

try {
  say('The servers start.');
  const rig = await startRig(true, closers);
  closers.push(() => saveLogs(rig));
  const tally = await Promise.race([playRound(rig, { seed, faults, plants: plant, say }), interrupted]);
  console.log(`Seed ${seed}, ${Math.round((Date.now() - started) / 1000)} s\n\n${tally.toString()}`);
  process.exitCode = tally.findings.length > 0 ? 1 : 0;
} catch (error) {
  console.error(error);
  process.exitCode = 2;
}
for (const close of closers.toReversed()) await Promise.resolve().then(close).catch(console.error);
// A workload that was interrupted still waits for its servers.
process.exit();
