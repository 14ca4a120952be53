// A backup is gzipped text: a header, and then each table's rows as COPY writes them, closed by `\.`.
import { StringDecoder } from 'node:string_decoder';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';

export const FORMAT = 'tidegate-backup-1';
export const END_OF_ROWS = '\\.';
/** Far more than any row that the server writes. */
const LONGEST_LINE = 2 ** 28;
const BATCH = 2 ** 16;

const tableSchema = z.object({ name: z.string(), columns: z.array(z.string()) });
export type Table = z.output<typeof tableSchema>;

const headerSchema = z.object({
  format: z.literal(FORMAT),
  takenAt: z.string(),
  migrations: z.array(z.string()),
  /** The ids of the keys that its secrets are sealed with. */
  keys: z.array(z.string()),
  /** In the order in which they follow. */
  tables: z.array(tableSchema),
});
export type Header = z.output<typeof headerSchema>;

export const damaged = (why: string): TidegateError =>
  new TidegateError('bad_usage', `this is not a whole backup: ${why}`, {
    hint: 'Nothing was restored. Give a file that `tidegate backup` wrote.',
  });

/** Only a line feed ends a line, as COPY leaves other separators as they are. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string, void> {
  const decoder = new StringDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (rest.length > LONGEST_LINE) throw damaged('a line has no end');
    yield* lines;
  }
}

export async function readHeader(lines: AsyncIterator<string, void>): Promise<Header> {
  const line = await lines.next();
  try {
    return headerSchema.parse(JSON.parse(line.done ? '' : line.value));
  } catch {
    throw damaged('it has no header');
  }
}

/** The next table's rows, many at a time. */
export async function* rowsOf(lines: AsyncIterator<string, void>): AsyncGenerator<string> {
  let batch = '';
  for (let line = await lines.next(); line.value !== END_OF_ROWS; line = await lines.next()) {
    if (line.done) throw damaged('it ends too early');
    batch += `${line.value}\n`;
    if (batch.length < BATCH) continue;
    yield batch;
    batch = '';
  }
  if (batch) yield batch;
}
