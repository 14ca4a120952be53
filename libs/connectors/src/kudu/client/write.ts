import { allFinished } from '@tidegate/engine/contract';
import pLimit from 'p-limit';
import { BadCell } from './cells.ts';
import { STATUS, statusText } from './errors.ts';
import type { WireColumn } from './messages.ts';
import { routerOf } from './router.ts';
import { OperationBuffer, placesOf, RowEncoder } from './row-operations.ts';
import { written } from './schema.ts';
import type { Layout, Tablets } from './tablets.ts';
import type { KuduColumn, Operation, Row, RowError } from './types.ts';

/** Well below a server's limits on one message, and on a tablet's writes in flight. */
const BATCH_BYTES = 2 * 2 ** 20;
const TABLETS_AT_ONCE = 8;
const ERROR_KINDS: Record<number, RowError['kind']> = {
  [STATUS.notFound]: 'not_found',
  [STATUS.alreadyPresent]: 'already_present',
  [STATUS.immutable]: 'immutable',
};

export interface Change {
  /** The table's. */
  columns: readonly KuduColumn[];
  operation: Operation;
  names: readonly string[];
  rows: readonly Row[];
}

class Batch extends OperationBuffer {
  /** Of its rows among those of the change. */
  readonly places: number[] = [];
}

interface Encoded {
  /** By tablet. */
  batches: Map<string, Batch[]>;
  errors: RowError[];
}

function encode({ schema, tablets }: Layout, { columns, operation, names, rows }: Change): Encoded {
  const encoder = new RowEncoder(columns, operation, names);
  const route = routerOf(schema, tablets, placesOf(columns, names));
  const { batches, errors }: Encoded = { batches: new Map(), errors: [] };
  const batchFor = (tablet: string): Batch => {
    const own = batches.get(tablet) ?? [];
    const last = own.at(-1);
    if (last && last.rows.length + last.indirect.length < BATCH_BYTES) return last;
    const batch = new Batch();
    batches.set(tablet, [...own, batch]);
    return batch;
  };
  rows.forEach((cells, row) => {
    try {
      const tablet = route(cells);
      if (tablet === undefined)
        return void errors.push({
          row,
          kind: 'no_partition',
          message: `No range partition of ${schema.name} holds it.`,
        });
      const batch = batchFor(tablet);
      encoder.add(cells, batch);
      batch.places.push(row);
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      const { column, message } = error;
      errors.push({ row, kind: 'invalid', column, message: `The column "${column}" ${message}.` });
    }
  });
  return { batches, errors };
}

export async function encodeChange(tablets: Tablets, change: Change): Promise<Encoded> {
  const encoded = encode(await tablets.layout('cached'), change);
  // The range may have been added since.
  return encoded.errors.some(({ kind }) => kind === 'no_partition')
    ? encode(await tablets.layout('fresh'), change)
    : encoded;
}

async function send(tablets: Tablets, tablet: string, columns: WireColumn[], batch: Batch): Promise<RowError[]> {
  const { session } = tablets;
  const { faults, time } = await session.once((idOfTry) =>
    tablets.call(tablet, 'write to', (replica) => {
      const request = {
        tablet,
        schema: { columns },
        operations: batch.message,
        seen: session.seen,
        token: tablets.token,
      };
      return session.transport.call(replica, 'Write', request, { requestId: idOfTry() });
    }),
  );
  session.see(time);
  return faults.map(({ row, status }) => ({
    row: batch.places[row] ?? -1,
    kind: ERROR_KINDS[status.code] ?? 'invalid',
    message: statusText(status),
  }));
}

export async function writeChange(tablets: Tablets, change: Change): Promise<RowError[]> {
  const { batches, errors } = await encodeChange(tablets, change);
  const columns = change.columns.map(written);
  const limit = pLimit(TABLETS_AT_ONCE);
  let hasFailed = false;
  const sendInOrder = async (tablet: string, own: Batch[]): Promise<void> => {
    try {
      for (const batch of own) {
        if (hasFailed || batch.places.length === 0) continue;
        for (const error of await send(tablets, tablet, columns, batch)) errors.push(error);
      }
    } catch (error) {
      hasFailed = true;
      throw error;
    }
  };
  await allFinished([...batches].map(([tablet, own]) => limit(sendInOrder, tablet, own)));
  return errors.sort((a, b) => a.row - b.row);
}
