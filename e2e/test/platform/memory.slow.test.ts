import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Database } from '../../../apps/server/src/database/database.ts';
import { migrate } from '../../../apps/server/src/database/migrate.ts';
import { PostgresJournal } from '../../../apps/server/src/worker/postgres-journal.ts';
import { newFolder, ROOT } from '../harness.ts';
import { Platform } from './platform.ts';

const RELEASED = ['20261231000000_platform', '20261231120000_output_lines'];
const MIGRATIONS = join(ROOT, 'prisma/migrations');
const ID = '00000000-0000-7000-8000-000000000001';

const platform = new Platform();
afterAll(() => platform.close());

test('a released database gains a memory, which an attempt that was given up cannot write', async () => {
  const [url, released] = [await platform.databaseUrl(), newFolder()];
  for (const name of RELEASED) cpSync(join(MIGRATIONS, name), join(released, name), { recursive: true });
  await migrate(url, pathToFileURL(`${released}/`));
  await platform.sql(`
    INSERT INTO "Tenant" (id, slug, name) VALUES ('${ID}', 'old', '');
    INSERT INTO "User" (id, email, name) VALUES ('${ID}', 'old@example.com', '');
    INSERT INTO "Member" ("tenantId", "userId", role) VALUES ('${ID}', '${ID}', 'admin');
    INSERT INTO "Task" (id, "tenantId", name, "ownerId", version, "updatedAt", description, timezone, interval, queue)
      VALUES ('${ID}', '${ID}', 'old', '${ID}', 1, now(), '', 'UTC', '1d', 'default');
    INSERT INTO "TaskVersion" VALUES ('${ID}', '${ID}', 1, '', '{}', false);
    INSERT INTO "Run" (id, "tenantId", "taskId", "taskName", version, kind, status, trigger, "startedBy", interval,
        "intervalStart", "intervalEnd", "scheduledAt", given, parameters, queue, priority)
      VALUES ('${ID}', '${ID}', '${ID}', 'old', 1, 'load', 'running', 'manual', '{}', '', now(), now(), now(), '{}', '{}', 'default', 0);
    INSERT INTO "Attempt" (id, "tenantId", "runId", number, "updatedAt") VALUES ('a', '${ID}', '${ID}', 1, now())`);
  await migrate(url, pathToFileURL(`${MIGRATIONS}/`));

  const database = new Database(url);
  onTestFinished(() => database.system.$disconnect());
  const attempt = () => database.system.attempt.findUniqueOrThrow({ where: { id: 'a' }, include: { run: true } });
  const journalNow = async () => new PostgresJournal(database, undefined as never, await attempt(), []);
  expect((await attempt()).run).toMatchObject({ tracking: null, catchesUp: false, acceptsSchema: false });
  const [journal, key] = [await journalNow(), { kind: 'cursor', job: 'any', resource: 'orders' } as const];
  await journal.remember(key, { value: 'a\0' });
  await journal.remember({ ...key, kind: 'schema' }, 1);
  await journal.remember({ ...key, kind: 'schema' }, null);
  const others = [{ job: 'renamed' }, { kind: 'schema' as const }, { resource: 'refunds' }];
  expect(await Promise.all(others.map((other) => journal.recall({ ...key, ...other })))).toEqual([
    { value: 'a\0' },
    null,
    null,
  ]);

  await platform.sql(`UPDATE "Attempt" SET phase = 'ended'`);
  const cleaning = await journalNow();
  for (const late of [journal, cleaning]) await expect(late.remember(key, 'stale')).rejects.toThrow('given up');
  await platform.sql(`INSERT INTO "JournalEntry" VALUES ('orders', 'a', '{}', true)`);
  await expect(journal.remember(key, 'stale')).rejects.toThrow('given up');
  await cleaning.remember(key, 'recovered');
  expect(await journal.recall(key)).toBe('recovered');
});
