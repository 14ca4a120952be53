// The second output of a source: the records that it could not read.
import type { Profile, ReadRequest, Segment, Stated } from '../contract/index.ts';
import type { Chain } from './chain.ts';

export type Rejected = NonNullable<Stated['rejected']>;

/** By table, for the sources that state any. */
export type RejectedByTable = Record<string, Rejected>;

const REPORTED_REJECTS = 20;

export const sumOfRejected = (parts: readonly (Rejected | undefined)[]): Rejected => ({
  count: parts.reduce((sum, part) => sum + (part?.count ?? 0), 0),
  first: parts.flatMap((part) => part?.first ?? []).slice(0, REPORTED_REJECTS),
});

export function sumByTable(parts: readonly RejectedByTable[]): RejectedByTable {
  const tables = new Set(parts.flatMap((part) => Object.keys(part)));
  return Object.fromEntries([...tables].map((table) => [table, sumOfRejected(parts.map((part) => part[table]))]));
}

/** Passes on the rejects of one split of a flow, and adds up what its sources state of them. */
export class Rejects {
  readonly byTable: RejectedByTable = {};
  /** By table. */
  private readonly outputs: Map<string, string>;
  private readonly emit: (output: string, segment: Segment) => Promise<void>;

  constructor({ outputs }: Chain, emit: (output: string, segment: Segment) => Promise<void>) {
    const own = Object.entries(outputs).filter(([, { isRejects }]) => isRejects);
    this.outputs = new Map(own.map(([name, { table }]) => [table, name]));
    this.emit = emit;
  }

  /** Undefined where no sink reads that source's rejects. */
  takerOf(table: string): ReadRequest['reject'] {
    const output = this.outputs.get(table);
    return output === undefined ? undefined : (segment) => this.emit(output, segment);
  }

  count(table: string, { rejected }: Stated): void {
    if (rejected?.count) this.byTable[table] = sumOfRejected([this.byTable[table], rejected]);
  }

  /** By output. */
  stated(): Record<string, Profile> {
    const stated = [...this.outputs].map(([table, name]): [string, Profile] => [
      name,
      { rows: this.byTable[table]?.count ?? 0, leaves: {} },
    ]);
    return Object.fromEntries(stated);
  }
}
