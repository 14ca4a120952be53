// Real files of streams, Kudu and Impala, with only their addresses and names changed.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { labUrl } from '@tidegate/lab';
import { describe, expect, onTestFinished, test } from 'vitest';
import { jobFile, newTable, sql, startCli } from './harness.ts';
import { IMPALA_DATABASE, impalaUrl, newImpalaTable } from './impala.ts';
import { JavaClient, uniqueName } from './kafka/java-client.ts';
import { column, describeKudu, newTarget } from './kudu-sink/tables.ts';
import { until } from './platform/platform.ts';
import { clickHouseHost, corpusFile, hasCorpus, loadConf, readdressed, v1 } from './seatunnel.ts';

const MERGE_TREE = 'ENGINE = MergeTree ORDER BY tuple()';
const moved = async (name: string, names: Record<string, string>) =>
  readdressed(corpusFile(name), await clickHouseHost(), 'etl', names);

function start(text: string, ...args: string[]) {
  const { child, ended } = startCli(['run', jobFile(text, `${uniqueName('job')}.conf`), ...args], { TZ: 'UTC' });
  onTestFinished(() => void child.kill('SIGKILL'));
  let heard = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (heard += String(chunk)));
  const hears = (pattern: RegExp) =>
    until(() => {
      if (child.exitCode !== null) throw new Error(heard);
      return pattern.test(heard);
    }, String(pattern));
  return { hears, stop: () => (child.kill('SIGINT'), ended) };
}

test('fakestream -> split -> stdout prints a batch every 5 seconds until it is stopped', async () => {
  const stream = start(
    v1({
      spark: 'spark.streaming.batchDuration = 5',
      input: 'fakestream { content = ["Hello World, tidegate"], rate = 2 }',
      filter: 'split { fields = ["msg", "name"], delimiter = "," }',
    }),
  );
  await stream.hears(/(Z {2}\d+ rows[^]*){4}/);
  const { code, stdout, stderr } = await stream.stop();
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Hello World +\| tidegate/)]);
  // At 2 rows a second, the rows of a batch tell its length.
  const rows = [...stderr.matchAll(/Z {2}(\d+) rows/g)].map(([, count]) => Number(count));
  expect(Math.abs(rows[2] + rows[3] - 20)).toBeLessThanOrEqual(4);
});

describe.skipIf(!hasCorpus)('real files', () => {
  test('Kafka JSON goes into ClickHouse once, though keys are missing, and again after a restart', async () => {
    const java = await JavaClient.start(await labUrl('kafka'));
    onTestFinished(() => java.close());
    const topic = await java.createTopic({ partitions: 2 });
    await java.produce(topic, ['{"act":"before the first start"}']);
    const table = await newTable(
      `(act String, b_t String, b_v String, bro String, c_i String, c_p String, s_t DateTime, c_t Int64, cit String, cou String DEFAULT 'cn', url String, ref String, u_i UInt64, other UInt8) ${MERGE_TREE}`,
    );
    const group = uniqueName('group');
    const names = {
      'topics = "small"': `topics = "${topic}"`,
      'table = "small"': `table = "${table.slice(4)}"`,
      clickhouse_small: group,
    };
    const text = (await moved('v1-kafka-json-clickhouse-retry.conf', names)).replace(
      /(bootstrap\.servers = ).*/,
      `$1"${new URL(await labUrl('kafka')).host}"`,
    );
    const name = jobFile(text, 'small.conf');
    for (const [at, message] of [
      '{"act":"view","s_t":"2026-01-31 10:00:00","u_i":18446744073709551615,"x":1}',
      '{"act":"buy"}',
    ].entries()) {
      const { child, ended } = startCli(['run', name], { TZ: 'UTC' });
      onTestFinished(() => void child.kill('SIGKILL'));
      await Promise.race([once(child.stdout, 'data'), ended.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
      await java.produce(topic, [message]);
      await until(
        async () => (await sql(`SELECT act FROM ${table}`)).length > at || child.exitCode !== null,
        'the row',
      );
      child.kill('SIGTERM');
      expect(await ended).toMatchObject({ code: 0 });
    }
    expect(await sql(`SELECT act, s_t, u_i FROM ${table} ORDER BY act`)).toEqual([
      'buy\t1970-01-01 00:00:00\t0',
      'view\t2026-01-31 10:00:00\t18446744073709551615',
    ]);
    expect(Object.values(await java.groupOffsets(group)).reduce((sum, offset) => sum + offset)).toBe(3);
  });

  test('a socket is split and printed', async () => {
    const server = createServer((socket) => socket.on('error', () => {}).write('Hello World,gary\n'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const address = `socketStream { host = "127.0.0.1", port = ${(server.address() as AddressInfo).port} }`;
    const stream = start(corpusFile('v1-socket-split-stdout.conf').replace('socketStream {}', address));
    await stream.hears(/Hello World +\| gary/);
    expect((await stream.stop()).code).toBe(0);
  });

  test('a fake stream is filtered by a variable', async () => {
    const stream = start(corpusFile('v1-variables.conf').replace('rate = 1', 'rate = 20'), '-i', 'city2=shanghai');
    await stream.hears(/third message/);
    expect((await stream.stop()).stdout).not.toMatch(/first message|second message/);
  });

  test.each(['v1-impala-partitioned-clickhouse.conf', 'v1-impala-random-split-clickhouse.conf'])('%s', async (name) => {
    const source = await newImpalaTable('(id int, name string)', "-5, 'a'", "3000000, 'b'");
    const table = await newTable(`(id Int32, name String) ${MERGE_TREE}`);
    const text = await moved(name, {
      'impalad_ip:21050/default': `${new URL(await impalaUrl()).host}/${IMPALA_DATABASE}`,
      'table = "qjj_test"': `table = "${table.slice(4)}"`,
      qjj_test: source,
      'numPartitions = "20"': 'numPartitions = "2"',
    });
    await loadConf(text);
    expect(await sql(`SELECT * FROM ${table} ORDER BY id`)).toEqual(['-5\ta', '3000000\tb']);
  });

  describeKudu('Kudu', () => {
    const columns = [
      column('cust_no', 'string', { isNullable: false }),
      column('tag_code', 'int32'),
      column('update_datetime', { kind: 'unixtime_micros' }),
    ];
    const customers = () => newTarget({ columns, key: ['cust_no'] }, [['c1', 7, 1_769_853_600_000_000n]]);

    test.each([
      ['v1-kudu-clickhouse.conf', 'DateTime', '2026-01-31 10:00:00'],
      ['v1-kudu-sql-clickhouse.conf', 'Date', '2026-01-31'],
    ])('%s', async (name, type, time) => {
      const source = await customers();
      const table = await newTable(`(cust_no String, tag_code Int32, update_datetime ${type}) ${MERGE_TREE}`);
      const text = await moved(name, { 'impala::kudu_db.kudu_table': source.table, ch_table: table.slice(4) });
      await loadConf(text.replace(/(kudu_master ?= ?).*/, `$1"${new URL(source.connection).host}"`));
      expect(await sql(`SELECT * FROM ${table}`)).toEqual([`c1\t7\t${time}`]);
    });

    test('v2-kudu-kudu.conf', async () => {
      const [source, target] = [await customers(), await newTarget()];
      const names = {
        'kudu-master:7051': new URL(source.connection).host,
        kudu_source_table: source.table,
        kudu_sink_table: target.table,
      };
      await loadConf(await moved('v2-kudu-kudu.conf', names));
      expect(await target.rows()).toEqual(['"c1" 7 2026-01-31T10:00:00.000000Z']);
    });
  });
});
