import type { Check, SchemaChange } from '@tidegate/job';
import { jsonWithoutRows } from '../auth/hidden-rows.ts';
import type { Db, Work } from '../database/database.ts';
import type { Run, Task } from '../database/generated/client.ts';
import { stored } from '../database/text.ts';
import { runView } from '../runs/run-view.ts';
import type { RunView } from '../runs/runs.schemas.ts';
import { streamOf, streamView } from '../streams/stream-view.ts';
import type { StreamView } from '../streams/streams.schemas.ts';
import { isParent, mismatchesOfTables } from '../tables/table-runs.ts';

export const ALERT_EVENTS = ['failure', 'mismatch', 'deadline', 'schema'] as const;
export type AlertEvent = (typeof ALERT_EVENTS)[number];

/** Only streams have these. A channel hears of them under the event that they end, and of lag under `deadline`. */
export const STREAM_EVENTS = ['recovery', 'lag', 'caught_up'] as const;

const MAX_LISTED = 10;

export interface RunAlert {
  event: AlertEvent;
  /** Its slug. */
  tenant: string;
  run: RunView;
  /** The first checks that differ. */
  mismatches: Check[];
  /** Of the event `schema`: the first changes of columns. */
  changes?: SchemaChange[] | undefined;
  /** Of the same event: the first tables that are gone from the source. */
  vanished?: string[] | undefined;
}

export interface StreamAlert extends Omit<RunAlert, 'event' | 'run'> {
  event: Exclude<AlertEvent, 'deadline'> | (typeof STREAM_EVENTS)[number];
  task: Pick<Task, 'id' | 'name'>;
  stream: StreamView;
}

export type AlertMessage = RunAlert | StreamAlert;

async function audienceOf(
  db: Db,
  taskId: string,
  event: AlertEvent,
): Promise<{ channels: { id: string }[]; slug: string }> {
  const { tenantId, channels: named } = await db.task.findUniqueOrThrow({ where: { id: taskId } });
  const channels = await db.alertChannel.findMany({
    where: { tenantId, events: { has: event }, OR: [{ allTasks: true }, { name: { in: named } }] },
  });
  return { channels, slug: (await db.tenant.findUniqueOrThrow({ where: { id: tenantId } })).slug };
}

/** Puts an alert in the outbox of each channel that wants it. */
export async function raiseAlert(
  { db, signal }: Work,
  run: Run,
  event: AlertEvent,
  { changes, vanished }: Pick<AlertMessage, 'changes' | 'vanished'> = {},
): Promise<void> {
  const { id: runId, tenantId } = run;
  const { channels, slug } = await audienceOf(db, run.taskId, event);
  if (channels.length === 0) return;
  const verifications = await db.verification.findMany({
    where: { runId, attempt: run.attemptCount, isMatched: false },
  });
  const mismatches = verifications
    .flatMap(({ checks }) => stored<Check[]>(checks))
    .concat(isParent(run) ? await mismatchesOfTables(db, run) : [])
    .filter(({ status }) => status === 'mismatched')
    .slice(0, MAX_LISTED);
  const message = jsonWithoutRows({
    event,
    tenant: slug,
    run: runView(run),
    mismatches,
    changes: changes?.slice(0, MAX_LISTED),
    vanished: vanished?.slice(0, MAX_LISTED),
  } satisfies RunAlert);
  await db.alert.createMany({ data: channels.map(({ id }) => ({ tenantId, channelId: id, runId, message })) });
  signal('alerts');
}

/** Tells the channels that want `heardAs` of the stream as it is now, and writes the same to the audit log. */
export async function raiseStreamAlert(
  { db, audit, signal }: Work,
  taskId: string,
  event: StreamAlert['event'],
  heardAs: AlertEvent,
  { mismatches = [], changes }: Partial<Pick<StreamAlert, 'mismatches' | 'changes'>> = {},
): Promise<void> {
  const row = await streamOf(db, taskId);
  const [{ tenantId }, task, stream] = [row, { id: taskId, name: row.task.name }, streamView(row)];
  const details = { version: stream.version, error: stream.error?.code, changes };
  audit({ tenantId, action: `stream.${event}`, subject: task, details });
  const { channels, slug } = await audienceOf(db, taskId, heardAs);
  const message = jsonWithoutRows({
    event,
    tenant: slug,
    task,
    stream,
    mismatches: mismatches.slice(0, MAX_LISTED),
    changes: changes?.slice(0, MAX_LISTED),
  } satisfies StreamAlert);
  await db.alert.createMany({ data: channels.map(({ id }) => ({ tenantId, channelId: id, taskId, message })) });
  signal('alerts');
}
