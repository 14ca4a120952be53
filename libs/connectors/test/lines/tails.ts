import {
  appendFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { RunContext } from '@tidegate/engine/contract';
import { tailSchema } from '../../src/tail/config.ts';
import { followTail } from '../../src/tail/source.ts';
import { folderWith } from '../files/support.ts';
import { Driver } from './support.ts';

export class Tail extends Driver {
  readonly folder: string;
  readonly options: Record<string, unknown>;

  constructor(
    files: Record<string, string | Buffer> = {},
    { path = 'app.log', ...options }: Record<string, unknown> = {},
    context?: Partial<RunContext>,
  ) {
    super((own, now) => followTail(tailSchema.parse(this.options), own, now), context);
    this.folder = folderWith(files);
    this.options = { connection: this.folder, path, ...options };
  }

  at = (name: string) => join(this.folder, name);
  append = (text: string | Buffer, name = 'app.log') => appendFileSync(this.at(name), text);
  move = (from: string, to: string) => renameSync(this.at(from), this.at(to));
  remove = (name: string) => rmSync(this.at(name));

  /** As gzip does, it keeps the time. */
  gzip(name: string) {
    const { atime, mtime } = statSync(this.at(name));
    writeFileSync(this.at(`${name}.gz`), gzipSync(readFileSync(this.at(name))));
    utimesSync(this.at(`${name}.gz`), atime, mtime);
    this.remove(name);
  }

  /** Frees `app.log.1`, as logrotate does. */
  shift() {
    for (let number = 40; number >= 1; number--)
      for (const end of ['', '.gz'])
        if (existsSync(this.at(`app.log.${number}${end}`)))
          this.move(`app.log.${number}${end}`, `app.log.${number + 1}${end}`);
  }

  rotate() {
    this.shift();
    this.move('app.log', 'app.log.1');
  }

  copy() {
    this.shift();
    writeFileSync(this.at('app.log.1'), readFileSync(this.at('app.log')));
  }

  truncate = () => writeFileSync(this.at('app.log'), '');

  /** Longer than `rotate_wait`. */
  wait() {
    this.skippedMs += 120_000;
  }
}
