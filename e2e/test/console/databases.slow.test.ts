import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clickHouseUrl, newTable, sql } from '../harness.ts';
import { addDatasources } from '../platform/fixtures.ts';
import { addShop, shop, shopName, shopOrders } from '../platform/orders.ts';
import { startPlatform } from '../platform/platform.ts';
import { countsIn, newSchema, postgres } from '../whole-databases.ts';
import { expectAccessible, hasNoBrowser, pageOf, see } from './browser.ts';
import { button, choose, field, published } from './controls.ts';

describe.skipIf(hasNoBrowser)('a task from a database', () => {
  let platform, admin;

  beforeAll(async () => {
    ({ platform, admin } = await startPlatform());
    await Promise.all([addDatasources(admin), addShop(admin)]);
    await admin.post('datasources', { name: 'cache', type: 'redis', connection: await labUrl('redis') });
  });
  afterAll(() => platform.close());

  /** Ends on the target's step. */
  async function begin(source) {
    const page = await pageOf(admin);
    await page.goto('/new-task/');
    await field(page, 'Search tables').fill(`lab.${source}`);
    await button(page, `lab.${source}`).click();
    await see(page.getByRole('row', { name: 'id key' })).toBeVisible();
    await button(page, 'Next').click();
    return page;
  }

  async function nameTarget(page, table) {
    await field(page, 'Target table').first().fill(table);
    await page.keyboard.press('Enter');
    await button(page, 'Next').click();
  }

  async function createAndRun(page) {
    await button(page, 'Schedule').click();
    await choose(page, 'Repeat', 'Only when started by hand');
    await button(page, 'Next').click();
    await see(button(page, 'Create and run')).not.toHaveAttribute('aria-disabled');
    await button(page, 'Create and run').click();
    await see(page).toHaveURL(/\/run\//);
    await admin.end({ id: new URL(page.url()).searchParams.get('id') });
  }

  test('follows a suggested cursor, and is repaired, reset and told to accept a change', async () => {
    const [source, table] = [await shopOrders(), await newTable()];
    const page = await begin(source);
    const confirm = (name) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
    await choose(page, 'Target database', /^ads$/);
    await nameTarget(page, table.replace('ads.', ''));
    await page.getByRole('radio', { name: 'Merge new and changed rows' }).check();
    await see(field(page, 'Cursor column').first()).toHaveValue('touched');
    await see(page.getByText('A cursor sees no deleted row')).toBeVisible();
    await expectAccessible(page);
    await createAndRun(page);
    await published(page, 5);
    await see(page.getByRole('table', { name: 'Cursor' })).toContainText('2026-01-05');

    const [{ name }] = await admin.list('tasks');
    await shop(`DELETE FROM ${source} WHERE id = 2`);
    await page.goto(`/task/?name=${name}`);
    await expectAccessible(page);
    await button(page, 'Compare only').click();
    await see(page.getByText('1 key range differs from the source.')).toBeVisible();
    await button(page, 'Compare and repair').click();
    await confirm('Compare and repair');
    await see(page.getByText('1 key range differed, and was loaded again.')).toBeVisible();
    expect(await sql(`SELECT id FROM ${table} ORDER BY id`)).toEqual(['1', '3', '4', '5']);

    await page.goto(`/task/?name=${name}`);
    await button(page, `Reset: ${table}`).click();
    await field(page, 'New value of touched').fill('2026-01-03 12:00:00');
    await confirm('Reset cursor');
    await see(page.getByRole('table', { name: 'Cursor' })).toContainText('2026-01-03 12:00:00');

    await shop(`ALTER TABLE ${source} DROP note`);
    await button(page, 'Run now').click();
    await confirm('Start run');
    await see(page.getByRole('row', { name: /note Removed .*Stopped the run/ })).toBeVisible();
    await expectAccessible(page);
    await button(page, 'Accept and run').click();
    await confirm('Accept and run');
    await published(page, 2);
    await page.goto(`/task/?name=${name}&tab=schema`);
    await see(page.getByRole('row', { name: /note Removed/ })).toHaveCount(2);
  }, 400_000);

  test('an analyst copies a Postgres schema, and puts its tables right from the grid', async () => {
    const keyed = (name) => `CREATE TABLE ${name} (id int PRIMARY KEY, note text, updated_at timestamp NOT NULL);
      CREATE INDEX ON ${name} (updated_at, note); CREATE INDEX ON ${name} (note) WHERE id > 1;
      INSERT INTO ${name} SELECT id, 'x', '2026-01-01' FROM generate_series(1, 4) AS id;`;
    const schema = await newSchema(`${keyed('a')} ${keyed('b')} CREATE TABLE bare (id int)`);
    await admin.post('datasources', { name: 'registry', type: 'postgres', connection: await labUrl('postgres') });
    await admin.post('datasources', { name: 'copies', type: 'clickhouse', connection: await clickHouseUrl('default') });
    const analyst = await admin.invite('analyst', {
      grants: [
        { datasource: 'registry', direction: 'read', databases: [schema] },
        { datasource: 'copies', direction: 'write', databases: ['ods_*'] },
      ],
    });
    const { indexed } = await analyst.get(`datasources/registry/table?database=${schema}&table=a`);
    expect(indexed.toSorted()).toEqual(['id', 'updated_at']);

    const page = await pageOf(analyst);
    const confirm = (name) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
    const row = (status, table) => page.getByRole('row', { name: new RegExp(`^${status} ${schema}\\.${table} `) });
    const ended = (text) => see(page.getByText(text)).toBeVisible({ timeout: 120_000 });
    await page.goto('/new-task/');
    await button(page, 'Copy whole databases').click();
    await field(page, 'Tables').first().fill(`${schema}.*`);
    await page.keyboard.press('Enter');
    await field(page, 'Task name').fill('registry');
    await choose(page, 'Each run', 'Merges the rows that a cursor shows');
    await expectAccessible(page);
    await confirm('Review the plan');
    await see(page.getByText('1 table would fail.')).toBeVisible();
    await button(page, 'Change these choices').click();
    await choose(page, 'Schedule', 'Only when started by hand');
    await confirm('Review the plan');
    await see(button(page, 'Create and run')).not.toHaveAttribute('aria-disabled');
    await button(page, 'Create and run').click();
    await ended('1 of 3 tables did not succeed.');
    await see(row('Failed', 'bare')).toContainText('has no column updated_at');
    await expectAccessible(page);

    // The run's own error is that of the table with no cursor.
    await postgres(`ALTER TABLE ${schema}.b DROP note`);
    await button(page, 'Rerun').click();
    await ended('2 of 3 tables did not succeed.');
    await button(page, 'Accept and run').click();
    await confirm('Accept and run');
    await ended('1 of 2 tables did not succeed.');
    await see(row('Matched', 'b')).toBeVisible();
    await postgres(`ALTER TABLE ${schema}.bare ADD PRIMARY KEY (id), ADD updated_at timestamp`);
    await button(page, 'Rerun 1 failed table').click();
    await ended('1 table was checked against the source');

    await postgres(`DELETE FROM ${schema}.a WHERE id = 2`);
    await page.goto('/task/?name=registry');
    await see(page.getByText('repairs what differs')).toBeVisible();
    await button(page, 'Compare only').click();
    await ended('1 table differs from the source.');
    await button(page, 'Compare and repair').click();
    await confirm('Compare and repair');
    await ended('3 tables were checked against the source');
    expect(await countsIn(`ods_${schema}`)).toEqual({ a: 3, b: 4, bare: 0 });
  }, 400_000);

  test('replaces the last days of a MySQL table', async () => {
    const [source, copy] = [await shopOrders(), shopName()];
    const page = await begin(source);
    await choose(page, 'Target datasource', 'shop');
    await choose(page, 'Target database', /^lab$/);
    await nameTarget(page, copy);
    await page.getByRole('radio', { name: 'Replace the last days' }).check();
    await see(field(page, 'By the column').first()).toHaveValue('created_at');
    await field(page, 'Days before today').fill('10');
    await createAndRun(page);
    await published(page, 3);
    expect(await shop(`SELECT id FROM ${copy} ORDER BY id`)).toEqual(['1', '2', '3']);
  });

  test('writes a hash for each row to Redis', async () => {
    const source = await shopOrders();
    const page = await begin(source);
    await choose(page, 'Target datasource', 'cache');
    await see(page.getByRole('textbox', { name: /^key/ })).toHaveValue(`${source}:{id}`);
    await field(page, 'expire').fill('5m');
    await expectAccessible(page);
    await createAndRun(page);
    await published(page, 5);
  });
});
