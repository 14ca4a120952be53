import { findByName } from '@tidegate/engine/contract';
import type { RecordOptions } from './config.ts';
import { requireUtf8, transcoderOf, type ValueFormat, writeSized } from './decoder.ts';
import type { ColumnHints } from './record.ts';

const NAME = 'raw_message';

/** A target that takes bytes, as a topic does, gets each line as it is, whatever its encoding. */
export async function linesFormat({ encoding }: RecordOptions, { target }: ColumnHints): Promise<ValueFormat> {
  const declared = findByName((await target?.()) ?? [], NAME);
  const isBinary = encoding === undefined ? declared?.type.kind === 'binary' : encoding === 'binary';
  const asText = transcoderOf(isBinary ? undefined : encoding) ?? requireUtf8;
  return {
    columns: [{ name: NAME, type: { kind: isBinary ? 'binary' : 'string' } }],
    decoder([column], layout) {
      const kind = (column ? column.type.kind === 'binary' : isBinary) ? 'binary' : 'string';
      const slot = column && layout.add(NAME, { kind });
      return {
        write(value) {
          const line = value === null || kind === 'binary' ? value : asText(value);
          if (line === null) slot?.null(0);
          else if (slot) writeSized(slot.value(0), line);
        },
      };
    },
  };
}
