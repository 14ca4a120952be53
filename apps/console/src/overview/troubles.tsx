import { Box, Center, Group, Text, ThemeIcon } from '@mantine/core';
import { IconAlarm, IconCircleCheck, type Icon } from '@tabler/icons-react';
import type { Schemas } from '@tidegate/client';
import { useState, type ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { RerunAction } from '../runs/run-actions.tsx';
import { isActive, KIND_NAMES, STATUS_LOOKS, STATUS_NAMES } from '../runs/status.tsx';
import { useHref } from '../shell/location.ts';
import { COMMON } from '../text/common.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { toned, type Tone } from '../ui/tone.ts';
import { Tag, To } from '../ui/values.tsx';
import { StreamTrouble } from './stream-trouble.tsx';
import { TroubleRow } from './trouble-row.tsx';

const TEXT = {
  title: ['Needs attention', '需要处理'],
  about: ['From the last {days} days, and not put right since', '最近 {days} 天内发生，且尚未解决'],
  clear: ['All clear', '一切正常'],
  clearText: [
    'No failure, mismatch or late run of the last {days} days is left to put right.',
    '最近 {days} 天内没有尚未解决的失败、不一致或超时限。',
  ],
  failed: STATUS_NAMES.failed,
  mismatched: STATUS_NAMES.check_failed,
  late: ['Late', '已超时限'],
  pastDeadline: ['Its deadline has passed, and it is not published.', '已超过时限，数据尚未发布。'],
  others: ['and {count} more interval|and {count} more intervals', '另有 {count} 个周期'],
  open: ['Open run', '查看运行'],
  rerunning: ['See the rerun', '查看重跑'],
  cut: ['The newest {shown} of {total}.', '共 {total} 项，仅显示最新的 {shown} 项。'],
  allTasks: ['All tasks', '全部任务'],
} satisfies Phrases;

const SHOWN_AT_FIRST = 4;

type Trouble = Schemas['Troubles']['items'][number];

const LOOKS: Record<Trouble['kind'], [Tone, Icon]> = {
  failed: STATUS_LOOKS.failed,
  mismatched: STATUS_LOOKS.check_failed,
  late: ['warn', IconAlarm],
};

function RunTrouble({ trouble: { kind, run, intervals, rerunId } }: { trouble: Trouble }): ReactNode {
  const [t, kindName, format, href] = [useText(TEXT), useText(KIND_NAMES), useFormat(), useHref()];
  const [tone, icon] = LOOKS[kind];
  const cause = kind === 'late' ? [t('pastDeadline'), run.waitingFor].filter(Boolean).join(' ') : run.error?.message;
  const at = run.finishedAt ?? run.createdAt;
  const tag = (
    <Tag tone={tone} icon={icon}>
      {t(kind)}
    </Tag>
  );
  const remark = (
    <>
      {intervals > 1 && `${t('others', { count: intervals - 1 })} · `}
      {run.kind !== 'load' && `${kindName(run.kind)} · `}
      <time dateTime={at} title={format.time(at)}>
        {format.relative(at)}
      </time>
    </>
  );
  return (
    <TroubleRow tag={tag} task={run.task} interval={run.interval.label} remark={remark} cause={cause}>
      <Action size="xs" href={href('run', { id: run.id })}>
        {t('open')}
      </Action>
      {rerunId ? (
        <Action size="xs" href={href('run', { id: rerunId })}>
          {t('rerunning')}
        </Action>
      ) : (
        !isActive(run) && <RerunAction run={run} size="xs" />
      )}
    </TroubleRow>
  );
}

function AllClear({ days }: { days: number }): ReactNode {
  const t = useText(TEXT);
  return (
    <Section>
      <Group wrap="nowrap" role="status">
        <ThemeIcon size={40} radius="xl" style={toned('good')}>
          <IconCircleCheck size={24} />
        </ThemeIcon>
        <div>
          <Text fw={600}>{t('clear')}</Text>
          <Text size="sm" c="dimmed">
            {t('clearText', { days })}
          </Text>
        </div>
      </Group>
    </Section>
  );
}

export function Troubles(): ReactNode {
  const [t, common] = [useText(TEXT), useText(COMMON)];
  const [showsAll, setShowsAll] = useState(false);
  return (
    <Loaded query={useGet('overview/troubles', {}, { poll: 10_000 })}>
      {({ days, total, items, streams }) => {
        if (total + streams.length === 0) return <AllClear days={days} />;
        const shown = showsAll ? items : items.slice(0, SHOWN_AT_FIRST);
        return (
          <Section
            flush
            title={`${t('title')} · ${total + streams.length}`}
            actions={
              <Text size="xs" c="dimmed">
                {t('about', { days })}
              </Text>
            }
          >
            <Box component="ul" m={0} p={0}>
              {streams.map((trouble) => (
                <StreamTrouble key={trouble.task.id} {...trouble} />
              ))}
              {shown.map((trouble) => (
                <RunTrouble key={trouble.run.id} trouble={trouble} />
              ))}
            </Box>
            {shown.length < total && (
              <Center p="xs" fz="sm" style={{ borderTop: '1px solid var(--line)', gap: 8 }}>
                {showsAll ? (
                  <>
                    {t('cut', { shown: shown.length, total })}
                    <To place="tasks">{t('allTasks')}</To>
                  </>
                ) : (
                  <Action size="compact-xs" variant="subtle" onClick={() => setShowsAll(true)}>
                    {common('more')}
                  </Action>
                )}
              </Center>
            )}
          </Section>
        );
      }}
    </Loaded>
  );
}
