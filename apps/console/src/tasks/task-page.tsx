'use client';
import { Group, Stack, Tabs } from '@mantine/core';
import { IconPlayerPause, IconTrash } from '@tabler/icons-react';
import { readTaskSettings, readTaskSteps, type TaskStep, type TaskSteps } from '@tidegate/job/task';
import { useMemo, type ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { Comparisons } from '../changes/comparisons.tsx';
import { Cursors } from '../changes/cursors.tsx';
import { DRIFT_WORDS } from '../drift/change-columns.tsx';
import { DriftHistory } from '../drift/history.tsx';
import { useHref, useQueryState } from '../shell/location.ts';
import { StreamFigures, StreamNotice } from '../streams/standing.tsx';
import { STREAM_WORDS, StreamTags } from '../streams/state.tsx';
import { StreamTabs } from '../streams/stream-tabs.tsx';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Facts, Page, Section } from '../ui/page.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Mono, Tag, Time, To } from '../ui/values.tsx';
import { Calendar } from './calendar/calendar.tsx';
import type { OpenTask } from './open-task.ts';
import { TaskActions } from './task-actions.tsx';
import { TaskChain } from './task-chain.tsx';
import { Schedule, Tables } from './task-parts.tsx';
import { TaskRuns } from './task-runs.tsx';
import { Versions } from './versions.tsx';

const TEXT = {
  changes: ['Changed rows', '增量同步'],
  schema: DRIFT_WORDS.changes,
  calendar: ['Calendar', '日历'],
  runs: ['Runs', '运行记录'],
  versions: ['Versions', '版本'],
  paused: ['Paused', '已暂停'],
  held: [
    "The platform's database was restored, so this task is held. It runs again once the operator has checked its targets and released it.",
    '平台数据库已从备份恢复，该任务暂被冻结。运维人员核对目标并解除冻结后，它才会再次运行。',
  ],
  deleted: ['Deleted', '已删除'],
  deletedText: [
    'This task has been deleted. Its versions, runs and checks are kept, and can only be read.',
    '该任务已删除。其版本、运行和核对记录仍然保留，仅供查看。',
  ],
  schedule: ['Schedule', '调度'],
  next: ['Next run', '下次运行'],
  waits: ['Waits for', '依赖任务'],
  owner: ['Owner', '负责人'],
  since: ['In this state since', '进入当前状态'],
  worker: ['Worker', '工作进程'],
  stream: STREAM_WORDS.stream,
  unnamed: ['This link names no task', '该链接未指定任务'],
  all: ['All tasks', '全部任务'],
} satisfies Phrases;

const TABS = ['changes', 'calendar', 'runs', 'schema', 'versions'] as const;

/** A step with no datasource has no table, and goes by its type. */
function Ends({ tables, steps }: { tables: string[]; steps: TaskStep[] }): ReactNode {
  const types = new Set(steps.filter(({ connection }) => connection === undefined).map(({ type }) => type));
  return (
    <Group component="span" gap="xs">
      {(tables.length > 0 || types.size === 0) && (
        <Tables tables={tables} hasTopics={steps.some(({ type }) => type === 'kafka')} />
      )}
      {[...types].map((type) => (
        <Tag key={type}>{type}</Tag>
      ))}
    </Group>
  );
}

function TaskFacts({ task, steps }: { task: OpenTask; steps: TaskSteps }): ReactNode {
  const [t, common] = [useText(TEXT), useText(COMMON)];
  const upstream = task.settings.wait_for?.tasks ?? [];
  const { stream } = task;
  const timing: [string, ReactNode][] = stream
    ? [
        [t('since'), <Time key="since" at={stream.since} />],
        [t('worker'), stream.owner && <Mono key="worker">{stream.owner}</Mono>],
      ]
    : [
        [t('schedule'), <Schedule key="cron" cron={task.cron} />],
        [t('next'), <Time key="next" at={task.nextTickAt} zone={task.timezone} seconds={false} />],
      ];
  const items: [string, ReactNode][] = [
    [common('source'), <Ends key="reads" tables={task.reads} steps={steps.sources} />],
    [common('target'), <Ends key="writes" tables={task.writes} steps={steps.sinks} />],
    ...timing,
    [
      t('owner'),
      <span key="owner" title={task.owner.email}>
        {task.owner.name || task.owner.email}
      </span>,
    ],
  ];
  if (upstream.length > 0)
    items.push([
      t('waits'),
      upstream.map((name) => (
        <To key={name} place="task" query={{ name }} mr="xs">
          {name}
        </To>
      )),
    ]);
  return (
    <Section>
      <Facts items={items} />
    </Section>
  );
}

function RunTabs({ task }: { task: OpenTask }): ReactNode {
  const t = useText(TEXT);
  const [query, set] = useQueryState<'tab' | 'version'>();
  const { tracking } = task.settings;
  const tabs = TABS.filter((name) => name !== 'changes' || tracking);
  const tab = tabs.find((name) => name === query.tab) ?? tabs[0];
  return (
    <Tabs value={tab} keepMounted={false} onChange={(chosen) => set({ tab: chosen ?? undefined, version: undefined })}>
      <Tabs.List mb="md">
        {tabs.map((name) => (
          <Tabs.Tab key={name} value={name}>
            {t(name)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value="changes">
        <Stack>
          {tracking === 'cursor' && <Cursors task={task} />}
          <Comparisons task={task} />
          <TaskRuns task={task} isBrief />
        </Stack>
      </Tabs.Panel>
      <Tabs.Panel value="calendar">
        <Calendar key={`${task.id} ${task.interval}`} task={task} />
      </Tabs.Panel>
      <Tabs.Panel value="runs">
        <TaskRuns task={task} />
      </Tabs.Panel>
      <Tabs.Panel value="schema">
        <DriftHistory taskId={task.id} />
      </Tabs.Panel>
      <Tabs.Panel value="versions">
        <Versions task={task} />
      </Tabs.Panel>
    </Tabs>
  );
}

function TaskView({ task }: { task: OpenTask }): ReactNode {
  const t = useText(TEXT);
  const steps = useMemo(() => readTaskSteps(task.definition), [task.definition]);
  const { stream } = task;
  const badge = task.isDeleted ? (
    <Tag icon={IconTrash}>{t('deleted')}</Tag>
  ) : (
    <>
      {stream && (
        <Group gap={4} role="status" aria-label={t('stream')}>
          <StreamTags stream={stream} />
        </Group>
      )}
      {task.paused && (
        <Tag tone="warn" icon={IconPlayerPause}>
          {t('paused')}
        </Tag>
      )}
    </>
  );
  return (
    <Page title={task.name} badge={badge} about={task.description} actions={<TaskActions task={task} />}>
      {task.isDeleted && <Notice tone="idle">{t('deletedText')}</Notice>}
      {task.held && <Notice tone="warn">{t('held')}</Notice>}
      {stream && <StreamNotice task={task} stream={stream} />}
      <TaskFacts task={task} steps={steps} />
      {stream && <StreamFigures task={task} stream={stream} />}
      <TaskChain transforms={steps.transforms} />
      {stream ? <StreamTabs task={task} stream={stream} sinks={steps.sinks} /> : <RunTabs task={task} />}
    </Page>
  );
}

function NamedTask({ name }: { name: string }): ReactNode {
  const details = useGet(
    'tasks/{task}',
    { path: { task: name } },
    { poll: (task) => (task ? (task.stream ? 2000 : 10_000) : false) },
  );
  const { id = '', definition } = details.data ?? {};
  const standing = useGet('tasks/{task}/standing', { path: { task: id } }, { enabled: id !== '', poll: 3000 });
  const settings = useMemo(() => (definition === undefined ? undefined : readTaskSettings(definition)), [definition]);
  const data = details.data && standing.data && settings && { ...details.data, ...standing.data, settings };
  const { error, refetch } = details.error ? details : standing;
  return (
    <>
      {!data && <title>{`${name} · Tidegate`}</title>}
      <Loaded page query={{ data, error, refetch }}>
        {(task) => <TaskView task={task} />}
      </Loaded>
    </>
  );
}

export function TaskPage(): ReactNode {
  const [t, href] = [useText(TEXT), useHref()];
  const [{ name }] = useQueryState<'name'>();
  return name ? (
    <NamedTask key={name} name={name} />
  ) : (
    <Empty title={t('unnamed')} action={<Action href={href('tasks')}>{t('all')}</Action>} />
  );
}
