import type { ScalarType } from '@tidegate/job';
import * as z from 'zod';
import type { KuduType } from './client/types.ts';

export const timestampsSchema = z
  .enum(['wall_clock', 'instant'])
  .default('wall_clock')
  .describe('What unixtime_micros holds: a wall clock stored as if in UTC, as in Impala, or a point in time.');
export type Timestamps = z.output<typeof timestampsSchema>;

const INTEGER_BITS = { int8: 8, int16: 16, int32: 32, int64: 64 } as const;

export function logicalTypeOf(type: KuduType, timestamps: Timestamps): ScalarType {
  switch (type.kind) {
    case 'bool':
      return { kind: 'boolean' };
    case 'float':
    case 'double':
      return { kind: 'float', bits: type.kind === 'float' ? 32 : 64 };
    case 'decimal':
      return type;
    case 'string':
    case 'varchar':
      return { kind: 'string' };
    case 'binary':
    case 'date':
      return { kind: type.kind };
    case 'unixtime_micros':
      return { kind: timestamps === 'instant' ? 'instant' : 'timestamp', precision: 6 };
    default:
      return { kind: 'integer', bits: INTEGER_BITS[type.kind], signed: true };
  }
}

export function kuduTypeName(type: KuduType): string {
  if (type.kind === 'decimal') return `decimal(${type.precision},${type.scale})`;
  return type.kind === 'varchar' ? `varchar(${type.length})` : type.kind;
}
