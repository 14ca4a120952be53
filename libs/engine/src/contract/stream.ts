// How a source that never ends is read: as a series of runs, each in a window from the last one's cursor.
import type { Field } from '@tidegate/job';
import type { Cursor } from './changes.ts';
import type { RunContext } from './context.ts';
import type { Source } from './source.ts';

/** What waits beyond a cursor. Either figure may be an estimate, but only an idle source has 0 for it. */
export interface Backlog {
  rows?: number;
  bytes?: number;
  /** More waits than a batch takes, by a limit of the source's own. */
  isFull?: true;
}

/** What an endless source keeps from batch to batch, in the one process that owns the stream: connections, say. */
export interface Feed {
  /**
   * Where the source's `start` lies now. At a first start it is saved before any sink is asked. `name` is the same for
   * the same records and `start`. The source must take a `limit` of nothing.
   */
  origin?: { name: string; find(): Promise<Cursor> };
  /** Cheap: it is asked about once a second. Without a cursor, it counts from the source's `start`. */
  backlog(after: Cursor | undefined): Promise<Backlog>;
  /** The source for one batch. It has `tracking.cursor`, and its `plan` is given a window with a `limit`. */
  open(context: RunContext): Promise<Source>;
  /**
   * Where records cannot be read again, as from a socket: takes no more, so that a last batch leaves none behind.
   * A feed that has it stays open when a batch fails.
   */
  drain?(): Promise<void>;
  close(): Promise<void>;
}

/** What a column of a target, or a part of one, cannot hold although its type could. */
export interface ValueLimits {
  /** It takes no NULL. */
  isRequired?: boolean;
  /** Its default as JSON, for a record that lacks it. */
  fallback?: string;
  /** The least and greatest number, date or time that it holds. As a stored string is spelled. */
  range?: [string, string];
  /** The only texts that it takes, as of an enum. */
  choices?: string[];
  minBytes?: number;
  maxBytes?: number;
  /** It takes neither NaN nor infinity. */
  isFinite?: boolean;
  /** Its text is a JSON document. */
  isJson?: boolean;
  /** What else is wrong with a text, to follow "which": `is not a UUID`. */
  faultOf?: (text: string) => string | undefined;
}

/** A column of an existing target, which gives its type to a source whose records have none. */
export interface DeclaredColumn extends Field, ValueLimits {
  /** Where no column fills it, the target does, by a counter or an expression. */
  isSelfFilled?: boolean;
  /** By what follows the column's name in a `Leaf.path`: `[]`, `[].sku`, `{value}`. */
  parts?: Record<string, ValueLimits>;
}

/** What a sink asks of records, whether or not it has a table to type them. Names are the source's. */
export interface RecordLimits {
  /** The most fractional digits that a time may have. */
  timeDigits?: number;
  columns?: ({ name: string } & Pick<ValueLimits, 'isRequired' | 'faultOf'>)[];
  /** The columns in which no two rows of a load may be alike. */
  key?: string[];
}

/** The rows of a source's rejects. */
export const REJECT_COLUMNS: readonly Field[] = [
  // A topic, a file or a socket's address.
  { name: 'origin', type: { kind: 'string' } },
  { name: 'partition', type: { kind: 'integer', bits: 32, signed: true } },
  // In a file, that of the line's first byte.
  { name: 'offset', type: { kind: 'integer', bits: 64, signed: true } },
  { name: 'reason', type: { kind: 'string' } },
  // Base64 where `reason` says that it is not UTF-8.
  { name: 'record', type: { kind: 'string' } },
  { name: 'rejected_at', type: { kind: 'instant', precision: 3 } },
];
