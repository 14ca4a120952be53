import { TidegateError } from '@tidegate/job';

export const EACH = Symbol('[*]');

/** A key, a place in an array, or each of its items. */
export type Step = string | number | typeof EACH;

const STEP =
  /\.?\[\s*(?:(\*)|(\d{1,9})|'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\s*\]|\."((?:[^"\\]|\\.)*)"|\.([^.[\]*"'()\s]+)/y;

/** Reads `$.items[0]['unit price']`. `option` is where the job has it. */
export function parsePath(written: string, option: string): Step[] {
  const steps: Step[] = [];
  for (let at = 1; at < written.length || !written.startsWith('$'); at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const [isStep, each, index, single, double, dotted, plain] = (written.startsWith('$') && STEP.exec(written)) || [];
    if (!isStep) {
      throw new TidegateError('bad_job', `${option}: cannot read the path "${written.slice(0, 200)}"`, {
        hint: `Write it like $.user.id, $.items[0].sku, $.items[*].sku or $['odd key']. There are no filters or slices.`,
      });
    }
    const quoted = (single ?? double ?? dotted)?.replaceAll(/\\(.)/g, '$1');
    steps.push(each ? EACH : (plain ?? quoted ?? Number(index)));
  }
  return steps;
}
