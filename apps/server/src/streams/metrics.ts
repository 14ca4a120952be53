import { Counter, Gauge, Histogram } from 'prom-client';
import type { Db } from '../database/database.ts';
import { streamsOf, streamView } from './stream-view.ts';
import { STREAM_STATES } from './streams.schemas.ts';

export const batchSeconds = new Histogram({
  name: 'tidegate_stream_batch_seconds',
  help: 'Batches of streams that this process ended, and their time.',
  labelNames: ['status'],
  buckets: [0.25, 1, 5, 15, 60, 300],
});
export const recordsRejected = new Counter({
  name: 'tidegate_stream_rejects_total',
  help: 'Rejects in the batches that this process published.',
});
const states = new Gauge({ name: 'tidegate_streams', help: 'Streams on the platform.', labelNames: ['state'] });
const lagging = new Gauge({ name: 'tidegate_streams_lagging', help: 'Streams that are past their max_lag.' });
const backlog = new Gauge({
  name: 'tidegate_stream_backlog',
  help: 'What waits for all started streams, as far as their sources tell.',
  labelNames: ['unit'],
});
const longestWait = new Gauge({
  name: 'tidegate_stream_lag_seconds',
  help: 'The longest that a stream has had records waiting and published no batch.',
});

export async function measureStreams(db: Db): Promise<void> {
  const streams = (await streamsOf(db, { liveName: { not: null } })).map(streamView);
  for (const state of STREAM_STATES) states.set({ state }, streams.filter((own) => own.state === state).length);
  const lags = streams.filter(({ state }) => state !== 'stopped').map(({ lag }) => lag);
  lagging.set(lags.filter(({ isOverLimit }) => isOverLimit).length);
  for (const unit of ['rows', 'bytes'] as const)
    backlog.set(
      { unit },
      lags.reduce((sum, lag) => sum + (lag[unit] ?? 0), 0),
    );
  longestWait.set(Math.max(0, ...lags.map(({ seconds }) => seconds ?? 0)));
}
