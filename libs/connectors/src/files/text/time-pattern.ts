import { TidegateError } from '@tidegate/job';
import { patternParts } from '@tidegate/spark-sql/date-pattern';
import type { TimePatterns } from '../types.ts';

/** Respells a time as in ISO 8601. Undefined where the text does not follow the pattern. */
export type TimeReader = ((text: string) => string | undefined) & { option: string };

export interface TimeReaders {
  date?: TimeReader;
  timestamp?: TimeReader;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
/** Spark 2 and 3 put later two-digit years in different centuries. */
const SHORT_YEAR = '[0-3]\\d|4[0-5]';
const OFFSET = 'Z|[+-]\\d\\d(?::?\\d\\d)?';

function fieldPattern(letter: string, count: number, touchesDigits: boolean): string | undefined {
  if (letter === 'y') return count === 2 ? SHORT_YEAR : '\\d{4}';
  if (letter === 'M' && count > 2) return MONTHS.map((name) => (count === 3 ? name.slice(0, 3) : name)).join('|');
  if (letter === 'h') return touchesDigits ? '0[1-9]|1[0-2]' : '0?[1-9]|1[0-2]';
  if ('MdHms'.includes(letter)) return touchesDigits ? '\\d\\d' : '\\d\\d?';
  if (letter === 'S') return `\\d{1,${count}}`;
  if ('XxZ'.includes(letter)) return OFFSET;
  return { a: '[ap]m', E: '(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}' }[letter];
}

function isoText(found: Partial<Record<string, string>>): string {
  const { y = '', M = '1', d = '1', H = '0', h, a, m = '0', s = '0', S } = found;
  const two = (digits: string | number): string => String(digits).padStart(2, '0');
  const month = /\d/.test(M) ? M : MONTHS.findIndex((name) => name.startsWith(M.toLowerCase())) + 1;
  const hour = h === undefined ? H : (Number(h) % 12) + (a?.toLowerCase() === 'pm' ? 12 : 0);
  const offset = (found['X'] ?? found['x'] ?? found['Z'] ?? '')
    .toUpperCase()
    .replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours: string, minutes: string | undefined) => `${hours}:${minutes ?? '00'}`);
  return `${y.padStart(4, '20')}-${two(month)}-${two(d)} ${two(hour)}:${two(m)}:${two(s)}${S ? `.${S}` : ''}${offset}`;
}

export function timeReader(name: string, pattern: string | undefined): TimeReader | undefined {
  if (pattern === undefined) return undefined;
  const parts = patternParts(pattern);
  const option = `\`${name}\` (${pattern})`;
  const refusal = (problem: string): TidegateError =>
    new TidegateError('bad_job', `${option} ${problem}.`, {
      hint: 'Write it as in Java, such as dd/MM/yyyy HH:mm:ss, where M is the month and m the minute.',
    });
  const letters = parts.flatMap((part) => (typeof part === 'string' ? [] : part.letter));
  if (new Set(letters).size < letters.length) throw refusal('has a letter twice');
  if (!letters.includes('y') || !letters.includes('M')) throw refusal('needs a year and a month');
  if (letters.includes('h') !== letters.includes('a')) throw refusal('needs both h and a, or HH for 24 hours');

  const isNumber = (at: number): boolean => {
    const part = parts[at];
    return typeof part === 'object' && ('ydHhmsS'.includes(part.letter) || (part.letter === 'M' && part.count < 3));
  };
  const pieces = parts.map((part, at) => {
    if (typeof part === 'string') return part.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    const field = fieldPattern(part.letter, part.count, isNumber(at - 1) || isNumber(at + 1));
    if (field === undefined) throw refusal(`has the letter ${part.letter}, which cannot be read`);
    return `(?<${part.letter}>${field})`;
  });
  const whole = new RegExp(`^${pieces.join('')}$`, 'i');
  const read = (text: string): string | undefined => {
    const found = whole.exec(text)?.groups;
    return found && isoText(found);
  };
  return Object.assign(read, { option });
}

export function timeReaders({ dateFormat, timestampFormat }: TimePatterns): TimeReaders {
  return {
    date: timeReader('date_format', dateFormat),
    timestamp: timeReader('timestamp_format', timestampFormat),
  };
}
