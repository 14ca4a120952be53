import { SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { Bars } from '../overview/bars.tsx';
import { useQueryState } from '../shell/location.ts';
import { COMMON } from '../text/common.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { optionsOf } from '../ui/filters.tsx';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { solid } from '../ui/tone.ts';
import { STREAM_WORDS } from './state.tsx';

const TEXT = {
  title: ['Throughput', '吞吐量'],
  minute: ['By the minute, in {zone}', '按分钟统计，时区 {zone}'],
  hour: ['By the hour, in {zone}', '按小时统计，时区 {zone}'],
  span: ['Time span', '时间范围'],
  shows: ['Shows', '显示内容'],
  most: ['The most that waited', '最大积压'],
} satisfies Phrases;

const SPAN_NAMES = {
  hour: ['1 hour', '1 小时'],
  day: ['24 hours', '24 小时'],
  week: ['7 days', '7 天'],
} satisfies Phrases;
const SPANS = {
  hour: { unit: 'minute', count: 60 },
  day: { unit: 'hour', count: 24 },
  week: { unit: 'hour', count: 168 },
} as const;
const CHARTS = { rows: COMMON.rows, lag: STREAM_WORDS.lag } satisfies Phrases;

export function Throughput({ taskId }: { taskId: string }): ReactNode {
  const [t, words, format] = [useText(TEXT), useText(STREAM_WORDS), useFormat()];
  const [spans, charts] = [optionsOf(SPAN_NAMES, useText(SPAN_NAMES)), optionsOf(CHARTS, useText(CHARTS))];
  const [asked, set] = useQueryState<'span' | 'chart'>();
  const span = spans.find(({ value }) => value === asked.span)?.value ?? 'hour';
  const showsLag = asked.chart === 'lag';
  const throughput = useGet(
    'tasks/{task}/stream/throughput',
    { path: { task: taskId }, query: SPANS[span] },
    { poll: 5000, keepsLast: true },
  );
  const choices = (
    <>
      <SegmentedControl
        size="xs"
        aria-label={t('shows')}
        value={showsLag ? 'lag' : 'rows'}
        data={charts}
        onChange={(chart) => set({ chart })}
      />
      <SegmentedControl
        size="xs"
        aria-label={t('span')}
        value={span}
        data={spans}
        onChange={(chosen) => set({ span: chosen })}
      />
    </>
  );
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <Section title={t('title')} about={t(SPANS[span].unit, { zone })} actions={choices}>
      <Loaded query={throughput}>
        {({ items }) => {
          const inBytes = showsLag && items.every(({ lag }) => lag.rows === null) && items.some(({ lag }) => lag.bytes);
          return (
            <Bars
              label={t('title')}
              data={items.map(({ at, rows, lag }) => ({
                label: format.time(at).slice(0, 16),
                ...rows,
                lag: (inBytes ? lag.bytes : lag.rows) ?? 0,
              }))}
              series={
                showsLag
                  ? [{ name: 'lag', label: t('most'), color: solid('busy') }]
                  : [
                      { name: 'written', label: words('written'), color: 'tide.5' },
                      { name: 'rejected', label: words('rejected'), color: solid('warn') },
                    ]
              }
              formatValue={inBytes ? format.bytes : format.number}
              formatTick={inBytes ? format.bytes : format.compact}
              formatLabel={(time) => time.slice(span === 'week' ? 5 : 11)}
            />
          );
        }}
      </Loaded>
    </Section>
  );
}
