// What the journals of runs and of streams keep in the same tables.
import { entrySchema, isUnfinished, type Entry, type Json, type MemoryKey } from '@tidegate/engine';
import type { Db } from '../database/database.ts';
import type { Memory } from '../database/generated/client.ts';
import { sha256, stored } from '../database/text.ts';

export const entryIn = ({ entry }: { entry: string }): Entry => entrySchema.parse(JSON.parse(entry));

export const isUnfinishedRow = (row: { entry: string }): boolean => isUnfinished(entryIn(row));

/** The engine's id of the last run that appended under this key. */
export async function appenderOf(db: Db, key: string): Promise<string | undefined> {
  const record = await db.appendRecord.findFirst({ where: { keyHash: sha256(key) }, orderBy: { attemptId: 'desc' } });
  return record?.attemptId;
}

export async function recordAppend(db: Db, key: string, attemptId: string): Promise<void> {
  await db.appendRecord.createMany({ data: { keyHash: sha256(key), attemptId }, skipDuplicates: true });
}

export async function forgetAppend(db: Db, key: string, attemptId: string): Promise<void> {
  await db.appendRecord.deleteMany({ where: { keyHash: sha256(key), attemptId } });
}

export async function recall(db: Db, taskId: string, { kind, resource }: MemoryKey): Promise<Json> {
  const row = await db.memory.findUnique({ where: { taskId_kind_resource: { taskId, kind, resource } } });
  return row && stored<Json>(row.value);
}

export async function remember(
  db: Db,
  { tenantId, taskId }: Pick<Memory, 'tenantId' | 'taskId'>,
  { kind, resource }: MemoryKey,
  remembered: Json,
): Promise<void> {
  const [key, value] = [{ taskId, kind, resource }, JSON.stringify(remembered)];
  if (remembered === null) await db.memory.deleteMany({ where: key });
  else
    await db.memory.upsert({
      where: { taskId_kind_resource: key },
      create: { tenantId, ...key, value },
      update: { value },
    });
}
