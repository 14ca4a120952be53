// A web server's log goes through Kafka into Parquet on HDFS, while everything on the way is killed.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectHive } from '@tidegate/connectors/hive-client';
import { hdfsRpcUrl, labUrl, startPrivateKafka } from '@tidegate/lab';
import { parquetMetadata } from 'hyparquet';
import { expect, onTestFinished, test } from 'vitest';
import { jobFile, newFolder, startCli } from '../harness.ts';
import { hdfs, namesIn, putFile } from '../hive-harness.ts';
import { JavaClient } from '../kafka/java-client.ts';
import { Platform, until } from '../platform/platform.ts';
import { addStream } from '../platform/stream-fixtures.ts';

const [LINES, LINES_PER_WRITE, LINES_PER_FILE] = [1_000_000, 2500, 70_000];
const [BROKEN_EVERY, SHARE] = [100_000, 90_000];

const AVSC = {
  type: 'record',
  name: 'Hit',
  fields: [
    { name: 'n', type: 'long' },
    { name: 'page', type: ['null', 'string'], default: null },
    {
      name: 'items',
      type: { type: 'array', items: { type: 'record', name: 'Item', fields: [{ name: 'qty', type: 'int' }] } },
    },
  ],
};

const lineOf = (n: number) =>
  `{"n":${n},"page":"/潮/${n % 97}","items":[{"qty":${n % 7}}]}\n${n % BROKEN_EVERY === 5 ? `{"n":"x${n}"}\n` : ''}`;

/** Opens each file as soon as Spark could see it. One without its footer fails the test. */
function watchFolder(path: string) {
  const seen = new Map<string, number>();
  const stopped = new AbortController();
  const watching = (async () => {
    for (; !stopped.signal.aborted; await sleep(30)) {
      for (const name of (await namesIn(path)).filter((own) => !/^[_.]/.test(own) && !seen.has(own))) {
        const bytes = await (await hdfs('GET', `${path}/${name}`, 'op=OPEN')).arrayBuffer();
        seen.set(name, Number(parquetMetadata(bytes).num_rows));
      }
    }
  })();
  watching.catch(() => {});
  const rows = () => [...seen.values()].reduce((sum, own) => sum + own, 0);
  return { seen, rows, end: () => (stopped.abort(), watching) };
}

/** Each write ends in the middle of a line, and often of a character. */
async function writeLog(path: string, mayWrite: (written: number) => boolean) {
  let rest = Buffer.alloc(0);
  for (let n = 0; n < LINES; n += LINES_PER_WRITE) {
    await until(() => mayWrite(n), 'the faults', 600);
    const lines = Array.from({ length: LINES_PER_WRITE }, (_, at) => lineOf(n + at)).join('');
    const bytes = Buffer.concat([rest, Buffer.from(lines)]);
    const isLast = (n + LINES_PER_WRITE) % LINES_PER_FILE === 0 || n + LINES_PER_WRITE === LINES;
    const cut = bytes.length - (isLast ? 0 : 20 + (n % 11));
    appendFileSync(path, bytes.subarray(0, cut));
    rest = bytes.subarray(cut);
    if (isLast) renameSync(path, `${path}.${n}`);
    if (isLast) writeFileSync(path, '');
    await sleep(100);
  }
}

test('a million lines go file -> Kafka -> Parquet exactly once, through rotations, kills and a broker restart', async () => {
  const [kafka, platform] = [await startPrivateKafka(), new Platform()];
  onTestFinished(() => Promise.all([kafka.stop(), platform.close()]).then(() => {}));
  const java = await JavaClient.start(kafka.url);
  const topic = await java.createTopic({ partitions: 3 });
  await java.close();
  const root = `/tmp/pipeline_${randomBytes(4).toString('hex')}`;
  await putFile(`${root}/hit.avsc`, JSON.stringify(AVSC));
  onTestFinished(() => hdfs('DELETE', root, 'op=DELETE&recursive=true').then(() => {}));

  const log = join(newFolder(), 'access.log');
  writeFileSync(log, '');
  const shipping = jobFile({
    name: 'ship',
    stream: { every: '1s' },
    sources: [{ type: 'tail', path: log, rotate_wait: '1s' }],
    sinks: [{ type: 'kafka', connection: kafka.url, topic, mode: 'append' }],
  });
  // Each start has an empty state folder, so only Kafka knows the position.
  const startTail = () => startCli(['run', shipping, '--state', newFolder()]);
  let tail = startTail();
  const hasBegun = once(tail.child.stdout, 'data');
  onTestFinished(() => void tail.child.kill('SIGKILL'));

  const admin = await platform.signIn(await platform.start(['api', 'scheduler']));
  const workers = await Promise.all([platform.start(['worker']), platform.start(['worker'])]);
  const lake = `webhdfs://etl@${new URL(await labUrl('hdfs')).host}${root}`;
  await admin.post('datasources', { name: 'events', type: 'kafka', connection: kafka.url });
  await admin.post('datasources', { name: 'lake', type: 'file', connection: lake });
  const stream = await addStream(admin, {
    name: 'land',
    stream: { every: '1s' },
    sources: [
      { type: 'kafka', connection: 'events', topic, format: 'json', avsc: { connection: 'lake', path: 'hit.avsc' } },
    ],
    sinks: [
      { type: 'file', connection: 'lake', path: 'hits', format: 'parquet', mode: 'append' },
      { type: 'file', connection: 'lake', path: 'bad', format: 'parquet', mode: 'append', from: 'rejects' },
    ],
  } as never);
  const folder = watchFolder(`${root}/hits`);
  onTestFinished(() => folder.end().catch(() => {}));
  await stream.start();
  // A tail has a position from its first batch on.
  await hasBegun;

  // Each fault first lets more lines be written, so that it meets rows on their way.
  let allowed = SHARE;
  const writeMore = () => void (allowed += SHARE);
  const killTail = async () => {
    writeMore();
    await sleep(1500);
    tail.child.kill('SIGKILL');
    expect((await tail.ended).code, (await tail.ended).stderr).toBeNull();
    tail = startTail();
  };
  /** While the run's hidden folder is there, a batch is under way. */
  const ownerInMidBatch = async () => {
    const placeOf = (owner?: string) => workers.findIndex(({ child }) => owner?.endsWith(`:${child.pid}`));
    // A killed owner is shown until its lease has ended.
    const { owner } = await stream.when((own) => own.state === 'running' && placeOf(own.owner) >= 0, 'a living owner');
    writeMore();
    await until(async () => (await namesIn(`${root}/hits`)).some((name) => name.startsWith('_tidegate_')), 'a batch');
    return placeOf(owner);
  };
  const killWorker = async () => {
    const at = await ownerInMidBatch();
    await workers[at].stop('SIGKILL');
    workers[at] = await platform.start(['worker']);
  };
  const pauseWorker = async () => {
    const { child } = workers[await ownerInMidBatch()];
    child.kill('SIGSTOP');
    await stream.when(({ owner }) => owner && !owner.endsWith(`:${child.pid}`), 'another owner');
    child.kill('SIGCONT');
  };
  const restartBroker = async () => {
    writeMore();
    await sleep(1500);
    await kafka.restart();
  };
  const faults = [
    killTail,
    killWorker,
    restartBroker,
    killTail,
    killWorker,
    pauseWorker,
    killTail,
    restartBroker,
    killWorker,
  ];

  const writing = writeLog(log, (written) => written < allowed);
  for (const [done, fault] of faults.entries()) {
    await until(() => folder.rows() > done * SHARE, `rows before fault ${done + 1}`, 300);
    await fault();
  }
  allowed = LINES;
  await writing;
  await until(() => folder.rows() >= LINES, 'all rows', 300);
  await stream.when(({ lag }) => lag.rows === 0, 'no lag');
  tail.child.kill('SIGTERM');
  expect((await tail.ended).code).toBe(0);
  await stream.stop();
  await folder.end();

  const spark = await connectHive(await labUrl('spark'));
  onTestFinished(() => spark.close());
  const table = async (name: string) => `parquet.\`${await hdfsRpcUrl()}${root}/${name}\``;
  const isIntact = "page = concat('/潮/', n % 97) AND items[0].qty = n % 7";
  expect(
    await spark.query(
      `SELECT count(*), count(DISTINCT n), min(n), max(n), count_if(${isIntact}) FROM ${await table('hits')}`,
    ),
  ).toEqual([[LINES, LINES, 0, LINES - 1, LINES].map(String)]);
  const broken = Array.from({ length: LINES / BROKEN_EVERY }, (_, at) => `{"n":"x${at * BROKEN_EVERY + 5}"}`);
  expect((await spark.query(`SELECT record FROM ${await table('bad')}`)).flat().map(String).toSorted()).toEqual(
    broken.toSorted(),
  );
  // No file that was once visible has gone again, and nothing is left over.
  expect((await namesIn(`${root}/hits`)).toSorted()).toEqual(
    ['_SUCCESS', '_tidegate.id', ...folder.seen.keys()].toSorted(),
  );
}, 1_200_000);
