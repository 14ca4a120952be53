import type { SinkPlan, SourceDescription } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { resolveScope } from '../../hive/sink/plan/scope.ts';
import { sameName } from '../layout.ts';
import { canRename } from '../open-store.ts';
import { conditionLabel } from '../partitions.ts';
import { type Columns, planFileColumns } from './columns.ts';
import type { FileSinkConfig } from './config.ts';
import { type Contents, contentsOf, refuseStrangers } from './contents.ts';
import { FORMATS, settingsOf } from './formats/index.ts';
import { refuseOtherFiles } from './neighbours.ts';
import { refuseProtectedFolder } from './protected-folders.ts';
import { isEverything, type Scope } from './scope.ts';
import type { Site } from './site.ts';
import { isSurveyedFor } from './surveys.ts';
import type { Target } from './target.ts';

/** The handle of a run's staging. */
export interface Load extends Columns {
  site: Site;
  /** Of a stream's batch: when it began, as `20260131T100000123`. */
  stamp?: string;
  /** An earlier batch has found the folder fit for files like these. */
  isSurveyed?: boolean;
  /** Null for an append. */
  scope: Scope | null;
}

/** Whether a partition's folder is replaced whole, and not file by file. */
export const swapsFolders = ({ store }: Target, { scope, keys }: Pick<Load, 'scope' | 'keys'>): boolean =>
  scope !== null && keys.length > 0 && canRename(store);

function scopeOf({ label }: Target, { scope }: FileSinkConfig, { keys }: Columns): Scope | null {
  if (scope === undefined) return null;
  if (scope === 'all') return [{}];
  const other = Object.keys(scope).find((name) => !keys.some((key) => sameName(key.name, name)));
  if (other === undefined) return resolveScope([scope], keys, label);
  throw new TidegateError('bad_job', `the scope names ${other}, which is not in partition_by`, {
    hint: `Files are replaced by whole partitions. Add ${other} to partition_by, or use scope: all.`,
  });
}

const scopeLabel = ({ label }: Target, [filter = {}]: Scope): string =>
  [label, ...Object.entries(filter).map(([name, condition]) => conditionLabel(name, condition))].join(', ');

function whatReadersSee(target: Target, load: Pick<Load, 'scope' | 'keys'>): string {
  if (!canRename(target.store))
    return 'S3 cannot rename, so files are copied and deleted one by one: meanwhile, and after a crash until the next run, readers may find only some of the rows.';
  if (swapsFolders(target, load)) return "Readers see each partition's folder briefly missing, between two renames.";
  return `Readers see the files ${load.scope ? 'leave and ' : ''}arrive one by one.`;
}

function effectOf(target: Target, config: FileSinkConfig, load: Pick<Load, 'scope' | 'keys'>): string[] {
  const { format, if_exists, only_written_partitions } = config;
  if (!load.scope) return [`Adds ${format} files to ${target.label}, once.`, whatReadersSee(target, load)];
  const place = scopeLabel(target, load.scope);
  const replaced = only_written_partitions ? 'those partitions that get rows' : 'all data files';
  return [
    if_exists === 'replace'
      ? `Replaces ${replaced} in ${place} with ${format} files.`
      : `Writes ${format} files to ${place}; if it holds data already, ${if_exists === 'fail' ? 'fails' : 'does nothing'}.`,
    whatReadersSee(target, load),
  ];
}

export async function planLoad(
  target: Target,
  config: FileSinkConfig,
  source: SourceDescription,
): Promise<{ load: Omit<Load, 'site'>; plan: SinkPlan }> {
  const { shown, ...columns } = await planFileColumns(target, config, source.columns);
  const encoder = await FORMATS[config.format].encoder();
  encoder.refuseUnfit?.(columns.fields, settingsOf(config));
  const load = { ...columns, scope: scopeOf(target, config, columns) };
  const plan = {
    columns: shown,
    measures: columns.loaded.map(({ measure }) => measure),
    replaces: load.scope !== null,
    incarnation: '',
    effect: effectOf(target, config, load),
    statements: [],
  };
  return { load, plan };
}

export const holdsData = ({ files, strangers }: Contents): boolean => files.length + strangers.length > 0;

export function existsAlready(target: Target, scope: Scope): TidegateError {
  return new TidegateError('target_changed', `${scopeLabel(target, scope)} holds data already`, {
    hint: 'Nothing was changed. Write to another folder, or set if_exists: replace.',
  });
}

/** Refuses before any row is read what would be refused at the end. Says whether `if_exists` stops the load. */
export async function inspect(target: Target, config: FileSinkConfig, load: Omit<Load, 'site'>): Promise<boolean> {
  if (!load.scope && isSurveyedFor(target, config, load)) return false;
  const known = load.scope && !config.only_written_partitions ? load.scope : undefined;
  const replaces = known !== undefined && config.if_exists === 'replace';
  if (replaces && isEverything(known)) await refuseProtectedFolder(target, config);
  const contents = await contentsOf(target, load.keys, known ?? []);
  if (replaces) refuseStrangers(target, contents);
  if (!load.scope) await refuseOtherFiles(target, config, load);
  return config.if_exists !== 'replace' && holdsData(contents);
}
