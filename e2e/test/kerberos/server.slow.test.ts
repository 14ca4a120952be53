import { readFileSync } from 'node:fs';
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { allowRefusal, expectAccessible, hasNoBrowser, pageOf, see } from '../console/browser.ts';
import { button, choose, field } from '../console/controls.ts';
import { newFolder, parquetFolder } from '../harness.ts';
import { type Client, type Platform, startPlatform } from '../platform/platform.ts';
import { ENV, hiveFields, newAccount, ownerOf, realm } from './realm.ts';

let platform: Platform, admin: Client, root: string;

beforeAll(async () => {
  root = `${await labUrl('hdfs-kerberos')}/tmp`;
  // The machine has a keytab and tickets of its own.
  const own = { KRB5CCNAME: `FILE:${newFolder()}/tickets`, KRB5_CLIENT_KTNAME: realm.keytabOf('etl') };
  await realm.run('kinit', '-c', own.KRB5CCNAME, '-kt', own.KRB5_CLIENT_KTNAME, 'etl');
  ({ platform, admin } = await startPlatform({ ...ENV, ...own, TIDEGATE_STALL_SECONDS: undefined }));
});
afterAll(() => platform.close());

const tried = async (type: string, connection: object, name?: string) =>
  JSON.stringify((await admin.send('POST', 'test-connection', { type, connection, name })).body);

test('runs at the same time write each as its own datasource, whose keytab is never shown', async () => {
  const accounts = [await newAccount(), await newAccount()];
  const folder = await parquetFolder('select 1 as a');
  await admin.post('datasources', { name: 'local', type: 'file', connection: { root: folder } });
  for (const { name, account } of accounts) {
    expect(await tried('file', { root, ...account })).toContain('product');
    const stored = await admin.post('datasources', { name, type: 'file', connection: { root, ...account } });
    expect(stored).toMatchObject({ hasKeytab: true, hasPassword: false });
    const sources = [{ type: 'file', connection: 'local', path: '.', format: 'parquet' }];
    const sinks = [{ type: 'file', connection: name, path: name, format: 'parquet', mode: 'overwrite', scope: 'all' }];
    await admin.post('tasks', { definition: { name, sources, sinks } });
  }
  expect((await platform.command(['rotate-keys']).ended).stdout).toContain('first key: 2.');
  await Promise.all(accounts.map(({ name }) => admin.load(name)));
  const tables = await platform.sql(
    `SELECT query_to_xml(format('TABLE %I', tablename), true, false, '')::text FROM pg_tables WHERE schemaname = 'public'`,
  );
  const everything = JSON.stringify([tables, admin.heard, platform.servers[0]?.output()]);
  expect(everything).not.toContain('delegation=');
  for (const { name, account } of accounts) {
    expect(await ownerOf(`/tmp/${name}`)).toBe(name);
    expect(everything).not.toContain(account.keytab.slice(-60));
  }
}, 600_000);

test("a datasource cannot use the machine's tickets, keytab or files", async () => {
  const hive = await hiveFields('hive-kerberos');
  for (const account of [{}, { kerberos_principal: 'etl' }]) {
    expect(await tried('file', { root, ...account })).toContain('the datasource has no keytab');
    expect(await tried('hive', { ...hive, ...account })).toContain('the datasource has no keytab');
  }
  for (const file of [{ keytab_file: realm.keytabOf('etl') }, { krb5_file: ENV.KRB5_CONFIG }])
    expect(await tried('hive', { ...hive, kerberos_principal: 'etl', ...file })).toContain('cannot name this file');
});

test('a stored keytab is kept only for the same servers', async () => {
  const { name, account } = await newAccount();
  const { connection } = await admin.post('datasources', {
    name,
    type: 'hive',
    connection: { ...(await hiveFields('hive-kerberos')), ...account },
  });
  expect(await tried('hive', { ...connection, timeout: 100 }, name)).toContain('Apache Hive');
  for (const change of [{ webhdfs: ['localhost:1'] }, { port: 1 }, { principal: 'hdfs/_HOST' }])
    expect(await tried('hive', { ...connection, ...change }, name)).toContain('the keytab must be given again');
  expect(await admin.ok('PATCH', `datasources/${name}`, { connection: { ...connection, keytab: '' } })).toMatchObject({
    hasKeytab: false,
  });
});

test('an imported file gives a datasource that waits for its keytab', async () => {
  const own =
    'use_kerberos = true, kerberos_principal = "etl@R", kerberos_keytab_path = "/etl.keytab", krb5_path = "/k"';
  const text = `env { job.mode = BATCH }
    source { Jdbc { url = "jdbc:hive2://localhost:1/default;principal=hive/_HOST@R", query = "select * from d.t", ${own} } }
    sink { LocalFile { path = "${newFolder()}", file_format_type = parquet } }`;
  const { connections, files } = await admin.post('imports', { files: [{ name: 'job.conf', text }] });
  expect(files[0].problem).toBeFalsy();
  const { datasource } = connections.find(({ type }) => type === 'hive');
  expect(await admin.get(`datasources/${datasource}`)).toMatchObject({
    hasKeytab: false,
    connection: { auth: 'kerberos', kerberos_principal: 'etl@R' },
  });
});

test.skipIf(hasNoBrowser)(
  'the console takes a keytab as a file',
  async () => {
    const [{ name, file }, { port }, page] = [
      await newAccount(),
      await hiveFields('hive-kerberos'),
      await pageOf(admin),
    ];
    await page.goto('/datasources/');
    await button(page, 'Add a datasource').click();
    await page.getByRole('dialog').getByLabel(/^Name/).fill(name);
    await choose(page, 'Type', 'Hive');
    await page.getByLabel(/^Host/).fill('localhost');
    await field(page, 'Port').fill(String(port));
    await choose(page, 'Authentication', 'kerberos');
    await field(page, 'Kerberos principal').fill(name);
    const upload = (buffer: Buffer) =>
      page.locator('input[type=file]').setInputFiles({ name: 'etl.keytab', mimeType: '', buffer });
    await upload(Buffer.from('not a keytab'));
    allowRefusal(page, 400);
    await button(page, 'Test the connection').click();
    await see(page.getByText(/another kind of file/)).toBeVisible();
    await upload(readFileSync(file));
    await button(page, 'Test the connection').click();
    await see(page.getByText(/Apache Hive/)).toBeVisible();
    await expectAccessible(page);
    await button(page, 'Save').click();
    await button(page, `Edit: ${name}`).click();
    await see(page.getByText('Stored; choose a file to replace it')).toBeVisible();
    await button(page, 'Remove the keytab').click();
    await button(page, 'Save').click();
    await see(page.getByRole('dialog')).toHaveCount(0);
    expect((await admin.get(`datasources/${name}`)).hasKeytab).toBe(false);
  },
  600_000,
);
