/** All that is kept of a stream's past, besides its totals. */
export const KEPT = { batches: 500, rejects: 200, outputBytes: 16_000 };

/** The periods over which batches are summed, and how many of each are kept. */
export const BUCKETS = {
  minute: { ms: 60_000, kept: 24 * 60 },
  hour: { ms: 3_600_000, kept: 90 * 24 },
};
export const BUCKET_UNITS = ['minute', 'hour'] as const;
export type BucketUnit = (typeof BUCKET_UNITS)[number];

/** A stream that is retrying is in trouble once it has failed so often in a row. */
export const FAILURES_TO_ALERT = 3;
