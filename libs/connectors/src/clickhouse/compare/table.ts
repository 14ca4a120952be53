import { isDeepStrictEqual } from 'node:util';
import { EVERY_ROW, type ComparableTable, type KeyRanges, type TextRows } from '@tidegate/engine/contract';
import { isScalar } from '@tidegate/job';
import { isIntegral, rangeSums } from '../../shared/range-hashes.ts';
import { onEach, sumOf } from '../cluster/each.ts';
import type { Layout } from '../cluster/layout.ts';
import type { Load } from '../plan/load-plan.ts';
import type { Server } from '../server/server.ts';
import { name, table } from '../sql.ts';
import { BY_KEY } from '../upsert/key.ts';
import { parseColumnType } from '../values/column-type.ts';
import { hashOf, loadedColumn, rangeNumberOf, rangesPredicate } from './hashes.ts';

/** The same load, replacing only these ranges of its scope. */
export function withinRanges(load: Load, ranges: KeyRanges): Load {
  const predicate = rangesPredicate(load, ranges);
  if (predicate === EVERY_ROW) return { ...load, scope: load.scope ?? { predicate, wholePartitions: true } };
  const within = load.scope && load.scope.predicate !== EVERY_ROW ? `(${load.scope.predicate}) AND ` : '';
  return { ...load, scope: { predicate: `${within}(${predicate})`, wholePartitions: false } };
}

/** No sum of hashes is negative, so a range with this row added equals none of the source's. */
const UNEQUAL = `-1${'0'.repeat(40)}`;

/** A row for each range that is on one replica otherwise than on the other. */
function disagreements(first: TextRows, mirror: TextRows): TextRows {
  const [own, other] = [rangeSums(first), rangeSums(mirror)];
  return [...new Set([...own.keys(), ...other.keys()])]
    .filter((number) => !isDeepStrictEqual(own.get(number), other.get(number)))
    .map((number) => [number, '0', UNEQUAL]);
}

/** Hashes the live rows on each shard, and on each replica of a table that does not replicate itself. */
export function comparableTable(server: Server, load: Load, { writers }: Layout): ComparableTable {
  const rows = `${table(load.target)} WHERE ${load.scope?.predicate ?? EVERY_ROW}`;
  const onWriters = (sql: string): Promise<TextRows[]> =>
    onEach(writers, ({ node }) => server.node(node).rows(sql, { settings: BY_KEY }));
  return {
    key: load.key,
    measures: load.columns.map(({ measure }) => measure),
    obstacle({ name: column, type }) {
      if (loadedColumn(load, column).state) return 'an aggregate state has no hash';
      if (!isScalar(type)) return 'nested values are not hashed';
      return 'respelled' in type && type.respelled === 'freely' ? 'ClickHouse respells these values' : undefined;
    },
    async extent([first]) {
      const stored = first && parseColumnType(loadedColumn(load, first.name).type);
      const isInteger = (stored?.kind === 'integer' || stored?.kind === 'decimal') && isIntegral(stored);
      const column = first && isInteger ? name(first.name) : 'NULL';
      const answers = await onWriters(`SELECT count(), count(${column}), min(${column}), max(${column}) FROM ${rows}`);
      const found = answers.flat();
      const filled = found.filter(([count]) => Number(count) > 0);
      const hasBounds = isInteger && filled.every(([count, keys]) => count === keys);
      return {
        rows: sumOf(found.map(([count], at) => (writers[at]?.isMirror ? 0 : Number(count)))),
        bounds: hasBounds ? filled.flatMap(([, , ...bounds]) => bounds.map(String)) : undefined,
      };
    },
    async sums(key, cut, measures) {
      const [number, hash] = [rangeNumberOf(load, key, cut), hashOf(load, measures)];
      const found = await onWriters(
        `SELECT ${number} AS __range, count(), sum(toUInt128(${hash})) FROM ${rows} GROUP BY __range`,
      );
      // A mirror follows another replica of its shard.
      return rangeSums(
        found.flatMap((own, at) => (writers[at]?.isMirror ? disagreements(found[at - 1] ?? [], own) : own)),
      );
    },
  };
}
