import fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { BadRecord } from '../../src/records/decoder.ts';
import { Tape } from '../../src/records/json/tape.ts';
import { decode, outcomes } from './support.ts';

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 9, numRuns });
const isRejected = (outcome) => outcome?.startsWith('! ');

test('the scanner accepts just what JSON.parse accepts', () => {
  const mark = fc.constantFrom(...'{}[]",:\\u0-+.eE1tn \n\t\0é'.split(''), '');
  const damaged = fc
    .tuple(fc.json(), fc.nat(), fc.nat(2), mark)
    .map(
      ([text, at, cut, put]) =>
        text.slice(0, at % (text.length + 1)) + put + text.slice((at % (text.length + 1)) + cut),
    );
  const tape = new Tape();
  const passes = (read, kind) => {
    try {
      return (read(), true);
    } catch (error) {
      if (error instanceof kind) return false;
      throw error;
    }
  };
  const property = fc.property(damaged, (text) => {
    const bytes = Buffer.from(text);
    expect(passes(() => tape.read(bytes), BadRecord)).toBe(passes(() => JSON.parse(bytes.toString()), SyntaxError));
  });
  fc.assert(property, { seed: 9, numRuns: 5000 });
});

const numerals = fc
  .tuple(
    fc.constantFrom('', '-'),
    fc.oneof(...[3n, 10n, 15n, 19n, 37n].map((digits) => fc.bigInt(0n, 10n ** digits))),
    fc.stringMatching(/^[0-9]{0,3}0{0,2}$/),
    fc.constantFrom(0, 0, 0, 0, 1, -1, 3, -20),
  )
  .map(([sign, whole, fraction, exponent]) => ({
    text: `${sign}${whole}${fraction && `.${fraction}`}${exponent ? `e${exponent}` : ''}`,
    numerator: BigInt(`${sign}${whole}${fraction}`) * 10n ** BigInt(30 + exponent - fraction.length),
  }));

test.each([
  ['smallint', 0, 2n ** 15n],
  ['bigint', 0, 2n ** 63n],
  ['decimal(18,2)', 2, 10n ** 18n],
  ['decimal(38,3)', 3, 10n ** 38n],
])('a number becomes a %s exactly, or a reject', async (type, scale, bound) => {
  const cases = sample(numerals, 1500);
  const unit = 10n ** BigInt(30 - scale);
  const least = scale === 0 ? -bound : 1n - bound;
  const expected = cases.map(({ numerator: own }) =>
    own % unit === 0n && own / unit >= least && own / unit < bound ? own / unit : undefined,
  );
  const found = await outcomes(
    { schema: { v: type } },
    cases.map(({ text }, at) => (at % 3 ? text : JSON.stringify(text))),
  );
  expect(found.map((own) => (isRejected(own) ? undefined : BigInt(own.replace('.', ''))))).toEqual(expected);
  expect(new Set(expected).size).toBeGreaterThan(50);
});

test('a fraction becomes the nearest double', async () => {
  const texts = sample(numerals, 2000).flatMap(({ text }) => (/[.e]/.test(text) ? text : []));
  const { rows } = await decode(
    { schema: { v: 'double' } },
    texts.map((text) => `{"v":${String(text)}}`),
    { select: '*' },
  );
  expect(rows.flat()).toEqual(texts.map(Number));
});

test.each(['America/New_York', 'Australia/Lord_Howe'])("instants become %s's wall clock", async (timezone) => {
  const near = fc.constantFrom(Date.UTC(2026, 2, 8), Date.UTC(2026, 3, 4), Date.UTC(2026, 10, 1), Date.UTC(1950, 0));
  const times = sample(fc.tuple(near, fc.nat(2 * 86_400_000), fc.integer({ min: -48, max: 56 })), 600).map(
    ([start, later, quarters]) => DateTime.fromMillis(start + later, { zone: 'utc' }).toUTC(15 * quarters),
  );
  const values = times.map((time, at) => `{"v":${at % 2 ? time.toMillis() : `"${time.toISO()}"`}}`);
  const options = { schema: { v: 'timestamp' }, time_formats: { v: 'epoch_millis' } };
  const { rows } = await decode(options, values, { timezone, select: "strftime(c0, '%Y-%m-%d %H:%M:%S.%g')" });
  expect(rows.flat()).toEqual(times.map((time) => time.setZone(timezone).toFormat('yyyy-MM-dd HH:mm:ss.SSS')));
});

test('nested rows survive, and a record that fails halfway leaves nothing behind', async () => {
  const maybe = (arbitrary) => fc.option(arbitrary, { freq: 4 });
  const text = fc.string({ unit: 'grapheme', maxLength: 60 });
  const item = fc.record({ sku: maybe(text), n: maybe(fc.array(maybe(fc.integer()), { maxLength: 3 })) });
  const row = fc.record({
    items: maybe(fc.array(item, { maxLength: 3 })),
    tags: maybe(fc.dictionary(fc.stringMatching(/^[a-c"\\]{0,2}$/), maybe(fc.boolean()))),
    last: fc.oneof({ arbitrary: fc.integer(), weight: 3 }, fc.constant('x')),
  });
  const records = sample(row, 500).map((own) => JSON.stringify(own, null, own.last % 2 ? 1 : 0));
  const schema = { items: 'array<struct<sku:string,n:array<int>>>', tags: 'map<string,boolean>', last: 'int' };
  const { rows, rejects } = await decode({ schema }, records, { select: 'to_json({items: c0, tags: c1, last: c2})' });
  const parsed = records.map((own) => JSON.parse(own));
  expect(rows.map(([own]) => JSON.parse(own))).toEqual(parsed.filter(({ last }) => last !== 'x'));
  expect(rejects.map(([, , record]) => record)).toEqual(records.filter((_, at) => parsed[at].last === 'x'));
});
