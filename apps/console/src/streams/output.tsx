import { Center, Group, Text } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';
import { usePages } from '../api/hooks.ts';
import { Printed } from '../runs/output.tsx';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Section } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Time } from '../ui/values.tsx';
import { BatchLink, type BatchLinks } from './batches.tsx';
import { STREAM_WORDS } from './state.tsx';

const TEXT = {
  about: ['What the stdout sinks printed, the newest batch first.', 'stdout 目标端打印的内容，最新的批次在前。'],
  of: ['Output of batch {number}', '批次 {number} 的输出'],
  none: ['Nothing has been printed yet', '暂无输出'],
} satisfies Phrases;

export function StreamOutput({ taskId, onOpen }: BatchLinks): ReactNode {
  const [t, words, common] = [useText(TEXT), useText(STREAM_WORDS), useText(COMMON)];
  const pages = usePages(
    'tasks/{task}/stream/output',
    { path: { task: taskId }, query: { limit: 10 } },
    { poll: 3000 },
  );
  return (
    <Section flush title={words('output')} about={t('about')}>
      <Loaded query={pages}>
        {(items) => {
          if (items.length === 0) return <Empty title={t('none')} />;
          if (items.every(({ text }) => text === null)) return <Empty title={words('hidden')} />;
          return items.map(({ batch, at, text }) => (
            <Fragment key={batch}>
              <Group px="xs" py={4} gap="xs">
                <BatchLink number={batch} onOpen={onOpen} />
                <Text size="xs" c="dimmed">
                  <Time at={at} />
                </Text>
              </Group>
              <Printed label={t('of', { number: String(batch) })} text={text ?? ''} />
            </Fragment>
          ));
        }}
      </Loaded>
      {pages.hasNextPage && (
        <Center p="sm">
          <Action size="xs" loading={pages.isFetchingNextPage} onClick={() => void pages.fetchNextPage()}>
            {common('more')}
          </Action>
        </Center>
      )}
    </Section>
  );
}
