import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from './command.ts';
import { LabError } from './errors.ts';
import { lastLines, namesIn, remove } from './files.ts';
import { identify, isAlive, killGroup, type ProcessId } from './processes.ts';

const START_LIMIT_MS = 300_000;

/** Another program took a port between its choice and its use. */
export class PortTaken extends LabError {}

/** A server's working folder and its processes. They are recorded in the folder, so any process can end them. */
export class Instance {
  private readonly logs = new Map<ProcessId, string>();
  private readonly spawned = new Map<string, { command: Command; cwd: string }>();

  constructor(readonly folder: string) {}

  path(...segments: string[]): string {
    return join(this.folder, ...segments);
  }

  /** For a server that runs under another account, to which the lab's own folder may be closed. */
  get openFolder(): string {
    return join(tmpdir(), `tidegate-lab-${createHash('sha256').update(this.folder).digest('hex').slice(0, 16)}`);
  }

  /** Starts a process that outlives this one, with its output in `<label>.log`. */
  async spawn(label: string, command: Command, cwd = this.folder): Promise<ProcessId> {
    const { program, args, env, account } = command;
    this.spawned.set(label, { command, cwd });
    mkdirSync(this.path('processes'), { recursive: true });
    const logFile = this.path(`${label}.log`);
    const log = openSync(logFile, 'a');
    const child = spawn(program, args, {
      ...account,
      cwd,
      env: { ...process.env, ...env },
      detached: true,
      stdio: ['ignore', log, log],
    });
    // Recorded before anything is awaited, so that an interrupted start leaves no unknown process.
    const id = child.pid === undefined ? undefined : identify(child.pid);
    if (id) writeFileSync(this.path('processes', id), label);
    closeSync(log);
    child.unref();
    await once(child, 'spawn');
    if (!id) throw earlyExit(logFile);
    this.logs.set(id, logFile);
    return id;
  }

  /** After `kill`: starts the same processes again. */
  async respawn(): Promise<void> {
    for (const [label, { command, cwd }] of this.spawned) await this.spawn(label, command, cwd);
  }

  /** Polls `isReady`, for which throwing means "not yet". Fails as soon as a spawned process exits. */
  async waitUntil(isReady: () => Promise<boolean> | boolean): Promise<void> {
    const deadline = Date.now() + START_LIMIT_MS;
    for (;;) {
      const [outcome] = await Promise.allSettled([Promise.resolve().then(isReady)]);
      for (const [id, logFile] of this.logs) if (!isAlive(id)) throw earlyExit(logFile);
      if (outcome.status === 'fulfilled' && outcome.value) return;
      if (Date.now() > deadline) {
        throw new LabError(`A server was not ready after ${START_LIMIT_MS / 1000} s. Its logs are in ${this.folder}.`);
      }
      await sleep(200);
    }
  }

  async isIntact(): Promise<boolean> {
    const processes = await namesIn(this.path('processes'));
    return processes.length > 0 && processes.every(isAlive);
  }

  /** Ends the processes with SIGKILL and keeps the data. */
  async kill(): Promise<void> {
    for (const id of await namesIn(this.path('processes'))) await killGroup(id);
    this.logs.clear();
  }

  async destroy(): Promise<void> {
    await this.kill();
    await remove(this.openFolder);
    await remove(this.folder);
  }
}

function earlyExit(logFile: string): LabError {
  const log = readFileSync(logFile, 'utf8');
  const message = `A server exited while starting. The end of ${logFile}:\n${lastLines(log)}`;
  return log.includes('Address already in use') ? new PortTaken(message) : new LabError(message);
}
