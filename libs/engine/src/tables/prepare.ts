import { setImmediate } from 'node:timers/promises';
import { jobOfTable, type TableSetJob } from '@tidegate/job';
import { onlyChecks } from '../changes/comparing.ts';
import type { StepOptions } from '../run/options.ts';
import { look } from '../run/preview-job.ts';
import { connectorOf, itemAt } from '../run/workspace.ts';
import { recallClaims, saveClaims } from './claims.ts';
import { failed, type PlannedTable } from './planned-table.ts';
import { surveyTables, type Survey, type SurveyOptions } from './survey.ts';

export type PrepareOptions = StepOptions & SurveyOptions;

/** A database that cannot be created fails its own tables, and no others. */
async function createDatabases(job: TableSetJob, { tables, notes }: Survey, options: PrepareOptions): Promise<void> {
  const outcomes = new Map<string, Promise<void>>();
  for (const table of tables.filter(({ status }) => status === 'ready')) {
    await setImmediate();
    const { steps, targets } = job.tableSet.read(table.choice);
    for (const [at, { ref }] of targets.entries()) {
      if (!ref) continue;
      const { type, config, datasource } = itemAt(steps.sinks, at);
      const create = (): Promise<void> =>
        look({ ...job, tableSet: undefined, sinks: [] }, options, async ({ context }) => {
          const limits = datasource === undefined ? undefined : options.limitsOf?.(datasource);
          const connector = connectorOf(options.connectors.sinks, type);
          if (await connector.createDatabase?.(config, { ...context, limits }))
            notes.push(`Created the database ${ref.database}.`);
        });
      const key = JSON.stringify([at, ref.database]);
      const outcome = outcomes.get(key) ?? create();
      outcomes.set(key, outcome);
      await outcome.catch((error: unknown) => Object.assign(table, failed(table, error)));
    }
  }
}

/** All that comes before the tables' own runs. Safe to repeat. */
export async function prepareTables(job: TableSetJob, options: PrepareOptions): Promise<Survey> {
  const { journal, runId, signal = new AbortController().signal } = options;
  // Two runs that list at different moments must not give one target to two tables.
  const release = await journal.lock(`tables of ${job.name}`, runId, signal);
  try {
    const claims = await recallClaims(journal, job);
    const survey = await surveyTables(job, claims, options);
    options.fence?.();
    // Under `per_table`, some tables may load where the others are only compared.
    const loads = ({ status, choice }: PlannedTable): boolean =>
      status === 'ready' && !onlyChecks(jobOfTable(job, choice), 0);
    if (onlyChecks(job, 0) && !survey.tables.some(loads)) return survey;
    await saveClaims(journal, job, survey.claimants, claims);
    await createDatabases(job, survey, options);
    return survey;
  } finally {
    await release();
  }
}
