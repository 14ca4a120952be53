'use client';
import { Button, Checkbox, Group, Text } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useGet, usePages } from '../api/hooks.ts';
import { urlOf } from '../api/routes.ts';
import { ImportAction } from '../import/import-action.tsx';
import { STATUS_NAMES } from '../runs/status.tsx';
import { PAGE_NAMES } from '../shell/frame.tsx';
import { useQueryState } from '../shell/location.ts';
import { useSession, useWhyNot } from '../shell/session.ts';
import { STREAM_WORDS, StreamTags, useLagText } from '../streams/state.tsx';
import { COMMON } from '../text/common.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { PagedTable, type Column } from '../ui/data-table.tsx';
import { ChoiceFilter, optionsOf, TextFilter } from '../ui/filters.tsx';
import { Page, Section } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Time, To } from '../ui/values.tsx';
import { LastResult, RunStrip } from './recent-runs.tsx';
import { NewTaskAction, PauseSwitch, Schedule, Tables } from './task-parts.tsx';

const TEXT = {
  search: ['Search tasks and tables', '搜索任务或表'],
  export: ['Export all as YAML', '全部导出为 YAML'],
  flow: ['Task, source and target', '任务、源端与目标端'],
  schedule: ['Schedule', '调度'],
  last: ['Last result', '最近结果'],
  recent: ['Recent runs', '近期运行'],
  next: ['Next run', '下次运行'],
  on: ['On', '启用'],
  notPaused: ['Not paused', '未暂停'],
  paused: ['Paused', '已暂停'],
  datasource: ['Datasource', '数据源'],
  kind: ['Kind', '类型'],
  stream: STREAM_WORDS.stream,
  streams: ['Streams', '流式任务'],
  notStreams: ['Not streams', '批量任务'],
  lag: ['Lag: {lag}', '积压：{lag}'],
  lastBatch: ['Last batch {when}', '最近批次：{when}'],
  mine: ['Only mine', '只看我的'],
  none: ['No tasks yet', '暂无任务'],
  noneText: [
    'A task copies a table on a schedule, and checks every load against its source.',
    '任务按计划同步数据表，并将每次加载与源端核对。',
  ],
} satisfies Phrases;

function useColumns(): Column<Schemas['TaskSummary']>[] {
  const [t, format, whyNot, lagOf] = [useText(TEXT), useFormat(), useWhyNot(), useLagText()];
  return [
    {
      title: t('flow'),
      cell: ({ name, reads, writes, stream }) => (
        <>
          <To place="task" query={{ name }} fw={600} style={{ overflowWrap: 'anywhere' }}>
            {name}
          </To>
          <Text component="div" size="xs">
            <Tables tables={reads} limit={1} hasTopics={stream !== null} /> → <Tables tables={writes} limit={1} />
          </Text>
        </>
      ),
    },
    {
      title: t('schedule'),
      cell: ({ cron, timezone, stream }) => (
        <div style={{ whiteSpace: 'nowrap' }}>
          {stream ? t('stream') : <Schedule cron={cron} />}
          {cron && (
            <Text size="xs" c="dimmed">
              {timezone}
            </Text>
          )}
        </div>
      ),
    },
    {
      title: t('last'),
      cell: ({ recent, stream }) => (stream ? <StreamTags stream={stream} /> : <LastResult recent={recent} />),
    },
    {
      title: t('recent'),
      cell({ recent, stream }) {
        if (!stream) return <RunStrip recent={recent} />;
        const lag = lagOf(stream);
        return (
          <>
            {lag && t('lag', { lag })}
            {stream.lastBatchAt && (
              <Text size="xs" c="dimmed">
                {t('lastBatch', { when: format.relative(stream.lastBatchAt) })}
              </Text>
            )}
          </>
        );
      },
    },
    {
      title: t('next'),
      cell: ({ nextTickAt, paused, timezone }) =>
        nextTickAt ? (
          <>
            {format.relative(nextTickAt)}
            <Text size="xs" c="dimmed">
              <Time at={nextTickAt} zone={timezone} seconds={false} />
            </Text>
          </>
        ) : (
          <Text size="sm" c="dimmed">
            {paused ? t('paused') : '–'}
          </Text>
        ),
    },
    {
      title: t('on'),
      width: 70,
      // A stream is started and stopped on its page. An "on" beside a stopped one would mislead.
      cell: (task) =>
        (!task.stream || task.paused) && (
          <PauseSwitch task={task} whyNot={whyNot('change Task', { ownerId: task.ownerId })} />
        ),
    },
  ];
}

export function TasksPage(): ReactNode {
  const [t, common, pageName, statusName] = [
    useText(TEXT),
    useText(COMMON),
    useText(PAGE_NAMES),
    useText(STATUS_NAMES),
  ];
  const { tenant, access } = useSession();
  const [filters, set] = useQueryState<'search' | 'status' | 'paused' | 'datasource' | 'mine' | 'stream'>();
  const { search, paused, datasource, mine, stream } = filters;
  const statuses = optionsOf(STATUS_NAMES, statusName);
  const status = statuses.find(({ value }) => value === filters.status)?.value;
  const query = { search: search?.slice(0, 100), status, paused, datasource, mine, stream };
  const tasks = usePages('overview/tasks', { query }, { poll: 5000 });
  const datasources = useGet('datasources', { query: { limit: 500 } }, { enabled: access.can('read Datasource') });
  const names = new Set([
    ...(datasources.data?.items.map(({ name }) => name) ?? []),
    ...(datasource ? [datasource] : []),
  ]);
  const actions = (
    <>
      <Button
        component="a"
        download
        href={urlOf(tenant, 'export', {})}
        variant="default"
        leftSection={<IconDownload size={16} />}
      >
        {t('export')}
      </Button>
      <ImportAction />
      <NewTaskAction />
    </>
  );
  return (
    <Page title={pageName('tasks')} actions={actions}>
      <Group gap="xs">
        <TextFilter label={t('search')} value={search} onChange={(text) => set({ search: text })} width={260} />
        <ChoiceFilter
          label={t('last')}
          value={status}
          options={statuses}
          onChange={(chosen) => set({ status: chosen })}
        />
        <ChoiceFilter
          label={t('schedule')}
          value={paused}
          options={[
            { value: 'false', label: t('notPaused') },
            { value: 'true', label: t('paused') },
          ]}
          onChange={(chosen) => set({ paused: chosen })}
        />
        <ChoiceFilter
          label={t('kind')}
          value={stream}
          options={[
            { value: 'true', label: t('streams') },
            { value: 'false', label: t('notStreams') },
          ]}
          onChange={(chosen) => set({ stream: chosen })}
        />
        {names.size > 0 && (
          <ChoiceFilter
            label={t('datasource')}
            value={datasource}
            options={[...names].map((name) => ({ value: name, label: name }))}
            onChange={(chosen) => set({ datasource: chosen })}
          />
        )}
        {access.filter('read Task').ownerId === undefined && (
          <Checkbox
            ml="xs"
            label={t('mine')}
            checked={mine === 'true'}
            onChange={({ target }) => set({ mine: target.checked ? 'true' : undefined })}
          />
        )}
      </Group>
      <Section flush>
        <PagedTable
          label={pageName('tasks')}
          pages={tasks}
          columns={useColumns()}
          keyOf={({ id }) => id}
          empty={
            Object.values(query).some(Boolean) ? (
              <Empty title={common('noMatch')} />
            ) : (
              <Empty title={t('none')} action={<NewTaskAction />}>
                {t('noneText')}
              </Empty>
            )
          }
        />
      </Section>
    </Page>
  );
}
