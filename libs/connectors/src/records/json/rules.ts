import type { ValueLimits } from '@tidegate/engine/contract';
import type { Column, LogicalType } from '@tidegate/job';
import { BadRecord } from '../decoder.ts';
import type { Tape } from './tape.ts';

/** What is known of a column, or of a part of one, beyond its type. */
export interface Rule extends ValueLimits {
  /** Other keys that fill it. */
  aliases?: string[];
  /** Avro's JSON encoding wraps a union's value in an object with one of these keys. */
  branches?: string[];
  /** The fractional digits that the target keeps. */
  digits?: number;
  /** Whether the times of `range` are instants or wall clocks. By default, as the column's are. */
  rangeKind?: 'timestamp' | 'instant';
  /** As in `time_formats`. */
  timeFormat?: string;
}

/** By paths like `Leaf.path`, those of arrays, maps and structs included: `items`, `items[]`, `items[].sku`. */
export type Rules = Map<string, Rule>;

export interface Declaration {
  columns: Column[];
  rules: Rules;
}

/** A type and all its parts, by path. */
export function partsOf(path: string, type: LogicalType): [string, LogicalType][] {
  const inner = (): [string, LogicalType][] => {
    if (type.kind === 'array') return partsOf(`${path}[]`, type.element);
    if (type.kind === 'map') return [...partsOf(`${path}{key}`, type.key), ...partsOf(`${path}{value}`, type.value)];
    return type.kind === 'struct' ? type.fields.flatMap((field) => partsOf(`${path}.${field.name}`, field.type)) : [];
  };
  return [[path, type], ...inner()];
}

export const typesByPath = (columns: readonly Column[]): Map<string, LogicalType> =>
  new Map(columns.flatMap(({ name, type }) => partsOf(name, type)));

/** `why` follows "which". */
export type Refuse = (tape: Tape, token: number, why: string) => never;

export const refuserOf =
  (path: string): Refuse =>
  (tape, token, why) => {
    throw new BadRecord(`has ${tape.shown(token)} in "${path}", which ${why}`);
  };
