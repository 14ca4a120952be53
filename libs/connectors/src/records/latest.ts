import { hash } from 'node:crypto';
import { appendFile, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { TidegateError } from '@tidegate/job';
import type { RawRecord, RecordOrigin } from './record.ts';

const MAX_KEYS = 5_000_000;
/** A longer key is remembered by its hash, which no shorter one can equal. */
const HASH_LENGTH = 32;
export const REPLACED = 'is replaced by a later record of its batch that has the same key';
const RIVALLED = 'has the same key as a record of another partition, so neither is known to be the later';

/** Holds a split's records on disk until it is known which is the last of each key. */
export class LatestRecords {
  readonly #path: string;
  readonly #lotSizes: number[] = [];
  /** By key: the number of its last record. */
  readonly #last = new Map<string, number>();
  /** Both by a record's number. */
  readonly #origins: RecordOrigin[] = [];
  readonly #problems: (string | undefined)[] = [];

  constructor(folder: string) {
    this.#path = join(folder, 'waiting-records');
  }

  /** A bad record has no key, and so replaces nothing. */
  async add(origin: RecordOrigin, records: readonly RawRecord[], keys: readonly (string | undefined)[]): Promise<void> {
    for (const key of keys) {
      const number = this.#problems.push(undefined) - 1;
      this.#origins.push(origin);
      if (key === undefined) continue;
      const short = key.length < HASH_LENGTH ? key : hash('sha256', key, 'binary');
      const earlier = this.#last.get(short);
      if (earlier !== undefined) {
        const { name, partition } = this.#origins[earlier] ?? origin;
        // Files are read in their order, whatever names a rotation gives them.
        const isOrdered = partition === undefined || (name === origin.name && partition === origin.partition);
        this.#problems[earlier] = isOrdered ? REPLACED : RIVALLED;
      }
      this.#last.set(short, number);
    }
    if (this.#last.size > MAX_KEYS) {
      throw new TidegateError('unsupported', `a batch of an upsert has more than ${MAX_KEYS} keys`, {
        hint: 'Lower stream.max_rows.',
      });
    }
    const lot = serialize([origin, records]);
    this.#lotSizes.push(lot.length);
    await appendFile(this.#path, lot, { mode: 0o600 });
  }

  /** All the records again, in order. Those that were replaced have that as their `problem`. */
  async *lots(): AsyncGenerator<[RecordOrigin, RawRecord[]]> {
    if (this.#lotSizes.length === 0) return;
    this.#last.clear();
    const file = await open(this.#path);
    try {
      let number = 0;
      for (const size of this.#lotSizes) {
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size);
        const [origin, records] = deserialize(buffer.subarray(0, bytesRead)) as [RecordOrigin, RawRecord[]];
        for (const record of records) record.problem = this.#problems[number++] ?? record.problem;
        yield [origin, records];
      }
    } finally {
      await file.close();
    }
  }

  close(): Promise<void> {
    return rm(this.#path, { force: true });
  }
}
