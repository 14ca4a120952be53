import { createHash } from 'node:crypto';
import type { Role } from './listing.ts';
import type { Anchor, Span } from './position.ts';

export const SPAN_BYTES = 1024;

/** One generation of a followed path, whatever its name is by now. Offsets count unpacked bytes. */
export abstract class LogFile {
  path: string;
  family: string;
  /** `deleted`: it is not listed any more, and only this process can still read it. */
  role: Role | 'deleted' = 'deleted';
  /** So it is no copy, whatever it holds. */
  wasLive = false;
  inode = '';
  born: string | undefined;
  stored = 0;
  /** In microseconds. */
  modified = 0;
  /** Since when it has been neither live nor written to, in milliseconds. */
  quietSince = 0;
  readonly isPacked: boolean = false;
  /** Set while the bytes are known to stay as they are. */
  protected digests: Map<string, string> | undefined;

  constructor(path: string, family: string) {
    this.path = path;
    this.family = family;
  }

  abstract size(): Promise<number>;
  /** It ends early where the file does. */
  abstract chunks(from: number, to: number): AsyncIterable<Buffer> | Iterable<Buffer>;
  abstract close(): Promise<void>;

  async bytes(from: number, to: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.chunks(from, to)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  /** The NULs at its start, which a writer leaves when it goes on at its old offset after a truncation. */
  async padding(): Promise<number> {
    if ((await this.bytes(0, 1))[0] !== 0) return 0;
    let at = 0;
    for await (const chunk of this.chunks(0, Infinity)) {
      if (!chunk.equals(Buffer.alloc(chunk.length))) return at + chunk.findIndex((byte) => byte !== 0);
      at += chunk.length;
    }
    return at;
  }

  /** `first` is its padding. */
  async anchorAt(offset: number, first: number, size: number): Promise<Anchor> {
    const span = async (from: number, to: number): Promise<Span> => [from, to, await this.#digest(from, to)];
    return {
      head: await span(first, Math.min(first + SPAN_BYTES, size)),
      mark: await span(Math.max(first, offset - SPAN_BYTES), offset),
    };
  }

  async holds({ head, mark }: Anchor): Promise<boolean> {
    for (const [from, to, digest] of [head, mark]) {
      if (digest === TOO_SHORT || (await this.#digest(from, to)) !== digest) return false;
    }
    return true;
  }

  /** As `holds`, for a file that may have changed since it was last looked at. */
  stillHolds(anchor: Anchor): Promise<boolean> {
    return this.holds(anchor);
  }

  async #digest(from: number, to: number): Promise<string> {
    if (to <= from) return '';
    const { digests } = this;
    const known = digests?.get(`${from} ${to}`);
    if (known !== undefined) return known;
    const bytes = await this.bytes(from, to);
    const digest =
      bytes.length < to - from ? TOO_SHORT : createHash('sha256').update(bytes).digest('base64url').slice(0, 16);
    digests?.set(`${from} ${to}`, digest);
    return digest;
  }
}

const TOO_SHORT = '-';
