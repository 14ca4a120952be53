import { TidegateError } from '@tidegate/job';
import type { Address } from '../../shared/addresses.ts';
import { Setback } from './errors.ts';
import type { Location, TableSchema } from './messages.ts';
import { LEADER } from './protocol.ts';
import type { Session } from './session.ts';
import type { Tablet } from './types.ts';

const [PAGE_TABLETS, MAX_TABLETS] = [50, 100_000];
const BUCKET_BYTES = 4;
const NO_KEY = Buffer.alloc(0);

export interface Layout {
  schema: TableSchema;
  tablets: Tablet[];
}

interface Whereabouts {
  partitionStart: Buffer;
  /** The first is thought to lead. */
  replicas: Address[];
}

function tabletOf({ id, partition: { buckets, start = NO_KEY, end = NO_KEY } }: Location): Tablet {
  const hashBytes = BUCKET_BYTES * buckets.length;
  return { id, buckets, rangeStart: start.subarray(hashBytes), rangeEnd: end.subarray(hashBytes) };
}

/** Knows a table's tablets and where they are, and takes a call to the replica that can answer it. */
export class Tablets {
  readonly session: Session;
  #schema: TableSchema;
  #layout: Promise<Layout> | undefined;
  readonly #whereabouts = new Map<string, Whereabouts>();

  constructor(session: Session, schema: TableSchema) {
    [this.session, this.#schema] = [session, schema];
  }

  /** What lets this user at the table, where tablet servers ask for that. */
  get token(): Buffer | undefined {
    return this.#schema.token;
  }

  layout(age: 'cached' | 'fresh'): Promise<Layout> {
    if (age === 'fresh') this.#layout = undefined;
    return (this.#layout ??= this.#load().catch((error: unknown) => {
      this.#layout = undefined;
      throw error;
    }));
  }

  leaderOf(id: string): Address | undefined {
    return this.#whereabouts.get(id)?.replicas[0];
  }

  /** `verb` completes "could not … the tablet". */
  async call<T>(id: string, verb: string, attempt: (replica: Address) => Promise<T>): Promise<T> {
    if (!this.#whereabouts.has(id)) await this.layout('cached');
    let moves = 0;
    return this.session.transport.persist(`${verb} the tablet ${id} of ${this.#schema.name}`, async () => {
      const known = this.#whereabouts.get(id);
      if (!known) throw this.#gone(id);
      const [replica] = known.replicas;
      try {
        if (!replica) throw new Setback('move', 'it has no live replica');
        return await attempt(replica);
      } catch (error) {
        if (!(error instanceof Setback) || error.remedy === 'wait') throw error;
        if (error.remedy === 'token') await this.#renewSchema();
        // The other replicas come first, since the master hears of an election late and may itself be away.
        else if (++moves % Math.max(1, known.replicas.length) === 0) await this.#locateAgain(id, known);
        else if (replica && known.replicas[0] === replica) known.replicas = [...known.replicas.slice(1), replica];
        throw error;
      }
    });
  }

  async #renewSchema(): Promise<TableSchema> {
    return (this.#schema = await this.session.masters.call('GetTableSchema', { table: { id: this.#schema.id } }));
  }

  async #load(): Promise<Layout> {
    const schema = await this.#renewSchema();
    const found = new Map<string, Location>();
    // A page starts with the last tablet of the one before, which needs no care for gaps between ranges.
    for (let from: Buffer | undefined, isFull = true, listed = 0; isFull; listed += PAGE_TABLETS - 1) {
      if (Math.max(listed, found.size) > MAX_TABLETS) {
        throw new TidegateError('unsupported', `Kudu lists more than ${MAX_TABLETS} tablets of ${schema.name}.`, {
          hint: 'Drop the ranges that are no longer needed.',
        });
      }
      const request = { table: { id: schema.id }, from, limit: PAGE_TABLETS };
      const { tablets } = await this.session.masters.call('GetTableLocations', request);
      for (const tablet of tablets) found.set(tablet.id, tablet);
      [from, isFull] = [tablets.at(-1)?.partition.start, tablets.length === PAGE_TABLETS];
    }
    for (const tablet of found.values()) this.#remember(tablet);
    return { schema, tablets: [...found.values()].map(tabletOf) };
  }

  #remember({ id, partition, replicas }: Location): void {
    this.#whereabouts.set(id, {
      partitionStart: partition.start ?? NO_KEY,
      replicas: replicas
        .toSorted((a, b) => Number(b.role === LEADER) - Number(a.role === LEADER))
        .flatMap(({ server }) => server.addresses.slice(0, 1)),
    });
  }

  async #locateAgain(id: string, known: Whereabouts): Promise<void> {
    try {
      const request = { table: { id: this.#schema.id }, from: known.partitionStart, limit: 1 };
      const [tablet] = (await this.session.masters.tryCall('GetTableLocations', request)).tablets;
      if (tablet?.id !== id) throw this.#gone(id);
      this.#remember(tablet);
    } catch (error) {
      if (!(error instanceof Setback)) throw error;
      known.replicas = [...known.replicas.slice(1), ...known.replicas.slice(0, 1)];
    }
  }

  #gone(id: string): TidegateError {
    this.#layout = undefined;
    const code = this.session.transport.failure === 'sink_failed' ? 'target_changed' : 'source_changed';
    return new TidegateError(code, `The tablet ${id} is no longer part of ${this.#schema.name}.`, {
      hint: 'Its range was dropped during the run. Run the job again.',
    });
  }
}
