import { constants, open } from 'node:fs/promises';
import { TidegateError } from '@tidegate/job';
import { DiskFile, modifiedOf, PackedFile } from './disk-file.ts';
import { idOf, unlessMissing, type Listed, type Lister } from './listing.ts';
import type { LogFile } from './log-file.ts';
import type { Anchor, Entry, Position } from './position.ts';
import { Remains } from './remains.ts';
import { isPacked } from './rotated-names.ts';

const MAX_LOOKS = 20;
const MAX_REMEMBERED_BYTES = 64 * 2 ** 20;

const namesOf = (listed: ReadonlyMap<string, Listed>): string =>
  [...listed]
    .map(([id, { path }]) => `${id} ${path}`)
    .toSorted()
    .join();

/** The files of the followed paths, held open from look to look. */
export class OpenFiles {
  readonly #lister: Lister;
  readonly #now: () => number;
  readonly #held = new Map<string, DiskFile>();
  /** What each live file held at the last look. */
  readonly #seen = new Map<LogFile, Anchor>();
  readonly #memories = new Map<LogFile, Remains>();
  readonly #truncated = new Set<Remains>();

  constructor(lister: Lister, now: () => number) {
    this.#lister = lister;
    this.#now = now;
  }

  get files(): LogFile[] {
    return [...this.#held.values(), ...this.#truncated];
  }

  /** Repeats `judge` until no file was renamed or truncated meanwhile, since either can make a file look new or gone. */
  async look<T>(position: Position, judge: (files: LogFile[]) => Promise<T>): Promise<T> {
    const isDeleted = ({ inode }: Entry): boolean =>
      [...this.#held.values()].some((file) => file.inode === inode && file.isUnlinked);
    let listed = await this.#lister.list(position.files, isDeleted);
    for (let looks = 0; looks < MAX_LOOKS; looks++) {
      const judged = (await this.#open(listed, position)) ? { result: await judge(this.files) } : undefined;
      const before = namesOf(listed);
      listed = await this.#lister.list(position.files, isDeleted);
      if (judged && namesOf(listed) === before && (await this.areIntact())) return judged.result;
    }
    throw new TidegateError(
      'source_changed',
      `The files were renamed or truncated during ${MAX_LOOKS} looks in a row.`,
      {
        hint: 'Rotate them less often.',
        transient: true,
      },
    );
  }

  /** Whether no live file has been truncated since the last look. */
  async areIntact(): Promise<boolean> {
    const answers = await Promise.all([...this.#seen].map(([file, anchor]) => file.stillHolds(anchor)));
    return answers.every(Boolean);
  }

  /** Keeps the unpublished bytes of live files, as far as there is room. */
  async remember(unread: readonly { file: LogFile; entry: Entry }[]): Promise<void> {
    let room = [...this.#truncated].reduce((left, { heldBytes }) => left - heldBytes, MAX_REMEMBERED_BYTES);
    const before = new Map(this.#memories);
    this.#memories.clear();
    for (const { file, entry } of unread) {
      const seen = this.#seen.get(file);
      const bytes = file.stored - entry.offset;
      if (!seen || bytes <= 0 || bytes > room) continue;
      room -= bytes;
      const memory = before.get(file) ?? new Remains(file.path, file.family);
      this.#memories.set(file, memory);
      await memory.copy(file, entry, seen);
    }
  }

  async release(files: readonly LogFile[]): Promise<void> {
    const released = new Set(files);
    for (const [id, file] of this.#held) if (released.has(file)) this.#held.delete(id);
    for (const file of this.#truncated) if (released.has(file)) this.#truncated.delete(file);
    await Promise.allSettled(files.map((file) => file.close()));
  }

  /** False if a name has passed to another file since it was listed. */
  async #open(listed: ReadonlyMap<string, Listed>, { horizon, files }: Position): Promise<boolean> {
    const known = new Set(files.map(({ inode }) => inode));
    for (const [id, file] of listed) {
      const isDone = file.role !== 'live' && modifiedOf(file.stats) <= horizon && !known.has(String(file.stats.ino));
      if (isDone || this.#held.has(id)) continue;
      const handle = await unlessMissing(file.path, () => open(file.path, constants.O_RDONLY | constants.O_NONBLOCK));
      if (!handle || idOf(await handle.stat({ bigint: true })) !== id) {
        await handle?.close();
        return false;
      }
      this.#held.set(id, new (isPacked(file.path) ? PackedFile : DiskFile)(handle, file));
    }
    // Live files first: if one is found truncated, its copy is complete by the time that it is measured.
    const isLive = (id: string): boolean => listed.get(id)?.role === 'live';
    this.#seen.clear();
    for (const wanted of [true, false]) {
      const own = [...this.#held].filter(([id]) => isLive(id) === wanted);
      await Promise.all(own.map(([id, file]) => this.#refresh(file, listed.get(id))));
    }
    return true;
  }

  async #refresh(file: DiskFile, listed: Listed | undefined): Promise<void> {
    await file.refresh(listed, this.#now());
    if (file.role === 'live' && !file.isPacked)
      this.#seen.set(file, await file.anchorAt(file.stored, await file.padding(), file.stored));
    const memory = this.#memories.get(file);
    if (!memory?.anchor || (await file.holds(memory.anchor))) return;
    this.#memories.delete(file);
    this.#truncated.add(memory);
  }
}
