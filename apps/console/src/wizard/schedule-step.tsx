import { MultiSelect, Select, SimpleGrid, Switch, TextInput } from '@mantine/core';
import { INTERVAL_UNITS, type TaskSettings } from '@tidegate/job/task';
import { useState, type ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { useText, type Phrases } from '../text/language.ts';
import { DataTable } from '../ui/data-table.tsx';
import { Section } from '../ui/page.tsx';
import { Empty, Failure, Notice } from '../ui/states.tsx';
import { Mono, Time } from '../ui/values.tsx';
import { UNDER_INPUT } from './column-choice.tsx';
import { partsRead, unitOf } from './model/dates.ts';
import type { Path } from './model/document.ts';
import { CRONS } from './model/pace.ts';
import { rerunOf } from './model/reruns.ts';
import { nextTicks } from './model/settings.ts';
import { trackingIn } from './model/tracking.ts';
import { withoutLine } from './plan-state.tsx';
import type { StepProps } from './use-draft.ts';
import { SkipsRows, WipesRuns } from './warnings.tsx';

export const PACES = {
  daily: ['Every day at 02:00', '每天 02:00'],
  hourly: ['Every hour, at 10 past', '每小时的第 10 分钟'],
  often: ['Every 5 minutes', '每 5 分钟'],
  weekly: ['Every Monday at 02:00', '每周一 02:00'],
  custom: ['By the cron', '自定义 Cron'],
  never: ['Only when started by hand', '仅手动运行'],
} satisfies Phrases;
type Pace = keyof typeof PACES;

export const paceOf = (cron: string | undefined): Pace =>
  cron === undefined
    ? 'never'
    : ((Object.keys(CRONS) as (keyof typeof CRONS)[]).find((pace) => CRONS[pace] === cron) ?? 'custom');

const TEXT = {
  when: ['When it runs', '运行时间'],
  pace: ['Repeat', '运行频率'],
  cron: ['Cron', 'Cron 表达式'],
  cronAbout: ['Minute, hour, day, month, weekday', '分、时、日、月、星期'],
  zone: ['Time zone', '时区'],
  zoneAbout: ['Of the schedule, and of source times that have none', '用于调度，也用于解读源端不带时区的时间'],
  streamZoneAbout: ['Of partitions, and of times that have none', '用于分区，也用于解读不带时区的时间'],
  interval: ['Each run loads', '每次运行加载的周期'],
  fromCron: ['As the cron implies', '由 Cron 推断'],
  late: ['If data is late or a run fails', '数据延迟或运行失败时'],
  wait: ['Wait for the partition', '等待分区就绪'],
  waitAbout: ['A run starts once its partition exists.', '源端分区出现后才开始运行。'],
  noPartition: ['The source names no partition.', '源端未指定分区。'],
  deadline: ['Deadline', '截止时限'],
  deadlineAbout: [
    'Alerts if the rows are not there this long after the scheduled time',
    '超过计划时间这么久仍未发布则告警',
  ],
  deadlineHint: ['None, or such as 30m or 2h', '不限，或如 30m、2h'],
  alerts: ['Alert channels', '告警渠道'],
  noChannels: ['There are no channels yet', '还没有告警渠道'],
  next: ['The next five times', '接下来五次运行'],
  at: ['Starts', '开始时间'],
  loads: ['Loads', '加载周期'],
  changes: ['All that has changed', '全部变更'],
  parameters: ['Parameters', '参数值'],
  several: ['{first} to {last}, in {count} runs', '{first} 至 {last}，共 {count} 次运行'],
  noSchedule: ['It runs only when someone starts it', '仅在手动触发时运行'],
  tooOften: [
    'The source is read a whole partition at a time, so runs in between load the same rows again.',
    '源端按整个分区读取，因此期间的多次运行会重复加载相同的数据。',
  ],
} satisfies Phrases;

function NextTimes({ settings, text }: { settings: TaskSettings; text: string }): ReactNode {
  const t = useText(TEXT);
  const [now] = useState(() => new Date());
  const ticks = nextTicks(settings, text, now);
  const repeats = ticks.some(({ intervals }, at) => intervals[0] === ticks[at - 1]?.intervals[0]);
  return (
    <>
      <Section title={t('next')} flush>
        <DataTable
          label={t('next')}
          rows={ticks}
          keyOf={(_, at) => at}
          empty={<Empty title={t('noSchedule')} />}
          columns={[
            { title: t('at'), cell: ({ at }) => <Time at={at} zone={settings.timezone} seconds={false} /> },
            {
              title: t('loads'),
              cell: ({ intervals }) =>
                settings.catchesUp
                  ? t('changes')
                  : intervals.length > 1
                    ? t('several', { first: intervals[0] ?? '', last: intervals.at(-1) ?? '', count: intervals.length })
                    : (intervals[0] ?? '–'),
            },
            {
              title: t('parameters'),
              cell: ({ parameters }) => <Mono>{parameters.map((pair) => pair.join(' = ')).join(', ') || '–'}</Mono>,
            },
          ]}
        />
      </Section>
      {repeats && !settings.tracking && !text.includes('$[') && <Notice tone="idle">{t('tooOften')}</Notice>}
    </>
  );
}

export function TimeZone({ draft, view: { timezone } }: StepProps): ReactNode {
  const t = useText(TEXT);
  return (
    <Select
      {...UNDER_INPUT}
      label={t('zone')}
      description={t(draft.isStream ? 'streamZoneAbout' : 'zoneAbout')}
      searchable
      limit={100}
      data={[...new Set([timezone, 'UTC', ...Intl.supportedValuesOf('timeZone')])]}
      value={timezone}
      onChange={(zone) => zone && draft.setZone(zone)}
    />
  );
}

export function AlertChannels({ draft, view: { alerts } }: StepProps): ReactNode {
  const t = useText(TEXT);
  const channels = useGet('channels', { query: { limit: 500 } }).data?.items.map(({ name }) => name) ?? [];
  return (
    <MultiSelect
      label={t('alerts')}
      nothingFoundMessage={t('noChannels')}
      data={[...new Set([...channels, ...alerts])]}
      value={alerts}
      onChange={(names) => draft.edit((file) => file.set(['alerts'], names.length > 0 ? names : undefined))}
    />
  );
}

export function ScheduleStep({ draft, view }: StepProps): ReactNode {
  const [t, paceName] = [useText(TEXT), useText(PACES)];
  const [isCustom, setCustom] = useState(false);
  const { schedule } = view;
  const set = (path: Path, value: unknown): void => draft.edit((file) => file.set(path, value));
  function choose(pace: Pace): void {
    setCustom(pace === 'custom');
    draft.edit((file) => {
      if (pace === 'never') return file.set(['schedule'], undefined);
      file.set(['schedule', 'cron'], pace === 'custom' ? (schedule?.cron ?? CRONS.daily) : CRONS[pace]);
      // A time range can be cut as finely as the schedule; a partition or a day cannot.
      if ((rerunOf(view) === 'range' || trackingIn(view)) && unitOf(partsRead(view)) === undefined && pace !== 'custom')
        file.set(['interval'], pace === 'often' ? '5m' : pace === 'hourly' ? '1h' : '1d');
    });
  }
  const hasPartition = view.source.partition !== undefined;
  const order = { inputWrapperOrder: ['label', 'input', 'description'] as ('label' | 'input' | 'description')[] };
  return (
    <>
      <Section title={t('when')}>
        <SimpleGrid cols={{ base: 1, sm: 2, md: 4 }}>
          <Select
            label={t('pace')}
            data={(Object.keys(PACES) as Pace[]).map((value) => ({ value, label: paceName(value) }))}
            value={isCustom ? 'custom' : paceOf(schedule?.cron)}
            onChange={(pace) => choose(pace as Pace)}
          />
          <TextInput
            {...order}
            label={t('cron')}
            description={t('cronAbout')}
            value={schedule?.cron ?? ''}
            onChange={({ target }) => set(['schedule', 'cron'], target.value)}
          />
          <TimeZone draft={draft} view={view} />
          <Select
            label={t('interval')}
            data={[{ value: '', label: t('fromCron') }, ...INTERVAL_UNITS.map((value) => ({ value, label: value }))]}
            value={view.interval ?? ''}
            onChange={(unit) => set(['interval'], unit || undefined)}
          />
        </SimpleGrid>
      </Section>
      <SkipsRows draft={draft} view={view} />
      <WipesRuns draft={draft} view={view} />
      {draft.settings.error ? (
        <Failure error={withoutLine(draft.settings.error)} />
      ) : (
        <NextTimes settings={draft.settings.value} text={draft.text} />
      )}
      <Section title={t('late')}>
        <SimpleGrid cols={{ base: 1, sm: 3 }}>
          <Switch
            mt="lg"
            label={t('wait')}
            description={t(hasPartition ? 'waitAbout' : 'noPartition')}
            disabled={!hasPartition && !view.wait_for?.partition}
            checked={view.wait_for?.partition ?? false}
            onChange={({ target }) => set(['wait_for', 'partition'], target.checked || undefined)}
          />
          <TextInput
            {...order}
            label={t('deadline')}
            description={t(schedule ? 'deadlineAbout' : 'noSchedule')}
            placeholder={t('deadlineHint')}
            disabled={!schedule}
            value={schedule?.deadline ?? ''}
            onChange={({ target }) => set(['schedule', 'deadline'], target.value.trim() || undefined)}
          />
          <AlertChannels draft={draft} view={view} />
        </SimpleGrid>
      </Section>
    </>
  );
}
