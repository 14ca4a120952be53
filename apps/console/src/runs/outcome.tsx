import { Stack } from '@mantine/core';
import { IconPencil } from '@tabler/icons-react';
import type { RunDetails } from '@tidegate/client';
import { UNCONNECTED_TYPES } from '@tidegate/job/task';
import type { ReactNode } from 'react';
import { ComparisonOutcome, isComparisonVerdict } from '../changes/comparison-outcome.tsx';
import { isStoppedByDrift } from '../drift/run-drift.tsx';
import { useHref } from '../shell/location.ts';
import { useWhyNot } from '../shell/session.ts';
import { TablesOutcome } from '../tables/tables-outcome.tsx';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Failure, Notice } from '../ui/states.tsx';
import { sourcesIn } from './checks-table.tsx';

const TEXT = {
  published: [
    '{count} row was checked against the source and published.|{count} rows were checked against the source and published.',
    '{count} 行数据已与源端核对并发布。',
  ],
  looked: [
    '{count} row was read and checked. This task stores nothing.|{count} rows were read and checked. This task stores nothing.',
    '已读取并核对 {count} 行数据。此任务不保存数据。',
  ],
  rejected: [
    '{count} row did not fit, and is in the rejects table.|{count} rows did not fit, and are in the rejects table.',
    '{count} 行数据不符合目标类型，已写入拒绝表。',
  ],
  stillMatches: ['The live rows still match the source.', '线上数据仍与源端一致。'],
  putBack: [
    'The {count} former row is back in the table.|The {count} former rows are back in the table.',
    '已恢复运行之前的 {count} 行数据。',
  ],
  rolledBack: [
    'This run was rolled back, so its rows are no longer in the table.',
    '本次运行已被回滚，其数据已不在目标表中。',
  ],
  waiting: ['Waiting for {what}.', '正在等待：{what}'],
  retrying: ['Attempt {attempt} failed, and another will start.', '第 {attempt} 次尝试失败，即将重试。'],
  cancelled: ['This run was cancelled, and changed nothing.', '本次运行已取消，未改动任何数据。'],
  differs: [
    '{count} check differs, so the table keeps its old rows.|{count} checks differ, so the table keeps its old rows.',
    '{count} 项校验不一致，目标表保留原有数据。',
  ],
  ownCheck: [
    "Only the task's own check_sql differs. Make sure that it covers exactly the rows of this run, then rerun.",
    '只有任务自定义的 check_sql 不一致。请确认它恰好覆盖本次运行的数据，然后重跑。',
  ],
  copyDiffers: [
    'The copy differs from the source, which may have been changing while it was read. Rerun; if it differs again, set verify: full to see the rows.',
    '暂存数据与源端不一致，源端可能在读取期间发生了变化。请重跑；若仍不一致，可设置 verify: full 查看具体的行。',
  ],
  drifted: [
    'The live rows no longer match the source: {count} check differs.|The live rows no longer match the source: {count} checks differ.',
    '线上数据已与源端不一致：{count} 项校验存在差异。',
  ],
  driftedHint: [
    'The source or the table has changed since the load. Rerun to load the interval again.',
    '加载之后源端或目标表发生了变化。重跑即可重新加载该周期。',
  ],
  unchanged: ['The source has no new rows.', '源端没有新数据。'],
  stopped: [
    'The source’s columns have changed, so this run wrote nothing.',
    '源端字段发生了变化，本次运行未写入任何数据。',
  ],
  stoppedHint: [
    'Runs keep stopping until the source is changed back, or the changes below are accepted.',
    '在源端改回或接受下方变更之前，后续运行都会停止。',
  ],
  edit: ['Edit the task', '编辑任务'],
} satisfies Phrases;

/** A sink with no datasource is labelled by its type. */
function storesNothing({ checks }: RunDetails): boolean {
  const sources = sourcesIn(checks);
  const sinks = checks.map(({ sink }) => sink).filter((label) => !sources.has(label));
  return sinks.length > 0 && sinks.every((label) => UNCONNECTED_TYPES.includes(label.replace(/ \(sink \d+\)$/, '')));
}

/** What a run means for the table, and what to do about it. */
export function Outcome({ run }: { run: RunDetails }): ReactNode {
  const [t, href, whyNot] = [useText(TEXT), useHref(), useWhyNot()];
  const { status, kind, rows, error } = run;
  const differing = run.checks.filter((check) => check.status === 'mismatched');
  const edit = (
    <Action
      size="xs"
      icon={IconPencil}
      whyNot={whyNot('change Task')}
      href={href('new-task', { task: run.task.id, rerun: run.id })}
    >
      {t('edit')}
    </Action>
  );

  if (run.waitingFor) return <Notice tone="busy" title={t('waiting', { what: run.waitingFor })} />;
  if (run.tables) return <TablesOutcome run={run} counts={run.tables} edit={edit} />;
  if (run.rolledBack) return <Notice tone="idle" title={t('rolledBack')} />;
  if (status === 'queued' && error)
    return (
      <Stack gap="xs">
        <Notice tone="busy" title={t('retrying', { attempt: run.attempts })} />
        <Failure error={error} />
      </Stack>
    );
  if (status === 'cancelled')
    return (
      <Notice tone="idle" title={t('cancelled')}>
        {kind === 'check' && error?.message}
      </Notice>
    );
  if (isStoppedByDrift(run))
    return (
      <Notice tone="bad" title={t('stopped')} action={edit}>
        {t('stoppedHint')}
      </Notice>
    );
  if (isComparisonVerdict(run)) return <ComparisonOutcome run={run} />;
  if (status === 'succeeded' && run.cursors.length > 0 && rows.read === 0)
    return <Notice tone="good" title={t('unchanged')} />;
  if (status === 'succeeded' && storesNothing(run))
    return <Notice tone="good" title={t('looked', { count: rows.read })} />;
  if (status === 'succeeded') {
    const title =
      kind === 'check' ? t('stillMatches') : t(kind === 'rollback' ? 'putBack' : 'published', { count: rows.written });
    return (
      <Notice tone="good" title={title}>
        {rows.rejected > 0 && t('rejected', { count: rows.rejected })}
      </Notice>
    );
  }
  if (status !== 'check_failed' || kind === 'rollback' || differing.length === 0)
    return <Failure error={error} action={kind === 'load' && edit} />;
  if (kind === 'check')
    return (
      <Notice tone="warn" title={t('drifted', { count: differing.length })}>
        {t('driftedHint')}
      </Notice>
    );
  const isOwn = differing.every(({ name }) => name.startsWith('check_sql'));
  return (
    <Notice tone="warn" title={t('differs', { count: differing.length })} action={edit}>
      {t(isOwn ? 'ownCheck' : 'copyDiffers')}
    </Notice>
  );
}
