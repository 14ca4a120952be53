import { BadRecord } from '../decoder.ts';
import { MISSING, NULL, type Tape } from './tape.ts';

const BUCKETS = 512;
/** Records may have endless different keys, of which only some are remembered. */
const [MAX_IN_BUCKET, MAX_KEY_BYTES] = [8, 256];
const UNKNOWN = -1;

interface Spelling {
  bytes: Uint8Array;
  place: number;
}

/** Hears of a key that is not looked for and has a value. `isNew` is false for most repeats. */
export type OnUnknown = (tape: Tape, key: number, isNew: boolean) => void;

/** Finds some keys in objects, in any case unless that is ambiguous. */
export class Keys {
  /** After `match`: the token of each key's value, or `MISSING`. */
  readonly found: Int32Array;
  private readonly exact = new Map<string, number>();
  private readonly folded = new Map<string, number>();
  private readonly buckets: (Spelling[] | undefined)[] = Array.from({ length: BUCKETS });
  private readonly reported = new Set<Spelling>();
  private readonly onUnknown: OnUnknown | undefined;

  /** Each key is its name and then its aliases. */
  constructor(keys: readonly (readonly string[])[], onUnknown?: OnUnknown) {
    this.found = new Int32Array(keys.length);
    this.onUnknown = onUnknown;
    keys.forEach((names, place) => {
      for (const [at, name] of names.entries()) {
        if (at === 0 || !this.exact.has(name)) this.exact.set(name, place);
        const other = this.folded.get(name.toLowerCase()) ?? place;
        this.folded.set(name.toLowerCase(), other === place ? place : UNKNOWN);
      }
    });
  }

  match(tape: Tape, object: number): Int32Array {
    const { found } = this;
    for (let place = 0; place < found.length; place++) found[place] = MISSING;
    const end = tape.next(object);
    for (let key = tape.inside(object); key < end; key = tape.next(tape.inside(key))) {
      const spelling = this.spellingOf(tape, key);
      const { place } = spelling;
      if (place === UNKNOWN) this.report(tape, key, spelling);
      else if (found[place] === MISSING) found[place] = tape.inside(key);
      else throw new BadRecord(`has the key ${tape.shown(key)} twice in one object, perhaps in another spelling`);
    }
    return found;
  }

  private report(tape: Tape, key: number, spelling: Spelling): void {
    if (!this.onUnknown || tape.kind(tape.inside(key)) === NULL) return;
    const isNew = this.reported.size < BUCKETS && !this.reported.has(spelling);
    if (isNew) this.reported.add(spelling);
    this.onUnknown(tape, key, isNew);
  }

  private spellingOf(tape: Tape, key: number): Spelling {
    const { bytes } = tape;
    const start = tape.start(key);
    const length = tape.end(key) - start;
    // For an empty key these are its quotes.
    const mix = (bytes[start] as number) * 31 + (bytes[start + (length >> 1)] as number) * 7;
    const bucket = (this.buckets[(mix + (bytes[start + length - 1] as number) + length * 67) % BUCKETS] ??= []);
    for (let index = 0; index < bucket.length; index++) {
      const spelling = bucket[index] as Spelling;
      const own = spelling.bytes;
      if (own.length !== length) continue;
      let at = 0;
      while (at < length && own[at] === bytes[start + at]) at++;
      if (at === length) return spelling;
    }
    const name = tape.text(key);
    const place = this.exact.get(name) ?? this.folded.get(name.toLowerCase()) ?? UNKNOWN;
    const isKept = bucket.length < MAX_IN_BUCKET && length <= MAX_KEY_BYTES;
    const spelling = { bytes: new Uint8Array(isKept ? bytes.subarray(start, start + length) : []), place };
    if (isKept) bucket.push(spelling);
    return spelling;
  }
}
