import type {
  Cursor,
  CursorWindow,
  Json,
  RunContext,
  Source,
  SourceDescription,
  Tracking,
} from '@tidegate/engine/contract';
import { TidegateError, type Column, type Field } from '@tidegate/job';
import { inSession } from '../shared/limits.ts';
import { declaredColumns, learnColumns, lineColumn } from './columns.ts';
import type { FileSourceConfig } from './config.ts';
import { formatOf } from './format.ts';
import { sizedTexts } from './hive-type.ts';
import { sameName } from './layout.ts';
import { expandWildcards } from './name-patterns.ts';
import { openStore } from './open-store.ts';
import { conditionLabel, partitionValue } from './partitions.ts';
import { readFileSplit } from './read-split.ts';
import { notFound, selectFiles, type PartitionedFile, type Selection } from './selection.ts';
import { fingerprintOf, planFileSplits } from './splits.ts';
import { assertReadable } from './text/codecs.ts';
import type { DataFile, ReadOptions } from './types.ts';

const FORMAT_NAMES = { parquet: 'Parquet', orc: 'ORC', avro: 'Avro', csv: 'CSV', json: 'JSON', lines: 'lines of text' };

function routeOf(
  { format }: FileSourceConfig,
  { needsParquet }: RunContext,
): Pick<SourceDescription, 'route' | 'routeReason'> {
  if (format === 'text')
    return { route: 'columnar', routeReason: 'The files are text, which DuckDB turns into Parquet.' };
  const files = `The files are ${FORMAT_NAMES[format]}`;
  if (format === 'parquet' || (format === 'orc' && needsParquet === undefined))
    return { route: 'direct', routeReason: `${files}, which the target reads as it is.` };
  const purpose = format === 'orc' ? ` for ${needsParquet}` : '';
  return { route: 'columnar', routeReason: `${files}, and are turned into Parquet${purpose}.` };
}

/** With `follow`: one batch's part of the files. */
export interface FileBatch {
  tracking: Tracking;
  /** The files that it may read. */
  select(): Promise<Selection>;
  /** Those that it does read. */
  cut(window: CursorWindow | undefined): { paths: Set<string>; cursor: Cursor };
}

export function openFileSource(config: FileSourceConfig, context: RunContext, batch?: FileBatch): Source {
  const { store, root } = openStore(config, context);
  const label = `file ${store.isLocal ? '' : store.identity}${root}`;
  const format = formatOf(config);
  const declared = config.schema && declaredColumns(config.schema);
  const sized = sizedTexts(Object.entries(config.schema ?? {}).map(([name, type]) => ({ name, type })));

  const emptyColumns = config.empty_columns?.map((name): Field => ({ name, type: { kind: 'string' } }));
  const select = (): Promise<Selection> =>
    batch?.select() ??
    selectFiles(store, root, { ...config, declared }).catch((error: unknown) => {
      const isMissing = error instanceof TidegateError && error.code === 'not_found';
      if (isMissing && emptyColumns) return { files: [], partitionColumns: [] };
      throw error;
    });
  const dataFile = ({ path, bytes, modifiedAt, partition }: PartitionedFile): DataFile => ({
    path,
    bytes,
    modifiedAt,
    format,
    partition,
  });

  async function dataColumnsOf(files: DataFile[], partitionColumns: Field[]): Promise<Field[]> {
    const stated = declared?.filter((column) => !partitionColumns.some(({ name }) => sameName(name, column.name)));
    if (format.kind === 'lines') return lineColumn(config, stated);
    const columns = stated ?? (await learnColumns(store, files, config, partitionColumns, context));
    if (stated || (files.length > 0 && columns.length + partitionColumns.length > 0)) return columns;
    if (emptyColumns) return emptyColumns;
    const lacking = files.length > 0 ? 'rows' : 'data files';
    throw new TidegateError('empty_source', `There are no ${lacking} in ${root} to learn the columns from.`, {
      hint: 'Check `path`, or declare the columns with `schema`.',
    });
  }

  async function survey(): Promise<{ files: DataFile[]; dataColumns: Field[]; partitionColumns: Column[] }> {
    const { files: selected, partitionColumns, example } = await select();
    const files = selected.map(dataFile);
    files.forEach(assertReadable);
    const dataColumns = await dataColumnsOf(example ? [dataFile(example)] : files, partitionColumns);
    const valuesOf = (name: string): (string | null)[] => [
      ...new Set(files.map((file) => partitionValue(file.partition, name) ?? null)),
    ];
    return {
      files,
      dataColumns,
      partitionColumns: partitionColumns.map((column) => ({ ...column, partitionValues: valuesOf(column.name) })),
    };
  }

  let surveyed: ReturnType<typeof survey> | undefined;
  const asSession = <T>(work: () => Promise<T>): Promise<T> => inSession(context.limits, context.signal, work);

  return {
    identity: store.identity,
    async check() {
      const exists = async (): Promise<unknown> =>
        (await store.list(root)) ?? (await expandWildcards(store, root, config.path))?.[0];
      if (!(await asSession(exists)) && !emptyColumns && !batch) throw notFound(store, root);
    },
    async describe(): Promise<SourceDescription> {
      const { files, dataColumns, partitionColumns } = await (surveyed = asSession(survey));
      if (files.length === 0 && config.checkpoint) {
        context.note(`There is no checkpoint in ${root}, so this is the first load.`);
      } else if (files.length === 0 && !batch) {
        context.note(`No data file in ${root}${config.partition ? ' matches `partition`' : ' was found'}.`);
      }
      return {
        label,
        columns: [...dataColumns, ...partitionColumns],
        ...routeOf(config, context),
        statements: [],
        ...(batch && { tracking: batch.tracking }),
        ...(config.checkpoint && { checkpoint: `${root} ${fingerprintOf(store, files)}` }),
        size: { files: files.length, bytes: files.reduce((bytes, file) => bytes + file.bytes, 0) },
      };
    },
    async missing() {
      if (batch) return undefined;
      try {
        const { files } = await asSession(select);
        if (files.length > 0 || emptyColumns) return undefined;
      } catch (error) {
        if (!(error instanceof TidegateError) || error.code !== 'not_found') throw error;
      }
      const conditions = Object.entries(config.partition ?? {}).map(([name, wanted]) => conditionLabel(name, wanted));
      return `a data file in ${root}${conditions.length > 0 ? ` for ${conditions.join(', ')}` : ''}`;
    },
    async plan(_, narrowing) {
      const surveyedNow = await (surveyed ??= asSession(survey));
      const cut = batch?.cut(narrowing?.window);
      const files = surveyedNow.files.filter(({ path }) => cut?.paths.has(path) ?? true);
      const plan = { ...(await asSession(() => planFileSplits(store, files))), ...(cut && { cursor: cut.cursor }) };
      // A split carries the columns, so that whoever reads it need not look at the other files.
      const dataColumns = JSON.stringify(surveyedNow.dataColumns);
      return { ...plan, splits: plan.splits.map((split) => ({ ...split, spec: { files: split.spec, dataColumns } })) };
    },
    read(split, request) {
      const spec = split.spec as { files: Json; dataColumns: string };
      const dataColumns = JSON.parse(spec.dataColumns) as Field[];
      const options: ReadOptions = {
        context,
        dataColumns,
        declaredBy: 'job',
        sizedTexts: sized,
        writerTimezone: config.writer_timezone,
      };
      return asSession(() => readFileSplit(store, { ...split, spec: spec.files }, request, options));
    },
    // Reading files leaves nothing behind.
    discard: async () => {},
    close: async () => {},
  };
}
