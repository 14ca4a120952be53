import { statSync, type BigIntStats } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { unsupportedFile } from '../files/errors.ts';
import { explained } from '../files/local-store.ts';
import { OTHER_PACKINGS } from '../files/text/codecs.ts';
import { plainBytes } from '../files/text/plain-bytes.ts';
import type { Listed } from './listing.ts';
import { LogFile } from './log-file.ts';
import type { Anchor } from './position.ts';

const CHUNK_BYTES = 2 ** 18;
/** File times are coarse, so a file that changed more recently may change again and look the same. */
const SETTLED_MS = 2000;

/** Where the kernel cannot be asked for a time of birth, Node gives that of the last change. */
const root = statSync('/', { bigint: true });
const HAS_BIRTH_TIMES = root.birthtimeNs !== root.ctimeNs;

export const modifiedOf = ({ mtimeNs }: BigIntStats): number => Number(mtimeNs / 1000n);
const versionOf = ({ size, mtimeNs, ctimeNs }: BigIntStats): string => `${size} ${mtimeNs} ${ctimeNs}`;

/** An open file, which stays readable through renames and after it is deleted. */
export class DiskFile extends LogFile {
  isUnlinked = false;
  readonly #handle: FileHandle;
  #version = '';
  #padding = 0;

  constructor(handle: FileHandle, { path, family, stats }: Listed) {
    super(path, family);
    this.#handle = handle;
    this.inode = String(stats.ino);
    this.born = HAS_BIRTH_TIMES && stats.birthtimeNs > 0n ? String(stats.birthtimeNs) : undefined;
    this.quietSince = Number(stats.ctimeMs);
  }

  /** `listed` is absent once it has left the followed names. */
  async refresh(listed: Listed | undefined, now: number): Promise<void> {
    if (this.role === 'live') this.quietSince = now;
    this.role = listed?.role ?? 'deleted';
    this.wasLive ||= this.role === 'live';
    if (listed) this.path = listed.path;
    if (listed?.role === 'live') this.family = listed.family;
    const stats = await this.#look();
    this.isUnlinked = stats.nlink === 0n;
    this.stored = Number(stats.size);
    this.modified = modifiedOf(stats);
    this.quietSince = Math.max(this.quietSince, Math.min(now, Number(stats.mtimeMs)));
  }

  size(): Promise<number> {
    return Promise.resolve(this.stored);
  }

  async *chunks(from: number, to: number): AsyncGenerator<Buffer> {
    for (let at = from; at < to;) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, to - at));
      const { bytesRead } = await explained(this.path, () => this.#handle.read(chunk, 0, chunk.length, at));
      if (bytesRead === 0) return;
      at += bytesRead;
      yield chunk.subarray(0, bytesRead);
    }
  }

  /** A hole may be as long as the file once was, so it is not searched again while it ends where it did. */
  override async padding(): Promise<number> {
    const known = this.#padding;
    const edge = known > 0 ? await this.bytes(known - 1, known + 1) : undefined;
    return edge?.[0] === 0 && edge[1] ? known : (this.#padding = await super.padding());
  }

  override async stillHolds(anchor: Anchor): Promise<boolean> {
    await this.#look();
    return this.holds(anchor);
  }

  close(): Promise<void> {
    return this.#handle.close();
  }

  async #look(): Promise<BigIntStats> {
    const stats = await explained(this.path, () => this.#handle.stat({ bigint: true }));
    if (versionOf(stats) !== this.#version) this.digests = undefined;
    this.#version = versionOf(stats);
    if (this.isPacked || Date.now() - Number(stats.ctimeMs) > SETTLED_MS) this.digests ??= new Map();
    return stats;
  }
}

/** Every read unpacks it from its start. */
export class PackedFile extends DiskFile {
  override readonly isPacked = true;
  #size: { stored: number; bytes: number } | undefined;

  /** Throws unless all of it can be unpacked. */
  override async size(): Promise<number> {
    const { stored } = this;
    if (this.#size?.stored === stored) return this.#size.bytes;
    let bytes = 0;
    for await (const chunk of this.chunks(0, Infinity)) bytes += chunk.length;
    this.#size = { stored, bytes };
    return bytes;
  }

  override async *chunks(from: number, to: number): AsyncGenerator<Buffer> {
    const { path, stored } = this;
    const packing = OTHER_PACKINGS.exec(path)?.[1];
    if (packing) throw unsupportedFile(path, `is packed as ${packing}, which cannot be read.`, 'Unpack it.');
    let at = 0;
    for await (const chunk of plainBytes({ path, bytes: stored, open: () => super.chunks(0, stored) }, {})) {
      if (at + chunk.length > from) yield chunk.subarray(Math.max(0, from - at), to - at);
      at += chunk.length;
      if (at >= to) return;
    }
  }
}
