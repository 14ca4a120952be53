import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { migrate } from '../../../apps/server/src/database/migrate.ts';
import { hashPassword } from '../../../apps/server/src/secrets/credentials.ts';
import { newFolder, ROOT } from '../harness.ts';
import { ADMIN, Platform } from './platform.ts';
import { addStream } from './stream-fixtures.ts';

const ID = '00000000-0000-7000-8000-000000000001';
const TASK = 'name: old\nsources: [{type: fake, schema: {id: int}}]\nsinks: [{type: stdout}]\n';

test('a database from before streams opens: its task runs, and its tenant can start a stream', async () => {
  const platform = new Platform();
  onTestFinished(() => platform.close());
  const [all, earlier] = [join(ROOT, 'prisma/migrations'), newFolder()];
  for (const name of readdirSync(all).filter((own) => own < '20261231193000_streams'))
    cpSync(join(all, name), join(earlier, name), { recursive: true });
  await migrate(await platform.databaseUrl(), pathToFileURL(`${earlier}/`));
  expect(await platform.sql(`SELECT to_regclass('"Stream"') AS found`)).toEqual([{ found: null }]);
  await platform.sql(`
    INSERT INTO "Tenant" (id, slug, name) VALUES ('${ID}', 'default', 'Old');
    INSERT INTO "User" (id, email, name, "passwordHash") VALUES ('${ID}', '${ADMIN.email}', '', '${await hashPassword(ADMIN.password)}');
    INSERT INTO "Member" ("tenantId", "userId", role) VALUES ('${ID}', '${ID}', 'admin');
    INSERT INTO "Queue" ("tenantId", name) VALUES ('${ID}', 'default');
    INSERT INTO "Task" (id, "tenantId", name, "liveName", "ownerId", version, "updatedAt", description, timezone, interval, queue)
      VALUES ('${ID}', '${ID}', 'old', 'old', '${ID}', 1, now(), '', 'UTC', '1d', 'default');
    INSERT INTO "TaskVersion" VALUES ('${ID}', '${ID}', 1, '${TASK}', '{"kind":"system"}', false)`);

  const admin = await platform.signIn(await platform.start());
  expect(await admin.get('tasks/old')).toMatchObject({ definition: TASK, stream: null });
  await admin.load('old');
  const definition = {
    name: 'new',
    stream: { every: '1s' },
    sources: [{ type: 'fakestream' }],
    sinks: [{ type: 'stdout' }],
  };
  const stream = await addStream(admin, definition);
  await stream.start();
  await stream.advances();
  expect(platform.errors()).toEqual([]);
});
