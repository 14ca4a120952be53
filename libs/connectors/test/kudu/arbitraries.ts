import fc from 'fast-check';
import type { KuduType, Value } from '../../src/kudu/client/types.ts';

export const KEY_TYPES: KuduType[] = [
  ...(['int8', 'int16', 'int32', 'int64', 'string', 'binary', 'date', 'unixtime_micros'] as const).map((kind) => ({
    kind,
  })),
  { kind: 'varchar', length: 20 },
  ...[9, 18, 38].map((precision) => ({ kind: 'decimal', precision, scale: 2 }) as const),
];
export const ALL_TYPES: KuduType[] = [...KEY_TYPES, { kind: 'bool' }, { kind: 'float' }, { kind: 'double' }];

const signed = (bits: number) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });

export function valuesOf(type: KuduType): fc.Arbitrary<Value> {
  switch (type.kind) {
    case 'bool':
      return fc.boolean();
    case 'int8':
    case 'int16':
    case 'int32':
      return signed(Number(type.kind.slice(3)));
    case 'date':
      return fc.integer({ min: -719_162, max: 2_932_896 });
    case 'float':
      return fc.float();
    case 'double':
      return fc.double();
    case 'decimal':
      return fc.bigInt(1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n);
    case 'binary':
      return fc.array(fc.constantFrom(0, 1, 127, 128, 255), { maxLength: 20 }).map((bytes) => Buffer.from(bytes));
    case 'string':
    case 'varchar':
      return fc.string({
        unit: fc.constantFrom('\0', '\u0001', 'a', 'b', 'é', '潮', '😀'),
        maxLength: 20,
        size: 'max',
      });
    default:
      return fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
  }
}

/** Kudu's order, told from the values themselves. */
export function compareValues(a: readonly Value[], b: readonly Value[]): number {
  for (const [at, left] of a.entries()) {
    const right = b[at] as Value;
    const isBytes = typeof left === 'string' || typeof left === 'object';
    const order = isBytes ? Buffer.from(left).compare(Buffer.from(right as string)) : +(left > right) - +(left < right);
    if (order !== 0) return order;
  }
  return 0;
}
