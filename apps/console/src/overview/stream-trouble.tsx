import { Box, Group, Text } from '@mantine/core';
import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useHref } from '../shell/location.ts';
import { LaggingTag, StateTag, STREAM_WORDS, useLagText } from '../streams/state.tsx';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { sentence } from '../ui/states.tsx';
import { To } from '../ui/values.tsx';

const TEXT = {
  open: ['Open stream', '查看任务'],
  over: ['It passed its lag limit.', '积压曾超过上限。'],
  waiting: ['Waiting now: {lag}.', '当前积压：{lag}。'],
} satisfies Phrases;

export function StreamTrouble({ kind, task, stream }: Schemas['Troubles']['streams'][number]): ReactNode {
  const [t, words, format, href] = [useText(TEXT), useText(STREAM_WORDS), useFormat(), useHref()];
  const lag = useLagText()(stream);
  const cause = kind === 'failed' ? stream.error?.message : `${t('over')} ${lag ? t('waiting', { lag }) : ''}`;
  return (
    <Group component="li" px="md" py={10} gap="sm" style={{ borderTop: '1px solid var(--line)' }}>
      <Box w={118}>{kind === 'failed' ? <StateTag stream={stream} /> : <LaggingTag />}</Box>
      <Box flex={1} miw={240}>
        <Group gap="xs" fz="sm" style={{ rowGap: 0 }}>
          <To place="task" query={{ name: task.id }} fw={600}>
            {task.name}
          </To>
          <Text span size="xs" c="dimmed">
            {words('stream')}
            {kind === 'failed' && ` · ${format.relative(stream.since)}`}
          </Text>
        </Group>
        <Text size="sm" c="dimmed" lineClamp={2} title={cause} style={{ overflowWrap: 'anywhere' }}>
          {sentence(cause ?? '')}
        </Text>
      </Box>
      <Action size="xs" href={href('task', { name: task.id })}>
        {t('open')}
      </Action>
    </Group>
  );
}
