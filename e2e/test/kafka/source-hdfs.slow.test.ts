import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { labUrl } from '@tidegate/lab';
import { parquetReadObjects } from 'hyparquet';
import { expect, onTestFinished, test } from 'vitest';
import { hdfs, namesIn } from '../hive-harness.ts';
import { uniqueName } from './java-client.ts';
import { numbersFrom, range, sharedKafka, startStream } from './sources.ts';

const kafka = sharedKafka();

const send = (url: string, method: string | undefined, body?: Buffer) =>
  new Promise<IncomingMessage>((resolve, reject) => request(url, { method }, resolve).on('error', reject).end(body));

/** Stands before the lab's HDFS. While it `isBroken`, a Parquet file is stored without its footer. */
async function failingAtClose(status: number) {
  const nameNode = new URL(await labUrl('hdfs')).host;
  const gate = { isBroken: true, cuts: 0, host: '' };
  const server = createServer((asked, answer) => {
    void (async () => {
      const body = await buffer(asked);
      const [, host = nameNode, path = asked.url] = /^\/via\/([^/]+)(.*)/.exec(asked.url!) ?? [];
      const isCut = gate.isBroken && body.subarray(0, 4).toString() === 'PAR1';
      const real = await send(`http://${host}${path}`, asked.method, isCut ? body.subarray(0, -8) : body);
      const through = (text: string) => text.replace('http://', `http://${gate.host}/via/`);
      const bytes = await buffer(real);
      const { location } = real.headers;
      gate.cuts += Number(isCut);
      answer.writeHead(isCut ? status : real.statusCode!, location ? { location: through(location) } : {});
      answer.end(bytes.toString().startsWith('{"Location"') ? through(bytes.toString()) : bytes);
    })();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(gate, { host: `127.0.0.1:${(server.address() as AddressInfo).port}` });
}

/** Throws on a visible file that has no footer. */
async function numbersIn(path: string) {
  const numbers: number[] = [];
  for (const name of (await namesIn(path)).filter((own) => !/^[_.]/.test(own))) {
    const file = await (await hdfs('GET', `${path}/${name}`, 'op=OPEN')).arrayBuffer();
    for (const { n } of await parquetReadObjects({ file })) numbers.push(Number(n));
  }
  return numbers.sort((a, b) => a - b);
}

test.each([
  ['says so', 500],
  ['does not say so', 201],
])('K3 when HDFS fails to close a file and %s, it stays hidden and its records unacknowledged', async (_, status) => {
  const [topic, group, gate] = [await kafka.java.createTopic(), uniqueName('group'), await failingAtClose(status)];
  const path = `tmp/${uniqueName('k3')}`;
  onTestFinished(() => hdfs('DELETE', `/${path}`, 'op=DELETE&recursive=true').then(() => {}));
  await kafka.java.produceNumbered(topic, 0, 100);
  const stream = startStream({
    name: topic,
    stream: { every: '1s' },
    sources: [numbersFrom(kafka.url, { topic, group })],
    sinks: [
      {
        type: 'file',
        connection: `webhdfs://etl@${gate.host}`,
        path,
        format: 'parquet',
        compression: 'snappy',
        mode: 'append',
      },
    ],
  });
  await expect.poll(() => stream.reports()[0]?.error, { timeout: 120_000 }).toBeTruthy();
  expect(gate.cuts).toBeGreaterThan(0);
  expect([await numbersIn(`/${path}`), await kafka.java.groupOffsets(group)]).toEqual([[], {}]);

  await kafka.java.produceNumbered(topic, 100, 150);
  gate.isBroken = false;
  await stream.hasWritten(150);
  expect(await numbersIn(`/${path}`)).toEqual(range(0, 150));
  expect(await kafka.java.groupOffsets(group)).toEqual({ [`${topic}-0`]: 150 });
});
