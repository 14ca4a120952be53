import { duckFloatText, duckText, duckType, isWide, type StoredScalar } from '@tidegate/engine/contract';
import { DAY_MICROS, floorDivide, scalarTerm } from '@tidegate/engine/measuring';
import { type ScalarType, typeName } from '@tidegate/job';
import { isText, STRING } from './types.ts';
import type { Leaf, Value } from './value.ts';

const JULIAN_DAY_OF_1970 = 2_440_588;

/** The digits of a number's text, without its point, its exponent and the zeros at either end. */
const digitsOf = (text: string): string => `trim(regexp_replace(${text}, '[eE].*|[^0-9]', '', 'g'), '0')`;

/** Reads text strictly. `isTyped`: its source declares it as this type, so a float has no more digits than it needs. */
export function parse(text: string, type: ScalarType, leaf: Leaf, isTyped = false): Value {
  const parsed = scalarTerm(text, STRING, type, leaf.zone);
  leaf.misfit(`${text} IS NOT NULL AND (${parsed}) IS NULL`, text, `is not a value of type ${typeName(type)}`);
  switch (type.kind) {
    case 'boolean':
      return { kind: 'boolean', sql: `(${parsed})::BOOLEAN` };
    case 'integer':
    case 'decimal':
      return { kind: 'exact', sql: `try_cast(${text} AS ${duckType(type)})`, type };
    case 'float': {
      const sql = `(${parsed})::${duckType(type)}`;
      if (!isTyped) leaf.misfit(`${digitsOf(text)} <> ${digitsOf(duckFloatText(sql))}`, text, 'would be rounded');
      return { kind: 'float', sql, bits: type.bits };
    }
    case 'date':
      return { kind: 'day', sql: `(${parsed})` };
    case 'timestamp':
    case 'instant': {
      const nanos = `rpad(regexp_extract(${text}, '[.][0-9]{6}([0-9]+)', 1), 3, '0')::INTEGER`;
      return { kind: 'time', sql: `(${parsed})`, nanos, isInstant: type.kind === 'instant' };
    }
    default:
      return { kind: 'text', sql: text };
  }
}

export function decoded(bytes: string, leaf: Leaf): string {
  const text = `try(decode(${bytes}))`;
  leaf.misfit(`${bytes} IS NOT NULL AND ${text} IS NULL`, bytes, 'is not UTF-8', 'Load it into a binary column.');
  return text;
}

function readText(sql: string, stored: StoredScalar, type: ScalarType, leaf: Leaf): Value {
  const { padded, maxCharacters, spelling } = stored;
  if (stored.kind === 'binary' && isText(type) && !padded && maxCharacters === undefined) return { kind: 'bytes', sql };
  // DuckDB has types of its own for Parquet's UUID and JSON.
  const whole = stored.kind === 'binary' ? decoded(sql, leaf) : `${sql}::VARCHAR`;
  const text = padded ? `rtrim(${whole}, ' ')` : whole;
  const remedy = 'Mend the file, or the type that the source declares.';
  if (maxCharacters !== undefined)
    leaf.misfit(`length(${text}) > ${maxCharacters}`, text, 'is longer than the source declares', remedy);
  if (spelling !== undefined)
    leaf.misfit(
      `NOT regexp_matches(${text}, ${duckText(spelling)})`,
      text,
      'is not spelled as the source reads it',
      remedy,
    );
  return isText(type) || isWide(type) ? { kind: 'text', sql: text } : parse(text, type, leaf, true);
}

/** DuckDB drops the nanoseconds of these, so it is given them raw: as a plain integer, or INT96 as an interval. */
export const isReadRaw = (stored: StoredScalar): boolean =>
  (stored.kind === 'timestamp' || stored.kind === 'instant') && stored.precision === 9;

function rawTime(sql: string, isInt96: boolean): { micros: string; nanos: string } {
  if (!isInt96) return { micros: floorDivide(sql, 1000), nanos: `((${sql} % 1000 + 1000) % 1000)` };
  // The interval's months and days are the two halves of the nanoseconds, and its milliseconds are the Julian day.
  const part = (name: string): string => `datepart('${name}', ${sql})`;
  const ofDay = `(((${part('year')} * 12 + ${part('month')}) & 4294967295) + ${part('day')} * 4294967296)`;
  const day = `(${part('hour')} * 3600000 + ${part('minute')} * 60000 + ${part('millisecond')} - ${JULIAN_DAY_OF_1970})`;
  const { micros, nanos } = rawTime(ofDay, false);
  return { micros: `(${day} * ${DAY_MICROS} + ${micros})`, nanos };
}

/** The value of type `type` that a field holds. */
export function read(sql: string, stored: StoredScalar, type: ScalarType, leaf: Leaf): Value {
  switch (stored.kind) {
    case 'string':
    case 'binary':
      return readText(sql, stored, type, leaf);
    case 'boolean':
      return { kind: 'boolean', sql };
    case 'integer':
    case 'decimal':
      return { kind: 'exact', sql, type: stored };
    case 'float':
      return { kind: 'float', sql, bits: stored.bits };
    case 'date':
      return { kind: 'day', sql: scalarTerm(sql, stored, type, leaf.zone) };
    default: {
      const raw = isReadRaw(stored) ? rawTime(sql, stored.int96 === true) : undefined;
      const micros = scalarTerm(
        raw ? `make_timestamp(${raw.micros})` : sql,
        { ...stored, precision: 6 },
        type,
        leaf.zone,
      );
      return { kind: 'time', sql: micros, nanos: raw?.nanos, isInstant: type.kind === 'instant' };
    }
  }
}
