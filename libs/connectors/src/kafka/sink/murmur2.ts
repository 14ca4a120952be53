const M = 0x5bd1e995;
const SEED = 0x9747b28c;

/** The hash of Java's default partitioner, without its sign bit. */
export function murmur2(key: Uint8Array): number {
  const byte = (at: number): number => key[at] ?? 0;
  const word = (at: number): number => byte(at) | (byte(at + 1) << 8) | (byte(at + 2) << 16) | (byte(at + 3) << 24);
  const whole = key.length & ~3;
  let hash = SEED ^ key.length;
  for (let at = 0; at < whole; at += 4) {
    const mixed = Math.imul(word(at), M);
    hash = Math.imul(hash, M) ^ Math.imul(mixed ^ (mixed >>> 24), M);
  }
  if (whole < key.length) hash = Math.imul(hash ^ word(whole), M);
  hash = Math.imul(hash ^ (hash >>> 13), M);
  return (hash ^ (hash >>> 15)) & 0x7fffffff;
}

/** Adds to a checksum of keys and the partitions that they lie in, which does not depend on their order. */
export const addKey = (sum: number, key: Uint8Array | null | undefined, partition: number): number =>
  key ? (sum + murmur2(key) * (partition + 1)) % 2 ** 48 : sum;
