import { execFile } from 'node:child_process';
import { mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);
/** Room for every split that a worker takes at once. */
const SIZE = '320m';
const FILLER = 'filler';
const ZEROS = Buffer.alloc(2 ** 23);

/** A worker's own temporary folder: a small file system, if this account may mount one. */
export class Disk {
  readonly folder: string;
  readonly canFill: boolean;

  private constructor(folder: string, canFill: boolean) {
    this.folder = folder;
    this.canFill = canFill;
  }

  static async create(folder: string): Promise<Disk> {
    await mkdir(folder);
    const [mounted] = await Promise.allSettled([run('mount', ['-t', 'tmpfs', '-o', `size=${SIZE}`, 'tmpfs', folder])]);
    return new Disk(folder, mounted.status === 'fulfilled');
  }

  /** Resolves once the system says that no space is left. */
  async fill(): Promise<void> {
    if (!this.canFill) throw new Error(`${this.folder} is not a file system of its own`);
    const file = await open(join(this.folder, FILLER), 'a');
    try {
      for (;;) await file.write(ZEROS);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    } finally {
      await file.close();
    }
  }

  /** Takes whatever the worker frees meanwhile, and then frees it all. */
  async keepFull(ms: number): Promise<void> {
    for (const end = Date.now() + ms; Date.now() < end; await sleep(20)) await this.fill();
    await rm(join(this.folder, FILLER));
  }

  async remove(): Promise<void> {
    if (this.canFill) await run('umount', ['--lazy', this.folder]);
  }
}
