// What sinks share in telling a source of records which columns to fill.
import { type DeclaredColumn, findByName, type RecordLimits, type ValueLimits } from '@tidegate/engine/contract';
import type { ColumnRules, LogicalType } from '@tidegate/job';

type TextCheck = NonNullable<ValueLimits['faultOf']>;

const NOW = /^(now|now64|current_timestamp|localtimestamp|transaction_timestamp)(\(\d?\))?$/i;

/** Gives the first fault that any of them finds. Undefined if there is no check. */
export function firstFault(...checks: (TextCheck | false | undefined)[]): TextCheck | undefined {
  const own = checks.filter((check) => typeof check === 'function');
  return own.length === 0
    ? undefined
    : (text) => own.reduce<string | undefined>((fault, check) => fault ?? check(text), undefined);
}

export const faultIf =
  (isFaulty: (text: string) => boolean, fault: string): TextCheck =>
  (text) =>
    isFaulty(text) ? fault : undefined;

/** Of CHAR(n) and VARCHAR(n). */
export function sizeFault(maxCharacters: number | undefined, isPadded = false): TextCheck | undefined {
  const isLong = (text: string): boolean =>
    text.length > Number(maxCharacters) && Array.from(text).length > Number(maxCharacters);
  return firstFault(
    maxCharacters !== undefined && faultIf(isLong, `is longer than ${maxCharacters} characters`),
    isPadded && faultIf((text) => text.endsWith(' '), 'ends in a space, as no CHAR can'),
  );
}

function literalOf(sql: string, { kind }: LogicalType): string | undefined {
  if (sql === '[]' || (sql.startsWith("'{}'") && kind === 'array')) return '[]';
  if (kind === 'timestamp' || kind === 'instant')
    return NOW.test(sql) ? `"${new Date().toISOString().slice(0, 19)}Z"` : undefined;
  if (!['boolean', 'integer', 'decimal', 'float', 'string', 'date'].includes(kind)) return undefined;
  const [, bare, quoted] = /^(?:(-?\d+(?:\.\d+)?|true|false)|'((?:[^'\\]|'')*)'(?:::[\w ]+)?)$/i.exec(sql) ?? [];
  const text = bare ?? quoted?.replaceAll("''", "'");
  return text === undefined || (kind === 'date' && !/^\d{4}-/.test(text)) ? undefined : JSON.stringify(text);
}

/** A load has a value in every row or in none, so the source itself puts in a literal default, or the time. */
export function defaultOf(
  sql: string | undefined,
  type: LogicalType,
): Pick<DeclaredColumn, 'fallback' | 'isSelfFilled'> {
  if (sql === undefined || /^null(::.*)?$/i.test(sql)) return {};
  const fallback = literalOf(sql, type);
  return fallback === undefined ? { isSelfFilled: true } : { fallback };
}

/** A table's columns by the source's names for them, without those that `rules` fill or omit. */
export function underRules(columns: readonly DeclaredColumn[], rules: ColumnRules): DeclaredColumn[] {
  const declared = new Map<string, DeclaredColumn>();
  for (const column of columns) {
    const [, rule = {}] = Object.entries(rules).find(([name]) => findByName(columns, name) === column) ?? [];
    if (rule.omit || rule.value !== undefined) continue;
    const name = rule.from ?? column.name;
    const own: DeclaredColumn = { ...column, name };
    if (rule.from !== undefined || rule.if_null !== undefined) own.isSelfFilled = false;
    if (rule.if_null !== undefined) [own.isRequired, own.fallback] = [false, undefined];
    // One key may fill several columns.
    const first = declared.get(name);
    declared.set(name, first ? { ...first, isRequired: first.isRequired === true || own.isRequired } : own);
  }
  return [...declared.values()];
}

/** Spark reads no Parquet column that has nanoseconds, and a folder's files must all have one type. */
export const PARQUET_TIME_DIGITS = 6;

/** The limits of some of a target's columns, by the source's names for them. */
export function limitsUnderRules(
  columns: NonNullable<RecordLimits['columns']>,
  rules: ColumnRules,
): NonNullable<RecordLimits['columns']> {
  return underRules(
    columns.map((column) => ({ ...column, type: { kind: 'string' } })),
    rules,
  );
}

/** Of an upsert, which takes no key twice and no NULL in one. */
export function keyLimits(key: readonly string[] | undefined, rules: ColumnRules): RecordLimits {
  if (!key) return {};
  const columns = limitsUnderRules(
    key.map((name) => ({ name, isRequired: true })),
    rules,
  );
  return { columns, key: columns.map(({ name }) => name) };
}
