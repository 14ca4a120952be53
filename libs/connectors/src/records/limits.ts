// What the sinks cannot take makes a record bad, since it would otherwise stop the whole batch.
import { findByName, type RecordLimits, type ValueLimits } from '@tidegate/engine/contract';
import { firstFault } from '../shared/declared-columns.ts';
import { BadRecord } from './decoder.ts';

/** Adds what each sink asks of the column `name`. */
export function withSinkLimits<T extends ValueLimits>(own: T, name: string, sinks: readonly RecordLimits[]): T {
  const all = [own, ...sinks.flatMap(({ columns = [] }) => findByName(columns, name) ?? [])];
  return {
    ...own,
    isRequired: all.some(({ isRequired }) => isRequired),
    faultOf: firstFault(...all.map(({ faultOf }) => faultOf)),
  };
}

/** Throws for a line or a key that breaks the limits of its column. */
export function bytesChecker(
  name: string,
  { isRequired, maxBytes = Infinity, choices, faultOf }: ValueLimits,
): (value: Buffer | null) => void {
  const refuse = (why: string): never => {
    throw new BadRecord(`has a value for "${name}" which ${why}`);
  };
  return (value) => {
    if (value === null) {
      if (isRequired) throw new BadRecord(`lacks "${name}", which must have a value`);
      return;
    }
    if (value.length > maxBytes) refuse(`is longer than ${maxBytes} bytes`);
    if (choices?.includes(value.toString()) === false) refuse('is none of those that its column takes');
    const fault = faultOf?.(value.toString());
    if (fault !== undefined) refuse(fault);
  };
}
