// Staged rows are the records of an open transaction. They are measured by fetching them as a consumer would.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { leavesOf, mergeProfiles, type Json, type Staging } from '@tidegate/engine/contract';
import { localStore } from '../../files/local-store.ts';
import { measureFiles, spelledRows, type PlacedFile } from '../../files/sink/reading.ts';
import { inSession } from '../../shared/limits.ts';
import type { Load } from './load.ts';
import { batchesOf, isDataOf, recordsOf } from './log.ts';
import { rowSpeller } from './messages.ts';
import { addKey } from './murmur2.ts';
import { abortedError, outcomeOf } from './outcome.ts';
import { notKept, type Decision } from './publication.ts';
import { startWriter, type Outlet, type Receipt } from './writer.ts';

const FILE_CHARACTERS = 8 * 2 ** 20;

/** Hands `use` the transaction's rows as files of JSON lines, one at a time. Returns the checksum of their keys. */
async function readBack(
  { client, config, context }: Outlet,
  { shape }: Load,
  { producer, spans }: Receipt,
  use: (file: PlacedFile) => Promise<void>,
): Promise<number> {
  const folder = await mkdtemp(join(context.workFolder, 'kafka-'));
  const [path, spell] = [join(folder, 'rows.json'), rowSpeller(shape)];
  let [lines, keys] = ['', 0];
  const handOver = async (): Promise<void> => {
    const bytes = Buffer.from(lines);
    lines = '';
    await writeFile(path, bytes);
    await use({ name: 'rows.json', path, bytes: bytes.length, partition: {} });
  };
  try {
    for (const span of spans.filter(({ topic }) => topic === config.topic)) {
      for await (const batch of batchesOf(client, span, span.first, span.last + 1)) {
        for (const { key = null, value } of isDataOf(batch, producer) ? recordsOf(batch) : []) {
          lines += `${spell({ key, value })}\n`;
          keys = addKey(keys, key, span.index);
        }
        if (lines.length >= FILE_CHARACTERS) await handOver();
      }
    }
    await handOver();
    return keys;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function stagingOf(outlet: Outlet, load: Load): Staging {
  const { client, config, label, context } = outlet;
  const { columns, key } = load.shape;
  const place = { store: localStore(), context };
  const options = { format: 'json' as const, writer_timezone: context.timezone };
  const leaves = leavesOf(columns.loaded.map(({ measure }) => measure));
  let receipts: Json[] = [];
  const sealed = (): Receipt => {
    if (receipts.length !== 1) throw new Error(`a transaction has one writer, not ${receipts.length}`);
    return receipts[0] as unknown as Receipt;
  };
  const eachFile = (use: (file: PlacedFile) => Promise<void>): Promise<number> =>
    inSession(context.limits, context.signal, () => readBack(outlet, load, sealed(), use));
  return {
    startSplit: (attempt) => startWriter(outlet, load, attempt),
    async seal(accepted) {
      receipts = accepted;
    },
    async profile() {
      let staged = mergeProfiles(leaves, []);
      const keys = await eachFile(async (file) => {
        staged = mergeProfiles(leaves, [staged, await measureFiles(place, options, columns, [file])]);
      });
      if (key.length > 0)
        staged.built = { 'message keys': { expected: String(sealed().keys), found: String(keys), opaque: true } };
      return { staged, rejected: mergeProfiles(leaves, []) };
    },
    async rowsIn(buckets) {
      const rows: string[][] = [];
      await eachFile(async (file) => {
        rows.push(await spelledRows(place, options, columns, [file], buckets));
      });
      return rows.flat();
    },
    mergedRows: () => Promise.resolve(undefined),
    query: notKept,
    async decide() {
      const { producer, expiresAt, spans } = sealed();
      const decision = { producer, expiresAt, spans, topic: config.topic, topicId: load.topicId } satisfies Decision;
      // Known now, it spares the job's other sinks from publishing and taking back.
      if ((await outcomeOf(client.under(undefined), decision)) === 'aborted') throw abortedError(decision, label);
      return decision;
    },
  };
}
