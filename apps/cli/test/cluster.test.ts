import { mkdtempSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { hadoopSite } from '../../../libs/lab/src/xml.ts';
import { Cluster } from '../src/cluster/cluster.ts';
import { ConnectionsFile } from '../src/cluster/connections-file.ts';
import { Properties } from '../src/cluster/properties.ts';
import { withoutPasswords } from '../src/seatunnel/passwords.ts';

const scratch = mkdtempSync(join(tmpdir(), 'tidegate-cluster-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function folderOf(files: Record<string, string | Record<string, string>>) {
  const folder = mkdtempSync(join(scratch, 'f'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : hadoopSite(content));
  }
  return folder;
}

function clusterOf(files: Parameters<typeof folderOf>[0], variables = {}) {
  const folder = folderOf(files);
  const environment = { HADOOP_CONF_DIR: folder, SEATUNNEL_HOME: folder, HADOOP_USER_NAME: 'etl', ...variables };
  return new Cluster(new ConnectionsFile(undefined, environment), environment);
}

function refusalOf(ask: () => unknown) {
  try {
    return `answered ${JSON.stringify(ask())}`;
  } catch (error) {
    return `${(error as Error).message}. ${(error as { hint?: string }).hint}`;
  }
}

const HA = {
  'core-site.xml': { 'fs.defaultFS': 'hdfs://prod' },
  'hdfs-site.xml': {
    'dfs.nameservices': 'prod, old, lost',
    'dfs.ha.namenodes.prod': 'a,b',
    'dfs.namenode.rpc-address.prod.a': 'nn1.invalid:8020',
    'dfs.namenode.rpc-address.prod.b': 'nn2.invalid:8020',
    'dfs.namenode.http-address.prod.a': 'nn1.invalid:50070',
    'dfs.namenode.http-address.prod.b': '0.0.0.0:50071',
    'dfs.namenode.rpc-address.old': 'nn3.invalid:9000',
  },
};
const HIVE = {
  'hive-site.xml': {
    'hive.metastore.uris': 'thrift://m1.invalid:9083,thrift://m2.invalid:9083',
    'hive.server2.thrift.bind.host': 'hs2.invalid',
  },
};

describe("Hadoop's property rules", () => {
  function read(files: Record<string, string>, environment = {}) {
    const [folder, site] = [folderOf(files), new Properties(environment)];
    for (const name of Object.keys(files).filter((file) => file.endsWith('-site.xml'))) site.read(join(folder, name));
    return site;
  }
  const property = (name: string, value: string, more = '') =>
    `<property><name>${name}</name><value>${value}</value>${more}</property>`;
  const site = (...parts: string[]) =>
    `\n<?xml version="1.0"?><configuration xmlns:xi="http://www.w3.org/2001/XInclude">${parts.join('')}</configuration>`;

  test('a later value wins unless the earlier is final, and includes are read in place', () => {
    const properties = read({
      'core-site.xml': site(
        property('a', '1'),
        property('b', '1', '<final>true</final>'),
        `<!-- ${property('c', 'commented')} -->`,
        property(' fs.default.name ', '\n  <![CDATA[hdfs://x]]>\n'),
        '<xi:include href="more.xml"/><xi:include href="absent.xml"><xi:fallback/></xi:include>',
      ),
      'more.xml': site('<property name="d" value="a&amp;b"/>'),
      'hdfs-site.xml': site(property('a', '2'), property('b', '2'), property('d', '')),
    });
    expect(['a', 'b', 'c', 'd', 'fs.defaultFS'].map((name) => properties.get(name))).toEqual([
      '2',
      '1',
      undefined,
      'a&b',
      'hdfs://x',
    ]);
  });

  test('references lead to other properties and to the environment', () => {
    const values = {
      host: '${env.NN}',
      a: '${host}:${env.PORT:-9870}/${user.name}',
      loop: 'x${loop}',
      open: '${nothing}',
    };
    const properties = read({ 'core-site.xml': hadoopSite(values) }, { NN: 'n$&n', PORT: '' });
    expect(properties.get('a')).toBe(`n$&n:9870/${userInfo().username}`);
    expect(() => properties.get('loop')).toThrow('loop refers to itself');
    expect(() => properties.get('open')).toThrow('${nothing}, which is not set');
  });

  test('a broken file is named with its line, and is not quoted', () => {
    const message = refusalOf(() =>
      read({ 'hive-site.xml': '<configuration>\n<value>s3cret&</value></configuration>' }),
    );
    expect(message).toMatch(/hive-site.xml:2:\d+: this is not well-formed XML/);
    expect(message).not.toContain('s3cret');
    expect(() => read({ 'core-site.xml': site('<xi:include href="core-site.xml"/>') })).toThrow('in a circle');
  });
});

describe('HDFS', () => {
  test.each([
    [undefined, 'etl@nn1.invalid:50070,nn2.invalid:50071'],
    ['prod', 'etl@nn1.invalid:50070,nn2.invalid:50071'],
    ['NN2.invalid:8020', 'etl@nn1.invalid:50070,nn2.invalid:50071'],
    ['nn1.invalid', 'etl@nn1.invalid:50070,nn2.invalid:50071'],
    ['old', 'etl@nn3.invalid:9870'],
  ])('hdfs://%s', (authority, expected) => expect(clusterOf(HA).webhdfs(authority)).toBe(expected));

  test('a single NameNode, with HTTPS', () => {
    const cluster = clusterOf({
      'core-site.xml': { 'fs.defaultFS': 'hdfs://nn.invalid:8020/' },
      'hdfs-site.xml': { 'dfs.http.policy': 'HTTPS_ONLY', 'dfs.namenode.https-address': '0.0.0.0:50470' },
    });
    expect(cluster.webhdfs('nn.invalid:8020')).toBe('swebhdfs://etl@nn.invalid:50470');
  });

  test.each(['other.invalid:8020', 'nn1.invalid:9000', 'lost'])(
    '%s is not taken for a cluster that is known',
    (authority) => {
      const cluster = clusterOf({ ...HA, 'config/connections.yaml': 'hdfs: gateway.invalid:14000' });
      expect(refusalOf(() => cluster.webhdfs(authority))).toMatch(
        new RegExp(`^nothing names .*hdfs-site.xml.*"hdfs://${authority}: HOST:9870" to .*config/connections.yaml`),
      );
      expect(cluster.asFarAsKnown().webhdfs?.(authority)).toBeUndefined();
    },
  );

  test('a bare path needs a default HDFS', () => {
    const cluster = clusterOf({ 'core-site.xml': { 'fs.defaultFS': 'file:///' } });
    expect(refusalOf(() => cluster.webhdfs(undefined))).toMatch(/^nothing names the default HDFS.*sets fs.defaultFS/);
  });

  test("connections.yaml outranks the machine's files, and a step's own settings do too", () => {
    const cluster = clusterOf({
      ...HA,
      'config/connections.yaml':
        'hdfs: webhdfs://root@gateway.invalid:14000\nhdfs://far.invalid:8020: a.invalid:1, b.invalid:2',
    });
    expect(cluster.webhdfs('prod')).toBe('root@gateway.invalid:14000');
    expect(cluster.webhdfs('far.invalid')).toBe('etl@a.invalid:1,b.invalid:2');
    const files = [join(folderOf({ 'x.xml': { 'dfs.namenode.http-address.old': 'nn4.invalid:1' } }), 'x.xml')];
    expect(cluster.webhdfs('old', { files, user: 'ann' })).toBe('ann@nn4.invalid:1');
    expect(() => cluster.webhdfs('old', { files: [join(scratch, 'absent.xml')] })).toThrow('absent.xml cannot be read');
  });
});

describe('Hive', () => {
  test('comes from hive-site.xml, with the NameNodes of the default HDFS', () => {
    const expected = { host: 'hs2.invalid', user: 'etl', webhdfs: ['nn1.invalid:50070', 'nn2.invalid:50071'] };
    const cluster = clusterOf(HA, { HIVE_CONF_DIR: folderOf(HIVE) });
    expect(cluster.hive(undefined)).toEqual(expected);
    expect(cluster.hive('thrift://M2.invalid:9083')).toEqual(expected);
  });

  test('takes the transport, and Kerberos', () => {
    const withSettings = (settings: object) =>
      clusterOf({ 'hive-site.xml': { ...HIVE['hive-site.xml'], ...settings } }).hive(undefined);
    expect(
      withSettings({
        'hive.server2.transport.mode': 'HTTP',
        'hive.server2.thrift.http.port': '443',
        'hive.server2.use.SSL': 'true',
      }),
    ).toEqual({ host: 'hs2.invalid', port: '443', transport: 'http', tls: true, user: 'etl' });
    const kerberos = {
      'hive.server2.authentication': 'kerberos',
      'hive.server2.authentication.kerberos.principal': 'hive/_HOST@R',
    };
    expect(withSettings(kerberos)).toMatchObject({ auth: 'kerberos', principal: 'hive/_HOST@R' });
  });

  test("signs in with a file's keytab, unless the server has a password or an account of its own", () => {
    const kerberos = { kerberos_principal: 'etl@R', keytab_file: '/etl.keytab' };
    const withEntry = (url: string) =>
      clusterOf({ 'config/connections.yaml': `hive: ${url}` }).hive(undefined, { kerberos });
    expect(withEntry('hive://h')).toMatchObject({ auth: 'kerberos', ...kerberos });
    expect(withEntry('hive://u:p@h')).toMatchObject({ auth: 'plain', ...kerberos });
    expect(withEntry('hive://h?kerberos_principal=own')).not.toHaveProperty('keytab_file');
  });

  test("keeps its entry's keytab out of a converted job", () => {
    const { job, variables } = withoutPasswords({
      sources: [{ type: 'hive', connection: { keytab: 'BQI=' } }],
      sinks: [],
    });
    expect([job.sources[0]?.connection, variables]).toEqual([{ keytab: '${env:HIVE_KEYTAB}' }, ['HIVE_KEYTAB']]);
  });

  test("is never taken to be on the metastore's host, or in front of another metastore", () => {
    const unnamed = clusterOf({
      'hive-site.xml': { ...HIVE['hive-site.xml'], 'hive.server2.thrift.bind.host': '0.0.0.0' },
    });
    expect(refusalOf(() => unnamed.hive(undefined))).toMatch(/^nothing names the Hive server.*"hive: hive:.*bind.host/);
    expect(refusalOf(() => clusterOf(HIVE).hive('thrift://m3.invalid:9083'))).toContain(
      'Add the line "thrift://m3.invalid:9083: hive://',
    );
  });

  test('connections.yaml names a server for each metastore, and the default stands for only one', () => {
    const yaml =
      'hive: hive://a.invalid?webhdfs=nn.invalid:9870\nthrift://m2.invalid:9083: hive://ann:${env:SECRET}@b.invalid';
    const cluster = clusterOf({ 'config/connections.yaml': yaml }, { SECRET: 'p@/ss' });
    expect(cluster.hive('thrift://m1.invalid:9083')).toMatchObject({ host: 'a.invalid', user: 'etl' });
    expect(cluster.hive('thrift://m2.invalid:9083')).toMatchObject({
      host: 'b.invalid',
      user: 'ann',
      password: 'p@/ss',
    });
    expect(() => cluster.hive('thrift://m3.invalid:9083')).toThrow('nothing names the Hive server of the metastore');
    expect(cluster.webhdfs('nn.invalid:8020')).toBe('etl@nn.invalid:9870');
  });
});
