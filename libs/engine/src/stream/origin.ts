// Where a stream began, from its first start until its first batch is published. A sink may be down for that long.
import * as z from 'zod';
import type { Cursor, Feed, Json } from '../contract/index.ts';
import type { Journal } from '../journal/journal.ts';
import type { MemoryKey } from '../journal/memory.ts';

/** It has no cursor once the sinks have a position. */
const originSchema = z.object({
  name: z.string(),
  cursor: z.object({ value: z.string().nullable(), detail: z.json().optional() }).optional(),
});

export interface Origin {
  cursor: Cursor;
  forget(): Promise<void>;
}

export async function pinOrigin(journal: Journal, job: string, { origin }: Feed): Promise<Origin | undefined> {
  if (!origin) return undefined;
  const { name } = origin;
  const key: MemoryKey = { kind: 'origin', job, resource: 'stream' };
  const saved = originSchema.nullable().parse(await journal.recall(key));
  const cursor = saved?.name === name ? saved.cursor : await origin.find();
  if (!cursor) return undefined;
  if (saved?.name !== name) await journal.remember(key, { name, cursor } as unknown as Json);
  return { cursor, forget: () => journal.remember(key, { name }) };
}
