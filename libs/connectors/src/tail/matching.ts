// Finds the file of each entry again, and gives the other files entries.
import { TidegateError } from '@tidegate/job';
import { isSuperseded, originalOf } from './copies.ts';
import { SPAN_BYTES, type LogFile } from './log-file.ts';
import { lossOf, type Loss } from './losses.ts';
import { isClosed, type Entry, type Position } from './position.ts';
import { olderFirst } from './rotated-names.ts';
import type { Tracked } from './tracked.ts';

/** A packed file that is incomplete for longer is damaged. */
const PACKING_MS = 60_000;

export interface Matching {
  /** Those of a family are in the order of reading. */
  tracked: Tracked[];
  losses: Loss[];
  /** Files that will never be read. */
  spare: LogFile[];
}

export interface Rules {
  now: number;
  /** This process saw the file a moment ago, with nothing unread. */
  wasSeenRead: (entry: Entry) => boolean;
  /** At a start: the packed files to leave unread. */
  ignores?: ((file: LogFile) => boolean) | undefined;
}

export const hasInodeOf = ({ inode, born }: Entry, file: LogFile): boolean =>
  inode === file.inode && (!born || !file.born || born === file.born);

const isUnchanged = ({ stored, modified }: Entry, file: LogFile): boolean =>
  file.isPacked && stored === file.stored && modified === file.modified;

async function entryOf(file: LogFile, state: Entry['state']): Promise<Entry> {
  const { family, inode, stored, modified } = file;
  const [first, size] = state === 'ignored' ? [0, 0] : [await file.padding(), await file.size()];
  const offset = state === 'copy' ? size : first;
  return { family, inode, stored, modified, size, offset, state, ...(await file.anchorAt(offset, first, size)) };
}

async function problemOf(file: LogFile): Promise<string | undefined> {
  try {
    await file.size();
    return undefined;
  } catch (error) {
    if (error instanceof TidegateError && ['bad_data', 'unsupported'].includes(error.code)) return error.message;
    throw error;
  }
}

class Matcher {
  readonly losses: Loss[] = [];
  readonly spare: LogFile[] = [];
  readonly #known: readonly Entry[];
  readonly #rules: Rules;
  readonly #found = new Map<Entry, LogFile>();
  readonly #added: Tracked[] = [];
  /** The files that no entry has, oldest first. */
  #free: LogFile[];

  constructor(known: readonly Entry[], files: readonly LogFile[], rules: Rules) {
    this.#known = known;
    this.#rules = rules;
    this.#free = files.toSorted((a, b) => a.modified - b.modified || olderFirst(a.path, b.path));
  }

  async match(horizon: number): Promise<Tracked[]> {
    const all = this.#free;
    for (const entry of this.#known) await this.#findByInode(entry);
    this.#setAside((file) => file.role === 'stray' && !file.wasLive);
    this.#setAside((file) => file.role !== 'live' && !file.wasLive && file.modified <= horizon);
    await this.#sortOutPacked(all);

    const kinOf = (file: LogFile, files: readonly LogFile[]): LogFile[] =>
      files.filter(({ family }) => family === file.family);
    const copies = [...this.#found].filter(([{ state }]) => state === 'copy');
    const unread = [...this.#free, ...copies.map(([, file]) => file)];
    for (const file of this.#free)
      if (await isSuperseded(file, kinOf(file, unread))) this.#setAside((own) => own === file);
    const originals = [...this.#free, ...this.#found.values()];
    const copied = new Set<LogFile>();
    for (const file of this.#free) {
      const original = await originalOf(file, kinOf(file, originals), this.#known);
      if (!original) continue;
      copied.add(original);
      await this.#add(file, 'copy');
    }

    const missing = this.#known.filter((entry) => !this.#found.has(entry));
    const lost: Entry[] = [];
    for (const entry of missing.toSorted((a, b) => Number(isClosed(a)) - Number(isClosed(b))))
      if (!(await this.#findByContent(entry)) && !isClosed(entry)) lost.push(entry);
    const scene = { all, unknown: this.#free, known: this.#known, wasSeenRead: this.#rules.wasSeenRead };
    for (const entry of lost) this.losses.push(lossOf(entry, scene));
    for (const file of this.#free) await this.#add(file, 'rotated');

    const tracked: Tracked[] = [];
    for (const entry of this.#known) {
      const file = this.#found.get(entry);
      if (file) tracked.push({ file, entry: isUnchanged(entry, file) ? entry : { ...entry, size: await file.size() } });
    }
    const withBytes = [...tracked, ...this.#added].filter(
      ({ entry }) => entry.state === 'ignored' || entry.size > entry.head[0],
    );
    return withBytes
      .map(({ file, entry }): Tracked => ({ file, entry: copied.has(file) ? { ...entry, isCopied: true } : entry }))
      .toSorted((a, b) => Number(a.file.role === 'live') - Number(b.file.role === 'live'));
  }

  async #findByInode(entry: Entry): Promise<void> {
    for (const file of this.#free.filter((own) => hasInodeOf(entry, own))) {
      const isSame =
        isUnchanged(entry, file) || (!file.isPacked && entry.state !== 'ignored' && (await file.holds(entry)));
      if (isSame) return this.#give(entry, file);
    }
  }

  /** After a copy or packing. Only a file with many of the same bytes can have been put back under the live name. */
  async #findByContent(entry: Entry): Promise<boolean> {
    const mayBeLive = entry.state === 'live' && entry.offset - entry.head[0] >= 2 * SPAN_BYTES;
    const copies = [...this.#found].filter(([{ state }]) => state === 'copy' && entry.state !== 'copy');
    for (const file of [...this.#free, ...copies.map(([, copy]) => copy)]) {
      if (file.family !== entry.family || (file.role === 'live' && !mayBeLive)) continue;
      if (!(entry.state === 'ignored' ? isUnchanged(entry, file) : await file.holds(entry))) continue;
      for (const [copy, own] of copies) if (own === file) this.#found.delete(copy);
      this.#give(entry, file);
      return true;
    }
    return false;
  }

  async #sortOutPacked(all: readonly LogFile[]): Promise<void> {
    for (const file of this.#free.filter(({ isPacked }) => isPacked)) {
      const same = this.#known.find((entry) => !this.#found.has(entry) && isUnchanged(entry, file));
      if (same?.family === file.family) {
        this.#give(same, file);
        continue;
      }
      const isIgnored = this.#rules.ignores?.(file) ?? false;
      const problem = isIgnored ? undefined : await problemOf(file);
      if (!isIgnored && problem === undefined) continue;
      if (problem !== undefined && this.#rules.now - file.quietSince < PACKING_MS) {
        this.#free = this.#free.filter((own) => own !== file);
        continue;
      }
      // Packing keeps the time, so this may be a file that is read already, or still open.
      const wasRead = [
        ...this.#known.filter(isClosed),
        ...all.filter(({ isPacked, role }) => !isPacked && role !== 'live'),
      ];
      const isKnown = wasRead.some(({ family, modified }) => family === file.family && modified >= file.modified);
      if (problem !== undefined && !isKnown) this.losses.push({ isGrave: true, text: problem });
      await this.#add(file, 'ignored');
    }
  }

  #give(entry: Entry, file: LogFile): void {
    this.#found.set(entry, file);
    this.#free = this.#free.filter((own) => own !== file);
  }

  async #add(file: LogFile, state: Entry['state']): Promise<void> {
    this.#free = this.#free.filter((own) => own !== file);
    this.#added.push({ file, entry: await entryOf(file, state) });
  }

  #setAside(isSpare: (file: LogFile) => boolean): void {
    this.spare.push(...this.#free.filter(isSpare));
    this.#free = this.#free.filter((file) => !isSpare(file));
  }
}

export async function matchFiles(position: Position, files: readonly LogFile[], rules: Rules): Promise<Matching> {
  const matcher = new Matcher(position.files, files, rules);
  return { tracked: await matcher.match(position.horizon), losses: matcher.losses, spare: matcher.spare };
}
