import { TidegateError, type Column } from '@tidegate/job';
import { refuseMassDeletion } from '../changes/mass-deletion.ts';
import type { Profile, SourceDescription } from '../contract/index.ts';
import type { Load, Run } from './run-state.ts';

/** Refuses an overwrite with nothing. `read` is what SQL made the rows of: an aggregate gives a row even of no input. */
export async function judgeEmptiness(
  { job, recorder }: Run,
  load: Load,
  { staged, rejected }: Record<'staged' | 'rejected', Profile>,
  columns: Column[],
  read: readonly Profile[] = [],
): Promise<void> {
  const { sink, plan, options, repair } = load;
  // The source may have lost its rows since they were hashed.
  if (repair) return refuseMassDeletion(load, repair, repair.keptRows + staged.rows);
  if (load.readsRejects) return;
  const hasInput = read.some(({ rows }) => rows > 0);
  if (staged.rows > 0 && (hasInput || read.length === 0)) return;
  const cause = hasInput ? 'the transforms leave no rows' : 'the source has no rows';
  const isAllRejected = rejected.rows > 0 || (!hasInput && recorder.report.rejects !== undefined);
  const reason = staged.rows === 0 && isAllRejected ? 'every row was rejected' : cause;
  const source: SourceDescription = {
    label: job.table ?? '',
    columns,
    route: 'columnar',
    routeReason: '',
    statements: [],
  };
  // Most databases have some empty tables, and an overwrite of no rows with no rows can lose nothing.
  const staysEmpty = async (): Promise<boolean> =>
    job.table !== undefined &&
    staged.rows + rejected.rows === 0 &&
    (await (await sink.live(source)).profile()).rows === 0;
  if (plan.replaces && !options.allow_empty && !(await staysEmpty())) {
    const effect = staged.rows === 0 ? 'only clear its scope' : 'replace its scope with totals of nothing';
    throw new TidegateError('empty_source', `${reason}, so the overwrite would ${effect} in ${sink.label}`, {
      hint: 'Check the partition and the parameters. If no rows is right, set allow_empty: true.',
    });
  }
  if (staged.rows === 0 && !job.stream) recorder.note(`Nothing is loaded into ${sink.label}: ${reason}.`);
}
