import fc from 'fast-check';
import { expect, test } from 'vitest';
import { murmur2 } from '../../src/kafka/sink/murmur2.ts';

/** Java's steps in arbitrary precision, with its own handling of the last bytes. */
function reference(key: Uint8Array) {
  const times = (value: bigint) => BigInt.asUintN(32, value * 0x5bd1e995n);
  const bytes = Buffer.from(key);
  let [hash, at] = [0x9747b28cn ^ BigInt(key.length), 0];
  for (; at + 4 <= key.length; at += 4) {
    const word = times(BigInt(bytes.readUInt32LE(at)));
    hash = times(hash) ^ times(word ^ (word >> 24n));
  }
  if (at < key.length) hash = times(hash ^ BigInt(bytes.readUIntLE(at, key.length - at)));
  hash = times(hash ^ (hash >> 13n));
  return Number((hash ^ (hash >> 15n)) & 0x7fffffffn);
}

test('murmur2 wraps as 32-bit integers do, for any bytes', () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 40 }), (key) => murmur2(key) === reference(key)),
    { seed: 9, numRuns: 500 },
  );
  expect(murmur2(Buffer.from('foobar'))).toBe(-790332482 & 0x7fffffff);
});
