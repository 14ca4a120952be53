import { previewRows, type LookOptions } from '@tidegate/engine';
import { TidegateError, type ErrorCode, type Job } from '@tidegate/job';
import type { PreviewRequest, RowPreview } from './tasks.schemas.ts';

export type RowsAim = Pick<PreviewRequest, 'step' | 'limit' | 'keepGoing'>;

/** No transform is to blame for these. */
const OF_A_SOURCE: readonly ErrorCode[] = ['connection_failed', 'access_denied', 'not_found', 'cancelled', 'timed_out'];

export const placeIn = ({ message }: TidegateError): number | undefined => {
  const [, place] = /^(?:task:\d+:\d+: )?transforms\[(\d+)\]/.exec(message) ?? [];
  return place === undefined ? undefined : Number(place);
};

/** A chain runs as one query, so a value that fails names no step. The shortest chain that fails too tells which. */
async function firstToFail(
  { sources, transforms }: Job,
  look: (step: string) => Promise<unknown>,
): Promise<number | undefined> {
  const own = sources.filter(({ tables }) => !tables);
  const names = [...own, ...transforms].map(({ name }) => name);
  let [low, high] = [0, names.length - 1];
  while (low < high && high >= own.length) {
    const middle = Math.floor((low + high) / 2);
    if (await look(names[middle] ?? '').then(Boolean, () => false)) low = middle + 1;
    else high = middle;
  }
  return high < own.length ? undefined : high - own.length;
}

export const failed = ({ code, message, hint }: TidegateError, failedAt: number | undefined): RowPreview => ({
  columns: [],
  rows: [],
  isSample: false,
  problem: { code, message, hint },
  failedAt,
});

export async function rowsOfDraft(
  job: Job,
  { step, limit, keepGoing }: RowsAim,
  options: LookOptions,
): Promise<RowPreview> {
  const rowsOf = (name: string): Promise<RowPreview> => previewRows(job, { ...options, step: name, limit });
  try {
    return await rowsOf(step ?? (job.transforms.at(-1) ?? job.sources.at(-1))?.name ?? '');
  } catch (error) {
    if (!keepGoing || !(error instanceof TidegateError) || OF_A_SOURCE.includes(error.code)) throw error;
    const failedAt = placeIn(error) ?? (await firstToFail(job, rowsOf));
    return failed(error, options.signal?.aborted ? undefined : failedAt);
  }
}
