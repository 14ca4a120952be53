import { hostname } from 'node:os';
import type { Backlog, Cursor, RunContext } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import pLimit from 'p-limit';
import { parseLocation } from '../files/location.ts';
import { pathGuard } from '../shared/limits.ts';
import type { Amount } from '../shared/line-count.ts';
import type { TailConfig } from './config.ts';
import { openLister } from './listing.ts';
import type { LogFile } from './log-file.ts';
import { refuseLosses } from './losses.ts';
import { hasInodeOf, matchFiles, type Matching, type Rules } from './matching.ts';
import { OpenFiles } from './open-files.ts';
import {
  boundedPosition,
  cursorAt,
  isClosed,
  isSkipped,
  positionSchema,
  startOf,
  type Entry,
  type Position,
} from './position.ts';
import { Sightings } from './sightings.ts';
import { entriesAt, isBeforeStart } from './start.ts';
import { entryAt, renewed, type Tracked } from './tracked.ts';
import { backlogOf, cutWindow } from './window.ts';

const MAX_PLANS = 5;
/** A batch waits for its turn behind a watch, so that pauses so many times as long as it took. */
const PAUSE_FACTOR = 5;
const NOWHERE: Position = { horizon: 0, files: [] };

/** Lines of one file, which end at the entry's offset. */
export type Piece = { entry: Entry; from: number; rows: number };

export interface Window {
  pieces: Piece[];
  cursor: Cursor;
  notes: string[];
}

export async function openFollower(config: TailConfig, { limits }: RunContext, now: () => number): Promise<Follower> {
  const root = config.connection && parseLocation(config.connection.root, undefined).root;
  const files = new OpenFiles(await openLister(config, pathGuard(limits, root)), now);
  return new Follower(config, files, now, limits && config.machine === undefined ? hostname() : undefined);
}

/** Knows what lies beyond a cursor. It takes one call at a time. */
export class Follower {
  /** On a server, where any worker may get the task: the only host that its position holds for. */
  readonly host: string | undefined;
  /** Only the lines that would be lost with this process count any more. */
  isDraining = false;
  readonly #config: TailConfig;
  readonly #files: OpenFiles;
  readonly #now: () => number;
  readonly #inTurn = pLimit(1);
  /** A start is fixed when it is first looked at, and holds until a cursor is saved. */
  #start: { text: string; position: Position } | undefined;
  /** What the last look went on from. */
  #after: { cursor: Cursor | undefined } | undefined;
  #nextWatch = 0;
  readonly #sightings = new Sightings();

  constructor(config: TailConfig, files: OpenFiles, now: () => number, host: string | undefined) {
    this.#config = config;
    this.#files = files;
    this.#now = now;
    this.host = host;
  }

  origin(): Promise<Cursor> {
    return this.#inTurn(async () => {
      const after = cursorAt(await this.#positionAfter(undefined));
      this.#after = { cursor: after };
      return after;
    });
  }

  /** Looks again from the last cursor, so that files are held and remembered while a sink is slow or down. */
  async watch(): Promise<void> {
    const began = this.#now();
    if (this.#inTurn.activeCount > 0 || began < this.#nextWatch) return;
    // The next batch meets the same fault, and reports it.
    await Promise.allSettled([this.#inTurn(() => this.#after && this.#survey(this.#after.cursor))]);
    this.#nextWatch = this.#now() + PAUSE_FACTOR * (this.#now() - began);
  }

  backlog(after: Cursor | undefined): Promise<Backlog> {
    return this.#inTurn(async () => {
      const { position, tracked } = await this.#survey(after);
      const backlog = await backlogOf(this.#wanted(tracked), this.#isFinal);
      const statesOf = ({ files }: Position): string =>
        files
          .map(({ inode, state }) => inode + state)
          .toSorted()
          .join();
      const isSaved = after?.detail !== undefined && statesOf(position) === statesOf(this.#positionOf(tracked));
      // A start or a rotation is worth a batch without rows, since a restart could not tell it from a loss.
      return backlog.rows > 0 || isSaved || this.isDraining ? backlog : { rows: 0, bytes: 1 };
    });
  }

  window(after: Cursor | undefined, limit: Amount): Promise<Window> {
    return this.#inTurn(async () => {
      for (let plans = 1; ; plans++) {
        const window = await this.#cut(after, limit);
        if (await this.#files.areIntact()) return window;
        if (plans === MAX_PLANS) throw changedWhileRead(this.#config.path.join(', '));
      }
    });
  }

  /** The file that has an entry's bytes now, which may be a copy. */
  find(entry: Entry): Promise<LogFile> {
    const among = async (files: LogFile[]): Promise<LogFile | undefined> => {
      for (const file of files) if (await file.stillHolds(entry).catch(() => false)) return file;
      return undefined;
    };
    const own = (): LogFile[] => this.#files.files.filter((file) => hasInodeOf(entry, file));
    return this.#inTurn(async () => {
      const file =
        (await among(own())) ??
        (await this.#files.look({ horizon: 0, files: [entry] }, (files) =>
          among([...own(), ...files.filter(({ family }) => family === entry.family)]),
        ));
      if (!file) throw changedWhileRead(entry.family);
      return file;
    });
  }

  refuseOtherHost(host: string | undefined): void {
    if (host === undefined || this.host === undefined || host === this.host) return;
    throw new TidegateError(
      'bad_job',
      `The position of this tail source is in the files of ${host}, but this worker is ${this.host}.`,
      {
        hint: 'If all workers see the same files, set `machine` to any name. If not, run the job with the tidegate command on the machine that has them.',
      },
    );
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#files.release(this.#files.files));
  }

  readonly #isFinal = (file: LogFile): boolean =>
    file.isPacked || (file.role !== 'live' && this.#now() - file.quietSince >= this.#config.rotate_wait * 1000);

  #wanted(tracked: readonly Tracked[]): Tracked[] {
    return tracked.filter(({ file }) => !this.isDraining || file.role === 'deleted');
  }

  #match(position: Position, ignores?: Rules['ignores']): Promise<Matching> {
    const { wasSeenRead } = this.#sightings;
    return this.#files.look(position, (files) =>
      matchFiles(position, files, { now: this.#now(), wasSeenRead, ignores }),
    );
  }

  #positionOf(tracked: readonly Tracked[], horizon = 0): Position {
    const entries = new Map(tracked.map((own) => [renewed(own, this.#isFinal(own.file)), own.file.role]));
    const isRotated = (entry: Entry): boolean => entries.get(entry) === 'rotated' || entries.get(entry) === 'selected';
    return { ...boundedPosition({ horizon, files: [...entries.keys()] }, isRotated, this.#now()), host: this.host };
  }

  async #positionAfter(after: Cursor | undefined): Promise<Position> {
    if (after?.detail !== undefined) {
      this.#start = undefined;
      return positionSchema.parse(after.detail);
    }
    const text = after?.value ?? this.#config.start;
    if (this.#start?.text === text) return this.#start.position;
    const start = startOf(text);
    const { tracked, losses } = await this.#match(NOWHERE, (file) => isBeforeStart(start, file));
    refuseLosses(losses, this.#config);
    this.#start = { text, position: this.#positionOf(await entriesAt(start, tracked, this.#isFinal)) };
    return this.#start.position;
  }

  async #survey(after: Cursor | undefined): Promise<Matching & { position: Position }> {
    const position = await this.#positionAfter(after);
    this.refuseOtherHost(position.host);
    const matching = await this.#match(position);
    refuseLosses(matching.losses, this.#config);
    this.#after = { cursor: after };
    this.#sightings.saw(position.files, matching.tracked);
    await this.#files.remember(matching.tracked);
    // An open descriptor keeps a deleted file's space, so it is let go once the saved cursor is done with it.
    const isNeeded = ({ entry }: Tracked): boolean =>
      !isSkipped(entry) && !(isClosed(entry) && entry.size <= entry.offset);
    const needed = new Set(matching.tracked.filter(isNeeded).map(({ file }) => file));
    const done = this.#files.files.filter(
      (file) => file.role === 'deleted' && this.#isFinal(file) && !needed.has(file),
    );
    await this.#files.release([...new Set([...matching.spare, ...done])]);
    return { ...matching, tracked: matching.tracked.filter(({ file }) => !done.includes(file)), position };
  }

  async #cut(after: Cursor | undefined, limit: Amount): Promise<Window> {
    const { position, tracked, losses } = await this.#survey(after);
    const cuts = await cutWindow(this.#wanted(tracked), limit, this.#isFinal);
    const pieces: Piece[] = [];
    const moved: Tracked[] = [];
    for (const own of tracked) {
      const { file } = own;
      const cut = cuts.get(own);
      const entry = cut ? { ...(await entryAt(own, cut.to)), hasMore: cut.hasMore || undefined } : own.entry;
      moved.push({ file, entry });
      if (cut?.rows) pieces.push({ entry: renewed({ file, entry }, false), from: own.entry.offset, rows: cut.rows });
    }
    this.#sightings.planned(moved);
    const notes = losses.map(({ text }) => text);
    return { pieces, notes, cursor: cursorAt(this.#positionOf(moved, position.horizon)) };
  }
}

export const changedWhileRead = (path: string): TidegateError =>
  new TidegateError('source_changed', `${path} was truncated or removed while it was being read.`, {
    hint: 'Run the job again. A stream does so by itself.',
    transient: true,
  });
