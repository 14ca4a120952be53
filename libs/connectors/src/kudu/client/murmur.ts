const [M_HIGH, M_LOW] = [0xc6_a4_a7_93, 0x5b_d1_e9_95];
/** A shift by 47 bits moves the high half, by this many, into the low one. */
const SHIFT = 15;

/** The high half of a 64-bit number times M. The low half is `Math.imul(low, M_LOW)`. */
function highOfProduct(high: number, low: number): number {
  const [upper, lower] = [low >>> 16, low & 0xff_ff];
  const carry = Math.floor((upper * M_LOW + Math.floor((lower * M_LOW) / 2 ** 16)) / 2 ** 16);
  return (carry + Math.imul(high, M_LOW) + Math.imul(low, M_HIGH)) | 0;
}

/** MurmurHash2 (64A) of the first `length` bytes, modulo `buckets`. It works in halves, as bigints would be slow. */
export function bucketOf(bytes: DataView, length: number, seed: number, buckets: number): number {
  let high = highOfProduct(0, length);
  let low = seed ^ Math.imul(length, M_LOW);
  let at = 0;
  for (; at + 8 <= length; at += 8) {
    const word = bytes.getInt32(at, true);
    const mixedHigh = highOfProduct(bytes.getInt32(at + 4, true), word);
    const mixedLow = Math.imul(word, M_LOW) ^ (mixedHigh >>> SHIFT);
    low ^= Math.imul(mixedLow, M_LOW);
    high = highOfProduct(high ^ highOfProduct(mixedHigh, mixedLow), low);
    low = Math.imul(low, M_LOW);
  }
  if (at < length) {
    for (let rest = 0; at + rest < length; rest++) {
      if (rest < 4) low ^= bytes.getUint8(at + rest) << (8 * rest);
      else high ^= bytes.getUint8(at + rest) << (8 * (rest - 4));
    }
    high = highOfProduct(high, low);
    low = Math.imul(low, M_LOW);
  }
  low ^= high >>> SHIFT;
  high = highOfProduct(high, low);
  low = Math.imul(low, M_LOW) ^ (high >>> SHIFT);
  return (((high >>> 0) % buckets) * (2 ** 32 % buckets) + (low >>> 0)) % buckets;
}
