// Where each table would go. Nothing here connects to a server.
import { setImmediate } from 'node:timers/promises';
import { tableLabel, TidegateError, type TableRef, type TableSetJob } from '@tidegate/job';
import { connectorOf, itemAt, type Workspace } from '../run/workspace.ts';
import type { Claimant } from './claims.ts';
import { failed, plannedTable, type PlannedTable } from './planned-table.ts';

export interface Placed {
  planned: PlannedTable;
  claimant: Claimant;
  /** The targets that lie on the source's own server. */
  beside: string[];
}

export const connectionOf = ({ config }: { config: unknown }): object =>
  (config as { connection?: object }).connection ?? {};

const OF_ACCOUNT = new Set(['user', 'password', 'kerberos_principal', 'keytab', 'keytab_file', 'krb5_file']);

const serverOf = (step: { type: string; config: unknown }): string =>
  JSON.stringify([
    step.type,
    Object.entries(connectionOf(step)).filter(([name, value]) => value !== undefined && !OF_ACCOUNT.has(name)),
  ]);

export async function place(job: TableSetJob, ref: TableRef, workspace: Workspace): Promise<Placed> {
  const placed: Placed = { planned: plannedTable(ref, 'ready'), claimant: { ...ref, targets: [] }, beside: [] };
  // A server has other work to do between thousands of these.
  await setImmediate();
  try {
    const { steps, targets } = job.tableSet.read(ref);
    for (const [position, step] of steps.sinks.entries()) {
      const connector = connectorOf(workspace.connectors.sinks, step.type);
      const sink = await connector.open(step.config, { ...workspace.context, position });
      await sink.close();
      if (sink.keepsNothing) continue;
      const { ref: target, takesOver } = itemAt(targets, position);
      placed.planned.targets.push(sink.label);
      for (const ending of ['', ...(connector.naming?.endingsOf?.(step.config) ?? [])])
        placed.claimant.targets.push({ identity: sink.identity + ending, label: sink.label + ending, takesOver });
      if (target && serverOf(step) === serverOf(itemAt(steps.sources, 0))) placed.beside.push(tableLabel(target));
    }
    return placed;
  } catch (error) {
    const masked = error instanceof TidegateError ? workspace.recorder.masked(error) : error;
    return { ...placed, planned: failed(placed.planned, masked) };
  }
}

/** Where source and sink share a server, the job's own copies are no new tables. */
export function withoutOwnCopies(placed: readonly Placed[]): Placed[] {
  const copies = new Set(placed.flatMap(({ planned, beside }) => beside.filter((name) => name !== planned.table)));
  const originals = placed.filter(({ planned }) => !copies.has(planned.table));
  const circular =
    originals.length > 0 ? originals.find(({ planned, beside }) => beside.includes(planned.table)) : placed[0];
  if (!circular) return originals;
  throw new TidegateError('bad_job', `${circular.planned.table} would be loaded into itself`, {
    hint: "Nothing was written. Exclude the sink's database, or name another.",
  });
}
