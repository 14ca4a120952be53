import type { RunContext } from '@tidegate/engine/contract';
import type { RecordOptions } from './config.ts';
import { linesFormat } from './lines.ts';
import { metadataColumns } from './metadata.ts';
import { recordReader } from './reader.ts';
import type { ColumnHints, RecordFormat } from './record.ts';

export async function openRecordFormat(
  config: RecordOptions,
  context: RunContext,
  hints: ColumnHints,
): Promise<RecordFormat> {
  const { metadata = {} } = config;
  if (config.format === 'json') throw new Error('JSON records cannot be read yet');
  const values = await linesFormat(config, hints);
  return {
    columns: [...values.columns, ...metadataColumns(metadata)],
    needsKeyOrTime: Object.values(metadata).some((kind) => kind === 'time' || kind.startsWith('key')),
    reader: (request) => recordReader(values, config, request, context.signal),
  };
}
