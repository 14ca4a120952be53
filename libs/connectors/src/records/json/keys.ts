import { BadRecord } from '../decoder.ts';
import { MISSING, NULL, type Tape } from './tape.ts';

/** Records may have endless different keys, of which only some are remembered. */
const [MAX_KEYS, MAX_KEY_BYTES] = [2000, 256];
const UNKNOWN = -1;

interface Spelling {
  bytes: Uint8Array;
  place: number;
  /** The key that came after it last time, which most records repeat. */
  next: Spelling | undefined;
}

function isSpelled({ bytes: own }: Spelling, bytes: Uint8Array, start: number, length: number): boolean {
  if (own.length !== length) return false;
  for (let at = 0; at < length; at++) if (own[at] !== bytes[start + at]) return false;
  return true;
}

/** Hears of a key that is not looked for and has a value. `isNew` is false for most repeats. */
export type OnUnknown = (tape: Tape, key: number, isNew: boolean) => void;

/** Finds some keys in objects, in any case unless that is ambiguous. */
export class Keys {
  /** After `match`: the token of each key's value, or `MISSING`. */
  readonly found: Int32Array;
  private readonly exact = new Map<string, number>();
  private readonly folded = new Map<string, number>();
  private readonly spellings = new Map<string, Spelling>();
  /** Stands before an object's first key. */
  private readonly head: Spelling = { bytes: new Uint8Array(), place: UNKNOWN, next: undefined };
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
    let spelling = this.head;
    for (let key = tape.inside(object); key < end; key = tape.next(tape.inside(key))) {
      const { next } = spelling;
      const start = tape.start(key);
      spelling =
        next && isSpelled(next, tape.bytes, start, tape.end(key) - start) ? next : this.lookUp(tape, key, spelling);
      const { place } = spelling;
      if (place === UNKNOWN) this.report(tape, key, spelling);
      else if (found[place] === MISSING) found[place] = tape.inside(key);
      else throw new BadRecord(`has the key ${tape.shown(key)} twice in one object, perhaps in another spelling`);
    }
    return found;
  }

  private report(tape: Tape, key: number, spelling: Spelling): void {
    if (!this.onUnknown || tape.kind(tape.inside(key)) === NULL) return;
    const isNew = this.reported.size < MAX_KEYS && !this.reported.has(spelling);
    if (isNew) this.reported.add(spelling);
    this.onUnknown(tape, key, isNew);
  }

  private lookUp(tape: Tape, key: number, before: Spelling): Spelling {
    const [start, end] = [tape.start(key), tape.end(key)];
    const written = tape.bytes.toString('latin1', start, end);
    const known = this.spellings.get(written);
    if (known) return (before.next = known);
    const name = tape.text(key);
    const place = this.exact.get(name) ?? this.folded.get(name.toLowerCase()) ?? UNKNOWN;
    const isKept = this.spellings.size < MAX_KEYS && end - start <= MAX_KEY_BYTES;
    const spelling = { bytes: new Uint8Array(isKept ? tape.bytes.subarray(start, end) : []), place, next: undefined };
    if (isKept) this.spellings.set(written, (before.next = spelling));
    return spelling;
  }
}
