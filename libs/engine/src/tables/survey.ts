import {
  isWild,
  jobOfTable,
  matchesTable,
  tableLabel,
  TidegateError,
  type Job,
  type TableRef,
  type TableSetJob,
} from '@tidegate/job';
import pLimit from 'p-limit';
import { browse } from '../run/browse.ts';
import { look, type LookOptions } from '../run/preview-job.ts';
import { connectorOf, DEFAULT_PARALLELISM, itemAt } from '../run/workspace.ts';
import { refuseCollisions, reloadedAmong, type Claimant, type Claims } from './claims.ts';
import { findTables } from './find-tables.ts';
import { appendsByCursor, lackOf, lacksUpsertKey, makesDemands, tracksChanges } from './fit.ts';
import { notesOn } from './notes.ts';
import { connectionOf, place, withoutOwnCopies } from './placing.ts';
import { failed, plannedTable, type PlannedTable } from './planned-table.ts';

export interface SurveyOptions extends LookOptions {
  /** Takes only these tables, by label. */
  only?: ReadonlySet<string> | undefined;
  /** For a look that must be quick: only so many tables are asked for their cursor and key. */
  maxAsked?: number;
  /** Whether a database may be looked into. */
  isOpen?(this: void, database: string): boolean;
  /** Throws a `TidegateError` if this table's job may not run. */
  permit?(this: void, job: Job): Promise<void>;
}

export interface Survey {
  tables: PlannedTable[];
  claimants: Claimant[];
  /** How many tables run side by side. */
  atOnce: number;
  notes: string[];
}

async function judge(
  job: TableSetJob,
  planned: PlannedTable,
  { at, wasReloaded }: { at: number; wasReloaded: boolean },
  options: SurveyOptions,
): Promise<PlannedTable> {
  const own = jobOfTable(job, planned.choice);
  await options.permit?.(own);
  const skipped = (note: string): PlannedTable => ({ ...planned, status: 'skipped', note });
  if (job.compare && !tracksChanges(own)) return skipped('It has neither `incremental` nor `compare`.');
  if (!makesDemands(own) || at >= (options.maxAsked ?? Infinity)) return planned;
  const whole = { ...planned.choice, reloads: true };
  const bare = { ...own, sources: job.tableSet.read(whole).steps.sources, sinks: [] };
  // Its own run tries again, and says what is wrong.
  const description = await look(bare, options, async ({ sources }) => (await sources.get(0)).describe()).catch(
    () => undefined,
  );
  const lack =
    (description && lackOf(own, description)) ??
    (wasReloaded && appendsByCursor(own) && 'a whole copy in its target, which an append would double');
  if (!lack) return planned;
  const { fallback } = job.tableSet.read(planned.choice);
  if (fallback === 'skip' || (fallback === 'reload' && job.compare)) return skipped(`It has ${lack}.`);
  if (fallback === 'reload') {
    const choice = description && lacksUpsertKey(own, description) ? { ...whole, lacksKey: true } : whole;
    return { ...planned, choice, note: `It has ${lack}, and is copied whole.` };
  }
  throw new TidegateError('bad_job', `${planned.table} has ${lack}`, {
    hint: "Give such a table its own cursor or key under `per_table`, or set the source's `fallback` to reload, which copies it whole, or to skip.",
  });
}

/** Tables may come and go under a `*`, but one that is named in full is expected. */
function gone({ tableSet }: TableSetJob, ref: TableRef): PlannedTable {
  const planned = plannedTable(ref, 'vanished');
  const named = tableSet.patterns.filter(({ database, table }) => !isWild(database) && !isWild(table));
  if (!named.some((pattern) => matchesTable(pattern, ref))) return planned;
  const hint = 'Its target stays as it is. Check that the account may still read it, or take it out of `tables`.';
  return failed(planned, new TidegateError('not_found', `${planned.table} is no longer in the source`, { hint }));
}

/** A run that skips all has most likely been given a wrong name, and must not pass for a load or a check. */
function refuseIfAllSkipped(tables: readonly PlannedTable[]): void {
  const [first] = tables;
  if (!first || tables.some(({ status }) => status !== 'skipped')) return;
  throw new TidegateError('bad_job', `every table would be skipped, such as ${first.table}`, {
    hint: `${first.note} Check the source's cursor and key.`,
  });
}

/** Finds the tables, and settles what becomes of each. It writes nothing, and refuses what would harm another table. */
export async function surveyTables(job: TableSetJob, claims: Claims, options: SurveyOptions): Promise<Survey> {
  const { connectors, workRoot, signal = new AbortController().signal, only } = options;
  const source = itemAt(job.sources, 0);
  const limits = source.datasource === undefined ? undefined : options.limitsOf?.(source.datasource);
  const relay = source.datasource === undefined ? undefined : options.relayOf?.(source.datasource);
  const type = connectorOf(connectors.datasources, source.type);
  const found = await browse(type, connectionOf(source), { workRoot, signal, limits, relay }, (catalog) =>
    findTables(catalog, job.tableSet, claims, options.isOpen ?? (() => true)),
  );

  const parallelism = job.parallelism ?? DEFAULT_PARALLELISM;
  const limit = pLimit(parallelism);
  const placed = await look({ ...job, tableSet: undefined, sinks: [] }, options, async (workspace) =>
    withoutOwnCopies(await limit.map(found.tables, (ref) => place(job, ref, workspace))),
  );
  const claimants = placed.map(({ claimant }) => claimant);
  refuseCollisions(claimants, claims);

  const reloaded = reloadedAmong(claimants, claims);
  const known = new Set(claims.map(tableLabel));
  const isWanted = ({ table }: PlannedTable): boolean => only?.has(table) ?? true;
  const wanted = placed
    .map(({ planned }) => ({ ...planned, isNew: known.size > 0 && !known.has(planned.table) }))
    .filter(isWanted);
  const judged = await limit.map(wanted, async (planned, at) =>
    planned.error || signal.aborted
      ? planned
      : judge(job, planned, { at, wasReloaded: reloaded.has(planned.table) }, options).catch((error: unknown) =>
          failed(planned, error),
        ),
  );
  signal.throwIfAborted();
  if (!only) refuseIfAllSkipped(judged);
  for (const { table } of judged.filter(({ choice }) => choice.reloads)) reloaded.add(table);
  for (const claimant of claimants) claimant.wasReloaded = reloaded.has(tableLabel(claimant)) || undefined;
  const ready = judged.filter(({ status }) => status === 'ready');
  const atOnce = Math.max(1, Math.min(parallelism, ready.length));
  for (const table of ready) table.choice = { ...table.choice, parallelism: Math.floor(parallelism / atOnce) };
  const tables = [...judged, ...found.vanished.map((ref) => gone(job, ref)).filter(isWanted)];
  return { tables, claimants, atOnce, notes: [...notesOn(tables), ...found.notes] };
}
