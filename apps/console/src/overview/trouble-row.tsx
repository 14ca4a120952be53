import { Box, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { sentence } from '../ui/states.tsx';
import { To } from '../ui/values.tsx';

interface Props {
  tag: ReactNode;
  task: { id: string; name: string };
  interval?: string;
  /** Small print after the task's name. */
  remark: ReactNode;
  cause: string | undefined;
  /** What can be done about it. */
  children: ReactNode;
}

export function TroubleRow({ tag, task, interval, remark, cause, children }: Props): ReactNode {
  return (
    <Group component="li" px="md" py={10} gap="sm" style={{ borderTop: '1px solid var(--line)' }}>
      <Box w={118}>{tag}</Box>
      <Box flex={1} miw={240}>
        <Group gap="xs" fz="sm" style={{ rowGap: 0 }}>
          <To place="task" query={{ name: task.id }} fw={600}>
            {task.name}
          </To>
          {interval !== undefined && <span>{interval}</span>}
          <Text span size="xs" c="dimmed">
            {remark}
          </Text>
        </Group>
        <Text size="sm" c="dimmed" lineClamp={2} title={cause} style={{ overflowWrap: 'anywhere' }}>
          {sentence(cause ?? '')}
        </Text>
      </Box>
      <Group gap="xs">{children}</Group>
    </Group>
  );
}
