import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { cursorMemorySchema, resetCursors, type CursorMemory } from '@tidegate/engine';
import { mayAppend, readTaskSteps } from '@tidegate/job/task';
import { DateTime } from 'luxon';
import type { Caller } from '../auth/caller.ts';
import { Coordinator } from '../database/coordinator.ts';
import { Database, type Db, type Work } from '../database/database.ts';
import type { Memory, Task } from '../database/generated/client.ts';
import { sha256 } from '../database/text.ts';
import { badRequest, conflict, found } from '../http/errors.ts';
import { requireStopped } from '../streams/find-stream.ts';
import { findTask } from '../tasks/find-task.ts';
import { currentDefinition } from '../tasks/save-task.ts';
import { isUnfinishedRow } from '../worker/journal-rows.ts';
import type { CursorList, Reset } from './cursors.schemas.ts';

const LOCK_WAIT_MS = 10_000;
const RESET = 'reset its position';
const TIME = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?)?$/;
const FORMS = [
  { fits: (text: string) => /^-?\d+(\.\d+)?$/.test(text), example: 'a number, such as 42' },
  {
    fits: (text: string) => TIME.test(text) && DateTime.fromISO(text.replace(' ', 'T'), { zone: 'UTC' }).isValid,
    example: 'a date or time, such as 2026-01-31 10:05:00',
  },
];

/** A sink's identity holds its server's address, which not every reader of a task may see. */
const idOf = ({ resource }: Memory): string => sha256(resource).slice(0, 16);
const memoryIn = ({ value }: Memory): CursorMemory => cursorMemorySchema.parse(JSON.parse(value));
const rowsOf = (db: Db, { id }: Task, resources?: string[]): Promise<Memory[]> =>
  db.memory.findMany({
    where: { taskId: id, kind: 'cursor', resource: resources && { in: resources } },
    orderBy: { resource: 'asc' },
  });

export async function cursorsOf(db: Db, task: Task): Promise<CursorList> {
  const items = (await rowsOf(db, task)).map((row) => {
    const { target, cursors } = memoryIn(row);
    const shown = cursors.map(({ source, column, value, savedAt }) => ({ source, column, value, savedAt }));
    return { id: idOf(row), target, cursors: shown };
  });
  return { items };
}

function requireFitting({ isStream }: Task, to: string, { target, cursors }: CursorMemory): void {
  if (cursors.length === 0)
    throw conflict(
      `${target} has no cursor to move, since it was reset to the beginning`,
      isStream
        ? 'Start the stream first, or give its source a `start`.'
        : 'Run the task first, or give its source `incremental.start`.',
    );
  for (const { column, value } of cursors) {
    const forms = FORMS.filter(({ fits }) => (value === null ? !isStream : fits(value)));
    // Otherwise it is a place in a log, which only its source can read.
    if (forms.length > 0 && !forms.some(({ fits }) => fits(to)))
      throw badRequest(
        `to: "${to}" is no value of ${column}`,
        `Give ${forms.map(({ example }) => example).join(', or ')}.`,
      );
  }
}

async function resetRow({ db, audit }: Work, task: Task, row: Memory, to: string | null): Promise<void> {
  const { taskId, kind, resource } = row;
  const memory = memoryIn(row);
  if (to !== null) requireFitting(task, to, memory);
  await db.memory.update({
    where: { taskId_kind_resource: { taskId, kind, resource } },
    data: { value: JSON.stringify(resetCursors(memory, to, randomUUID())) },
  });
  const cursors = memory.cursors.map(({ source, column, value }) => ({ source, column, from: value, to }));
  audit({ action: 'task.cursor_reset', subject: task, details: { target: memory.target, cursors } });
}

@Injectable()
export class CursorsService {
  constructor(
    private readonly database: Database,
    private readonly coordinator: Coordinator,
  ) {}

  list(caller: Caller, key: string): Promise<CursorList> {
    return this.database.inTenant(caller, async ({ db }) =>
      cursorsOf(db, await findTask(db, caller, key, 'read Task')),
    );
  }

  /** Under the tables' locks no run decides, and one that has read from the old cursor finds itself overtaken. */
  async reset(caller: Caller, key: string, { to, target, appendAgain }: Reset): Promise<CursorList> {
    const { task, resources } = await this.database.inTenant(caller, async ({ db }) => {
      const task = await findTask(db, caller, key, 'change Task');
      const rows = (await rowsOf(db, task)).filter((row) => target === undefined || idOf(row) === target);
      found(rows[0], `such cursor of ${task.name}`);
      if (task.isStream) await requireStopped(db, task, RESET);
      const { sinks } = readTaskSteps((await currentDefinition(db, task)).text);
      if (!appendAgain && mayAppend(sinks))
        throw conflict(
          `${task.name} appends, so rows that it reads again would be in the table twice`,
          'Delete those rows first, or change to mode: upsert. To go on, confirm with appendAgain.',
          'repeated_append',
        );
      return { task, resources: rows.map(({ resource }) => resource) };
    });
    return this.holdingTables(task, resources, () =>
      this.database.inTenant(caller, async (work) => {
        if (task.isStream) await requireStopped(work.db, task, RESET);
        for (const row of await rowsOf(work.db, task, resources)) await resetRow(work, task, row, to);
        return cursorsOf(work.db, task);
      }),
    );
  }

  private async holdingTables<T>(task: Task, resources: string[], use: () => Promise<T>): Promise<T> {
    const busy = conflict(
      `a run of ${task.name}, or of another task, is publishing to its target`,
      'Nothing was changed. Try again once it has finished.',
      'publishing',
    );
    const patience = AbortSignal.timeout(LOCK_WAIT_MS);
    const releases: (() => Promise<void>)[] = [];
    try {
      for (const resource of resources.toSorted()) {
        const lock = await this.coordinator.lock([`table ${resource}`], patience).catch((error: unknown) => {
          throw patience.aborted ? busy : error;
        });
        releases.push(lock.release);
      }
      // A decision outlives its worker's lock, and would move the cursor after the reset.
      const entries = await this.database.system.journalEntry.findMany({
        where: { resource: { in: resources }, isPublishing: true, attempt: { run: { taskId: task.id } } },
      });
      if (entries.some(isUnfinishedRow)) throw busy;
      return await use();
    } finally {
      await Promise.all(releases.map((release) => release()));
    }
  }
}
