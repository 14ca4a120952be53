import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { usePages } from '../api/hooks.ts';
import { useText, type Phrases } from '../text/language.ts';
import { PagedTable } from '../ui/data-table.tsx';
import { Section } from '../ui/page.tsx';
import { Aside } from '../ui/row-parts.tsx';
import { Empty } from '../ui/states.tsx';
import { Mono, Time } from '../ui/values.tsx';
import { BatchLink, type BatchLinks } from './batches.tsx';
import { STREAM_WORDS } from './state.tsx';

const TEXT = {
  title: ['Recent rejects', '最近的拒收记录'],
  about: [
    'Records that could not be read: the first few of each batch. A sink for the rejects keeps them all.',
    '无法读取的记录，每个批次只列出前几条。拒收记录的目标端会保存全部内容。',
  ],
  at: ['Rejected', '拒收时间'],
  origin: ['Origin', '来源'],
  partition: ['Partition {number}', '分区 {number}'],
  offset: ['Offset', '偏移量'],
  reason: ['Reason', '原因'],
  none: ['No record has been rejected', '没有被拒收的记录'],
} satisfies Phrases;

export function Rejects({ taskId, onOpen }: BatchLinks): ReactNode {
  const [t, words] = [useText(TEXT), useText(STREAM_WORDS)];
  return (
    <Section flush title={t('title')} about={t('about')}>
      <PagedTable
        label={t('title')}
        pages={usePages('tasks/{task}/stream/rejects', { path: { task: taskId } }, { poll: 3000 })}
        keyOf={({ number }) => number}
        empty={<Empty title={t('none')} />}
        columns={[
          { title: words('batch'), width: 80, cell: ({ batch }) => <BatchLink number={batch} onOpen={onOpen} /> },
          {
            title: t('at'),
            cell: ({ at }) => (
              <Text inherit textWrap="nowrap">
                <Time at={at} />
              </Text>
            ),
          },
          {
            title: t('origin'),
            cell: ({ origin, partition }) => (
              <Text component="div" miw={140}>
                <Mono>{origin}</Mono>
                {partition !== null && <Aside>{t('partition', { number: String(partition) })}</Aside>}
              </Text>
            ),
          },
          {
            title: t('offset'),
            right: true,
            cell: ({ offset }) => (
              <Text ff="monospace" fz={13}>
                {offset}
              </Text>
            ),
          },
          {
            title: t('reason'),
            width: '42%',
            cell: ({ reason }) => (
              <Text size="sm" miw={240} c={reason === null ? 'dimmed' : undefined} style={{ overflowWrap: 'anywhere' }}>
                {reason ?? words('hidden')}
              </Text>
            ),
          },
        ]}
      />
    </Section>
  );
}
