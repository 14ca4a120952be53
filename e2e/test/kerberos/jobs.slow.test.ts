import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { labUrl } from '@tidegate/lab';
import { beforeAll, expect, test } from 'vitest';
import { hadoopSite } from '../../../libs/lab/src/xml.ts';
import { cli, fileJob, jobFile, load, newFolder, newTable, parquetFolder, run, sql } from '../harness.ts';
import { askHive, ENV, hiveFields, nameNodes, newAccount, ownerOf, realm, unique } from './realm.ts';

const ROWS = "select range::bigint as id, 'n' || range as name from range(3)";
const etl = { kerberos_principal: 'etl', keytab_file: realm.keytabOf('etl') };
const table = `default.${unique('t')}`;

/** Loads a source into ClickHouse, and returns the rows there. */
async function rowsOf(source: object) {
  const target = await newTable();
  const report = await load({ ...(await fileJob('', target)), sources: [source] });
  return { route: report.route, rows: await sql(`SELECT * FROM ${target} ORDER BY 1`) };
}
const THREE = ['0\tn0', '1\tn1', '2\tn2'];

beforeAll(async () => {
  const sink = { type: 'hive', connection: await labUrl('hive-kerberos'), table, mode: 'overwrite', scope: 'all' };
  const sources = [{ type: 'file', path: await parquetFolder(ROWS), format: 'parquet' }];
  await load({ name: table, sources, sinks: [sink] });
});

test('the Hive sink writes as the principal', async () => {
  expect(await askHive(`SELECT * FROM ${table}`)).toEqual(['0|n0', '1|n1', '2|n2']);
  expect(await ownerOf(`/warehouse/${table.replace('default.', '')}/*`)).toBe('etl');
});

test.each([
  ['direct', { table }],
  ['cluster', { query: `select id, concat(name, '') as name from ${table}`, route: 'cluster' }],
  ['rows', { table, route: 'rows' }],
])(
  'the Hive source takes the %s route',
  async (route, options) => {
    const loaded = await rowsOf({ type: 'hive', connection: await labUrl('hive-kerberos'), ...options });
    expect([JSON.stringify(loaded.route), loaded.rows]).toEqual([expect.stringContaining(`"${route}"`), THREE]);
  },
  600_000,
);

test.each([
  ['hive', 'hive-kerberos-http', { route: 'rows' }],
  ['impala', 'hive-kerberos', {}],
])(
  'a %s source signs in to %s',
  async (type, server, options) => {
    const { name, account } = await newAccount();
    const { host, port, transport, principal } = await hiveFields(server);
    const connection = { host, port, transport, principal, ...account };
    expect((await rowsOf({ type, connection, query: 'select logged_in_user() as who', ...options })).rows).toEqual([
      name,
    ]);
  },
  600_000,
);

test('files are written to and read from an HA pair', async () => {
  const { name, account } = await newAccount();
  const place = {
    type: 'file',
    connection: { root: `${await labUrl('hdfs-kerberos')}/tmp`, ...account },
    path: name,
    format: 'parquet',
  };
  const sources = [{ type: 'file', path: await parquetFolder(ROWS), format: 'parquet' }];
  const report = await load({ name, sources, sinks: [{ ...place, mode: 'overwrite', scope: 'all' }] });
  expect(JSON.stringify(report)).not.toMatch(/delegation|Negotiate/i);
  expect(await ownerOf(`/tmp/${name}`)).toBe(name);
  expect((await rowsOf(place)).rows).toEqual(THREE);
});

test('a keytab that fails on HDFS is an error, and no reason to read rows', async () => {
  const { name, account } = await newAccount();
  await realm.run('kadmin.local', 'cpw', '-randkey', name);
  const local = unique('t');
  const connection = { ...(await hiveFields('hive')), webhdfs: await nameNodes(), ...account };
  const { error } = await run({
    ...(await fileJob('', await newTable())),
    name: local,
    sources: [{ type: 'hive', connection, query: 'select 1 + 1 as a' }],
  });
  expect(error?.message).toMatch(/cannot sign in to WebHDFS.*Preauthentication failed/);
});

test("the command runs a SeaTunnel file by the cluster's site files, with its keytab or the user's ticket", async () => {
  const [folder, { port }, [standby = '', active = '']] = [
    newFolder(),
    await hiveFields('hive-kerberos'),
    await nameNodes(),
  ];
  const site = {
    'fs.defaultFS': 'hdfs://lab',
    'dfs.nameservices': 'lab',
    'dfs.ha.namenodes.lab': 'a,b',
    'dfs.namenode.http-address.lab.a': standby,
    'dfs.namenode.http-address.lab.b': active,
    'hive.server2.thrift.bind.host': 'localhost',
    'hive.server2.thrift.port': String(port),
    'hive.server2.authentication': 'KERBEROS',
    'hive.server2.authentication.kerberos.principal': `hive/_HOST@${realm.name}`,
  };
  writeFileSync(join(folder, 'core-site.xml'), hadoopSite(site));
  const launch = (options: string, env: object) =>
    cli(
      [
        'run',
        jobFile(
          `env { job.mode = BATCH }\nsource { Hive { table_name = "${table}"\n${options} } }\nsink { Console {} }`,
          'job.conf',
        ),
      ],
      {
        ...ENV,
        HADOOP_CONF_DIR: folder,
        HIVE_CONF_DIR: folder,
        ...env,
      },
    );
  const own = `kerberos_principal = etl, kerberos_keytab_path = "${etl.keytab_file}", krb5_path = "${ENV.KRB5_CONFIG}"`;
  const cache = `FILE:${join(folder, 'tickets')}`;
  await realm.run('kinit', '-c', cache, '-kt', etl.keytab_file, 'etl');
  for (const { code, stdout, stderr } of [
    await launch(own, { KRB5_CONFIG: '/nonexistent' }),
    await launch('', { KRB5CCNAME: cache }),
  ])
    expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout: expect.stringContaining('n2') });
  expect((await launch('', {})).stderr).toMatch(/requires Kerberos, and there is no keytab and no valid ticket/);
  expect((await launch(own, { NODE_PATH: '' })).stderr).toMatch(/"kerberos" is not installed[^]*npm install/);
}, 600_000);
