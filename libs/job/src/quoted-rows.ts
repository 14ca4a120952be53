// Where a report quotes the rows themselves, and how it reads for someone who may not see them.
import type { ErrorCode } from './errors.ts';
import type { Check, RunReport } from './report.ts';

type Failure = NonNullable<RunReport['error']>;

/** The check whose `reason` lists rows that differ. */
export const ROW_HASH = 'row hash';
/** In the error of a failed assertion, a row's value follows this. */
export const BEFORE_EXAMPLE = ', with a value such as ';

const IN_GENERAL: Partial<Record<ErrorCode, string>> = {
  bad_data: 'some of the data cannot be read or loaded as it is',
  value_does_not_fit: 'a value does not fit its column',
  outside_scope: 'some rows lie outside the scope',
};

export function failureWithoutRows(failure: Failure): Failure {
  const { code, message } = failure;
  const general = IN_GENERAL[code];
  if (general === undefined) return { ...failure, message: message.split(BEFORE_EXAMPLE)[0] ?? '' };
  return { code, message: general, hint: 'The details may quote rows. Admins, engineers and analysts see them.' };
}

export const checkWithoutRows = (check: Check): Check =>
  check.name === ROW_HASH && check.status === 'mismatched' ? { ...check, reason: undefined } : check;
