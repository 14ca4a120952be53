import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareResults } from '../src/checks/check-sql.ts';
import { compareProfiles } from '../src/checks/compare-profiles.ts';
import { measureSegment } from '../src/checks/measure-segment.ts';
import { cellOfText } from '../src/checks/text-cell.ts';
import {
  closeDuckDb,
  duckText,
  figuresOfCell,
  gregorianDay,
  leavesOf,
  mergeProfiles,
  withDuckDb,
  type Measure,
  type RunContext,
} from '../src/index.ts';
import { maskSecrets } from '../src/run/recorder.ts';

test('a Julian day keeps its year, month and day', () => {
  const julianDay = (year: number, month: number, day: number) => {
    const [y, m] = month < 3 ? [year - 1, month + 12] : [year, month];
    return Math.floor(365.25 * (y + 4716)) + Math.floor(30.6001 * (m + 1)) + day - 1524 - 2_440_588;
  };
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 1581 }),
      fc.integer({ min: 1, max: 12 }),
      fc.constantFrom(1, 28),
      (year, month, day) => {
        expect(gregorianDay(julianDay(year, month, day))).toBe(
          new Date(0).setUTCFullYear(year, month - 1, day) / 86_400_000,
        );
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test('a partition value and the same text in a file are measured alike', async () => {
  const workFolder = mkdtempSync(join(tmpdir(), 'tidegate-figures-'));
  const context = { workFolder, timezone: 'America/New_York', signal: new AbortController().signal } as RunContext;
  const digits = (length: number) =>
    fc.string({ unit: fc.constantFrom(...'0129'.split('')), minLength: length, maxLength: length });
  const texts = fc.sample(
    fc.oneof(
      fc.string({ unit: fc.constantFrom(...'0159.-+e'.split('')), maxLength: 6 }),
      fc.constantFrom('TRUE', 'false', 'NaN', '-Infinity', '1e39'),
      fc
        .tuple(digits(2), digits(2), fc.constantFrom('', ' 00:00', 'T23:59:59.1234567', ' 05:00:00Z', ' 12:00+08:00'))
        .map(([year, day, clock]) => `19${year}-02-${day}${clock}`),
    ),
    { seed: 1, numRuns: 600 },
  );
  const types = [
    { kind: 'integer', bits: 16, signed: true },
    { kind: 'decimal', precision: 5, scale: 2 },
    { kind: 'float', bits: 32 },
    { kind: 'boolean' },
    { kind: 'date' },
    { kind: 'timestamp', precision: 9 },
  ] as const;
  const measures: Measure[] = types.map((type) => ({ name: type.kind, type, from: 'v', fill: null }));
  const path = join(workFolder, 'texts');
  await withDuckDb(context, (db) =>
    db.run(`COPY (SELECT unnest([${texts.map(duckText).join()}]) v) TO ${duckText(path)} (FORMAT parquet)`),
  );
  const inFile = await measureSegment(
    { path, format: 'parquet', rows: texts.length, columns: { v: { field: 'v', type: { kind: 'string' } } } },
    measures,
    context,
  );
  await closeDuckDb(context);
  rmSync(workFolder, { recursive: true });

  const constants = texts.map((text) => ({
    rows: 1,
    leaves: Object.fromEntries(
      types.map((type) => [type.kind, figuresOfCell(type, cellOfText(text, type, context.timezone), 1)]),
    ),
  }));
  expect(
    compareProfiles(measures, mergeProfiles(leavesOf(measures), constants), inFile).filter(
      ({ status }) => status !== 'matched',
    ),
  ).toEqual([]);
  expect(Math.min(...Object.values(inFile.leaves).map(({ values }) => values ?? 0))).toBeGreaterThan(10);
});

test('a figure that one split lacks is not checked, rather than matched', () => {
  const measures: Measure[] = [{ name: 'n', type: { kind: 'date' }, from: 'n', fill: null }];
  const known = { rows: 1, leaves: { n: { values: 1, min: '1', max: '1', sum: '1' } } };
  const source = mergeProfiles(leavesOf(measures), [
    known,
    { rows: 1, leaves: { n: { values: 1, unknown: 'an old writer' } } },
  ]);
  const findings = compareProfiles(measures, source, mergeProfiles(leavesOf(measures), [known, known]));
  expect(findings.map(({ status, reason }) => reason ?? status)).toEqual([
    'matched',
    'matched',
    'an old writer',
    'an old writer',
    'an old writer',
  ]);
});

test.each([
  [[['1.50', 'true', '2026-01-01 00:00:00.0']], [['1.5', '1', '2026-01-01 00:00:00.000000']], 'matched'],
  [
    [
      ['a', '1'],
      ['b', null],
    ],
    [
      ['b', null],
      ['a', '1.0E0'],
    ],
    'matched',
  ],
  [[['9007199254740993']], [['9007199254740992']], 'mismatched'],
  [[['0']], [[null]], 'mismatched'],
  [[['1']], [['1'], ['1']], 'mismatched'],
  [[['1']], [], 'mismatched'],
  [[['1']], [['1', '1']], 'mismatched'],
])('check_sql: %j against %j is %s', (rows, found, status) => {
  expect(compareResults('check_sql', { sql: '', rows, tolerance: '0', merged: false }, found).status).toBe(status);
});

test('a secret is masked as written and as it stands in a URL', () => {
  expect(maskSecrets("'a.b@c' etl:a.b%40c@host axb@c", ['a.b@c'])).toBe("'***' etl:***@host axb@c");
  const keytab = 'BQI+'.repeat(16_384);
  expect(maskSecrets(`sent ${keytab}.`, [keytab])).toBe('sent ***.');
});
