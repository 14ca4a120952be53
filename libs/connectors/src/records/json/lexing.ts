// JSON's small parts, in bytes. Nothing here reads past the end, which would slow every later call.

/** In place of a byte or a position: there is none. */
export const END = -1;

const WORDS = new Map(['null', 'true', 'false'].map((word) => [word.charCodeAt(0), Buffer.from(word)]));
const SHORT_ESCAPES = new Set(Buffer.from('"\\/bfnrt'));

const byteAt = (bytes: Uint8Array, at: number): number => (at < bytes.length ? (bytes[at] as number) : END);

export const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;
const isHex = (byte: number): boolean => isDigit(byte) || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x66);

export function skipSpace(bytes: Uint8Array, from: number): number {
  for (let at = from; ; at++) {
    const byte = byteAt(bytes, at);
    if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return at;
  }
}

/** `at` follows a backslash. */
export function isEscape(bytes: Uint8Array, at: number): boolean {
  if (byteAt(bytes, at) !== 0x75) return SHORT_ESCAPES.has(byteAt(bytes, at));
  for (let digit = 1; digit <= 4; digit++) if (!isHex(byteAt(bytes, at + digit))) return false;
  return true;
}

export function endOfWord(bytes: Uint8Array, start: number): number {
  const word = WORDS.get(byteAt(bytes, start));
  if (!word) return END;
  for (let at = 1; at < word.length; at++) if (byteAt(bytes, start + at) !== word[at]) return END;
  return start + word.length;
}

function endOfDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  while (isDigit(byteAt(bytes, at))) at++;
  return at > start ? at : END;
}

export function endOfNumber(bytes: Uint8Array, start: number): number {
  let at = byteAt(bytes, start) === 0x2d ? start + 1 : start;
  at = byteAt(bytes, at) === 0x30 ? at + 1 : endOfDigits(bytes, at);
  if (at !== END && byteAt(bytes, at) === 0x2e) at = endOfDigits(bytes, at + 1);
  if (at === END || (byteAt(bytes, at) | 0x20) !== 0x65) return at;
  const sign = byteAt(bytes, at + 1);
  return endOfDigits(bytes, sign === 0x2b || sign === 0x2d ? at + 2 : at + 1);
}
