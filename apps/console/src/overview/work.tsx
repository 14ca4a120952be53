import { Box, Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { millisecondsOf, STATUS_NAMES } from '../runs/status.tsx';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Section } from '../ui/page.tsx';
import { solid } from '../ui/tone.ts';
import { To } from '../ui/values.tsx';
import { Figure } from './figure.tsx';

const TEXT = {
  now: ['Right now', '当前运行'],
  quota: ['{running} of {quota} places in use', '并发配额 {quota}，已用 {running}'],
  sharedQuota: [
    'Your runs use {running} of the {quota} places that the tenant shares',
    '租户共享并发配额 {quota}，你的运行占用 {running}',
  ],
  streams: [
    'Streams: {running} running of {started} started, with a quota of {quota}',
    '流式任务：已启动 {started} 个，运行中 {running} 个，配额 {quota}',
  ],
  upcoming: ['Next on the schedule', '即将运行'],
} satisfies Phrases;

type Activity = Schemas['Activity'];

export function Work({ activity, isOwnOnly }: { activity: Activity; isOwnOnly: boolean }): ReactNode {
  const [t, statusName, format] = [useText(TEXT), useText(STATUS_NAMES), useFormat()];
  const { running, quota, runs, streams } = activity;
  const usage = t(isOwnOnly ? 'sharedQuota' : 'quota', { running, quota });
  return (
    <Section title={t('now')}>
      <Stack gap="xs">
        <SimpleGrid cols={3}>
          {(['running', 'queued', 'waiting'] as const).map((status) => (
            <Figure key={status} label={statusName(status)}>
              <To
                place="runs"
                query={{ status }}
                c="inherit"
                fw={600}
                aria-label={`${statusName(status)}: ${activity[status]}`}
              >
                {format.number(activity[status])}
              </To>
            </Figure>
          ))}
        </SimpleGrid>
        <Progress
          value={Math.min(100, (100 * running) / Math.max(1, quota))}
          color={solid('busy')}
          aria-label={usage}
        />
        <Text size="xs" c="dimmed">
          {usage}
        </Text>
        {streams.started > 0 && (
          <To place="tasks" query={{ stream: 'true' }} fz="xs">
            {t('streams', streams)}
          </To>
        )}
        {runs.map((run) => (
          <Group key={run.id} justify="space-between" wrap="nowrap" fz="sm" gap="xs">
            <To place="run" query={{ id: run.id }} truncate>
              {run.task.name} · {run.interval.label}
            </To>
            <Text size="xs" c="dimmed" flex="none">
              {format.duration(millisecondsOf(run) ?? 0)}
            </Text>
          </Group>
        ))}
      </Stack>
    </Section>
  );
}

export function Upcoming({ upcoming }: Pick<Activity, 'upcoming'>): ReactNode {
  const [t, format] = [useText(TEXT), useFormat()];
  return (
    upcoming.length > 0 && (
      <Section title={t('upcoming')}>
        <SimpleGrid cols={{ base: 2, sm: 3, lg: 5 }} fz="sm">
          {upcoming.map(({ name, at }) => (
            <Box key={name} miw={0}>
              <To place="task" query={{ name }} display="block" truncate>
                {name}
              </To>
              <Text size="xs" c="dimmed">
                <time dateTime={at} title={format.time(at)}>
                  {format.relative(at)}
                </time>
              </Text>
            </Box>
          ))}
        </SimpleGrid>
      </Section>
    )
  );
}
