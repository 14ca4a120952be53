// The checker's own ways to the servers. They pass no proxy, and outlast a restart.
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectHive, type HiveClient } from '@tidegate/connectors/hive-client';
import * as z from 'zod';

const PATIENCE_MS = 300_000;

/** Repeats what is safe to repeat, until its server is back. */
export async function patiently<T>(work: () => Promise<T>): Promise<T> {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(500)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

const listingSchema = z.object({
  FileStatuses: z.object({ FileStatus: z.array(z.object({ pathSuffix: z.string() })) }).optional(),
});

export class Servers {
  private readonly urls: { clickhouse: string; hive: string };
  private readonly sessions: HiveClient[] = [];

  constructor(urls: { clickhouse: string; hive: string }) {
    this.urls = urls;
  }

  /** Rows as lines, with tabs between their cells. It is sent once. */
  async clickhouse(sql: string): Promise<string[]> {
    const url = `http://${new URL(this.urls.clickhouse).host}/?default_format=TSV&wait_end_of_query=1&async_insert=0&mutations_sync=1`;
    const response = await fetch(url, { method: 'POST', body: sql });
    const body = await response.text();
    if (!response.ok) throw new Error(body);
    return body.split('\n').slice(0, -1);
  }

  /** The same from Hive. */
  async hive(sql: string): Promise<string[]> {
    const session = this.sessions.pop() ?? (await connectHive(this.urls.hive));
    try {
      const rows = await session.query(sql);
      this.sessions.push(session);
      return rows.map((row) => row.join('\t'));
    } catch (error) {
      await session.close().catch(() => {});
      throw error;
    }
  }

  async namesIn(folder: string): Promise<string[]> {
    const response = await fetch(this.hdfsUrl(folder, 'LISTSTATUS'));
    if (!response.ok && response.status !== 404) throw new Error(await response.text());
    const { FileStatuses } = listingSchema.parse(await response.json());
    return FileStatuses?.FileStatus.map(({ pathSuffix }) => pathSuffix) ?? [];
  }

  async remove(path: string): Promise<void> {
    const response = await fetch(this.hdfsUrl(path, 'DELETE&recursive=true'), { method: 'DELETE' });
    if (!response.ok) throw new Error(await response.text());
  }

  async upload(path: string, bytes: Buffer): Promise<void> {
    const redirect = await fetch(this.hdfsUrl(path, 'CREATE&overwrite=true'), { method: 'PUT', redirect: 'manual' });
    // `fetch` throws on the DataNode's unasked 100 Continue.
    const sent = request(redirect.headers.get('location') ?? '', { method: 'PUT', agent: false }).end(bytes);
    const [reply] = (await once(sent, 'response')) as [IncomingMessage];
    const answer = await text(reply);
    if (reply.statusCode !== 201) throw new Error(answer);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.sessions.splice(0).map((session) => session.close()));
  }

  private hdfsUrl(path: string, operation: string): string {
    return `http://${new URL(this.urls.hive).searchParams.get('webhdfs')}/webhdfs/v1${path}?user.name=etl&op=${operation}`;
  }
}
