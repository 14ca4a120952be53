import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { usePages } from '../api/hooks.ts';
import { STREAM_WORDS } from '../streams/state.tsx';
import { COMMON } from '../text/common.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { PagedTable } from '../ui/data-table.tsx';
import { Aside, DrawerAction } from '../ui/row-parts.tsx';
import { Empty, sentence } from '../ui/states.tsx';
import type { Tone } from '../ui/tone.ts';
import { Tag, Time, To } from '../ui/values.tsx';
import { EVENT_NAMES } from './kinds.ts';

const TEXT = {
  deliveries: ['Deliveries', '发送记录'],
  title: ['Recent alerts of {name}', '{name} 的最近告警'],
  pending: ['Waiting', '待发送'],
  sent: ['Sent', '已发送'],
  given_up: ['Given up', '已放弃'],
  event: ['Event', '事件'],
  run: ['Run or stream', '运行或流式任务'],
  stream: STREAM_WORDS.stream,
  raised: ['Raised', '产生时间'],
  tries: ['{count} try|{count} tries', '已尝试 {count} 次'],
  next: ['Next try {when}', '{when}重试'],
  empty: ['No alerts yet', '暂无告警'],
  emptyHint: ['Test messages are not listed here.', '测试消息不会显示在这里。'],
} satisfies Phrases;

const DELIVERED = {
  ...EVENT_NAMES,
  deadline: ['Missed deadline', '超过时限'],
  recovery: ['Recovered', '已恢复'],
  lag: ['Lagging', '积压超限'],
  caught_up: ['Caught up', '积压已消除'],
} satisfies Phrases<Schemas['Delivery']['event']>;

const TONES: Record<Schemas['Delivery']['status'], Tone> = { pending: 'busy', sent: 'good', given_up: 'bad' };

function Deliveries({ channel }: { channel: string }): ReactNode {
  const [t, common, eventName, format] = [useText(TEXT), useText(COMMON), useText(DELIVERED), useFormat()];
  return (
    <PagedTable
      label={t('deliveries')}
      pages={usePages('channels/{channel}/deliveries', { path: { channel } }, { poll: 5000 })}
      keyOf={({ id }) => id}
      empty={<Empty title={t('empty')}>{t('emptyHint')}</Empty>}
      columns={[
        {
          title: common('status'),
          cell: ({ status, tries, error, nextTryAt }) => (
            <>
              <Tag tone={TONES[status]}>{t(status)}</Tag>
              {error && (
                <Aside>
                  {t('tries', { count: tries })} · {sentence(error.message)}
                </Aside>
              )}
              {error && nextTryAt && <Aside>{t('next', { when: format.relative(nextTryAt) })}</Aside>}
            </>
          ),
        },
        { title: t('event'), width: 140, cell: ({ event }) => eventName(event) },
        {
          title: t('run'),
          cell: ({ runId, task, interval }) => (
            <>
              {runId === null ? (
                <To place="task" query={{ name: task }}>
                  {task}
                </To>
              ) : (
                <To place="run" query={{ id: runId }}>
                  {task}
                </To>
              )}
              <Aside>{interval ?? t('stream')}</Aside>
            </>
          ),
        },
        { title: t('raised'), width: 220, cell: ({ createdAt }) => <Time at={createdAt} /> },
      ]}
    />
  );
}

export function DeliveriesAction({ name }: { name: string }): ReactNode {
  const t = useText(TEXT);
  return (
    <DrawerAction label={t('deliveries')} title={t('title', { name })} size={900}>
      <Deliveries channel={name} />
    </DrawerAction>
  );
}
