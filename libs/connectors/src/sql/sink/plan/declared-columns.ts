import type { DeclaredColumn, ValueLimits } from '@tidegate/engine/contract';
import type { LogicalType } from '@tidegate/job';
import { RE2JS } from 're2js';
import { defaultOf, faultIf, firstFault, sizeFault } from '../../../shared/declared-columns.ts';
import { type Capacity, storedColumns, type Table } from '../table.ts';

/** Above any value of a numeric column. */
const NO_BOUND = '1e400';

function finder(pattern: string): (text: string) => boolean {
  const compiled = RE2JS.compile(pattern);
  return (text) => compiled.matcher(text).find();
}

/** Postgres's `jsonb` holds neither a NUL nor half of a surrogate pair. */
function isUnfitJson(text: string): boolean {
  try {
    return /(?<!\\)(\\\\)*\\u(0000|d[89a-f])/.test(JSON.stringify(JSON.parse(text)));
  } catch {
    return true;
  }
}

function limitsOf(capacity: Capacity): ValueLimits {
  const { type, range, timeRange, digits, maxCharacters, maxBytes, isPadded, pattern, lacks, isFinite, form } =
    capacity;
  if (type.kind === 'binary') return { maxBytes, minBytes: isPadded ? maxBytes : undefined };
  if (type.kind !== 'string') return { isFinite, range: timeRange ?? (range && [range[0], range[1] ?? NO_BOUND]) };
  const matches = pattern === undefined ? undefined : finder(pattern);
  const faultOf = firstFault(
    sizeFault(maxCharacters, isPadded),
    matches && faultIf((text) => !matches(text), 'is not a value that the column takes'),
    lacks && faultIf(finder(lacks[0]), `holds ${lacks[1]}`),
    digits !== undefined && faultIf(finder(`[.][0-9]{${digits}}0*[1-9]`), `has more than ${digits} fractional digits`),
    form === 'json' && faultIf(isUnfitJson, 'is not JSON that the column takes'),
  );
  return { maxBytes, faultOf, isJson: form === 'json' };
}

export function declaredColumnsOf(table: Table): DeclaredColumn[] {
  return storedColumns(table).flatMap(
    ({ name, capacity, isArray, isNullable, counter, defaultSql, members }): DeclaredColumn[] => {
      if (!capacity) return [];
      const type: LogicalType = isArray ? { kind: 'array', element: capacity.type } : capacity.type;
      const each = { ...limitsOf(capacity), choices: members };
      const limits = isArray ? { parts: { '[]': each } } : each;
      const { fallback, isSelfFilled = counter !== undefined } = defaultOf(defaultSql, type);
      // A document's default is its JSON already.
      const own =
        fallback !== undefined && !isArray && capacity.form === 'json' ? (JSON.parse(fallback) as string) : fallback;
      return [{ name, type, ...limits, isRequired: !isNullable, fallback: own, isSelfFilled }];
    },
  );
}
