import { posix } from 'node:path';
import { leavesOf, mergeProfiles, type Staging } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { MAX_PARTITIONS, tooManyPartitions } from '../../hive/sink/pieces/survey.ts';
import { partitionPath } from '../../hive/sink/plan/scope.ts';
import { sideBySide } from '../../hive/sink/publish/side-by-side.ts';
import type { FileSinkConfig } from './config.ts';
import type { StoredFile } from './contents.ts';
import { decide } from './decide.ts';
import { GATHERED, requireStaged, type StagedFile } from './decision.ts';
import { extensionOf, readingOptions } from './formats/index.ts';
import { moverFor } from './movers.ts';
import { type Load, swapsFolders } from './plan.ts';
import { measureFiles, type PlacedFile, spelledRows } from './reading.ts';
import { workFolder } from './site.ts';
import { FileWriter, limitFiles, SENT } from './split-writer.ts';
import type { Target } from './target.ts';

/** Lists the accepted files for the steps that get no receipts. */
const MANIFEST = 'files.json';

export function noSql(): Promise<never> {
  return Promise.reject(new TidegateError('unsupported', 'files have no SQL', { hint: 'Remove check_sql.' }));
}

export function fileStaging(target: Target, config: FileSinkConfig, load: Load): Staging {
  const { site, keys, scope } = load;
  const inWork = (...names: string[]): string => workFolder(target, site, ...names);
  const options = readingOptions(config, target.context);
  const sealed = async (by: Target): Promise<StagedFile[]> =>
    JSON.parse(await by.readText(inWork(MANIFEST))) as StagedFile[];
  const placed = async (): Promise<PlacedFile[]> =>
    (await sealed(target)).map((file) => ({ ...file, path: inWork(file.staged) }));

  /** Readers learn the columns from a file, so a folder is not left without one. */
  async function emptyFile(): Promise<StoredFile[]> {
    if (!scope || keys.length > 0) return [];
    const writer = new FileWriter(target, config, load, 'empty');
    await writer.writeEmpty();
    return writer.finish();
  }

  async function seal(accepted: StoredFile[]): Promise<void> {
    const sent = accepted.length > 0 ? accepted : await emptyFile();
    limitFiles(sent.length);
    const gathers = swapsFolders(target, load);
    const files = sent.map((file, at) => {
      // Sorted by name, the files are in the order of their rows.
      const number = String(at).padStart(5, '0');
      const own = load.stamp === undefined ? `${number}-${site.id}` : `${load.stamp}-${number}-${site.id.slice(-8)}`;
      const base = `${config.file_prefix}-${own}${extensionOf(config)}`;
      const [from, name] = [posix.join(SENT, file.name), posix.join(partitionPath(file.partition, keys), base)];
      return { ...file, name, from, staged: gathers ? posix.join(GATHERED, name) : from };
    });
    if (new Set(files.map(({ name }) => posix.dirname(name))).size > MAX_PARTITIONS) throw tooManyPartitions();
    const mover = moverFor(target, site);
    if (gathers) await sideBySide(files, ({ from, staged }) => mover.putOut(inWork(from), inWork(staged)));
    await requireStaged(target, site, files, 'target_changed');
    await target.putText(inWork(MANIFEST), JSON.stringify(files), site.permission);
  }

  return {
    startSplit: (attempt) => Promise.resolve(new FileWriter(target, config, load, String(attempt))),
    seal: (receipts) => target.call(() => seal((receipts as StoredFile[][]).flat())),
    profile: () =>
      target.call(async () => ({
        staged: await measureFiles(target, options, load, await placed()),
        rejected: mergeProfiles(leavesOf(load.loaded.map(({ measure }) => measure)), []),
      })),
    rowsIn: (buckets) => target.call(async () => spelledRows(target, options, load, await placed(), buckets)),
    mergedRows: () => Promise.resolve(undefined),
    query: noSql,
    decide() {
      const steady = target.steady();
      return steady.call(async () => decide(steady, config, load, await sealed(steady)));
    },
  };
}
