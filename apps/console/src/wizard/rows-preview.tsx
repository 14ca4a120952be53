import { Box, Group, Loader, Skeleton, Stack, Text, TextInput } from '@mantine/core';
import type { RowPreview } from '@tidegate/client';
import { useEffect, useRef, type ReactNode } from 'react';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Section } from '../ui/page.tsx';
import { Empty, Failure } from '../ui/states.tsx';
import { Mono, Tag } from '../ui/values.tsx';
import type { Mark } from './model/chain.ts';
import { withoutLine } from './plan-state.tsx';
import type { Draft } from './use-draft.ts';
import type { LiveRows } from './use-rows.ts';
import { Values } from './values-table.tsx';

const TEXT = {
  new: ['new', '新增'],
  changed: ['changed', '已改变'],
  gone: ['Gone:', '已移除：'],
  date: ['Date', '日期'],
  counts: ['{count} column|{count} columns', '{count} 个字段'],
  sample: ['From the first rows of the source, so totals are partial.', '基于源端的前若干行，汇总值并不完整。'],
  noRows: ['There are no rows', '没有数据'],
  noneLeft: ['None of the first rows gets this far', '前若干行中没有数据到达这一步'],
  blocked: ['The rows show once the marked step is mended', '修正标记的步骤后，这里会显示数据'],
} satisfies Phrases;

const TONES = { new: 'good', changed: 'warn' } as const;

interface Props {
  draft: Draft;
  title: string;
  preview: RowPreview | undefined;
  marks?: (Mark | undefined)[] | undefined;
  gone?: string[] | undefined;
  /** Which step fails, and why. Its own card may be out of sight. */
  fault?: string | undefined;
  /** It tells whether newer rows are on their way, and of a problem that no transform causes. */
  live: LiveRows;
}

function Rows({ title, preview, marks = [] }: Pick<Props, 'title' | 'marks'> & { preview: RowPreview }): ReactNode {
  const t = useText(TEXT);
  const first = useRef<HTMLDivElement>(null);
  const firstMarked = marks.findIndex(Boolean);
  // New columns go last, where they would be out of sight.
  useEffect(() => {
    const cell = first.current?.closest('th');
    const box = cell?.closest('[role=group]');
    if (cell && box) box.scrollLeft = cell.offsetLeft + cell.offsetWidth * 1.5 - box.clientWidth;
  }, [firstMarked, title]);
  const names = preview.columns.map(({ name, type }, at) => (
    <div key={at} ref={at === firstMarked ? first : undefined}>
      <Group gap={6} wrap="nowrap" mih={22} ff="monospace" fz={13} c="var(--mantine-color-text)">
        {name}
        {marks[at] && <Tag tone={TONES[marks[at]]}>{t(marks[at])}</Tag>}
      </Group>
      <Text inherit fw={400} truncate maw={280} title={type}>
        {type}
      </Text>
    </div>
  ));
  return (
    <>
      <Values label={title} names={names} tones={marks.map((mark) => mark && TONES[mark])} rows={preview.rows} />
      {preview.rows.length === 0 && <Empty title={t(preview.isSample ? 'noneLeft' : 'noRows')} />}
    </>
  );
}

export function RowsPreview({ draft, title, preview, marks, gone = [], fault, live }: Props): ReactNode {
  const [t, common] = [useText(TEXT), useText(COMMON)];
  const { problem, isBusy, refetch } = live;
  const failure = problem?.at === undefined ? problem : undefined;
  const about = preview && [t('counts', { count: preview.columns.length }), preview.isSample && t('sample')];
  return (
    <Section
      title={title}
      about={about?.filter(Boolean).join(' · ')}
      flush
      actions={
        <>
          {isBusy && <Loader size={14} role="status" aria-busy aria-label={common('loading')} />}
          {!draft.isStream && (
            <TextInput
              size="xs"
              label={t('date')}
              styles={{ root: { display: 'flex', alignItems: 'center', gap: 8 }, input: { width: 132 } }}
              readOnly={draft.rerun !== undefined}
              error={draft.dateError !== undefined}
              value={draft.date}
              onChange={({ target }) => draft.setDate(target.value)}
            />
          )}
        </>
      }
    >
      {fault && (
        <Text size="xs" c="var(--bad)" px="md" mb="xs" lineClamp={2} style={{ overflowWrap: 'anywhere' }}>
          {fault}
        </Text>
      )}
      {failure ? (
        <Box px="md" pb="md">
          <Failure
            error={withoutLine(failure)}
            action={
              !draft.dateError && (
                <Action size="xs" loading={isBusy} onClick={refetch}>
                  {common('retry')}
                </Action>
              )
            }
          />
        </Box>
      ) : preview ? (
        <>
          {gone.length > 0 && (
            <Text size="xs" c="dimmed" px="md" pb="xs" lineClamp={2}>
              {t('gone')} <Mono>{gone.join(', ')}</Mono>
            </Text>
          )}
          <Rows title={title} preview={preview} marks={marks} />
        </>
      ) : isBusy ? (
        <Stack gap="xs" p="md">
          {[100, 100, 60].map((width, at) => (
            <Skeleton key={at} h={20} w={`${width}%`} />
          ))}
        </Stack>
      ) : (
        <Empty title={t('blocked')} />
      )}
    </Section>
  );
}
