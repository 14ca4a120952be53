import { addressText, type Address } from '../../shared/addresses.ts';
import { bytesOf } from './cells.ts';
import { outOfTime, Setback } from './errors.ts';
import type { NewScan, WirePredicate } from './messages.ts';
import { Page } from './page.ts';
import { projected } from './schema.ts';
import type { Tablets } from './tablets.ts';
import type { Answered } from './transport.ts';
import type { CountOptions, KuduColumn, Predicate, ScanOptions, Value } from './types.ts';

const [READ_AT_SNAPSHOT, ORDERED] = [2, 2];
const PAGE_BYTES = 2 * 2 ** 20;
/** By default a server drops a scanner that has been idle for a minute. */
const KEEP_ALIVE_MS = 15_000;
/** With no row delivered in between. */
const MAX_LOSSES = 10;
const NOTHING = Buffer.alloc(0);

type Start = Pick<NewScan, 'columns' | 'predicates' | 'snapshot' | 'limit' | 'order' | 'from' | 'after'>;

function columnIn(columns: readonly KuduColumn[], name: string): KuduColumn {
  const column = columns.find((candidate) => candidate.name === name);
  if (!column) throw new Error(`the table has no column "${name}"`);
  return column;
}

function wirePredicate(columns: readonly KuduColumn[], predicate: Predicate): WirePredicate {
  const { name: column, type } = columnIn(columns, predicate.column);
  if ('isNull' in predicate) return predicate.isNull ? { column, isNull: {} } : { column, isNotNull: {} };
  if ('oneOf' in predicate) return { column, oneOf: { values: predicate.oneOf.map((value) => bytesOf(type, value)) } };
  const bound = (value: Value | undefined): Buffer | undefined => (value === undefined ? value : bytesOf(type, value));
  const [from, to] = [bound(predicate.from), bound(predicate.to)];
  return (from ?? to) ? { column, range: { from, to } } : { column, isNotNull: {} };
}

/** A scanner on one of a tablet's replicas. When it is lost, or the fate of a page is unknown, another is started. */
class Scanner {
  readonly #tablets: Tablets;
  readonly #tablet: string;
  readonly #pageBytes: number;
  #open: { replica: Address; scanner: Buffer; sequence: number } | undefined;
  #losses = { count: 0, after: undefined as Buffer | undefined };

  constructor(tablets: Tablets, tablet: string, pageBytes = PAGE_BYTES) {
    [this.#tablets, this.#tablet, this.#pageBytes] = [tablets, tablet, pageBytes];
  }

  /** `start` is used if a scanner has to be started, which `isFirst` then tells. */
  async next(start: Start): Promise<Answered<'Scan'> & { isFirst: boolean }> {
    const [tablets, tablet, pageBytes, open] = [this.#tablets, this.#tablet, this.#pageBytes, this.#open];
    const { session } = tablets;
    const took = (replica: Address, sequence: number, page: Answered<'Scan'>): typeof page & { isFirst: boolean } => {
      const scanner = page.scanner ?? open?.scanner;
      this.#open = page.hasMore && scanner ? { replica, scanner, sequence: sequence + 1 } : undefined;
      session.see(page.time);
      return { ...page, isFirst: sequence === 0 };
    };
    if (open) {
      const { replica, scanner, sequence } = open;
      try {
        return took(replica, sequence, await session.transport.call(replica, 'Scan', { scanner, sequence, pageBytes }));
      } catch (error) {
        if (!(error instanceof Setback)) throw error;
        this.#losses = { count: this.#losses.after === start.after ? this.#losses.count + 1 : 1, after: start.after };
        if (this.#losses.count > MAX_LOSSES) throw outOfTime(`finish a scan of the tablet ${tablet}`, error);
      }
    }
    session.see(start.snapshot);
    return tablets.call(tablet, 'scan', async (replica) => {
      const fixed = { tablet, readMode: READ_AT_SNAPSHOT, cachesBlocks: false };
      const request = {
        start: { ...start, ...fixed, seen: session.seen, token: tablets.token },
        sequence: 0,
        pageBytes,
      };
      return took(replica, 0, await session.transport.call(replica, 'Scan', request));
    });
  }

  /** A failure shows at the next page. */
  keepAlive(): void {
    if (!this.#open) return;
    const { replica, scanner } = this.#open;
    this.#tablets.session.transport.call(replica, 'ScannerKeepAlive', { scanner }).catch(() => undefined);
  }

  /** One that cannot be closed expires. */
  async close(): Promise<void> {
    if (!this.#open) return;
    const { replica, scanner, sequence } = this.#open;
    const request = { scanner, sequence, pageBytes: 0, closes: true };
    await this.#tablets.session.transport.call(replica, 'Scan', request).catch(() => undefined);
  }
}

/** Rows come in the order of their keys, so a new scanner can go on after the last one delivered. */
export async function* scanTablet(
  tablets: Tablets,
  tablet: string,
  all: readonly KuduColumn[],
  { columns: names, predicates = [], snapshot, limit, pageBytes }: ScanOptions,
): AsyncGenerator<Page> {
  const columns = names.map((name) => columnIn(all, name));
  // Without a column Kudu tells no last key.
  if (columns.length === 0) throw new Error('a scan needs a column');
  const start: Start = {
    columns: columns.map(projected),
    predicates: predicates.map((predicate) => wirePredicate(all, predicate)),
    order: ORDERED,
    snapshot,
    limit,
  };
  const scanner = new Scanner(tablets, tablet, pageBytes);
  const timer = setInterval(
    () => scanner.keepAlive(),
    Math.min(KEEP_ALIVE_MS, tablets.session.transport.timeoutMs / 4),
  );
  try {
    for (let isOver = false; !isOver && start.limit !== 0;) {
      const { block = {}, sidecars, lastKey, hasMore } = await scanner.next(start);
      const { count = 0, rowsSidecar = -1, indirectSidecar = -1 } = block;
      isOver = !hasMore;
      if (count === 0) continue;
      // The only key that Kudu does not tell is the empty one, after which comes a zero byte.
      [start.after, start.from] = lastKey?.length ? [Buffer.from(lastKey), undefined] : [undefined, Buffer.of(0)];
      if (start.limit !== undefined) start.limit -= count;
      yield new Page(columns, count, sidecars[rowsSidecar] ?? NOTHING, sidecars[indirectSidecar] ?? NOTHING);
    }
  } finally {
    clearInterval(timer);
    await scanner.close();
  }
}

/** The server counts, and sends no rows. A count that loses its scanner begins again. */
export async function countTablet(
  tablets: Tablets,
  tablet: string,
  all: readonly KuduColumn[],
  { predicates = [], snapshot }: CountOptions,
): Promise<number> {
  const start = { columns: [], predicates: predicates.map((predicate) => wirePredicate(all, predicate)), snapshot };
  const scanner = new Scanner(tablets, tablet);
  for (let rows = 0; ;) {
    const { block, hasMore, isFirst } = await scanner.next(start);
    rows = (isFirst ? 0 : rows) + (block?.count ?? 0);
    if (!hasMore) return rows;
  }
}

/** Clocks differ, so it is the latest of those of all servers that lead a tablet. */
export async function takeSnapshot(tablets: Tablets): Promise<bigint> {
  const ids = (await tablets.layout('cached')).tablets.map(({ id }) => id);
  const byLeader = new Map(
    ids.map((id) => {
      const leader = tablets.leaderOf(id);
      return [leader ? addressText(leader) : id, id];
    }),
  );
  let latest = 0n;
  for (const id of byLeader.values()) {
    const scanner = new Scanner(tablets, id, 0);
    const { snapshot } = await scanner.next({ columns: [], predicates: [] });
    await scanner.close();
    if (snapshot === undefined) throw new Error('Kudu told no time for a snapshot');
    if (snapshot > latest) latest = snapshot;
  }
  return latest;
}
