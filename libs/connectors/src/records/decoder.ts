import { isUtf8 } from 'node:buffer';
import type { StoredType } from '@tidegate/engine/contract';
import type { Column } from '@tidegate/job';
import type { ByteSink } from '../files/binary/byte-sink.ts';
import type { Slot } from '../files/segments/slot.ts';

/** One record cannot be read. The message follows "The record". */
export class BadRecord extends Error {
  /** It has no stack, which would cost more than ten good records. */
  constructor(problem: string) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(problem);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** A time is too fine for microseconds, or too far off for nanoseconds. The record may fit the other `hasNanos`. */
export class OtherUnit extends Error {}

/** The segments that are being filled. */
export interface RowLayout {
  /** Times that may be finer than microseconds are stored as nanoseconds, which span only 1677 to 2262. */
  hasNanos: boolean;
  add(column: string, type: StoredType): Slot;
}

export interface RowDecoder {
  /** Gives each of its slots one value, or throws. The caller takes back a row that is half written. */
  write(value: Buffer | null): void;
  /** After the last record. */
  end?(): void;
}

/** What a format makes of the records' values. */
export interface ValueFormat {
  columns: Column[];
  /** `wanted` were planned, perhaps from an earlier schema, and outrank `columns`. */
  decoder(wanted: readonly Column[], layout: RowLayout): RowDecoder;
}

export const bufferOf = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export function writeSized(values: ByteSink, bytes: Uint8Array, start = 0, end = bytes.length): void {
  values.sized(bytes, start, end);
}

export function requireUtf8(value: Buffer): Buffer {
  if (isUtf8(value)) return value;
  throw new BadRecord('is not UTF-8; name its encoding in `encoding`');
}

/** Undefined where the records are in UTF-8 already. */
export function transcoderOf(encoding: string | undefined): ((value: Buffer) => Buffer) | undefined {
  const decoder = new TextDecoder(encoding, { fatal: true });
  if (decoder.encoding === 'utf-8') return undefined;
  return (value) => {
    try {
      return Buffer.from(decoder.decode(value));
    } catch {
      throw new BadRecord(`is not ${encoding}`);
    }
  };
}
