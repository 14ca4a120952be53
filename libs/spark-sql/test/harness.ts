import { DuckDBInstance } from '@duckdb/node-api';
import { connectHive } from '@tidegate/connectors/hive-client';
import { type CompiledStep, duckType, type Table } from '@tidegate/engine/contract';
import { type Field, messageOf, TidegateError } from '@tidegate/job';
import { labUrl } from '@tidegate/lab';
import { translateQuery } from '../src/index.ts';
import { sparkTypeOf } from '../src/values/logical.ts';
import { sparkName } from '../src/values/types.ts';
import { duckLiteral, fromDuck, fromSpark, sparkLiteral, sparkText } from './cells.ts';
import { type Cell, type Fixture, t, types } from './fixtures.ts';

const BATCH = 40;

export interface Verdict {
  /** Silent differences, and SQL of ours that DuckDB cannot bind. Must be empty. */
  differences: string[];
  /** Cases that Spark answers, and that are refused here or fail the run with a message. */
  refused: string[];
  /** Cases that fail on both sides. */
  invalid: string[];
  /** Why each of those failed here. */
  reasons: Record<string, string>;
}

type Answer = { columns: Field[]; rows: Cell[][] };
const backticked = (name: string) => `\`${name.replaceAll('`', '``')}\``;

/** Runs cases here and on the lab's Spark, over `t` and any other tables, and compares values and types. */
export async function openComparison(timezone: string, fixtures: Record<string, Fixture> = {}) {
  const spark = await connectHive(await labUrl('spark'));
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const duck = await instance.connect();
  await duck.run(`SET TimeZone = '${timezone}'`);
  for (const setting of [
    `session.timeZone=${timezone}`,
    'shuffle.partitions=1',
    'leafNodeDefaultParallelism=1',
    'adaptive.enabled=false',
    'codegen.wholeStage=false',
  ]) {
    await spark.query(`SET spark.sql.${setting}`);
  }

  const tables = new Map<string, Table>();
  for (const [name, fixture] of Object.entries({ t, ...fixtures })) {
    const ids = Array.from(
      { length: Math.max(...Object.values(fixture).map((own) => own.length - 1)) },
      (_, row) => row + 1,
    );
    const all = Object.entries<Fixture[string]>({ id: [types.int, ...ids], ...fixture });
    const rows = (literal: typeof duckLiteral) =>
      ids
        .map((_, row) => `(${all.map(([, [type, ...cells]]) => literal(cells[row] ?? null, type)).join(', ')})`)
        .join(', ');
    const names = all.map(([column]) => column);
    await duck.run(`CREATE TABLE "${name}" AS FROM (VALUES ${rows(duckLiteral)}) v("${names.join('", "')}")`);
    await spark.query(
      `CREATE TEMPORARY VIEW ${name} AS SELECT * FROM VALUES ${rows(sparkLiteral)} v(${names.map(backticked).join(', ')})`,
    );
    tables.set(name, { sql: `"${name}"`, columns: all.map(([column, [type]]) => ({ name: column, type })) });
  }

  const translate = (sql: string) => translateQuery(sql, { tables, timezone, now: new Date() });

  async function run({ sql, columns }: CompiledStep): Promise<Answer> {
    const empty = columns.map(({ type }) => `CAST(NULL AS ${duckType(type)})`);
    const expected = (await duck.run(`SELECT ${empty.join(', ')}`)).columnTypes().join();
    const result = await duck.runAndReadAll(sql);
    if (result.columnTypes().join() !== expected) throw new Error(`Binder Error: gives ${result.columnTypes().join()}`);
    return {
      columns,
      rows: result.getRows().map((row) => columns.map(({ type }, index) => fromDuck(row[index], type, timezone))),
    };
  }

  /** Spark's rows, or its names and types where they are not those of `columns`. */
  async function ask(sql: string, columns: Field[], checkNames: boolean): Promise<Cell[][] | string> {
    const described = await spark.query(`DESCRIBE QUERY ${sql}`);
    const heading = (name: unknown, type: unknown) =>
      `${checkNames ? String(name) : ''} ${String(type).replaceAll(/\bvoid\b/g, 'string')}`;
    const theirs = described.map(([name, type]) => heading(name, type)).join();
    const ours = columns.map(({ name, type }) => heading(name, sparkName(sparkTypeOf(type)))).join();
    if (theirs !== ours) return `Spark gives${checkNames ? ' ' : ''}${theirs}; here ${ours}`;
    const texts = columns.map(({ type }, index) => sparkText(`c${index}`, type));
    const aliases = columns.map((_, index) => `c${index}`);
    const rows = await spark.query(`SELECT ${texts.join(', ')} FROM (${sql}) q(${aliases.join(', ')})`);
    return rows.map((row) => columns.map(({ type }, index) => fromSpark(row[index], type)));
  }

  /** Our answer; or undefined, with the case noted in the verdict. */
  async function ours(name: string, sql: string, verdict: Verdict): Promise<Answer | undefined> {
    try {
      return await run(await translate(sql));
    } catch (error) {
      const reason = (verdict.reasons[name] = messageOf(error).slice(0, 300));
      const isLoud = error instanceof TidegateError || /^(Invalid Input|Out of Range|Conversion) Error/.test(reason);
      const sparkFails = await spark.query(sql).then(
        () => false,
        () => true,
      );
      const isBlamed = error instanceof TidegateError && error.code === 'bad_job';
      if (sparkFails && (isLoud || reason.startsWith('Binder'))) verdict.invalid.push(name);
      else if (isLoud && !isBlamed) verdict.refused.push(name);
      else verdict.differences.push(`${name}: ${reason}`);
      return undefined;
    }
  }

  const newVerdict = (): Verdict => ({ differences: [], refused: [], invalid: [], reasons: {} });
  const failed = (error: unknown) => `Spark fails: ${messageOf(error).slice(0, 300)}`;

  return {
    translate,
    spark,
    duck,

    /** Each expression is computed for each row of the table. */
    async expressions(cases: readonly string[], table = 't'): Promise<Verdict> {
      const verdict = newVerdict();
      const select = (list: string[]) =>
        `select id, ${list.map((own, index) => `${own} as e${index}`).join(', ')} from ${table}`;
      const byId = (rows: Cell[][]) => rows.sort((left, right) => Number(left[0]) - Number(right[0]));
      const answered: (Answer & { name: string })[] = [];
      for (const name of cases) {
        const answer = await ours(name, select([name]), verdict);
        if (answer) answered.push({ name, columns: answer.columns, rows: byId(answer.rows) });
      }
      async function check(batch: typeof answered): Promise<void> {
        const columns = [batch[0].columns[0], ...batch.map((own) => own.columns[1])];
        const theirs = await ask(select(batch.map((own) => own.name)), columns, false).catch(failed);
        if (typeof theirs === 'string') {
          if (batch.length === 1) return void verdict.differences.push(`${batch[0].name}: ${theirs}`);
          await check(batch.slice(0, batch.length >> 1));
          return check(batch.slice(batch.length >> 1));
        }
        byId(theirs);
        for (const [index, { name, rows }] of batch.entries()) {
          const wrong = theirs.flatMap((row, at) => {
            const [want, got] = [JSON.stringify(row[index + 1]), JSON.stringify(rows[at]?.[1])];
            return want === got ? [] : [`id ${at + 1}: Spark ${want}, here ${got}`];
          });
          if (wrong.length > 0) verdict.differences.push(`${name}: ${wrong.slice(0, 4).join('; ')}`);
        }
      }
      for (let start = 0; start < answered.length; start += BATCH) await check(answered.slice(start, start + BATCH));
      return verdict;
    },

    /** Names are compared too, and so is the order of rows if the query ends with ORDER BY. */
    async queries(cases: readonly string[]): Promise<Verdict> {
      const verdict = newVerdict();
      for (const sql of cases) {
        const answer = await ours(sql, sql, verdict);
        if (!answer) continue;
        const theirs = await ask(sql, answer.columns, true).catch(failed);
        const listed = (rows: Cell[][]) => {
          const lines = rows.map((row) => JSON.stringify(row));
          return (/order by[^()]*$/i.test(sql) ? lines : lines.sort()).join(' ');
        };
        if (typeof theirs === 'string') verdict.differences.push(`${sql}: ${theirs}`);
        else if (listed(theirs) !== listed(answer.rows)) {
          verdict.differences.push(`${sql}: Spark ${listed(theirs)}; here ${listed(answer.rows)}`);
        }
      }
      return verdict;
    },

    async close() {
      duck.closeSync();
      instance.closeSync();
      await spark.close();
    },
  };
}

export type Comparison = Awaited<ReturnType<typeof openComparison>>;
