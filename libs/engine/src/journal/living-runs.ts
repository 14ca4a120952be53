import { existsSync, readlinkSync } from 'node:fs';
import { readFile, rm, stat, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { messageOf, TidegateError } from '@tidegate/job';
import * as z from 'zod';
import type { Release } from '../contract/index.ts';
import { codeOf, unlessMissing, writeDurably } from './files.ts';

const HEARTBEAT_MS = 5000;
/** Decides only where the process cannot be asked: on another machine, or once its id has been reused. */
export const SILENT_FOR_DEAD_MS = 120_000;

const ownerSchema = z.object({ machine: z.string(), pid: z.number() });

/** Containers may share a host name and still not see each other's processes. */
function thisMachine(): string {
  return process.platform === 'linux' ? `${hostname()} ${readlinkSync('/proc/self/ns/pid')}` : hostname();
}

function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Which runs are alive. Each has a file that names its process, and that a heartbeat keeps fresh. */
export class LivingRuns {
  private readonly folder: string;
  private readonly entered = new Set<string>();

  constructor(folder: string) {
    this.folder = folder;
  }

  async enter(runId: string): Promise<Release> {
    const path = join(this.folder, runId);
    try {
      await writeDurably(path, { machine: thisMachine(), pid: process.pid });
    } catch (cause) {
      throw new TidegateError('bad_usage', `the state folder cannot be written: ${messageOf(cause)}`, {
        hint: 'Name a writable folder with --state, and use the same one for every run.',
        cause,
      });
    }
    // A missed beat is no failure: the next one follows.
    const heartbeat = setInterval(
      () => void utimes(path, new Date(), new Date()).catch(() => {}),
      HEARTBEAT_MS,
    ).unref();
    this.entered.add(runId);
    return async () => {
      clearInterval(heartbeat);
      this.entered.delete(runId);
      await rm(path, { force: true });
    };
  }

  requireAlive(runId: string): void {
    if (!existsSync(join(this.folder, runId)))
      throw new Error('it was silent for so long that another process took it for dead');
  }

  async ownerOf(runId: string): Promise<z.output<typeof ownerSchema> | undefined> {
    const text = await unlessMissing(readFile(join(this.folder, runId), 'utf8'));
    return text === undefined ? undefined : ownerSchema.parse(JSON.parse(text));
  }

  /** A run that is taken for dead loses its file first, by which `requireAlive` stops it should it wake up. */
  async isAlive(runId: string): Promise<boolean> {
    const path = join(this.folder, runId);
    const [owner, status] = await Promise.all([this.ownerOf(runId), unlessMissing(stat(path))]);
    if (owner === undefined || status === undefined) return false;
    const isHere = owner.machine === thisMachine();
    const isGone = isHere && !processExists(owner.pid);
    // After a pause, this process may look before its next beat.
    const isOwn = isHere && this.entered.has(runId);
    const isSilent = !isOwn && Date.now() - status.mtimeMs >= SILENT_FOR_DEAD_MS;
    if (isGone || isSilent) await rm(path, { force: true });
    return !isGone && !isSilent;
  }
}
