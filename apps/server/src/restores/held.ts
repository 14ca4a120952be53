// What people meet while a task is held.
import type { Db } from '../database/database.ts';
import type { Task } from '../database/generated/client.ts';
import { conflict } from '../http/errors.ts';
import type { NewLine } from '../runs/log-lines.ts';

export const HELD_HINT = "Ask the platform's operator to check its targets, and to run `tidegate release`.";

export const HELD_NOTE: NewLine = {
  kind: 'note',
  text: "The platform's database was restored. This run starts once the operator has released its task.",
};

export function refuseIfHeld({ name, isHeld }: Task): void {
  if (isHeld) throw conflict(`${name} is held, as the platform's database was restored`, HELD_HINT, 'held');
}

export async function heldTask(db: Db, id: string | undefined): Promise<Task | null> {
  return id === undefined ? null : db.task.findUnique({ where: { id, isHeld: true } });
}
