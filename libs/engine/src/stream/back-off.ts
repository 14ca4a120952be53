import { isUsageCode, type ErrorCode, type TidegateError } from '@tidegate/job';
import { PublicationPending } from '../run/decided.ts';

const LONGEST_DELAY = 60;

/** The same records would fail the same way. */
const LASTING: readonly ErrorCode[] = ['bad_data', 'value_does_not_fit', 'outside_scope', 'schema_changed'];
/** Once may be a race, as with a file that is rotated. Every time, it is a lost range or a broken rule. */
const SUSPECT: readonly ErrorCode[] = ['source_changed', 'check_failed'];
const TRIES_OF_SUSPECT = 3;

/** Counts a stream's failures in a row. */
export class BackOff {
  failures = 0;
  private suspects = 0;

  /** The seconds until the next try, or undefined if that cannot help or could do harm. */
  after(error: TidegateError): number | undefined {
    const { code, transient } = error;
    this.failures++;
    this.suspects = SUSPECT.includes(code) && !transient ? this.suspects + 1 : 0;
    // Nobody knows whether those rows are in the table, so reading them again might double them.
    const isLost = code === 'publish_uncertain' && !(error instanceof PublicationPending);
    const isLasting = (isUsageCode(code) || LASTING.includes(code)) && !transient;
    if (isLost || isLasting || this.suspects >= TRIES_OF_SUSPECT) return undefined;
    return Math.min(LONGEST_DELAY, 2 ** (this.failures - 1));
  }

  reset(): void {
    [this.failures, this.suspects] = [0, 0];
  }
}
