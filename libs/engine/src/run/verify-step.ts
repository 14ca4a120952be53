import { messageOf, TABLE_PLACEHOLDER } from '@tidegate/job';
import { outputOf, upstreamOf } from '../chain/chain.ts';
import { compareResults } from '../checks/check-sql.ts';
import { compareHashes, compareProfiles, notChecked, type Finding } from '../checks/compare-profiles.ts';
import { filledNullsNote } from '../checks/filled-nulls.ts';
import { refuseMismatch } from '../checks/refuse-mismatch.ts';
import { expectedProfile } from '../checks/source-profile.ts';
import { BUILT_ROWS, leavesOf, mergeProfiles, type Profile } from '../contract/index.ts';
import type { PublicationRecord } from '../journal/journal.ts';
import { contentKeys } from './append-guard.ts';
import { sampleDifferingRows } from './differing-rows.ts';
import { judgeEmptiness } from './empty-load.ts';
import { expectationsOf } from './expectations.ts';
import { retrying } from './retry.ts';
import type { Flow, Load, Pinned, Run } from './run-state.ts';
import { lessRejects } from './source-rejects.ts';
import type { StagedSplit } from './stage-step.ts';
import { settleBounds } from './unsure-bounds.ts';
import { verifyIntake, type Intake } from './verify-intake.ts';

export interface VerifiedLoad extends Load, Pick<PublicationRecord, 'expectations' | 'rows' | 'checks'> {}

/** A source's rows are read once, so only its first load counts them. */
export function countRows({ recorder }: Run, rows: PublicationRecord['rows'], isFirstLoad: boolean): void {
  if (isFirstLoad) recorder.report.rows.read += rows.read;
  recorder.report.rows.rejected += rows.rejected;
}

/** The rows that an output must have: a server's own count outranks its splits'. */
export function statedRows({ chain, rows }: Pinned, from: string, fromSplits: Profile): Profile {
  const { table, picks } = outputOf(chain, from);
  return { ...fromSplits, rows: (picks && rows[table]) ?? fromSplits.rows };
}

async function verify(
  run: Run,
  flow: Flow,
  load: Load,
  splits: readonly StagedSplit[],
  intake: Intake,
): Promise<VerifiedLoad> {
  const { recorder, context } = run;
  const { sink, staging, plan } = load;
  const step = <T>(work: () => Promise<T>): Promise<T> => retrying(recorder, context.signal, work);
  // Only a sink that stores rows has a record to keep them in.
  const checks = load === flow.loads.find((own) => !own.sink.keepsNothing) ? [...intake.checks] : [];
  if (load.repair) checks.push(...recorder.report.checks.filter((check) => check.sink === sink.label));
  const record = (findings: Finding[]): void => {
    checks.push(...recorder.checks(sink.label, findings));
    refuseMismatch(findings, sink.label, 'Nothing was published.');
  };

  const receipts = splits.map(({ receipt }) => receipt);
  await step(() => staging.seal(receipts));
  const { staged, rejected } = await step(() => staging.profile(receipts));
  const found = mergeProfiles(leavesOf(plan.measures), [staged, rejected]);
  const fromSplits = expectedProfile(
    splits.map(({ source }) => source),
    plan.measures,
    rejected.rows > 0,
  );
  const stated = statedRows(flow, load.from, fromSplits);
  const expected = await settleBounds(run, flow, { from: load.from, measures: plan.measures }, stated, found);
  const written = Number(staged.built?.[BUILT_ROWS]?.found ?? staged.rows);
  const rows = { read: intake.rows ?? expected.rows, written, rejected: rejected.rows };
  countRows(run, rows, load === flow.loads[0]);

  const findings = compareProfiles(plan.measures, expected, found);
  if (context.verify === 'full') {
    const hash = compareHashes(expected, found);
    if (hash.status === 'mismatched') {
      hash.reason = await sampleDifferingRows(run, flow, load, expected, found).catch(
        (error: unknown) => `the rows that differ could not be read: ${messageOf(error)}`,
      );
    }
    findings.push(hash);
  }
  if (load.repair && load.options.check_sql.some((check) => typeof check === 'string'))
    findings.push(notChecked('check_sql (count)', 'a repair loads only some of the rows that it would count'));
  record(findings);
  const filled = filledNullsNote(
    splits.map(({ source }) => source),
    plan.measures,
    sink.label,
  );
  if (filled) recorder.note(filled);
  if (written < staged.rows) recorder.note(`${staged.rows} rows of ids are grouped into ${written} of ${sink.label}.`);

  const upstream = upstreamOf(flow.chain.nodes, [outputOf(flow.chain, load.from).table]);
  const read = intake.found && upstream.flatMap(({ table }) => intake.found?.get(table) ?? []);
  await judgeEmptiness(run, load, { staged, rejected }, outputOf(flow.chain, load.from).columns, read);

  const expectations = await step(() => expectationsOf(run, load, written));
  for (const expectation of expectations.filter(({ sql }) => sql.includes(TABLE_PLACEHOLDER))) {
    record([
      compareResults(
        'check_sql (staging)',
        expectation,
        await step(() => staging.query(expectation.sql, expectation.merged)),
      ),
    ]);
  }

  const appendKeys =
    plan.replaces || staged.rows === 0 ? [] : [...load.appendKeys, ...contentKeys(run, load, staged, read)];
  return { ...load, appendKeys, expectations, rows, checks };
}

export async function verifyFlows(
  run: Run,
  flows: readonly Flow[],
  staged: readonly StagedSplit[],
): Promise<VerifiedLoad[]> {
  run.recorder.step('verify');
  const verified: VerifiedLoad[] = [];
  for (const planned of flows) {
    const [first] = planned.loads;
    if (!first) continue;
    const splitsOf = (load: Load): StagedSplit[] => staged.filter(({ sinkAt }) => sinkAt === load.at);
    const flow = lessRejects(planned, splitsOf(first));
    const readings = splitsOf(first).flatMap((split) => split.readings);
    const intake = verifyIntake(run, flow, readings, 'Nothing was published.');
    for (const load of flow.loads) {
      const own = await verify(run, flow, load, splitsOf(load), intake);
      intake.rows ??= own.rows.read;
      verified.push(own);
    }
  }
  return verified;
}
