import { duckShownText, duckType, type RunContext, type Sink, type Tally } from '@tidegate/engine/contract';
import { BEFORE_EXAMPLE, suggestName, TidegateError, typeName, type Field } from '@tidegate/job';
import { parseHiveType } from '../files/hive-type.ts';
import { tablelessSink } from '../shared/tableless-sink.ts';
import { conditionsOf, type Condition } from './conditions.ts';
import type { AssertSinkConfig, ColumnRule } from './config.ts';

const SHOWN_CHARACTERS = 100;

/** What one segment says of one condition. */
interface Breach {
  name: string;
  rows: number;
  example: string;
}

function fail(problem: string, advice = 'Mend the data, or change the rule.'): never {
  throw new TidegateError('check_failed', `an assertion failed: ${problem}`, {
    hint: `Nothing was published. ${advice}`,
  });
}

function columnOf({ column: name, type }: ColumnRule, columns: readonly Field[]): Field {
  const names = columns.map((column) => column.name);
  const column =
    columns[names.indexOf(name)] ??
    columns.find((other) => other.name.toLowerCase() === name.toLowerCase()) ??
    fail(`there is no column "${name}"`, suggestName(name, names));
  if (column.type.kind === 'unsupported') fail(`${name} is ${column.type.name}, which cannot be read`);
  if (type === undefined) return column;
  const expected = parseHiveType(type);
  if (expected.kind === 'unsupported')
    throw new TidegateError('bad_job', `"${type}" is not a type`, { hint: 'Write it as in Hive, such as bigint.' });
  // A `timestamp` is either kind of time, of any precision.
  const spelled = (own: Field['type']): string => duckType(own).replaceAll('TIMESTAMPTZ', 'TIMESTAMP').toLowerCase();
  if (spelled(expected) !== spelled(column.type)) fail(`${name} is ${typeName(column.type)}, and not ${type}`);
  return column;
}

function judgeCount({ min_rows, max_rows }: AssertSinkConfig, rows: number): Record<string, Tally> {
  const found = rows === 1 ? 'there is 1 row' : `there are ${rows} rows`;
  if (rows < (min_rows ?? 0)) fail(`${found}, and min_rows is ${min_rows}`);
  if (rows > (max_rows ?? Infinity)) fail(`${found}, and max_rows is ${max_rows}`);
  const limits = Object.entries({ min_rows, max_rows }).filter(([, limit]) => limit !== undefined);
  return Object.fromEntries(
    limits.map(([name, limit]) => [`rows beyond ${name} ${limit}`, { expected: '0', found: '0' }]),
  );
}

function judgeValues(parts: readonly Breach[][]): Record<string, Tally> {
  const totals = (parts[0] ?? []).map(({ name }, at) => {
    const breaches = parts.flatMap((part) => (part[at]?.rows ? [part[at]] : []));
    return { name, rows: breaches.reduce((sum, { rows }) => sum + rows, 0), example: breaches[0]?.example };
  });
  const [first, ...others] = totals.filter(({ rows }) => rows > 0);
  if (first) {
    const who = first.rows === 1 ? '1 row breaks' : `${first.rows} rows break`;
    const more = others.length > 0 ? `; also broken: ${others.map(({ name }) => `"${name}"`).join(', ')}` : '';
    fail(`${who} "${first.name}"${BEFORE_EXAMPLE}${first.example}${more}`);
  }
  return Object.fromEntries(
    totals.map(({ name, rows }) => [`rows that break ${name}`, { expected: '0', found: String(rows) }]),
  );
}

export function openAssertSink(config: AssertSinkConfig, context: RunContext): Sink {
  const conditionsOn = (columns: readonly Field[]): Condition[] =>
    config.rules.flatMap((rule) => conditionsOf(rule, columnOf(rule, columns), context.timezone));
  return tablelessSink<Breach[]>(
    {
      type: 'assert',
      effect: 'Checks the rows against its rules, and stores nothing. A broken rule stops every sink of the job.',
      columnsOf(source) {
        conditionsOn(source);
        const ruled = new Set(config.rules.map((rule) => columnOf(rule, source)));
        // Rows are counted by reading a column.
        return ruled.size > 0 ? [...ruled] : source.filter(({ type }) => type.kind !== 'unsupported').slice(0, 1);
      },
      async inspect(ask, columns) {
        const conditions = conditionsOn(columns);
        if (conditions.length === 0) return [];
        const figures = conditions.flatMap(({ column, broken }) => [
          `count(*) FILTER (${broken})`,
          duckShownText(`any_value(${column}) FILTER (${broken})`, SHOWN_CHARACTERS),
        ]);
        const [row = []] = await ask(`SELECT ${figures.join(', ')} FROM rows`);
        return conditions.map(({ name }, at) => {
          const example = row[2 * at + 1] ?? null;
          return { name, rows: Number(row[2 * at]), example: example === null ? 'NULL' : JSON.stringify(example) };
        });
      },
      judge: (parts, rows) => ({ ...judgeCount(config, rows), ...judgeValues(parts) }),
    },
    context,
  );
}
