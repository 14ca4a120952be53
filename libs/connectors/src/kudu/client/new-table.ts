import { TidegateError } from '@tidegate/job';
import { BadCell } from './cells.ts';
import type { ColumnId, HashSchema, Messages } from './messages.ts';
import { OperationBuffer, RowEncoder } from './row-operations.ts';
import { declared } from './schema.ts';
import type { HashLevel, KuduColumn, RangeSpec, TableSpec, Value } from './types.ts';

/** An older master refuses these by number, where it would otherwise pass over their fields. */
const FEATURES = { hashedRanges: 8, immutable: 10, autoIncrementing: 11 };

const badTable = (name: string, problem: string): TidegateError =>
  new TidegateError('bad_job', `The Kudu table ${name} cannot be created: ${problem}.`, {
    hint: "Mend the new table's key or partitions.",
  });

function orderedColumns({ name, columns, key }: TableSpec): KuduColumn[] {
  const keyColumns = key.map((wanted) => {
    const column = columns.find((candidate) => candidate.name === wanted);
    if (!column) throw badTable(name, `it has no column "${wanted}" for its key`);
    return { ...column, isKey: true, isNullable: false };
  });
  return [...keyColumns, ...columns.filter((own) => !key.includes(own.name)).map((own) => ({ ...own, isKey: false }))];
}

const idsOf = (names: readonly string[]): ColumnId[] => names.map((name) => ({ name }));
const hashOf = (levels: readonly HashLevel[]): HashSchema[] =>
  levels.map((level) => ({ ...level, columns: idsOf(level.columns) }));

export function newTableRequest(spec: TableSpec): { request: Messages['NewTable']; features: number[] } {
  const { name, hash = [], replicas, comment } = spec;
  const { columns: rangeColumns = [], ranges = [], splits = [] } = spec.range ?? {};
  const columns = orderedColumns(spec);
  const stray = rangeColumns.find((column) => !spec.key.includes(column));
  if (stray !== undefined) throw badTable(name, `the range column "${stray}" is not in its key`);

  const add = (buffer: OperationBuffer, kind: 'lower_bound' | 'upper_bound' | 'split', values: Value[] = []): void => {
    if (values.length > rangeColumns.length) throw badTable(name, 'a bound has more values than the range has columns');
    try {
      new RowEncoder(columns, kind, rangeColumns.slice(0, values.length)).add(values, buffer);
    } catch (error) {
      throw error instanceof BadCell ? badTable(name, `the range column "${error.column}" ${error.message}`) : error;
    }
  };
  const boundsOf = (some: readonly RangeSpec[]): OperationBuffer => {
    const buffer = new OperationBuffer();
    for (const { from, to } of some) {
      add(buffer, 'lower_bound', from);
      add(buffer, 'upper_bound', to);
    }
    return buffer;
  };

  // Kudu takes either plain ranges, or ranges that each state their hashing.
  const hashed = ranges.some((range) => range.hash) ? ranges : [];
  const bounds = boundsOf(hashed.length > 0 ? [] : ranges);
  for (const split of splits) add(bounds, 'split', split);
  const partitioning = {
    hash: hashOf(hash),
    range: { columns: idsOf(rangeColumns) },
    hashedRanges: hashed.map((range) => ({ bounds: boundsOf([range]).message, hash: hashOf(range.hash ?? hash) })),
  };
  return {
    request: {
      name,
      schema: { columns: columns.map(declared) },
      replicas,
      comment,
      partitioning,
      bounds: bounds.message,
    },
    features: [
      ...(hashed.length > 0 ? [FEATURES.hashedRanges] : []),
      ...(columns.some(({ isImmutable }) => isImmutable) ? [FEATURES.immutable] : []),
      ...(columns.some(({ isAutoIncrementing }) => isAutoIncrementing) ? [FEATURES.autoIncrementing] : []),
    ],
  };
}
