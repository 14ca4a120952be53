import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { spoolSchema } from '@tidegate/connectors';
import type { Spool } from '@tidegate/engine';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getSegment, putSegment } from '../../../libs/engine/src/relay/spooled.ts';
import { mirrorsOn } from '../changes/mirror.ts';
import { newContext } from '../conformance/context.ts';
import { ACCOUNTS, MYSQL } from '../databases/servers.ts';
import { farPool } from './far-pool.ts';

const mirror = mirrorsOn(MYSQL, ACCOUNTS[1]);

test('a table in another pool is loaded and checked, and its password stays there', async () => {
  const pool = await farPool();
  const { job, expectEqual } = await mirror('id int, amount int', ['1, 10', '2, NULL'], {}, { key: 'id' });
  const report = await pool.load(job);
  await expectEqual();
  expect(report.checks).toContainEqual(expect.objectContaining({ name: 'rows', status: 'matched', source: '2' }));
  expect(pool.traffic.join()).toContain('"method":"read"');
  expect(pool.traffic.join()).not.toContain('reader-secret');
});

test('a spooled segment is unreadable there, and comes back as it was or not at all', async () => {
  const context = newContext();
  const [path, bytes] = [join(context.workFolder, 'rows'), randomBytes(3000)];
  writeFileSync(path, bytes);
  let stored = Buffer.alloc(0);
  const spool = { put: async (local) => void (stored = readFileSync(local)) } as Spool;
  const spooled = await putSegment(spool, 'run', { path, format: 'parquet', rows: 1, columns: {} }, context);
  const getting = (held: Buffer) =>
    getSegment({ ...spool, get: async () => Readable.from([held]) }, spooled, context.workFolder, context.signal);

  expect(stored.includes(bytes.subarray(0, 16))).toBe(false);
  expect(readFileSync((await getting(stored)).path)).toEqual(bytes);
  const damages = fc
    .tuple(fc.nat(bytes.length - 1), fc.nat(7))
    .chain(([at, bit]) =>
      fc.constantFrom<Buffer>(
        stored.subarray(0, at),
        Buffer.concat([stored, stored.subarray(at)]),
        Buffer.from(stored.map((byte, index) => (index === at ? byte ^ (1 << bit) : byte))),
      ),
    );
  await fc.assert(
    fc.asyncProperty(damages, async (held) => {
      await expect(getting(held)).rejects.toMatchObject({ code: 'bad_data', transient: true });
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a spool's URL gives back any secret", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1, unit: 'grapheme' }), (password) => {
      const url = `s3://key:${encodeURIComponent(password)}@bucket/a/b?endpoint=http://127.0.0.1:9000`;
      const expected = { root: 's3://bucket/a/b', endpoint: 'http://127.0.0.1:9000', access_key: 'key', password };
      expect(spoolSchema.parse(url)).toEqual(expected);
    }),
    { seed: 1 },
  );
  expect(spoolSchema.parse('webhdfs://etl@a:9870,b:9870/spool')).toEqual({ root: 'webhdfs://etl@a:9870,b:9870/spool' });
  expect(spoolSchema.parse('hdfs://ns/spool?webhdfs=etl@a:9870')).toEqual({
    root: 'hdfs://ns/spool',
    webhdfs: 'etl@a:9870',
  });
});

test.each([
  '/var/hush',
  's3://key:hush/hush@bucket/spool',
  's3://key:hush%@bucket/spool',
  's3://key:x?hush@bucket/spool',
  's3://hush@bucket/spool',
  's3://key:hush@bucket/spool?regoin=x',
  'webhdfs://etl:hush@a:9870/spool',
])('the spool %s is refused, and not quoted', (url) => {
  const { error } = spoolSchema.safeParse(url);
  expect(error?.message).toMatch(/\w/);
  expect(error?.message).not.toContain('hush');
});
