import { expect, onTestFinished, test } from 'vitest';
import { addDatasources, dailyTask, ordersTable } from '../platform/fixtures.ts';
import { startPlatform } from '../platform/platform.ts';
import { expectAccessible, hasNoBrowser, pageOf, see } from './browser.ts';

test.skipIf(hasNoBrowser)("a task's page says that it is held, until it is released", async () => {
  const { platform, admin } = await startPlatform();
  onTestFinished(() => platform.close());
  await addDatasources(admin);
  await admin.post('tasks', { definition: dailyTask('orders', await ordersTable()) });
  await platform.sql('UPDATE "Task" SET "isHeld" = true, "restoredAt" = now()');
  const page = await pageOf(admin);
  await page.goto('/task/?name=orders');
  const notice = page.getByText('so this task is held');
  await see(notice).toBeVisible();
  await expectAccessible(page);
  expect(await platform.command(['release']).ended).toMatchObject({ code: 0 });
  await see(notice).toBeHidden();
});
