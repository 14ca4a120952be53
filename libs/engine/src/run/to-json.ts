import type { Json } from '../contract/index.ts';

/** A sum that is not finite is left out, as unknown: JSON would make it null, which adds up as 0. */
export function toJson(value: unknown): Json {
  const finite = (_: string, item: unknown): unknown =>
    typeof item === 'number' && !Number.isFinite(item) ? undefined : item;
  return JSON.parse(JSON.stringify(value, finite)) as Json;
}
