import type { StoredScalar, StoredType } from '@tidegate/engine/contract';
import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { ByteSink } from '../binary/byte-sink.ts';

export type FileMetaData = Parameters<typeof writeMetadata>[1];
type SchemaElement = FileMetaData['schema'][number];

/** Up to here a decimal is stored in 64 bits, and above in 128. */
const SHORT_DECIMAL_DIGITS = 18;
const UNSIGNED: Record<number, SchemaElement['converted_type']> = {
  8: 'UINT_8',
  16: 'UINT_16',
  32: 'UINT_32',
  64: 'UINT_64',
};
const TIME_UNITS: Record<number, 'MILLIS' | 'MICROS'> = { 3: 'MILLIS', 6: 'MICROS' };

/** One Parquet column: a byte for each level, and the values in PLAIN encoding, but a byte for each boolean. */
export interface Leaf {
  path: string[];
  element: SchemaElement;
  maxRepetition: number;
  maxDefinition: number;
  repetitions: ByteSink;
  definitions: ByteSink;
  values: ByteSink;
}

function physicalType(type: StoredScalar): Omit<SchemaElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'integer':
      if (!type.signed) return { type: type.bits === 64 ? 'INT64' : 'INT32', converted_type: UNSIGNED[type.bits] };
      if (type.bits === 64) return { type: 'INT64' };
      return { type: 'INT32', converted_type: type.bits === 8 ? 'INT_8' : type.bits === 16 ? 'INT_16' : undefined };
    case 'float':
      return { type: type.bits === 32 ? 'FLOAT' : 'DOUBLE' };
    case 'decimal': {
      const digits = { converted_type: 'DECIMAL', precision: type.precision, scale: type.scale } as const;
      if (type.precision <= SHORT_DECIMAL_DIGITS) return { type: 'INT64', ...digits };
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, ...digits };
    }
    case 'string':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8' };
    case 'binary':
      return { type: 'BYTE_ARRAY' };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE' };
    default: {
      const unit = TIME_UNITS[type.precision] ?? 'NANOS';
      return { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: type.kind === 'instant', unit } };
    }
  }
}

/** Writes the unscaled values of a decimal column. */
export function decimalWriter({ precision }: { precision: number }): (values: ByteSink, unscaled: bigint) => void {
  const bound = 10n ** BigInt(precision);
  return (values, unscaled) => {
    if (unscaled >= bound || unscaled <= -bound) throw new Error(`a decimal has more than its ${precision} digits`);
    if (precision <= SHORT_DECIMAL_DIGITS) values.bigInt64(unscaled);
    else values.int128BigEndian(unscaled);
  };
}

interface Parent {
  path: string[];
  definition: number;
  repetition: number;
}

/**
 * Takes the values of one column, or of one part of a nested column. Each call has the repetition level of its value:
 * 0 in a new row, the parent's own for a first item, and the parent's `repetition` for every later one.
 */
export class Slot {
  /** This part of the file's schema. */
  readonly elements: SchemaElement[];
  readonly leaves: Leaf[];
  readonly repetition: number;
  private readonly children: Slot[] = [];
  private readonly definition: number;
  private readonly isKey: boolean;

  constructor(
    name: string,
    type: StoredType,
    parent: Parent = { path: [], definition: 0, repetition: 0 },
    isKey = false,
  ) {
    const path = [...parent.path, name];
    const definition = parent.definition + (isKey ? 0 : 1);
    const repetition = parent.repetition + (type.kind === 'array' || type.kind === 'map' ? 1 : 0);
    const own = { name, repetition_type: isKey ? 'REQUIRED' : 'OPTIONAL' } as const;
    [this.definition, this.repetition, this.isKey] = [definition, repetition, isKey];
    this.leaves = [];
    if (type.kind === 'array' || type.kind === 'map') {
      const group = type.kind === 'array' ? 'list' : 'key_value';
      const inside = { path: [...path, group], definition: definition + 1, repetition };
      this.children =
        type.kind === 'array'
          ? [new Slot('element', type.element, inside)]
          : [new Slot('key', type.key, inside, true), new Slot('value', type.value, inside)];
      this.elements = [
        { ...own, converted_type: type.kind === 'array' ? 'LIST' : 'MAP', num_children: 1 },
        { name: group, repetition_type: 'REPEATED', num_children: this.children.length },
      ];
    } else if (type.kind === 'struct') {
      this.children = type.fields.map((field) => new Slot(field.field, field.type, { path, definition, repetition }));
      this.elements = [{ ...own, num_children: this.children.length }];
    } else {
      const element = { ...own, ...physicalType(type) };
      const sinks = { repetitions: new ByteSink(), definitions: new ByteSink(), values: new ByteSink() };
      this.elements = [element];
      this.leaves = [{ path, element, maxRepetition: repetition, maxDefinition: definition, ...sinks }];
    }
    this.elements = this.elements.concat(this.children.flatMap((child) => child.elements));
    this.leaves = this.leaves.concat(this.children.flatMap((child) => child.leaves));
  }

  /** An array's item, a map's key (0) or value (1), or a struct's field. */
  child(index: number): Slot {
    const child = this.children[index];
    if (!child) throw new RangeError(`there is no part ${index}`);
    return child;
  }

  null(repetition: number): void {
    if (this.isKey) throw new Error('a map has a NULL key');
    this.mark(repetition, this.definition - 1);
  }

  /** An array or a map with nothing in it. */
  empty(repetition: number): void {
    this.mark(repetition, this.definition);
  }

  /** Where the caller must put a scalar. */
  value(repetition: number): ByteSink {
    const leaf = this.leaves[0] as Leaf;
    if (leaf.maxRepetition > 0) leaf.repetitions.byte(repetition);
    leaf.definitions.byte(this.definition);
    return leaf.values;
  }

  private mark(repetition: number, definition: number): void {
    for (const leaf of this.leaves) {
      if (leaf.maxRepetition > 0) leaf.repetitions.byte(repetition);
      leaf.definitions.byte(definition);
    }
  }
}

/** Moves the next value of a file's column into its slot. */
export type ValueMover = (repetition: number) => void;
