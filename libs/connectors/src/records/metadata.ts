import { isUtf8 } from 'node:buffer';
import type { ValueLimits } from '@tidegate/engine/contract';
import type { Column, ScalarType } from '@tidegate/job';
import type { Slot } from '../files/segments/slot.ts';
import { writeInt64 } from '../sql/rows/cells.ts';
import type { RecordOptions } from './config.ts';
import { BadRecord, bufferOf, type RowLayout, writeSized } from './decoder.ts';
import { bytesChecker } from './limits.ts';
import type { RawRecord, RecordOrigin } from './record.ts';

type Metadata = NonNullable<RecordOptions['metadata']>;
export type MetadataWriter = (origin: RecordOrigin, record: RawRecord) => void;
type Write = (slot: Slot, origin: RecordOrigin, record: RawRecord) => void;

/** The year 10000, which no sink holds. */
const END_OF_TIME = 253_402_300_800_000;

const writeKey: Write = (slot, _, { key }) => (key ? writeSized(slot.value(0), key) : slot.null(0));

const KINDS: Record<Metadata[string], { type: ScalarType; write: Write }> = {
  origin: { type: { kind: 'string' }, write: (slot, { name }) => slot.value(0).sizedText(name) },
  partition: {
    type: { kind: 'integer', bits: 32, signed: true },
    write: (slot, { partition }) => (partition === undefined ? slot.null(0) : slot.value(0).int32(partition)),
  },
  offset: {
    type: { kind: 'integer', bits: 64, signed: true },
    write: (slot, _, { offset }) => writeInt64(slot.value(0), offset),
  },
  time: {
    type: { kind: 'instant', precision: 3 },
    write(slot, _, { time }) {
      if (time === undefined || time < 0) slot.null(0);
      else if (time < END_OF_TIME) writeInt64(slot.value(0), time);
      else throw new BadRecord(`has the time ${time}, which in milliseconds is after the year 9999`);
    },
  },
  key: {
    type: { kind: 'string' },
    write(slot, origin, record) {
      if (record.key && !isUtf8(record.key)) throw new BadRecord('has a key that is no text; take it as `key_bytes`');
      writeKey(slot, origin, record);
    },
  },
  key_bytes: { type: { kind: 'binary' }, write: writeKey },
};

export const metadataColumns = (metadata: Metadata): Column[] =>
  Object.entries(metadata).map(([name, kind]) => ({ name, type: KINDS[kind].type }));

export function metadataWriters(
  metadata: Metadata,
  wanted: readonly Column[],
  layout: RowLayout,
  limitsOf: (name: string) => ValueLimits,
): MetadataWriter[] {
  return Object.entries(metadata)
    .filter(([name]) => wanted.some((column) => column.name === name))
    .map(([name, kind]) => {
      const { type, write } = KINDS[kind];
      const slot = layout.add(name, type);
      const check = kind.startsWith('key') ? bytesChecker(name, limitsOf(name)) : undefined;
      return (origin, record) => {
        check?.(record.key ? bufferOf(record.key) : null);
        write(slot, origin, record);
      };
    });
}
