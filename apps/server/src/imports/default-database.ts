import { sqlTokens, textsIn } from '@tidegate/job';
import type { NativeStep } from '@tidegate/seatunnel';

const SQL_OPTIONS = ['query', 'pre_sql', 'post_sql', 'check_sql'];
const BEFORE_TABLE = /^(?:from|join|into|table|exists|truncate|update)$/i;
/** Parameters may be a part of the name. */
const AFTER_NAME = /^(?:\$\{[^}]*\}\w*)*\s*(\S)/;

/** It errs towards finding one, as in `extract(day from ts)`. */
function hasBareTable(sql: string): boolean {
  const tokens = sqlTokens(sql);
  return tokens.some(({ kind, text, end }, at) => {
    const before = tokens[at - 1]?.text ?? '';
    if (!BEFORE_TABLE.test(before) || !['word', 'backtick', 'double'].includes(kind)) return false;
    const [, mark] = AFTER_NAME.exec(sql.slice(end, end + 200)) ?? [];
    // `from f(x)` calls a function, while `into t (a, b)` lists columns.
    const isCall = mark === '(' && /^(?:from|join)$/i.test(before);
    return mark !== '.' && !isCall && !/^(?:if|table|function)$/i.test(text);
  });
}

/** Whether the step's SQL names a table with no database, which its connection then supplies. */
export const leansOnDatabase = (step: NativeStep): boolean =>
  SQL_OPTIONS.flatMap((option) => textsIn(step[option])).some(hasBareTable);

/** So that it is the same table whichever database a datasource starts in. */
export function withFullTableName(step: NativeStep, database: string): NativeStep {
  const { type, table } = step;
  if (typeof table !== 'string' || table.includes('.') || type === 'oracle' || type === 'kudu') return step;
  if (type === 'mysql' && database === 'default') return step;
  if (type !== 'mysql' && type !== 'postgres')
    return table.includes('$') ? step : { ...step, table: `${database}.${table}` };
  const isPlain = /^[a-z_\d]+$/.test(database);
  return { ...step, table: `${isPlain ? database : `"${database.replaceAll('"', '""')}"`}.${table}` };
}
