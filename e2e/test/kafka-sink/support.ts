import { FolderJournal, runJob, type RunOptions, type StepOptions } from '@tidegate/engine';
import { labUrl } from '@tidegate/lab';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';
import { Wire } from '../../../libs/connectors/src/kafka/client/wire.ts';
import { newFolder, parquetFolder } from '../harness.ts';
import { JavaClient, uniqueName } from '../kafka/java-client.ts';
import type { Numbers } from '../streams/numbers.ts';

export const API = { produce: 0, endTransaction: 26 };

/** A broker, and Kafka's own client to look at it, for the tests of one file. */
export function useKafka(urlOf = () => labUrl('kafka')) {
  const kafka = {
    url: '',
    java: undefined as unknown as JavaClient,
    sink: (topic: string, options: object = {}) => ({ type: 'kafka', connection: kafka.url, topic, ...options }),
    /** A job from DuckDB queries, each a file. */
    job: async (files: string | Record<string, string>, topic: string, sink: object = {}, job: object = {}) => ({
      name: uniqueName('job'),
      sources: [{ type: 'file', format: 'parquet', path: await parquetFolder(files) }],
      sinks: [kafka.sink(topic, sink)] as object[],
      ...job,
    }),
    values: async (topic: string, isolation?: 'read_uncommitted') =>
      (await kafka.java.consume(topic, isolation)).map(({ value }) => value),
    numbers: async (topic: string, column = 'n') =>
      (await kafka.values(topic)).map((value) => (JSON.parse(value!) as Record<string, number>)[column]),
    /** What consumers get once a plain record is added, which an open transaction would hold back. */
    async valuesThroughMarker(topic: string) {
      await kafka.java.produce(topic, ['marker']);
      await vi.waitUntil(async () => (await kafka.values(topic)).includes('marker'), { timeout: 30_000 });
      return (await kafka.values(topic)).filter((value) => value !== 'marker');
    },
  };
  beforeAll(async () => {
    kafka.url = await urlOf();
    kafka.java = await JavaClient.start(kafka.url);
  });
  afterAll(() => kafka.java.close());
  return kafka;
}

/** The broker carries out the next request of this kind that is not skipped, and the connection breaks before its answer. */
export function loseAnswer(api: number, { skip = 0, meanwhile = async (): Promise<unknown> => undefined } = {}) {
  // oxlint-disable-next-line typescript/unbound-method -- it is called with its wire
  const { send } = Wire.prototype;
  const lost = { count: 0 };
  let left = skip;
  const spy = vi.spyOn(Wire.prototype, 'send').mockImplementation(function (this: Wire, ...args) {
    if (args[0] !== api || left-- !== 0) return send.apply(this, args);
    const [key, version, body, parse, hasRequestTags, hasResponseTags, done] = args;
    send.call(this, key, version, body, parse, hasRequestTags, hasResponseTags, () => {
      lost.count++;
      void meanwhile().finally(() => {
        this.close();
        done(new Error('the connection broke'));
      });
    });
  });
  onTestFinished(() => spy.mockRestore());
  return lost;
}

/** By default, with a state folder that has never been used. */
export function runNumbers(
  numbers: Numbers,
  job: object,
  options: Partial<RunOptions> & Pick<StepOptions, 'fence'> = {},
) {
  const journal = new FolderJournal(newFolder());
  return runJob(numbers.read(job), { connectors: numbers.connectors, journal, workRoot: newFolder(), ...options });
}

export const following = (...sinks: object[]) => ({ sources: [{ type: 'numbers', until: 'caught_up' }], sinks });
