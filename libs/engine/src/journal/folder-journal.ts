import { createHash } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { Json, Release } from '../contract/index.ts';
import { namesIn, unlessMissing, writeDurably } from './files.ts';
import { entrySchema, type Doubt, type Entry, type ProcessJournal } from './journal.ts';
import { LivingRuns, SILENT_FOR_DEAD_MS } from './living-runs.ts';
import { doubtKey, memoryKeySchema, type MemoryKey } from './memory.ts';

/** Long enough for two streams that start at once to settle which of them runs. */
const OWNER_WAIT_MS = 1000;
const FORMAT = 1;

const storedEntrySchema = entrySchema.extend({ format: z.literal(FORMAT) });
const storedMemorySchema = z.object({ format: z.literal(FORMAT), key: memoryKeySchema, value: z.json() });

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

/**
 * A journal in a local folder, for runs with no server: `alive/RUN`, `entries/RESOURCE/RUN`, `locks/RESOURCE/RUN`,
 * `appends/KEY/RUN` and `memory/JOB/KEY`.
 */
export class FolderJournal implements ProcessJournal {
  private readonly folder: string;
  private readonly living: LivingRuns;

  constructor(folder: string) {
    this.folder = folder;
    this.living = new LivingRuns(join(folder, 'alive'));
  }

  enter(runId: string): Promise<Release> {
    return this.living.enter(runId);
  }

  requireAlive(runId: string): void {
    this.living.requireAlive(runId);
  }

  async own(resource: string, streamId: string, jobName: string): Promise<{ release: Release; former: string[] }> {
    const others = await namesIn(this.folderOf('locks', resource));
    const patience = AbortSignal.timeout(OWNER_WAIT_MS);
    try {
      return { release: await this.lock(resource, streamId, patience), former: others };
    } catch (cause) {
      if (!patience.aborted) throw cause;
      const [holder = streamId] = await namesIn(this.folderOf('locks', resource));
      const owner = await this.living.ownerOf(holder);
      const where = owner ? `, as process ${owner.pid} on ${owner.machine.split(' ')[0]}` : '';
      throw new TidegateError('bad_usage', `the stream ${jobName} is running already${where}`, {
        hint: `Stop that one first. If it is paused, or died on another machine, it counts as dead after ${SILENT_FOR_DEAD_MS / 1000} s.`,
      });
    }
  }

  async save(entry: Entry): Promise<void> {
    await writeDurably(join(this.folderOf('entries', entry.resource), entry.runId), { format: FORMAT, ...entry });
  }

  async entryOf(runId: string, resource: string): Promise<Entry | undefined> {
    const path = join(this.folderOf('entries', resource), runId);
    const text = await unlessMissing(readFile(path, 'utf8'));
    return text === undefined ? undefined : this.parseEntry(text, path);
  }

  async remove(runId: string, resource: string, doubt?: Doubt): Promise<void> {
    if (doubt?.stream !== undefined) await this.remember(doubtKey(doubt.stream), doubt.failure.message);
    await rm(join(this.folderOf('entries', resource), runId), { force: true });
  }

  async abandoned(resource: string): Promise<Entry[]> {
    const folder = this.folderOf('entries', resource);
    const entries: Entry[] = [];
    for (const runId of await namesIn(folder)) {
      if (await this.living.isAlive(runId)) continue;
      const entry = await this.entryOf(runId, resource);
      if (entry) entries.push(entry);
    }
    return entries;
  }

  /** Each contender leaves a ticket, and holds the lock only if it then finds no other living one. */
  async lock(resource: string, runId: string, signal: AbortSignal): Promise<Release> {
    const folder = this.folderOf('locks', resource);
    const release = (): Promise<void> => rm(join(folder, runId), { force: true });
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (;;) {
      await writeFile(join(folder, runId), '');
      let isContended = false;
      for (const other of await namesIn(folder)) {
        if (other === runId) continue;
        if (await this.living.isAlive(other)) isContended = true;
        else await rm(join(folder, other), { force: true });
      }
      if (!isContended) return release;
      await release();
      await sleep(20 + Math.random() * 100, undefined, { signal });
    }
  }

  async appendedBy(key: string): Promise<string | undefined> {
    return (await namesIn(this.folderOf('appends', key))).at(-1);
  }

  async recordAppend(key: string, runId: string): Promise<void> {
    await writeDurably(join(this.folderOf('appends', key), runId), { format: FORMAT });
  }

  async forgetAppend(key: string, runId: string): Promise<void> {
    await rm(join(this.folderOf('appends', key), runId), { force: true });
  }

  async recall(key: MemoryKey): Promise<Json> {
    return (await this.readMemory(this.memoryPath(key)))?.value ?? null;
  }

  async remember(key: MemoryKey, value: Json): Promise<void> {
    await writeDurably(this.memoryPath(key), { format: FORMAT, key, value });
  }

  /** All that a job remembers. */
  async memories(job: string): Promise<{ key: MemoryKey; value: Json }[]> {
    const folder = this.folderOf('memory', job);
    const found = await Promise.all((await namesIn(folder)).map((name) => this.readMemory(join(folder, name))));
    return found.flatMap((memory) => (memory && memory.value !== null ? [memory] : []));
  }

  private memoryPath({ job, kind, resource }: MemoryKey): string {
    return join(this.folderOf('memory', job), `${kind}-${digest(resource)}`);
  }

  private async readMemory(path: string): Promise<{ key: MemoryKey; value: Json } | undefined> {
    const text = await unlessMissing(readFile(path, 'utf8'));
    try {
      return text === undefined ? undefined : storedMemorySchema.parse(JSON.parse(text));
    } catch (cause) {
      throw new TidegateError('bad_usage', `${path} holds what earlier runs loaded, but cannot be read`, {
        hint: 'If a newer Tidegate wrote it, use that version. Without the file, the job starts as on its first run.',
        cause,
      });
    }
  }

  private folderOf(kind: 'entries' | 'locks' | 'appends' | 'memory', name: string): string {
    return join(this.folder, kind, digest(name));
  }

  private parseEntry(text: string, path: string): Entry {
    try {
      return storedEntrySchema.parse(JSON.parse(text));
    } catch (cause) {
      throw new TidegateError('publish_uncertain', `${path} records an unfinished run, but cannot be read`, {
        hint: 'If a newer Tidegate wrote it, use that version. Otherwise check the target table, then delete the file.',
        cause,
      });
    }
  }
}
