import { gzipSync } from 'node:zlib';
import { crc32c } from '@platformatic/kafka';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BadBatch, batchesIn, decodeRecords } from '../../src/kafka/batch/decode.ts';
import { encodeBatch } from '../../src/kafka/batch/encode.ts';
import { CODECS, type Codec } from '../../src/kafka/batch/inflate.ts';
import { AT } from '../../src/kafka/batch/layout.ts';
import { connectionSchema, identityOf } from '../../src/kafka/connection.ts';
import { grantNamesOf, kafkaSourceSchema } from '../../src/kafka/source/config.ts';
import { lastingAmong } from '../../src/kafka/source/open-transactions.ts';
import { parsePlace, spellOffsets } from '../../src/kafka/source/place.ts';
import { topicTest } from '../../src/kafka/source/selection.ts';
import { fairShare, rangesSchema, splitsOf } from '../../src/kafka/source/shares.ts';
import type { RawRecord } from '../../src/records/record.ts';

const SEEDED = { seed: 9, numRuns: 200 };
const MEGABYTE = 2 ** 20;
const configOf = (options: object) =>
  kafkaSourceSchema.safeParse({ connection: 'kafka://h', format: 'json', ...options });

function decoded(bytes: Buffer, from = 0, to = Infinity) {
  const records: RawRecord[] = [];
  for (const batch of batchesIn(bytes)) decodeRecords(batch, from, to, records);
  return records;
}

/** A batch with a valid checksum around any bytes. */
function batchAround(body: Uint8Array, codec: Codec) {
  const header = encodeBatch([{ value: null }], { time: 0, codec: 'none' }).subarray(0, AT.records);
  const batch = Buffer.concat([header, body]);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt16BE(CODECS.indexOf(codec), AT.attributes);
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.crc);
  return batch;
}

describe('a connection', () => {
  test('is read from a URL, and again from its fields', () => {
    const connection = connectionSchema.parse('kafka://a%40b:p%3Aw%2F@h2,[::1]:9093?tls=true&mechanism=PLAIN');
    expect(connection).toMatchObject({ brokers: 'h2,[::1]:9093', user: 'a@b', password: 'p:w/', tls: true });
    expect(connectionSchema.parse(connection)).toEqual(connection);
    expect(identityOf(connection)).toBe('kafka://[::1]:9093,h2:9092');
  });

  test.each([
    'kafka://u:se/cret@h',
    'kafka://u:1?cret=x@h',
    'kafka://u:se@cret@h',
    'kafka://h:70000',
    'kafka://h/topic',
    'kafka://h?ca_file=ca.pem',
    'kafka://h?tls=true&cert_file=c.pem',
    'kafka://h?password=secret',
    'http://h',
  ])('%s is refused, and no password is quoted', (url) => {
    const { error } = connectionSchema.safeParse(url);
    expect(error?.message).toMatch(/\w/);
    expect(error?.message).not.toContain('cret');
  });
});

describe('a batch', () => {
  const bytes = fc.option(
    fc.oneof(
      fc.uint8Array({ maxLength: 200 }),
      fc.nat(70_000).map((n) => new Uint8Array(n)),
    ),
  );
  const records = fc.array(fc.record({ key: bytes, value: bytes }), { minLength: 1, maxLength: 5 });
  const hex = (part?: Uint8Array | null) => part && Buffer.from(part).toString('hex');
  const plain = encodeBatch([{ value: Buffer.from('one') }, { value: Buffer.from('two') }], { time: 5, codec: 'none' });

  test('gives back the records of a range, under every codec that can be written', () => {
    const codecs = fc.constantFrom('none', 'gzip', 'snappy', 'lz4');
    const property = fc.property(records, codecs, fc.nat(3), fc.nat(2 ** 30), (written, codec, skipped, high) => {
      const batch = encodeBatch(written, { time: 1_769_853_600_000, codec });
      const base = high * 4099;
      batch.writeBigInt64BE(BigInt(base));
      const read = decoded(batch, base + skipped, base + 4).map((it) => [
        it.offset,
        it.time,
        hex(it.key),
        hex(it.value),
      ]);
      const all = written.map(({ key, value }, at) => [base + at, 1_769_853_600_000, hex(key), hex(value)]);
      expect(read).toEqual(all.slice(skipped, 4));
    });
    fc.assert(property, { ...SEEDED, numRuns: 60 });
  });

  test('is left for the next fetch where it is cut short', () => {
    for (let length = 0; length < plain.length; length++)
      expect(decoded(Buffer.concat([plain, plain.subarray(0, length)]))).toHaveLength(2);
  });

  test('is refused if any byte under its checksum has changed', () => {
    for (let at = AT.crc; at < plain.length; at++) {
      const damaged = Buffer.from(plain);
      damaged[at] ^= 4;
      expect(() => decoded(damaged)).toThrow('does not match its checksum');
    }
  });

  test('of any bytes is read or refused', () => {
    const starts = { none: '', gzip: '1f8b0800', snappy: '20', lz4: '04224d1860408210000000', zstd: '28b52ffd0058' };
    const property = fc.property(fc.uint8Array({ maxLength: 60 }), fc.constantFrom(...CODECS), (body, codec) => {
      try {
        expect(
          decoded(batchAround(Buffer.concat([Buffer.from(starts[codec], 'hex'), body]), codec)).length,
        ).toBeLessThan(2);
      } catch (error) {
        expect(error).toBeInstanceOf(BadBatch);
      }
    });
    fc.assert(property, SEEDED);
  });

  test.each([
    ['gzip', () => Buffer.concat(Array.from({ length: 129 }).fill(gzipSync(Buffer.alloc(MEGABYTE))) as Buffer[])],
    ['snappy', () => Buffer.from('ffffff7f00', 'hex')],
    // 1,100 blocks that each repeat one byte 128 K times.
    ['zstd', () => Buffer.from(`28b52ffd0038${'02001000'.repeat(1100)}03001000`, 'hex')],
  ] as const)('is not inflated past 128 MiB: %s', (codec, bomb) => {
    expect(() => decoded(batchAround(bomb(), codec))).toThrow('134217728');
  });

  test('is refused above a million records', () => {
    const batch = encodeBatch(Array(1_000_001).fill({ value: null }), { time: 0, codec: 'none' });
    expect(() => decoded(batch, 0, 0)).toThrow('more than 1000000 records');
  });

  test('is refused if zstd asks for a window above that', () => {
    expect(() => decoded(batchAround(Buffer.from('28b52ffda00000004001000000', 'hex'), 'zstd'))).toThrow('134217728');
  });
});

describe('a place', () => {
  test('is read as it is spelled', () => {
    const offset = fc.oneof(fc.integer({ min: 0, max: 10 ** 14 }), fc.constantFrom('earliest', 'latest'));
    const topic = fc.record({ name: fc.stringMatching(/^[\w.-]{1,9}$/), offsets: fc.array(offset, { minLength: 1 }) });
    const property = fc.property(fc.uniqueArray(topic, { minLength: 1, selector: ({ name }) => name }), (topics) => {
      const offsets = new Map(topics.map(({ name, offsets: own }) => [name, new Map(own.entries())]));
      expect(parsePlace(spellOffsets(topics))).toEqual({ kind: 'offsets', offsets });
    });
    fc.assert(property, SEEDED);
  });

  test.each(['', 'first', '20260131', 'a:0=1,0=2', 'a:0=-1', 'a:0', { offsets: { a: 1 } }, { offsets: {} }, 'group'])(
    '%j is no start',
    (start) => expect(configOf({ topic: 'a', start }).success).toBe(false),
  );
});

test('a grant for the stated prefix covers every topic that a pattern takes', () => {
  const parts = ['a', 'b', '\\.', '.', '*', '?', '+', '|', '{0}', '(?i)', '[ab]', '^', '\\Q\\E', '(a)', '\\d'];
  const patterns = fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 5 }).map((own) => own.join(''));
  const letters = ['', 'a', 'b', 'A', '.', '1'];
  const names = letters.flatMap((a) => letters.flatMap((b) => letters.map((c) => a + b + c)));
  const property = fc.property(patterns, (topic_pattern) => {
    const [granted] = grantNamesOf(configOf({ topic_pattern }).data!);
    let taken: string[] = [];
    try {
      taken = names.filter(topicTest(topic_pattern));
    } catch {
      fc.pre(false);
    }
    expect(taken.filter((name) => !name.startsWith(granted.slice(0, -1)))).toEqual([]);
  });
  fc.assert(property, SEEDED);
  expect(grantNamesOf(configOf({ topic_pattern: '^logs\\.\\d+' }).data!)).toEqual(['logs.*']);
  expect(grantNamesOf(configOf({ topic: ['a', 'b*c*'] }).data!)).toEqual(['a', 'b*']);
});

test("the sink's own topics cannot be named", () => {
  expect(configOf({ topic: ['a', '_tidegate_positions'] }).error?.message).toContain('reserved');
});

test('a stream is told only of transactions that stay open from one look to the next', async () => {
  const looks = [['a at 1', 'b at 1'], ['a at 1', 'b at 2'], []];
  const lasting = lastingAmong(() => Promise.resolve(looks.shift()!));
  const told = [await lasting(0), await lasting(1000), await lasting(120_000), await lasting(240_000)];
  expect(told).toEqual([[], [], ['a at 1'], []]);
});

test('a share is the largest that keeps all partitions within the limit', () => {
  const waiting = fc.array(fc.record({ offsets: fc.nat(5000), bytesEach: fc.integer({ min: 1, max: 900 }) }));
  const property = fc.property(waiting, fc.nat(9000), fc.nat(5 * MEGABYTE), (logs, rows, bytes) => {
    const share = fairShare(logs, { rows, bytes });
    const sum = (most: number, each: (size: number) => number) =>
      logs.reduce((total, { offsets, bytesEach }) => total + Math.min(most, offsets) * each(bytesEach), 0);
    const fits = (most: number) => sum(most, () => 1) <= rows && sum(most, (size) => size) <= bytes;
    expect(share === 1 || fits(share)).toBe(true);
    expect(!fits(share + 1) || logs.every(({ offsets }) => offsets <= share)).toBe(true);
  });
  fc.assert(property, SEEDED);
});

describe('splits', () => {
  const rangesOf = (lengths: number[], bytesEach: number) =>
    lengths.map((length, partition) => ({
      topic: 't',
      partition,
      epoch: 0,
      from: 7,
      to: 7 + length,
      bytes: length * bytesEach,
    }));

  test('hold each offset once', () => {
    const lengths = fc.array(fc.integer({ min: 1, max: 10 ** 7 }), { maxLength: 8 });
    const property = fc.property(lengths, fc.integer({ min: 1, max: 2000 }), (own, bytesEach) => {
      const pieces = splitsOf(rangesOf(own, bytesEach)).flatMap(({ spec }) => rangesSchema.parse(spec));
      const reached = own.map(() => 7);
      for (const { partition, from, to } of pieces.sort((a, b) => a.from - b.from)) {
        expect([from, to > from]).toEqual([reached[partition], true]);
        reached[partition] = to;
      }
      expect(reached).toEqual(own.map((length) => 7 + length));
    });
    fc.assert(property, { ...SEEDED, numRuns: 50 });
  });

  test('are one for many small partitions, and two of like size for a full batch', () => {
    expect(splitsOf(rangesOf(Array(100).fill(1000), 200))).toHaveLength(1);
    expect(splitsOf(rangesOf(Array(8).fill(125_000), 200)).map(({ weight }) => weight)).toEqual([1e8, 1e8]);
  });
});
