import { type DeclaredColumn, findByName, type RecordLimits } from '@tidegate/engine/contract';
import type { RecordOptions } from './config.ts';
import { requireUtf8, transcoderOf, type ValueFormat, writeSized } from './decoder.ts';
import { bytesChecker, withSinkLimits } from './limits.ts';
import type { ColumnHints } from './record.ts';

export const RAW_MESSAGE = 'raw_message';

/** The target takes one column of bytes, as a topic does. */
export const isRawTarget = ([only, other]: readonly DeclaredColumn[]): boolean =>
  only?.name === RAW_MESSAGE && only.type.kind === 'binary' && !other;

/** A target that takes bytes gets each line as it is, whatever its encoding. */
export async function linesFormat(
  { encoding }: RecordOptions,
  { target }: ColumnHints,
  sinks: readonly RecordLimits[],
): Promise<ValueFormat> {
  const declared = findByName((await target?.()) ?? [], RAW_MESSAGE);
  const check = bytesChecker(RAW_MESSAGE, withSinkLimits(declared ?? {}, RAW_MESSAGE, sinks));
  const isBinary = encoding === undefined ? declared?.type.kind === 'binary' : encoding === 'binary';
  const asText = transcoderOf(isBinary ? undefined : encoding) ?? requireUtf8;
  return {
    columns: [{ name: RAW_MESSAGE, type: { kind: isBinary ? 'binary' : 'string' } }],
    decoder([column], layout) {
      const kind = (column ? column.type.kind === 'binary' : isBinary) ? 'binary' : 'string';
      const slot = column && layout.add(RAW_MESSAGE, { kind });
      return {
        write(value) {
          const line = value === null || kind === 'binary' ? value : asText(value);
          check(line);
          if (line === null) slot?.null(0);
          else if (slot) writeSized(slot.value(0), line);
        },
      };
    },
  };
}
