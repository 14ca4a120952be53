// What the target's columns say of the records: their types, or only what they cannot hold.
import {
  type DeclaredColumn,
  exactRange,
  findByName,
  type RecordLimits,
  type ValueLimits,
} from '@tidegate/engine/contract';
import { type Column, type LogicalType, typeName } from '@tidegate/job';
import { withSinkLimits } from '../limits.ts';
import { type Declaration, partsOf, type Rule, type Rules, typesByPath } from './rules.ts';

const limitsAt = (column: DeclaredColumn, step: string): ValueLimits =>
  step === '' ? column : (column.parts?.[step] ?? {});

export function declarationOfTarget(columns: readonly DeclaredColumn[]): Declaration {
  const rules = columns.flatMap((column) =>
    partsOf('', column.type).map(([step]): [string, Rule] => [column.name + step, limitsAt(column, step)]),
  );
  return { columns: columns.map(({ name, type }) => ({ name, type })), rules: new Map(rules) };
}

const isTime = (type: LogicalType): type is Extract<LogicalType, { kind: 'timestamp' | 'instant' }> =>
  type.kind === 'timestamp' || type.kind === 'instant';

function decimalText(unscaled: bigint, scale: number): string {
  return scale === 0 ? String(unscaled) : `${unscaled}e-${scale}`;
}

/** The limits of a value of type `to` that can be checked on one of type `from`. */
function sharedLimits(from: LogicalType, to: LogicalType, limits: ValueLimits): Rule {
  const { isRequired, range, fallback } = limits;
  if (typeName(from) === typeName(to)) return { ...limits, isJson: false };
  if ((from.kind === 'integer' || from.kind === 'decimal') && (to.kind === 'integer' || to.kind === 'decimal')) {
    const digits = to.kind === 'decimal' ? to.scale : 0;
    const [min, max] = exactRange(to);
    return { isRequired, fallback, digits, range: range ?? [decimalText(min, digits), decimalText(max, digits)] };
  }
  if (isTime(from) && isTime(to)) return { isRequired, fallback, range, rangeKind: to.kind, digits: to.precision };
  return { isRequired };
}

/** Makes a record bad if the target would refuse its row, which would stop the whole batch. */
export function heldTo({ columns, rules }: Declaration, target: readonly DeclaredColumn[]): Declaration {
  const merged = new Map(rules);
  for (const { name, type } of columns) {
    const declared = findByName(target, name);
    if (!declared) continue;
    const theirs = partsOf('', declared.type);
    for (const [step, from] of partsOf('', type)) {
      const [theirStep, to] = theirs.find(([other]) => other.toLowerCase() === step.toLowerCase()) ?? [];
      if (theirStep === undefined || !to) continue;
      const [own = {}, limits] = [rules.get(name + step), sharedLimits(from, to, limitsAt(declared, theirStep))];
      const { choices = limits.choices } = own;
      merged.set(name + step, {
        ...limits,
        ...own,
        isRequired: own.isRequired === true || limits.isRequired,
        fallback:
          (own.fallback === 'null' ? undefined : own.fallback) ?? (own.isRequired ? undefined : limits.fallback),
        choices: choices?.filter((choice) => limits.choices?.includes(choice) ?? true),
      });
    }
  }
  return { columns, rules: merged };
}

/** The same for what any sink asks, with or without a table. */
export function heldToSinks(rules: Rules, columns: readonly Column[], sinks: readonly RecordLimits[]): Rules {
  const merged = new Map(rules);
  for (const { name } of columns) merged.set(name, withSinkLimits(rules.get(name) ?? {}, name, sinks));
  for (const [path, type] of typesByPath(columns)) {
    if (!isTime(type)) continue;
    const own = merged.get(path) ?? {};
    merged.set(path, { ...own, digits: Math.min(own.digits ?? 9, ...sinks.flatMap((sink) => sink.timeDigits ?? [])) });
  }
  return merged;
}
