import { mapColumns, type SourceDescription, type TargetColumn } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { upsertKey } from '../../../shared/upsert-key.ts';
import type { Link } from '../link.ts';

/** The job's `key`, or else the source's, in the target's names. Undefined if neither states one. */
export function statedKey(
  { config, label }: Link,
  source: SourceDescription,
  columns: readonly TargetColumn[],
): string[] | undefined {
  if (!config.key && !source.key?.length) return undefined;
  const mapped = mapColumns(source.columns, columns, config.columns, label);
  return upsertKey({ mode: 'upsert', key: config.key }, source.key, mapped, label);
}

export function refuseOtherKey({ config, label }: Link, stated: readonly string[], key: readonly string[]): void {
  if (stated.length === key.length && stated.every((name) => key.includes(name))) return;
  const whose = config.key ? "the job's" : "the source's";
  const message = `${label} has the primary key [${key.join(', ')}], and ${whose} is [${stated.join(', ')}]`;
  throw new TidegateError('bad_job', message, {
    hint: `Kudu cannot change a key. If the table's is right, set key: [${key.join(', ')}]. If not, load another table.`,
  });
}
