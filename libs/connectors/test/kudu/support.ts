import { kuduObstacle } from '@tidegate/lab';
import { describe, it } from 'vitest';

/** A suite that needs a real Kudu. Where none can run, one skipped test and a warning stand for it, and say why. */
export function describeKudu(title: string, suite: () => void): void {
  const obstacle = kuduObstacle();
  if (obstacle === undefined) return void describe(title, suite);
  const notice = `${title}: skipped. ${obstacle}`;
  console.warn(notice);
  it(notice, (test) => test.skip(obstacle));
}
