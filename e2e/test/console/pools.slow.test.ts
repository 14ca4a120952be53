import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { addDatasources, dailyTask } from '../platform/fixtures.ts';
import { startPlatform } from '../platform/platform.ts';
import { allowRefusal, expectAccessible, hasNoBrowser, pageOf, see } from './browser.ts';
import { button, choose, field } from './controls.ts';

describe.skipIf(hasNoBrowser)('worker pools', () => {
  let platform, admin;

  beforeAll(async () => {
    ({ platform, admin } = await startPlatform());
    await addDatasources(admin);
  });
  afterAll(() => platform.close());

  test('the operator opens one, a datasource names it, and a run says that it has no worker', async () => {
    const page = await pageOf(admin);
    await page.goto('/settings/');
    await page.getByRole('button', { name: /^Set the quota/ }).click();
    await field(page, 'Worker pools').fill('dmz');
    await button(page, 'Save').click();
    await see(page.getByRole('dialog')).toHaveCount(0);

    await page.goto('/datasources/');
    await button(page, 'Edit: lake').click();
    await choose(page, 'Worker pool', 'dmz');
    allowRefusal(page, 502);
    await button(page, 'Test the connection').click();
    await see(page.getByText(/no worker serves the pool dmz/i)).toBeVisible();
    await expectAccessible(page);
    await button(page, 'Save').click();
    await see(page.getByText('In the pool dmz')).toBeVisible();
    expect((await admin.get('datasources/lake')).pool).toBe('dmz');

    await admin.post('tasks', { definition: dailyTask('orders', 'ads.orders') });
    await page.goto(`/run/?id=${(await admin.post('tasks/orders/runs', {})).id}`);
    await see(page.getByText('Waiting for a worker of the pool dmz.')).toBeVisible();

    const chinese = await pageOf(admin, { locale: 'zh-CN' });
    await chinese.goto('/datasources/');
    await chinese.getByRole('button', { name: /^编辑.*reports/ }).click();
    await see(field(chinese, '工作节点池').first()).toHaveValue('默认');
  });
});
