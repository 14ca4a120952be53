import { SegmentedControl, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { STATUS_NAMES } from '../runs/status.tsx';
import { useQueryState } from '../shell/location.ts';
import { COMMON } from '../text/common.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { solid } from '../ui/tone.ts';
import { Bars } from './bars.tsx';
import { Figure } from './figure.tsx';

const TEXT = {
  title: ['The last 14 days', '最近 14 天'],
  about: ['Loads by the day they were due, in {zone}', '按计划运行日期统计，时区 {zone}'],
  published: ['Rows published', '已发布行数'],
  streamed: ['By streams', '流式任务'],
  loaded: ['By runs', '批量运行'],
  rows: COMMON.rows,
  loads: ['Loads', '加载次数'],
  matched: STATUS_NAMES.succeeded,
  mismatched: STATUS_NAMES.check_failed,
  failed: STATUS_NAMES.failed,
} satisfies Phrases;

const OUTCOMES = [
  ['matched', 'good'],
  ['mismatched', 'warn'],
  ['failed', 'bad'],
] as const;

export function Volume(): ReactNode {
  const [t, format] = [useText(TEXT), useFormat()];
  const [{ chart }, set] = useQueryState<'chart'>();
  const shown = chart === 'loads' ? 'loads' : 'rows';
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const volume = useGet('overview/volume', { query: { timezone } }, { poll: 60_000 });
  const choice = (
    <SegmentedControl
      size="xs"
      aria-label={t('title')}
      value={shown}
      data={(['rows', 'loads'] as const).map((value) => ({ value, label: t(value) }))}
      onChange={(chosen) => set({ chart: chosen })}
    />
  );
  return (
    <Section title={t('title')} about={t('about', { zone: timezone })} actions={choice}>
      <Loaded query={volume}>
        {({ items }) => {
          const sum = (key: 'rows' | 'streamed' | (typeof OUTCOMES)[number][0]): number =>
            items.reduce((total, day) => total + day[key], 0);
          const ofRows =
            sum('streamed') > 0
              ? [
                  { name: 'loaded', label: t('loaded'), color: 'tide.5' },
                  { name: 'streamed', label: t('streamed'), color: 'tide.3' },
                ]
              : [{ name: 'rows', label: t('published'), color: 'tide.5' }];
          return (
            <>
              <SimpleGrid cols={{ base: 2, xs: 4 }} mb="md">
                <Figure label={t('published')}>{format.compact(sum('rows'))}</Figure>
                {OUTCOMES.map(([name, tone]) => (
                  <Figure key={name} label={t(name)} tone={sum(name) > 0 ? tone : undefined}>
                    {format.number(sum(name))}
                  </Figure>
                ))}
              </SimpleGrid>
              <Bars
                label={t(shown)}
                data={items.map((day) => ({ ...day, loaded: day.rows - day.streamed, label: day.day }))}
                series={
                  shown === 'rows'
                    ? ofRows
                    : OUTCOMES.map(([name, tone]) => ({ name, label: t(name), color: solid(tone) }))
                }
                formatValue={format.number}
                formatTick={format.compact}
                formatLabel={(day) => day.slice(5)}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
