import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TidegateError } from '@tidegate/job';
import { labUrl } from '@tidegate/lab';
import { expect, onTestFinished, test, vi } from 'vitest';
import { webHdfsClient } from '../../../libs/connectors/src/files/webhdfs-client.ts';
import { connectionSchema } from '../../../libs/connectors/src/hive/connection.ts';
import { Session } from '../../../libs/connectors/src/hive/server/session.ts';
import { jobFile, newFolder } from '../harness.ts';
import { ENV, hiveFields, nameNodes, newAccount, realm, storeOf } from './realm.ts';

// A test may be the first to need a server.
vi.setConfig({ testTimeout: 900_000 });

async function sessionOn(server: string, fields: object) {
  const session = await Session.open(connectionSchema.parse({ ...(await hiveFields(server)), ...fields }));
  onTestFinished(() => session.close());
  return session;
}
const whoIs = async (session: Session) => (await session.query('select logged_in_user()')).join();

const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => 'it worked',
    ({ code, transient, message, hint }: TidegateError) =>
      `${code}${transient ? ' (transient)' : ''}: ${message} ${hint}`,
  );
const listAs = async (account: object) => (await storeOf(account)).list('/');
const settingsWith = (file: string, line: string) =>
  jobFile(readFileSync(file, 'utf8').replace('[libdefaults]', `[libdefaults]\n${line}`), 'krb5.conf');

test('says what is wrong with an account', async () => {
  const [outdated, removed, { account }] = [await newAccount(), await newAccount(), await newAccount()];
  await realm.run('kadmin.local', 'cpw', '-randkey', outdated.name);
  await realm.run('kadmin.local', 'delprinc', removed.name);
  expect(await failureOf(listAs(outdated.account))).toMatch(
    /^access_denied: .*Preauthentication failed.*Export it again/,
  );
  expect(await failureOf(listAs(removed.account))).toMatch(/^access_denied: .*The KDC does not know this account/);
  expect(await failureOf(listAs({ kerberos_principal: 'etl', keytab_file: '/nonexistent' }))).toMatch(
    /^bad_job: Cannot read keytab_file/,
  );
  expect(await failureOf(listAs({ ...account, krb5_file: settingsWith(ENV.KRB5_CONFIG, '') }))).toBe('it worked');
  const realmless = jobFile('[libdefaults]\ndns_lookup_kdc = false\ndns_canonicalize_hostname = false\n');
  expect(await failureOf(listAs({ ...account, krb5_file: realmless }))).toMatch(/Cannot find KDC.*List the realm/);
});

test('says what is wrong with a server', async () => {
  const { account } = await newAccount();
  const plain = { auth: 'plain', principal: undefined };
  const cases: [string, object, RegExp][] = [
    ['hive-kerberos', plain, /probably requires Kerberos.*kerberos_principal/],
    ['hive-kerberos-http', plain, /requires Kerberos.*kerberos_principal/],
    ['hive-kerberos', {}, /requires Kerberos, and there is no keytab and no valid ticket/],
    ['hive-kerberos', { ...account, principal: 'nobody/_HOST' }, /Server nobody\/localhost@LAB.TEST not found/],
    ['hive-kerberos', { ...account, principal: 'hdfs/_HOST' }, /refused the Kerberos ticket.*hdfs\/localhost/],
    ['hive-kerberos-http', { ...account, principal: 'hdfs/_HOST' }, /refused the Kerberos ticket.*hdfs\/localhost/],
    ['hive-kerberos-conf', account, /^unsupported: .*auth-conf/],
    ['hive', { ...account, principal: 'hive/localhost' }, /does not take Kerberos/],
  ];
  for (const [server, fields, expected] of cases)
    expect.soft(await failureOf(sessionOn(server, fields))).toMatch(expected);
  expect(await failureOf(listAs({}))).toMatch(/WebHDFS at .* requires Kerberos, and there is no keytab/);
});

test('names a clock that is off, and a KDC that is down', async () => {
  const [{ account }, kdc] = [await newAccount(), await realm.startKdc('+2h')];
  onTestFinished(() => kdc.stop());
  const [strict, following] = ['kdc_timesync = 0', ''].map((line) => ({
    ...account,
    krb5_file: settingsWith(kdc.settingsFile, line),
  }));
  expect(await failureOf(listAs(strict ?? {}))).toMatch(/cannot sign in.*Clock skew too great.*NTP/);
  // By default the library follows the KDC's clock, and then the server disagrees.
  expect(await failureOf(listAs(following ?? {}))).toMatch(/refused the Kerberos ticket.*Clock skew too great/);
  expect(await failureOf(sessionOn('hive-kerberos', following ?? {}))).toMatch(
    /refused the Kerberos ticket.*its clock/,
  );
  await kdc.stop();
  expect(await failureOf(listAs(strict ?? {}))).toMatch(/^connection_failed \(transient\): .*Cannot contact any KDC/);
});

test('work goes on after its tickets have expired', async () => {
  const { name, account } = await newAccount('-maxlife', '15s');
  const sessions = [await sessionOn('hive-kerberos', account), await sessionOn('hive-kerberos-http', account)];
  const store = await storeOf(account);
  const ticketsIssued = () =>
    readFileSync(realm.logFile, 'utf8').match(new RegExp(`AS_REQ.*ISSUE.* ${name}@`, 'g'))?.length ?? 0;
  await store.upload(jobFile('before'), `/tmp/${name}`, '600');
  const before = ticketsIssued();
  await sleep(17_000);
  expect(await text(await store.read(`/tmp/${name}`))).toBe('before');
  for (const session of sessions) expect(await whoIs(session)).toBe(name);
  expect(ticketsIssued()).toBeGreaterThan(before);
});

test('accounts at work together stay apart', async () => {
  const accounts = [await newAccount(), await newAccount(), await newAccount()];
  await Promise.all(
    accounts.map(async ({ name, account }) => {
      const store = await storeOf(account);
      await store.upload(jobFile(name), `/tmp/${name}`, '600');
      const reads = Array.from({ length: 10 }, async () => text(await store.read(`/tmp/${name}`)));
      expect(new Set(await Promise.all(reads))).toEqual(new Set([name]));
      expect(await whoIs(await sessionOn('hive-kerberos', account))).toBe(name);
    }),
  );
  const [first, second] = accounts;
  const read = (await storeOf(second?.account ?? {})).read(`/tmp/${first?.name}`);
  expect(await failureOf(read)).toMatch(
    new RegExp(`^access_denied: HDFS denies "${second?.name}@.*user=${second?.name}`),
  );
});

test("a wrong keytab gets no ticket from a right one, nor from the machine's", async () => {
  const { name, account: outdated } = await newAccount();
  const [file, cache] = [join(newFolder(), 'keytab'), join(newFolder(), 'tickets')];
  await realm.run('kadmin.local', 'ktadd', '-k', file, name);
  await realm.run('kinit', '-c', cache, '-kt', file, name);
  Object.assign(process.env, { KRB5CCNAME: cache, KRB5_CLIENT_KTNAME: file, KRB5_KTNAME: file });
  onTestFinished(() => void Object.assign(process.env, ENV));
  expect(await failureOf(listAs({}))).toBe('it worked');
  expect(await failureOf(listAs({ kerberos_principal: name, keytab_file: file }))).toBe('it worked');
  expect(await failureOf(listAs(outdated))).toMatch(/Preauthentication failed/);
  // A keytab that is exported anew is picked up.
  const store = await storeOf({ kerberos_principal: name, keytab_file: file });
  writeFileSync(file, Buffer.from(outdated.keytab, 'base64'));
  expect(await failureOf(store.list('/'))).toMatch(/Preauthentication failed/);
});

async function mock(answer: (request: IncomingMessage, response: ServerResponse) => void) {
  const tokens: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    answer(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { address: `localhost:${(server.address() as AddressInfo).port}`, tokens };
}

test('a token goes only to the NameNode that asked for it, and only once', async () => {
  const { account } = await newAccount();
  const dataNode = await mock(({ url }, response) =>
    url?.includes('asks') ? response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end() : response.end('data'),
  );
  const nameNode = await mock(({ url = '', headers }, response) => {
    const next = url.includes('gateway') ? headers.host : dataNode.address;
    if (!headers.authorization) response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end();
    else if (url.includes('gateway') && url.includes('delegation')) response.end('own data');
    else response.writeHead(307, { location: `http://${next}${url}&delegation=SECRET` }).end();
  });
  const store = await storeOf(account, { nameNodes: [nameNode.address] });
  expect(await text(await store.read('/gateway'))).toBe('own data');
  expect(await text(await store.read('/file'))).toBe('data');
  expect(await failureOf(store.read('/asks'))).toMatch(/^access_denied: (?!.*SECRET)/);
  expect(dataNode.tokens).toEqual([undefined, undefined]);
  expect(nameNode.tokens.map((token) => token?.slice(0, 9))).toEqual([undefined, ...Array(4).fill('Negotiate')]);
  expect(new Set(nameNode.tokens).size).toBe(5);
});

test('reads and writes share one delegation token, until it is cancelled', async () => {
  const { name, account } = await newAccount();
  const [store, path] = [await storeOf(account), `/tmp/${name}`];
  const sent: URL[] = [];
  const note = ({ request }) => void sent.push(new URL(request.path, `http://${request.getHeader('host')}`));
  subscribe('http.client.request.start', note);
  onTestFinished(() => void unsubscribe('http.client.request.start', note));
  const tokens = () => [...new Set(sent.flatMap(({ searchParams }) => searchParams.getAll('delegation')))];
  await store.upload(jobFile('rows'), path, '600');
  const before = tokens().length;
  for (let reads = 0; reads < 3; reads++) expect(await text(await store.read(path))).toBe('rows');
  expect(tokens()).toHaveLength(before);

  const token = sent.findLast(({ searchParams }) => searchParams.has('delegation'))!.searchParams.get('delegation')!;
  const client = webHdfsClient(
    { nameNodes: await nameNodes(), user: name, kerberos: account },
    AbortSignal.timeout(60_000),
  );
  await client.onActive({ method: 'PUT', path: '/', query: { op: 'CANCELDELEGATIONTOKEN', token } }, text);
  expect(await text(await store.read(path))).toBe('rows');
  expect(tokens()).toHaveLength(before + 1);
});

test('an HDFS without Kerberos still takes the user name', async () => {
  const { name, account } = await newAccount();
  const store = await storeOf(account, { nameNodes: [new URL(await labUrl('hdfs')).host], user: name });
  expect(await failureOf(store.makeFolder(`/${name}`, '755'))).toContain(`user=${name}`);
});
