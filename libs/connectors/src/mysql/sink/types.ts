import { isScalar, type LogicalType, type ScalarType } from '@tidegate/job';
import { RESPELLED, TEXT, timeOfDay, UUID } from '../../sql/sink/capacities.ts';
import type { NewColumn } from '../../sql/sink/dialect.ts';
import type { Capacity } from '../../sql/sink/table.ts';

const INTEGER_BITS = { tinyint: 8, smallint: 16, int: 32, bigint: 64 } as const;
const LARGE_BYTES: Record<string, number> = {
  tiny: 2 ** 8 - 1,
  '': 2 ** 16 - 1,
  medium: 2 ** 24 - 1,
  long: 2 ** 32 - 1,
};
const DECIMAL = { precision: 65, scale: 30 };
/** An index has room for 768 characters of utf8mb4. */
const [KEY_CHARACTERS, ALL_KEY_CHARACTERS] = [255, 750];
const ESCAPES: Record<string, string> = { 0: '\0', n: '\n', r: '\r' };

/** A pattern for one of the members that an ENUM or a SET lists. The server would take a number for a member's place. */
function anyMember(list: string): string {
  const members = Array.from(list.matchAll(/'((?:[^'\\]|''|\\[^])*)'/g), ([, member = '']) =>
    member.replaceAll(/''|\\([^])/g, (_, mark?: string) => (mark === undefined ? "'" : (ESCAPES[mark] ?? mark))),
  );
  const plain = (member: string): string =>
    Array.from(member, (mark) => `\\x{${mark.codePointAt(0)?.toString(16)}}`).join('');
  return `(${members.map(plain).join('|')})`;
}

function numberCapacity(name: string, [size, scale]: (number | undefined)[], signed: boolean): Capacity | undefined {
  const positive = signed ? {} : { range: ['0'] satisfies Capacity['range'] };
  switch (name) {
    case 'tinyint':
    case 'smallint':
    case 'int':
    case 'bigint':
      return { type: { kind: 'integer', bits: INTEGER_BITS[name], signed } };
    case 'mediumint':
      return {
        type: { kind: 'integer', bits: 32, signed },
        range: signed ? ['-8388608', '8388607'] : ['0', '16777215'],
      };
    case 'year':
      return { type: { kind: 'integer', bits: 16, signed: false }, range: ['1901', '2155'] };
    case 'bit': {
      const most = String(2n ** BigInt(size ?? 1) - 1n);
      return { type: { kind: 'integer', bits: 64, signed: false }, range: ['0', most], form: 'bit' };
    }
    case 'decimal':
      return { type: { kind: 'decimal', precision: size ?? 10, scale: scale ?? 0 }, ...positive };
    case 'float':
    case 'double':
      return { type: { kind: 'float', bits: name === 'float' ? 32 : 64 }, digits: scale, isFinite: true, ...positive };
    default:
      return undefined;
  }
}

/** `type` is as `information_schema` spells it. The server itself reports what other character sets lack. */
export function capacityOf(type: string, characterSet: string | null): Capacity | undefined {
  const [, name = '', list = '', rest = ''] = /^(\w+)(?:\(([^]*)\))?([^]*)$/.exec(type) ?? [];
  const sizes = list === '' ? [] : list.split(',').map(Number);
  const [size] = sizes;
  const text: Capacity = /^(utf8|utf8mb3|ucs2)$/.test(characterSet ?? '')
    ? { ...TEXT, lacks: ['[\\x{10000}-\\x{10ffff}]', `a character, such as an emoji, that ${characterSet} lacks`] }
    : TEXT;
  const [, large, family] = /^(tiny|medium|long|)(text|blob)$/.exec(name) ?? [];
  const maxBytes = LARGE_BYTES[large ?? ''];
  if (family === 'blob') return { type: { kind: 'binary' }, maxBytes };
  if (family === 'text') return characterSet?.startsWith('utf8') ? { ...text, maxBytes } : text;
  switch (name) {
    case 'char':
    case 'varchar':
      return { ...text, maxCharacters: size, isPadded: name === 'char' };
    case 'binary':
    case 'varbinary':
      return { type: { kind: 'binary' }, maxBytes: size, isPadded: name === 'binary' };
    case 'enum':
      return { ...TEXT, pattern: `^${anyMember(list)}$` };
    case 'set':
      return { ...RESPELLED, pattern: `^(${anyMember(list)}(,${anyMember(list)})*)?$` };
    case 'json':
      return { ...RESPELLED, form: 'json' };
    case 'uuid':
      return UUID;
    case 'inet4':
    case 'inet6':
      return RESPELLED;
    case 'time':
      return timeOfDay(size ?? 0);
    case 'date':
      return { type: { kind: 'date' } };
    case 'datetime':
      return { type: { kind: 'timestamp', precision: size ?? 0 } };
    case 'timestamp':
      return {
        type: { kind: 'instant', precision: size ?? 0 },
        timeRange: ['1970-01-01 00:00:01Z', '2038-01-19 03:14:07Z'],
      };
    default:
      return numberCapacity(name, sizes, !rest.includes('unsigned'));
  }
}

function scalarName(type: ScalarType, keyLength: number | undefined): string {
  const size = keyLength && Math.min(KEY_CHARACTERS, Math.floor(ALL_KEY_CHARACTERS / keyLength));
  const text = size ? `varchar(${size})` : 'longtext';
  switch (type.kind) {
    case 'boolean':
      return 'tinyint(1)';
    case 'integer': {
      const name = Object.entries(INTEGER_BITS).find(([, bits]) => bits === type.bits)?.[0];
      return name ? `${name}${type.signed ? '' : ' unsigned'}` : type.bits === 128 ? 'decimal(39,0)' : text;
    }
    case 'decimal':
      return type.precision > DECIMAL.precision || type.scale > DECIMAL.scale
        ? text
        : `decimal(${type.precision},${type.scale})`;
    case 'float':
      return type.bits === 32 ? 'float' : 'double';
    case 'string':
      return text;
    case 'binary':
      return size ? `varbinary(${size})` : 'longblob';
    case 'date':
      return 'date';
    default:
      return `${type.kind === 'instant' ? 'timestamp' : 'datetime'}(${Math.min(type.precision, 6)})`;
  }
}

export function newColumn(logical: LogicalType, keyLength?: number): NewColumn {
  if (logical.kind === 'unsupported') return { type: logical.name };
  const type = isScalar(logical) ? scalarName(logical, keyLength) : 'json';
  return { type, capacity: capacityOf(type, 'utf8mb4') };
}
