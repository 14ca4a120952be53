import { Box, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { Copy } from '../ui/values.tsx';
import classes from './log.module.css';
import type { LiveLog } from './use-live-run.ts';

const TEXT = {
  output: ['Output', '输出'],
  about: [
    'What the stdout sinks printed. Only roles that may preview rows see it.',
    'stdout 目标端打印的内容，仅可预览数据的角色可见。',
  ],
} satisfies Phrases;

export function Printed({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <Box
      component="pre"
      role="group"
      aria-label={label}
      tabIndex={0}
      m={0}
      p="md"
      h="auto"
      mah="min(60vh, 640px)"
      className={classes['lines']}
    >
      {text}
    </Box>
  );
}

export function Output({ lines }: { lines: LiveLog }): ReactNode {
  const t = useText(TEXT);
  const text = lines.map((line) => line.text).join('\n');
  return (
    <>
      <Group p="sm" justify="space-between">
        <Text size="sm" c="dimmed">
          {t('about')}
        </Text>
        <Copy text={text} />
      </Group>
      <Printed label={t('output')} text={text} />
    </>
  );
}
