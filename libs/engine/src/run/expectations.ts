// What a sink's `check_sql` must return.
import { countExpectation, type Expectation } from '../checks/check-sql.ts';
import type { Load, Run } from './run-state.ts';
import type { Target } from './workspace.ts';

async function askSource(
  { sources }: Run,
  { sourceAt }: Target,
  check: { source: string; target: string; tolerance: string },
): Promise<Expectation> {
  const source = await sources.get(sourceAt);
  if (!source.query) throw new Error('planning let through a check_sql that the source cannot answer');
  return { sql: check.target, rows: await source.query(check.source), tolerance: check.tolerance, merged: false };
}

/** The `check_sql` that has a `source` query, with the source's answers. */
export async function sourceExpectations(run: Run, target: Target): Promise<Expectation[]> {
  const expectations: Expectation[] = [];
  for (const check of target.options.check_sql)
    if (typeof check !== 'string') expectations.push(await askSource(run, target, check));
  return expectations;
}

export async function expectationsOf(run: Run, load: Load, stagedRows: number): Promise<Expectation[]> {
  const expectations: Expectation[] = [];
  for (const check of load.options.check_sql) {
    if (load.repair && typeof check === 'string') continue;
    expectations.push(
      typeof check === 'string'
        ? countExpectation(check, stagedRows, await load.staging.mergedRows())
        : await askSource(run, load, check),
    );
  }
  return expectations;
}
