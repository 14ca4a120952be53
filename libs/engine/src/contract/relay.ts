// How a process uses a source that only the workers of another pool can reach.
import type { Json } from './context.ts';

/** A store that every pool can reach. Names are relative, with `/` between their parts. */
export interface Spool {
  /** Stores a local file. */
  put(localPath: string, name: string, signal: AbortSignal): Promise<void>;
  /** Throws `not_found` if there is no such file. */
  get(name: string, signal: AbortSignal): Promise<NodeJS.ReadableStream>;
  /** Removes a file, or a folder with its contents. A missing one is fine. */
  remove(name: string): Promise<void>;
  /** The names at its top. */
  list(): Promise<string[]>;
}

/** The way to one datasource in another pool. */
export interface Relay {
  pool: string;
  /** Has some worker of that pool run `answerCall`, once or more, and returns one of the replies. */
  call(request: Json, signal: AbortSignal | undefined): Promise<Json>;
  /** Without one, only the catalog is in reach. */
  spool?: Spool;
}
