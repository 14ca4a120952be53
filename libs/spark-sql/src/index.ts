import { type CompiledStep, duckName, type TransformContext } from '@tidegate/engine/contract';
import type { LogicalType } from '@tidegate/job';
import { cast } from './casts/cast.ts';
import { mistake, unsupported } from './errors.ts';
import type { Relation, Translation } from './expressions/scope.ts';
import { orderBy } from './queries/layer.ts';
import { translateQueryTree } from './queries/query.ts';
import { TableUses } from './queries/table-uses.ts';
import { checkSize } from './size.ts';
import { parseQuery } from './syntax/parse.ts';
import { parseType } from './syntax/type-names.ts';
import { columnValue, logicalTypeOf, storedForm } from './values/logical.ts';

const MAX_COLUMNS = 100_000;

export type QueryContext = Pick<TransformContext, 'tables' | 'timezone' | 'now'>;

function finalSelect({ sql, columns, order }: Relation): Pick<CompiledStep, 'sql' | 'columns'> {
  const seen = new Set<string>();
  const outputs = columns.map(({ name, value }) => {
    if (seen.has(name.toLowerCase()))
      throw mistake(`The query gives two columns named "${name}".`, 'Leave one out, or give it an alias.');
    seen.add(name.toLowerCase());
    return { name, ...storedForm(value) };
  });
  // Qualified, the keys cannot be taken for output columns of the same name.
  const keys = order?.map((key) => ({ ...key, column: `result.${key.column}` }));
  return {
    sql: `SELECT ${outputs.map((own) => `${own.sql} AS ${duckName(own.name)}`).join(', ')} FROM ${sql} result${orderBy(keys)}`,
    columns: outputs.map(({ name, type }) => ({ name, type })),
  };
}

/** Translates one Spark SQL query for DuckDB, or refuses it with a `TidegateError`. */
export async function translateQuery(sql: string, { tables, timezone, now }: QueryContext): Promise<CompiledStep> {
  const query = await parseQuery(sql);
  const traits = { needsAllRows: false, isVolatile: false };
  let names = 0;
  const translation: Translation = {
    session: {
      timezone,
      now,
      markVolatile: () => void (traits.isVolatile = true),
      markNeedsAllRows: () => void (traits.needsAllRows = true),
    },
    tables,
    reads: new TableUses(),
    freshName() {
      if (++names > MAX_COLUMNS) throw unsupported(`A query with more than ${MAX_COLUMNS} columns in all its parts`);
      return `c${names}`;
    },
    query: translateQueryTree,
  };
  const result = finalSelect(translateQueryTree(query, { translation, ctes: new Map(), columns: [] }));
  checkSize(result.sql);
  const { tables: reads, isCombined, rowByRow } = translation.reads;
  const needsAllRows = traits.needsAllRows || isCombined || reads.length !== 1;
  return {
    ...result,
    ...traits,
    reads,
    needsAllRows,
    ...(isCombined && !traits.needsAllRows && { rowByRowIn: rowByRow }),
  };
}

/** A name as Spark SQL quotes it, for a query that a transform writes. */
export const quoteName = (name: string): string => `\`${name.replaceAll('`', '``')}\``;

/** Text as a literal of Spark SQL. */
export const quoteText = (text: string): string => `'${text.replaceAll(/['\\]/g, '\\$&')}'`;

/** The type of a column, from the way that Spark writes it. */
export const typeNamed = (text: string): LogicalType => logicalTypeOf(parseType(text));

/** Spark's CAST of DuckDB SQL that has the `duckType` of its type. `to` is a type as Spark writes it. It loads no parser. */
export function castColumn(
  column: { sql: string; type: LogicalType },
  to: string,
  { timezone, now }: Omit<QueryContext, 'tables'>,
): { sql: string; type: LogicalType } {
  const session = { timezone, now, markVolatile(): void {}, markNeedsAllRows(): void {} };
  const { sql, type } = cast(columnValue(column.sql, column.type, session), parseType(to), session);
  return storedForm({ sql, type });
}

export { formatTime } from './java/format-time.ts';
export { parseTime } from './java/parse-time.ts';
export { JavaRegex } from './java/regex.ts';
export { javaSplit } from './java/split.ts';
export { failOn, filterList, mapList, once } from './java/sql.ts';
export { textSql } from './values/value.ts';
