// Rows as messages, and messages as the JSON lines by which they are measured.
import { withDuckDb, type RunContext, type Segment } from '@tidegate/engine/contract';
import type { Field } from '@tidegate/job';
import { jsonObject } from '../../files/sink/formats/json.ts';
import { columnOf, scalarText } from '../../files/sink/formats/text-sql.ts';
import { parquet, Workshop } from '../../hive/sink/pieces/workshop.ts';
import { plainKeyOf, type Shape } from './shape.ts';

export interface Message {
  key: Uint8Array | null;
  value: Uint8Array | null;
}

const bytesOf = (field: Field): string =>
  field.type.kind === 'binary' ? columnOf(field) : `encode(${scalarText(columnOf(field), field.type)})`;

function selectOf(shape: Shape): string {
  const { columns, key, line } = shape;
  const plain = plainKeyOf(shape);
  const keys = key.length === 0 ? [] : [plain ? bytesOf(plain) : `encode(${jsonObject(key)})`];
  return [line ? bytesOf(line) : `encode(${jsonObject(columns.fields)})`, ...keys].join(', ');
}

const cellBytes = (cell: unknown): Uint8Array | null => (cell as { bytes: Uint8Array } | null)?.bytes ?? null;

/** Hands over a segment's rows in their order, a few thousand at a time. */
export async function eachMessage(
  segment: Segment,
  shape: Shape,
  context: RunContext,
  use: (messages: Message[]) => Promise<void>,
): Promise<void> {
  const columns = shape.columns.written;
  const workshop = new Workshop(context, { columns, purpose: 'files', keepsInstants: true, codec: 'uncompressed' });
  try {
    for (const piece of await workshop.cut(segment)) {
      await withDuckDb(context, async (db) => {
        let rows = 0;
        for await (const chunk of await db.stream(`SELECT ${selectOf(shape)} FROM ${parquet([piece.path])}`)) {
          const keys = shape.key.length > 0 ? chunk.getColumnValues(1) : [];
          rows += chunk.rowCount;
          await use(
            chunk.getColumnValues(0).map((value, at) => ({ key: cellBytes(keys[at]), value: cellBytes(value) })),
          );
        }
        context.signal.throwIfAborted();
        if (rows !== piece.rows) throw new Error(`${rows} of ${piece.rows} rows became messages`);
      });
    }
  } finally {
    await workshop.close();
  }
}

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

function memberOf({ name, type }: Field): (bytes: Uint8Array | null) => string {
  const start = `${JSON.stringify(name)}:`;
  if (type.kind === 'binary') return (bytes) => start + (bytes ? `"${asBuffer(bytes).toString('base64')}"` : 'null');
  return (bytes) => start + JSON.stringify(bytes && asBuffer(bytes).toString());
}

/** Gives the row that a consumer would find in a message, as a JSON object. */
export function rowSpeller(shape: Shape): (message: Message) => string {
  const { key, line } = shape;
  if (!line) return ({ value }) => (value ? asBuffer(value).toString() : '{}');
  const valueMember = memberOf(line);
  if (key.every(({ name }) => name === line.name)) return ({ value }) => `{${valueMember(value)}}`;
  const plain = plainKeyOf(shape);
  const keyMembers = plain
    ? memberOf(plain)
    : (bytes: Uint8Array | null) => bytes && asBuffer(bytes).toString().slice(1, -1);
  return (message) => `{${[valueMember(message.value), keyMembers(message.key)].filter(Boolean).join(',')}}`;
}
