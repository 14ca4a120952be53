import type { Comparable, KeyCut, KeyRanges, Measure } from '@tidegate/engine/contract';
import { isScalar, TidegateError, typeName } from '@tidegate/job';
import { isIntegral, nullCell, rangeSums, rowDigest, spansOf } from '../../shared/range-hashes.ts';
import type { SqlColumn } from '../dialect.ts';
import { columnNamed, type Relation, rowsOf } from '../relation.ts';
import type { Hashing } from './hashing.ts';

/** Oracle takes no longer list. */
const LONGEST_LIST = 1000;

const columnOf = ({ columns }: Relation, measure: Measure | undefined): SqlColumn =>
  columnNamed(columns, measure?.from ?? '', 'compare');

function hashingOf({ dialect }: Relation): Hashing {
  if (dialect.hashing) return dialect.hashing;
  throw new TidegateError('unsupported', `Key ranges of ${dialect.product} cannot be compared.`, {
    hint: 'Load the table with mode: overwrite.',
  });
}

function spelling(relation: Relation, measure: Measure): string | undefined {
  const [column, { type }] = [columnOf(relation, measure), measure];
  if (!isScalar(type)) return undefined;
  const isParsedNumber = column.order === 'number' && ['integer', 'decimal', 'float'].includes(type.kind);
  return isParsedNumber || typeName(type) === typeName(column.type)
    ? hashingOf(relation).cell(column, type)
    : undefined;
}

function hashOf(relation: Relation, measures: readonly Measure[]): string {
  const hashing = hashingOf(relation);
  const cells = measures.map((measure) => `COALESCE(${spelling(relation, measure)}, '${nullCell(measure)}')`);
  return hashing.number(rowDigest(cells, (own) => hashing.digest(own)));
}

/** For a span, its first key. The division is left to this side, since servers round a quotient. */
function rangeOf(relation: Relation, key: readonly Measure[], cut: KeyCut): string {
  if (cut.kind === 'hash') return `MOD(${hashOf(relation, key)}, ${cut.count})`;
  const first = hashingOf(relation).wide(columnOf(relation, key[0]).sql);
  return `${first} - MOD(MOD(${first}, ${cut.width}) + ${cut.width}, ${cut.width})`;
}

/** Holds for the rows in these ranges. */
export function rangesCondition(relation: Relation, { key, cut, numbers }: KeyRanges): string {
  if (cut.kind === 'span') {
    const { sql } = columnOf(relation, key[0]);
    return spansOf(numbers, cut.width)
      .map(([first, last]) => `${sql} BETWEEN ${first} AND ${last}`)
      .join(' OR ');
  }
  const lists = Array.from({ length: Math.ceil(numbers.length / LONGEST_LIST) }, (_, at) =>
    numbers.slice(at * LONGEST_LIST, (at + 1) * LONGEST_LIST).join(', '),
  );
  return lists.map((list) => `${rangeOf(relation, key, cut)} IN (${list})`).join(' OR ');
}

export function comparableRelation(relation: Relation, record: (sql: string) => void): Comparable {
  const ask: Relation['rows'] = (sql) => {
    record(sql);
    return relation.rows(sql);
  };
  return {
    isFiltered: relation.conditions.length > 0,
    obstacle(measure) {
      if (spelling(relation, measure) !== undefined) return undefined;
      return `${relation.dialect.product} cannot hash ${columnOf(relation, measure).native} as ${typeName(measure.type)}`;
    },
    async extent([first]) {
      const { type, sql } = columnOf(relation, first);
      const wide = hashingOf(relation).wide;
      const bounds = isIntegral(type) ? `, COUNT(${sql}), ${wide(`MIN(${sql})`)}, ${wide(`MAX(${sql})`)}` : '';
      const [[rows, keys, ...ends] = []] = await ask(`SELECT COUNT(*)${bounds} FROM ${rowsOf(relation)}`);
      return { rows: Number(rows), bounds: keys === rows ? ends.filter((end) => end !== null) : undefined };
    },
    async sums(key, cut, measures) {
      const hashed = `SELECT ${rangeOf(relation, key, cut)} AS key_range, ${hashOf(relation, measures)} AS row_hash FROM ${rowsOf(relation)}`;
      const rows = await ask(`SELECT key_range, COUNT(*), SUM(row_hash) FROM (${hashed}) h GROUP BY key_range`);
      const width = cut.kind === 'span' ? BigInt(cut.width) : 1n;
      return rangeSums(rows.map(([range, ...sum]) => [String(BigInt(range ?? 0) / width), ...sum]));
    },
  };
}
