import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { TidegateError } from '@tidegate/job';
import { sha256 } from '../database/text.ts';
import { Settings } from '../settings.ts';

const CIPHER = 'aes-256-gcm';
const [KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [32, 12, 16];

const newKey = (): string => randomBytes(KEY_BYTES).toString('base64');
const idOf = (key: Buffer): string => sha256(key.toString('hex')).slice(0, 12);

/** Seals secrets as `KEY_ID:BYTES`, bound to their row so that they cannot be moved to another. The first key seals. */
@Injectable()
export class Keyring {
  private readonly given: string[];
  private readonly file: string;

  /** A key is made only beside the embedded Postgres. Other machines could not open what it sealed. */
  constructor(settings: Settings, mayCreate = settings.env.DATABASE_URL === undefined) {
    this.given = settings.env.TIDEGATE_SECRET_KEYS;
    this.file = join(settings.dataFolder, 'secret.keys');
    if (this.given.length === 0 && !existsSync(this.file)) {
      if (!mayCreate)
        throw new TidegateError('bad_usage', `TIDEGATE_SECRET_KEYS is not set, and there is no ${this.file}`, {
          hint: 'Give every process the keys that the database is used with. For a new database, make one with: openssl rand -base64 32',
        });
      this.write([newKey()], false);
    }
    this.keys();
  }

  get ids(): string[] {
    return this.keys().map(idOf);
  }

  seal(secret: string, rowId: string): string {
    const [[key], nonce] = [this.keys(), randomBytes(NONCE_BYTES)];
    const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(rowId));
    const body = Buffer.concat([cipher.update(secret), cipher.final()]);
    return `${idOf(key)}:${Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64')}`;
  }

  open(sealed: string, rowId: string): string {
    const [id = '', text = ''] = sealed.split(':');
    const key = this.keys().find((candidate) => idOf(candidate) === id);
    if (!key) throw this.lacks(id);
    const bytes = Buffer.from(text, 'base64');
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES })
      .setAAD(Buffer.from(rowId))
      .setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  }

  /** Puts a new key first in the file. Keys from the environment are the operator's to change. */
  addKey(): void {
    if (this.given.length === 0) this.write([newKey(), ...this.keys().map((key) => key.toString('base64'))], true);
  }

  require(ids: readonly string[]): void {
    const missing = ids.find((id) => !this.ids.includes(id));
    if (missing !== undefined) throw this.lacks(missing);
  }

  private lacks(id: string): TidegateError {
    return new TidegateError(
      'bad_usage',
      `secrets in the database are sealed with the key ${id}, which this process lacks`,
      {
        hint: 'Give every process the same TIDEGATE_SECRET_KEYS, or the same file secret.keys in its data folder.',
      },
    );
  }

  /** Read afresh each time, so that running servers follow a rotation. */
  private keys(): [Buffer, ...Buffer[]] {
    const written = this.given.length > 0 ? this.given : readFileSync(this.file, 'utf8').trim().split(/\s+/);
    const [first, ...others] = written.map((key) => Buffer.from(key, 'base64'));
    if (first && [first, ...others].every((key) => key.length === KEY_BYTES)) return [first, ...others];
    throw new TidegateError(
      'bad_usage',
      `${this.given.length > 0 ? 'TIDEGATE_SECRET_KEYS' : this.file} holds a key that is not 32 bytes in base64`,
      {
        hint: 'Make one with: openssl rand -base64 32',
      },
    );
  }

  private write(keys: string[], replaces: boolean): void {
    const draft = `${this.file}.${process.pid}`;
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${keys.join('\n')}\n`, { mode: 0o600, flush: true });
    try {
      (replaces ? renameSync : linkSync)(draft, this.file);
    } catch (error) {
      // Two first starts at once must end up with one key.
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    } finally {
      rmSync(draft, { force: true });
    }
  }
}
