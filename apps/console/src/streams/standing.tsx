import { Box, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { Figure } from '../overview/figure.tsx';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Section } from '../ui/page.tsx';
import { Aside } from '../ui/row-parts.tsx';
import { Notice, sentence } from '../ui/states.tsx';
import { STREAM_WORDS, useLagText } from './state.tsx';
import { AcceptAction, type StreamProps } from './stream-actions.tsx';

const TEXT = {
  retries: [
    'It has failed once, and tries again at {when}.|It has failed {count} times in a row, and tries again at {when}.',
    '已连续失败 {count} 次，将于 {when} 重试。',
  ],
  ended: ['It does not try again by itself. Mend the cause, and start it.', '不会自动重试。请排除原因后再启动。'],
  unowned: ['It waits for a worker to take it up.', '正在等待工作进程接手。'],
  fresh: ['It reads nothing until it is started.', '启动之前不会读取任何数据。'],
  held: ['It goes on when the task is resumed.', '任务恢复后将继续运行。'],
  waited: ['No batch published for {time}', '未发布批次已达 {time}'],
  calming: ['It counts as lagging until it has kept up for a while', '持续跟上一段时间后才会解除积压状态'],
  limit: ['Limit: {limits}', '上限：{limits}'],
  records: ['{count} record|{count} records', '{count} 条'],
  read: ['Of {count} read', '共读取 {count} 条'],
  published: ['Batches published', '已发布批次'],
  last: ['Latest: {when}', '最近一次：{when}'],
  failed: ['Failed batches', '失败批次'],
} satisfies Phrases;

/** Why it is not running, if it is not. */
export function StreamNotice({ task, stream }: StreamProps): ReactNode {
  const [t, format] = [useText(TEXT), useFormat()];
  const { state, error, retryAt, failures, owner, isWanted, totals } = stream;
  if (error) {
    const next = retryAt
      ? t('retries', { count: failures, when: format.time(retryAt) })
      : state === 'failed' && t('ended');
    return (
      <Notice tone={state === 'failed' ? 'bad' : 'warn'} title={sentence(error.message)}>
        {error.hint}
        {/* It would be read out at every try. */}
        {next && (
          <Box mt={4} aria-live="off">
            {next}
          </Box>
        )}
        {error.code === 'schema_changed' && (
          <Box mt={6}>
            <AcceptAction task={task} />
          </Box>
        )}
      </Notice>
    );
  }
  if (state === 'starting' && owner === null) return <Notice tone="busy">{t('unowned')}</Notice>;
  if (state !== 'stopped' || task.isDeleted) return null;
  if (isWanted) return task.paused && <Notice tone="idle">{t('held')}</Notice>;
  return totals.published === 0 && <Notice tone="idle">{t('fresh')}</Notice>;
}

export function StreamFigures({ task, stream }: StreamProps): ReactNode {
  const [t, words, format, lag] = [useText(TEXT), useText(STREAM_WORDS), useFormat(), useLagText()(stream)];
  const { totals, lastBatchAt } = stream;
  const { isOverLimit, seconds } = stream.lag;
  const { rows, megabytes, time } = task.settings.max_lag ?? {};
  const limits = [
    rows && t('records', { count: rows }),
    megabytes && `${format.number(megabytes)} MB`,
    time && format.duration(time * 1000),
  ].filter(Boolean);
  return (
    <Section>
      <SimpleGrid cols={{ base: 2, sm: 3, md: 5 }}>
        <div role="group" aria-label={words('lag')}>
          <Figure label={words('lag')} tone={isOverLimit ? 'warn' : undefined}>
            {lag ?? '–'}
          </Figure>
          {isOverLimit && seconds ? <Aside>{t('waited', { time: format.duration(seconds * 1000) })}</Aside> : null}
          {isOverLimit && stream.lag.rows === 0 && <Aside>{t('calming')}</Aside>}
          {limits.length > 0 && <Aside>{t('limit', { limits: limits.join(' · ') })}</Aside>}
        </div>
        <div role="group" aria-label={words('written')}>
          <Figure label={words('written')}>{format.number(totals.rows.written)}</Figure>
          <Aside>{t('read', { count: totals.rows.read })}</Aside>
        </div>
        <Figure label={words('rejected')} tone={totals.rows.rejected > 0 ? 'warn' : undefined}>
          {format.number(totals.rows.rejected)}
        </Figure>
        <div>
          <Figure label={t('published')}>{format.number(totals.published)}</Figure>
          {lastBatchAt && <Aside>{t('last', { when: format.relative(lastBatchAt) })}</Aside>}
        </div>
        <Figure label={t('failed')}>{format.number(totals.failed)}</Figure>
      </SimpleGrid>
    </Section>
  );
}
