import { Drawer, Stack, Text } from '@mantine/core';
import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useGet, usePages } from '../api/hooks.ts';
import { DRIFT_WORDS, useChangeColumns } from '../drift/change-columns.tsx';
import { ChecksTable } from '../runs/checks-table.tsx';
import { Printed } from '../runs/output.tsx';
import { RunStatusTag } from '../runs/status.tsx';
import { COMMON } from '../text/common.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { DataTable, PagedTable } from '../ui/data-table.tsx';
import { Facts, Section } from '../ui/page.tsx';
import { Empty, Failure, Loaded, Notice, sentence } from '../ui/states.tsx';
import { Mono, Time } from '../ui/values.tsx';
import { STREAM_WORDS } from './state.tsx';

const TEXT = {
  title: ['Recent batches', '最近批次'],
  about: ['Each is checked against its source before it is published.', '每个批次都先与源端核对，再发布。'],
  named: ['Batch {number}', '批次 {number}'],
  ended: ['Ended', '结束时间'],
  read: ['Records read', '读取条数'],
  from: ['From position', '起始位点'],
  to: ['To position', '结束位点'],
  reached: ['Position reached, or error', '结束位点或错误'],
  start: ['The source’s start', '源端设定的起点'],
  worker: ['Worker', '工作进程'],
  version: ['Version of the task', '任务版本'],
  checks: ['Checks', '校验'],
  noChecks: ['This batch has no checks', '该批次没有校验记录'],
  none: ['No batches yet', '暂无批次'],
} satisfies Phrases;

type Batch = Schemas['Batch'];

export interface BatchLinks {
  taskId: string;
  onOpen(this: void, batch: number): void;
}

const Outcome = ({ status }: Pick<Batch, 'status'>): ReactNode => (
  <RunStatusTag run={{ status, rolledBack: false, isLate: false, isCancelling: false }} />
);

export function BatchLink({ number, onOpen }: { number: number } & Pick<BatchLinks, 'onOpen'>): ReactNode {
  const label = useText(TEXT)('named', { number: String(number) });
  return (
    <Action size="compact-sm" variant="subtle" aria-label={label} onClick={() => onOpen(number)}>
      #{number}
    </Action>
  );
}

function Details({ batch }: { batch: Schemas['BatchDetails'] }): ReactNode {
  const [t, words, common, format] = [useText(TEXT), useText(STREAM_WORDS), useText(COMMON), useFormat()];
  const [changes, changeColumns] = [useText(DRIFT_WORDS)('changes'), useChangeColumns()];
  const { status, rows, seconds, cursors, error, notes, drift, checks, output } = batch;
  const [move] = cursors;
  return (
    <Stack>
      <Failure error={error} />
      <Facts
        items={[
          [common('status'), <Outcome key="status" status={status} />],
          [t('ended'), <Time key="ended" at={batch.endedAt} />],
          [common('duration'), seconds === null ? null : format.duration(seconds * 1000)],
          [t('read'), format.number(rows.read)],
          [words('written'), format.number(rows.written)],
          [words('rejected'), format.number(rows.rejected)],
          [t('from'), move && (move.from === null ? t('start') : <Mono key="from">{move.from}</Mono>)],
          [t('to'), move?.to && <Mono key="to">{move.to}</Mono>],
          [t('version'), batch.version],
          [t('worker'), <Mono key="worker">{batch.worker}</Mono>],
        ]}
      />
      {notes.map((note, at) => (
        <Notice key={at} tone="idle">
          {note}
        </Notice>
      ))}
      {drift.length > 0 && (
        <Section flush title={changes}>
          <DataTable label={changes} rows={drift} keyOf={(_, at) => at} columns={changeColumns} />
        </Section>
      )}
      <Section flush title={t('checks')}>
        <ChecksTable checks={checks} empty={<Empty title={t('noChecks')} />} />
      </Section>
      {output && (
        <Section flush title={words('output')}>
          <Printed label={words('output')} text={output} />
        </Section>
      )}
    </Stack>
  );
}

/** It stands apart from the lists, whose rows move on while it is read. */
export function BatchDrawer(props: { taskId: string; number: number; onClose(this: void): void }): ReactNode {
  const { taskId, number, onClose } = props;
  const details = useGet('tasks/{task}/stream/batches/{batch}', { path: { task: taskId, batch: number } });
  const title = (
    <Text span fw={600}>
      {useText(TEXT)('named', { number: String(number) })}
    </Text>
  );
  return (
    <Drawer opened position="right" size={1100} title={title} onClose={onClose}>
      <Loaded query={details}>{(batch) => <Details batch={batch} />}</Loaded>
    </Drawer>
  );
}

export function Batches({ taskId, onOpen }: BatchLinks): ReactNode {
  const [t, words, common, format] = [useText(TEXT), useText(STREAM_WORDS), useText(COMMON), useFormat()];
  const pages = usePages(
    'tasks/{task}/stream/batches',
    { path: { task: taskId }, query: { limit: 20 } },
    { poll: 3000 },
  );
  return (
    <Section flush title={t('title')} about={t('about')}>
      <PagedTable
        label={t('title')}
        pages={pages}
        keyOf={({ number }) => number}
        empty={<Empty title={t('none')} />}
        columns={[
          { title: words('batch'), width: 80, cell: ({ number }) => <BatchLink number={number} onOpen={onOpen} /> },
          { title: common('status'), width: 120, cell: ({ status }) => <Outcome status={status} /> },
          {
            title: t('ended'),
            cell: ({ endedAt }) => (
              <Text inherit textWrap="nowrap">
                <Time at={endedAt} />
              </Text>
            ),
          },
          { title: words('written'), right: true, cell: ({ rows }) => format.number(rows.written) },
          { title: words('rejected'), right: true, cell: ({ rows }) => format.number(rows.rejected) },
          {
            title: common('duration'),
            right: true,
            cell: ({ seconds }) => (seconds === null ? '–' : format.duration(seconds * 1000)),
          },
          {
            title: t('reached'),
            width: '36%',
            cell: ({ cursors, error }) => (
              <Text size="xs" miw={200} lineClamp={2} c={error ? 'var(--bad)' : undefined}>
                {error ? sentence(error.message) : <Mono>{cursors[0]?.to ?? '–'}</Mono>}
              </Text>
            ),
          },
        ]}
      />
    </Section>
  );
}
