import { findByName, type RecordLimits, type RunContext, type ValueLimits } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { RecordOptions } from './config.ts';
import type { ValueFormat } from './decoder.ts';
import { withSinkLimits } from './limits.ts';
import { linesFormat } from './lines.ts';
import { metadataColumns } from './metadata.ts';
import { recordReader } from './reader.ts';
import type { ColumnHints, RecordFormat } from './record.ts';

const JSON_OPTIONS = ['schema', 'avsc', 'fields', 'time_formats', 'finer_times', 'unknown_keys', 'event_time'] as const;

async function valueFormat(
  config: RecordOptions,
  context: RunContext,
  hints: ColumnHints,
  sinks: RecordLimits[],
): Promise<ValueFormat> {
  if (config.format === 'json') return (await import('./json/format.ts')).jsonFormat(config, context, hints, sinks);
  const stray = JSON_OPTIONS.find((option) => config[option] !== undefined);
  if (stray === undefined) return linesFormat(config, hints, sinks);
  throw new TidegateError('bad_job', `${stray} applies only to JSON`, { hint: 'Remove it, or set `format: json`.' });
}

/** Settles the columns of a source's records. It reads the `.avsc` or the target afresh. */
export async function openRecordFormat(
  config: RecordOptions,
  context: RunContext,
  hints: ColumnHints,
): Promise<RecordFormat> {
  const { metadata = {} } = config;
  const [target, sinks = []] = [await hints.target?.(), await context.recordLimits?.()];
  const values = await valueFormat(config, context, { ...hints, target: async () => target }, sinks);
  const columns = [...values.columns, ...metadataColumns(metadata)];
  const twice = columns.find((column) => columns.find(({ name }) => name === column.name) !== column);
  if (twice) {
    throw new TidegateError('bad_job', `two columns are named ${twice.name}`, {
      hint: 'Give the one under `metadata` or `event_time.columns` another name, or leave it out of the schema.',
    });
  }
  const limitsOf = (name: string): ValueLimits => withSinkLimits(findByName(target ?? [], name) ?? {}, name, sinks);
  // Only a stream's batch has a size that bounds the keys to be remembered.
  const key = context.stream && sinks.find((own) => own.key?.length)?.key;
  const isKeyOfAll = new Set(sinks.map((own) => JSON.stringify(own.key?.toSorted()))).size === 1;
  const reading = { format: values, options: config, limitsOf, key, isKeyOfAll };
  return {
    columns,
    needsOneSplit: key !== undefined,
    needsKeyOrTime: Object.values(metadata).some((kind) => kind === 'time' || kind.startsWith('key')),
    reader: (request) => recordReader(reading, request, context.signal),
  };
}
