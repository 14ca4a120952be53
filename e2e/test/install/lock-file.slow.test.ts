import { spawn } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync, chownSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { embeddedPostgres } from '../../../apps/server/src/database/embedded-postgres.ts';
import { Platform } from '../platform/platform.ts';

test('Postgres starts when another process of its account has the id in its lock file, as after a reboot', async () => {
  const platform = new Platform();
  onTestFinished(() => platform.close());
  const postgres = await embeddedPostgres(platform.data);
  const path = join(platform.data, 'postgres/data/postmaster.pid');
  const [lock, { uid, gid }] = [readFileSync(path, 'utf8'), statSync(path)];
  await postgres.revive();
  expect(readFileSync(path, 'utf8')).toBe(lock);
  await postgres.release();
  expect(existsSync(path)).toBe(false);

  const stranger = spawn('sleep', ['600'], { uid, gid, cwd: '/' });
  onTestFinished(() => void stranger.kill());
  writeFileSync(path, lock.replace(/^\d+/, String(stranger.pid)));
  chownSync(path, uid, gid);
  expect(await platform.sql('SELECT 1 AS one')).toEqual([{ one: 1 }]);
});
