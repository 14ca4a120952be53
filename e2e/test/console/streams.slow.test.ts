import { kuduCommand, labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeKudu } from '../../../libs/connectors/test/kudu/support.ts';
import { newTable, sql } from '../harness.ts';
import { IMPALA_DATABASE, impalaUrl, newImpalaTable } from '../impala.ts';
import { JavaClient } from '../kafka/java-client.ts';
import { addDatasources } from '../platform/fixtures.ts';
import { startPlatform } from '../platform/platform.ts';
import { addStream } from '../platform/stream-fixtures.ts';
import { expectAccessible, hasNoBrowser, pageOf, see } from './browser.ts';
import { button, choose, field, link, settle } from './controls.ts';

const click = (id: number) => JSON.stringify({ id, url: `/page/${id}`, at: 1_769_853_600_000 + id });

describe.skipIf(hasNoBrowser)('streams and their datasources', () => {
  let platform, admin, java: JavaClient;

  beforeAll(async () => {
    ({ platform, admin } = await startPlatform());
    await addDatasources(admin);
    java = await JavaClient.start(await labUrl('kafka'));
  });
  afterAll(() => Promise.all([platform.close(), java.close()]));

  async function addDatasource(name: string, type: string, url: string) {
    const page = await pageOf(admin);
    await page.goto('/datasources/');
    await button(page, 'Add a datasource').click();
    await page.getByRole('textbox', { name: 'Name', exact: true }).fill(name);
    await choose(page, 'Type', type);
    await expectAccessible(page);
    await page.getByText('Paste a URL').click();
    await page.getByLabel('Connection URL').fill(url);
    await button(page, 'Test the connection').click();
    await see(page.getByText('Connected to')).toBeVisible();
    await button(page, 'Save').click();
    await see(page.getByRole('row', { name })).toContainText(new URL(url).host);
  }

  test('an analyst makes a stream from Kafka, watches it, stops it and moves its position', async () => {
    const [topic, table] = [await java.createTopic({ partitions: 1 }), await newTable()];
    await java.produce(topic, [click(1), click(2), click(3)]);
    await addDatasource('bus', 'Kafka', await labUrl('kafka'));
    const grants = [
      { datasource: 'bus', direction: 'read', databases: [topic] },
      { datasource: 'reports', direction: 'write', databases: ['ads'] },
    ];
    const page = await pageOf(await admin.invite('analyst', { grants }));
    await page.goto('/new-task/');
    await see(page.getByRole('group', { name: 'Topics' }).getByRole('button')).toHaveText([topic]);
    await button(page, topic).click();
    await see(page.getByRole('table', { name: 'Its newest records' })).toContainText('/page/3');
    await see(field(page, 'Type of id')).toHaveValue('bigint');
    await settle(page, 'Type of at', 'timestamp');
    await settle(page, 'Time format of at', 'epoch_millis');
    await settle(page, 'Name of url', 'page');
    await expectAccessible(page);
    await button(page, 'Next').click();
    await settle(page, 'Target table', table.replace('ads.', ''));
    await see(field(page, 'Table for rejects')).toHaveValue(`${table}_rejects`);
    await expectAccessible(page);
    await button(page, 'Next').click();
    await settle(page, 'Batch interval', '1h');
    await field(page, 'Lag limit, in records').fill('2');
    await expectAccessible(page);
    await button(page, 'Next').click();
    await field(page, 'Task name').fill('clicks');
    await see(button(page, 'Create and start')).not.toHaveAttribute('aria-disabled');
    await expectAccessible(page);
    await button(page, 'Create').click();

    const state = page.getByRole('status', { name: 'Stream' });
    const figure = (name: string) => page.getByRole('group', { name, exact: true });
    const tab = (name: string) => page.getByRole('tab', { name }).click();
    await see(state).toHaveText('Stopped');
    await see(button(page, 'Run now')).toHaveCount(0);
    await button(page, 'Start').click();
    await see(state).toHaveText('Running');
    await see(figure('Rows written')).toContainText('Of 3 read');

    // They wait for a batch that is an hour away, until a restart runs one at once.
    await java.produce(topic, [click(4), '{"id":"five"}', click(6)]);
    await see(figure('Lag')).toContainText('3 records');
    await see(state).toContainText('Lagging');
    await expectAccessible(page);
    await link(page, 'Overview').click();
    await see(page.getByRole('listitem').filter({ hasText: 'clicks' })).toContainText('Waiting now: 3 records');
    await expectAccessible(page);
    await link(page, 'Open stream').click();
    await button(page, 'Restart').click();
    await see(figure('Lag')).toContainText('0 records');
    await button(page, 'Batch 2').click();
    await see(
      page
        .getByRole('dialog')
        .getByRole('row', { name: /Matched.*Row count/ })
        .first(),
    ).toBeVisible();
    await expectAccessible(page);
    await page.keyboard.press('Escape');
    await tab('Rejects');
    await see(page.getByRole('table', { name: 'Recent rejects' })).toContainText(/Partition 04.*"five"/);
    await expectAccessible(page);

    await tab('Position');
    await see(button(page, 'Reset')).toHaveAttribute('aria-description', 'Stop the stream first.');
    await button(page, 'Stop').click();
    await see(state).toHaveText('Stopped');
    expect(await sql(`SELECT id, page, toUnixTimestamp64Milli(at) % 1000 FROM ${table} ORDER BY id`)).toEqual(
      [1, 2, 3, 4, 6].map((id) => `${id}\t/page/${id}\t${id}`),
    );
    expect(await sql(`SELECT record FROM ${table}_rejects`)).toEqual(['{"id":"five"}']);
    await button(page, 'Reset').click();
    await field(page, 'New position').fill(`${topic}:0=5`);
    await page.getByLabel('Add them a second time').check();
    await expectAccessible(page);
    await button(page, 'Reset position').click();
    await see(page.getByRole('table', { name: 'Position' }).getByText(`${topic}:0=5`)).toHaveCount(2);
    await sql(`DROP TABLE ${table}_rejects`);

    const viewing = await pageOf(await admin.invite('viewer'));
    await viewing.goto('/task/?name=clicks&tab=rejects');
    await see(viewing.getByRole('table', { name: 'Recent rejects' })).toContainText('Hidden');
    await see(button(viewing, 'Start')).toHaveAttribute('aria-disabled');
  }, 400_000);

  test('an imported SeaTunnel stream prints its batches', async () => {
    const text = `spark { spark.streaming.batchDuration = 1 }
      input { fakeStream { content = ["tick"], rate = 2 } }
      filter {}
      output { stdout {} }`;
    const page = await pageOf(admin);
    await page.goto('/import/');
    await page
      .getByLabel('Choose files')
      .setInputFiles({ name: 'ticks.conf', mimeType: 'text/plain', buffer: Buffer.from(text) });
    await see(page.getByRole('row', { name: 'ticks.conf' })).toContainText('ReadyStream');
    await expectAccessible(page);
    await button(page, 'Create 1 task').click();
    await link(page, 'ticks').click();
    await button(page, 'Start').click();
    await page.getByRole('tab', { name: 'Output' }).click();
    await see(page.getByRole('group', { name: /^Output of batch/ }).first()).toContainText('tick');
    await expectAccessible(page);
    await button(page, 'Stop').click();
    await see(page.getByRole('status', { name: 'Stream' })).toHaveText('Stopped');
  }, 400_000);

  test('a changed column of a joined table stops a stream until it is accepted', async () => {
    const sizes = await newTable('(id Int32, size Int16) ENGINE = MergeTree ORDER BY id', '(1, 7)');
    const table = await newTable('(at Int64, size Int64) ENGINE = MergeTree ORDER BY at');
    const definition = {
      name: 'drifting',
      stream: { every: '2s' },
      schema_drift: 'stop',
      sources: [
        { type: 'fakestream', name: 'ticks', metadata: { at: 'offset' } },
        { type: 'clickhouse', name: 'sizes', connection: 'reports', table: sizes },
      ],
      transforms: [{ type: 'sql', query: 'select at, size from ticks cross join sizes' }],
      sinks: [{ type: 'clickhouse', connection: 'reports', table, mode: 'append' }],
    };
    const stream = await addStream(admin, definition);
    await stream.start();
    await stream.advances();
    await stream.stop();
    await sql(`ALTER TABLE ${sizes} MODIFY COLUMN size Int32`);
    const page = await pageOf(admin);
    await page.goto('/task/?name=drifting');
    await button(page, 'Start').click();
    await see(page.getByRole('status', { name: 'Stream' })).toHaveText('Failed');
    await expectAccessible(page);
    await button(page, 'Accept and restart').click();
    await see(page.getByRole('dialog').getByRole('row', { name: /size Widened/ })).toBeVisible();
    await expectAccessible(page);
    await page.getByRole('dialog').getByRole('button', { name: 'Accept and restart' }).click();
    await see(page.getByRole('status', { name: 'Stream' })).toHaveText('Running');
  }, 400_000);

  describeKudu('from Impala', () => {
    test('a table, and then its whole database, go into Kudu with a stated key', async () => {
      const source = await newImpalaTable('(id bigint, note string)', "7, 'seven'");
      const [kudu, name] = [await labUrl('kudu'), source.split('.')[1]];
      await addDatasource('impala', 'Impala', await impalaUrl());
      await addDatasource('tablets', 'Kudu', kudu);
      const grants = [
        { datasource: 'impala', direction: 'read', databases: [IMPALA_DATABASE] },
        { datasource: 'tablets', direction: 'write', databases: ['ods_*'] },
      ];
      const page = await pageOf(await admin.invite('analyst', { grants }));
      async function runInto(target: string) {
        await see(button(page, 'Create and run')).not.toHaveAttribute('aria-disabled');
        await expectAccessible(page);
        await button(page, 'Create and run').click();
        await see(page).toHaveURL(/\/run\//);
        await admin.end({ id: new URL(page.url()).searchParams.get('id') });
        expect(await kuduCommand(kudu, ['table', 'scan'], target)).toContain('(int64 id=7, string note="seven")');
        await kuduCommand(kudu, ['table', 'delete'], target);
      }

      await page.goto('/new-task/');
      await button(page, source).click();
      await button(page, 'Next').and(page.locator(':not([aria-disabled])')).click();
      await see(page.getByText(`In Kudu: impala::ods_${source}`)).toBeVisible();
      await see(page.getByText('The source declares no key')).toBeVisible();
      await expectAccessible(page);
      await settle(page, 'Primary key', 'id');
      await button(page, 'Skip to review').click();
      await runInto(`impala::ods_${source}`);

      await page.goto('/new-task/');
      await button(page, 'Copy whole databases').click();
      await settle(page, 'Tables', `${IMPALA_DATABASE}.*`);
      await field(page, 'Names in Kudu').fill('impala::ods_${database}.all_${table}');
      await settle(page, 'Primary key', 'id');
      await expectAccessible(page);
      await button(page, 'Review the plan').click();
      await runInto(`impala::ods_${IMPALA_DATABASE}.all_${name}`);
    }, 600_000);
  });
});
