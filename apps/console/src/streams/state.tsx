import { Group } from '@mantine/core';
import {
  IconActivity,
  IconAlertTriangle,
  IconCircleX,
  IconHourglass,
  IconPlayerStop,
  IconRefreshAlert,
  type Icon,
} from '@tabler/icons-react';
import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import type { Tone } from '../ui/tone.ts';
import { Tag } from '../ui/values.tsx';

export type Stream = Schemas['Stream'];

export const STREAM_WORDS = {
  stream: ['Stream', '流式任务'],
  lag: ['Lag', '积压'],
  lagging: ['Lagging', '积压超限'],
  batch: ['Batch', '批次'],
  batches: ['Batches', '批次'],
  written: ['Rows written', '写入行数'],
  rejected: ['Rejected', '拒收'],
  rejects: ['Rejects', '拒收记录'],
  position: ['Position', '位点'],
  output: ['Output', '输出'],
  hidden: ['Hidden, since your role may not see rows.', '已隐藏：你的角色无权查看数据。'],
} satisfies Phrases;

const STATE_NAMES = {
  stopped: ['Stopped', '已停止'],
  starting: ['Starting', '正在启动'],
  running: ['Running', '运行中'],
  backing_off: ['Retrying', '等待重试'],
  stopping: ['Stopping', '正在停止'],
  failed: ['Failed', '失败'],
} satisfies Phrases<Stream['state']>;

const LOOKS: Record<Stream['state'], [Tone, Icon]> = {
  stopped: ['idle', IconPlayerStop],
  starting: ['busy', IconHourglass],
  running: ['good', IconActivity],
  backing_off: ['warn', IconRefreshAlert],
  stopping: ['busy', IconHourglass],
  failed: ['bad', IconCircleX],
};

const TEXT = { records: ['{count} record|{count} records', '{count} 条'] } satisfies Phrases;

export function StateTag({ stream: { state } }: { stream: Stream }): ReactNode {
  const [tone, icon] = LOOKS[state];
  return (
    <Tag tone={tone} icon={icon}>
      {useText(STATE_NAMES)(state)}
    </Tag>
  );
}

export function LaggingTag(): ReactNode {
  return (
    <Tag tone="warn" icon={IconAlertTriangle}>
      {useText(STREAM_WORDS)('lagging')}
    </Tag>
  );
}

export function StreamTags({ stream }: { stream: Stream }): ReactNode {
  return (
    <Group gap={4} wrap="nowrap">
      <StateTag stream={stream} />
      {stream.lag.isOverLimit && <LaggingTag />}
    </Group>
  );
}

/** What waits, in the unit that the source counts. Nobody measures a stream that has ended, so it has none. */
export function useLagText(): (stream: Stream) => string | undefined {
  const [t, format] = [useText(TEXT), useFormat()];
  return ({ state, lag: { rows, bytes } }) => {
    if (state === 'stopped' || state === 'failed') return undefined;
    if (rows !== null) return t('records', { count: rows });
    return bytes === null ? undefined : format.bytes(bytes);
  };
}
