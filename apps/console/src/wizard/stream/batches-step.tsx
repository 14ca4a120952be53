import { NumberInput, Select, SimpleGrid } from '@mantine/core';
import { streamSchema } from '@tidegate/job';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../../text/language.ts';
import { optionsOf } from '../../ui/filters.tsx';
import { Section } from '../../ui/page.tsx';
import { UNDER_INPUT } from '../column-choice.tsx';
import { dialectOf } from '../model/dialect.ts';
import { SINK, type Path } from '../model/document.ts';
import { PlanProblem } from '../plan-state.tsx';
import { AlertChannels, TimeZone } from '../schedule-step.tsx';
import { SettledInput } from '../settled-input.tsx';
import { TargetKey } from '../target-key.tsx';
import type { StepProps } from '../use-draft.ts';

const TEXT = {
  title: ['Batches', '批次'],
  about: [
    'A batch is cut by whichever comes first. Each adds files or parts, so wait as long as readers can bear.',
    '任一条件满足即生成一个批次。每个批次都会新增文件或数据块，因此间隔宜尽量长。',
  ],
  every: ['Batch interval', '批次间隔'],
  everyAbout: ['From 1s to 24h', '1s 到 24h'],
  rows: ['Or when so many records wait', '或积压达到的条数'],
  megabytes: ['Or so many megabytes', '或积压达到的 MB 数'],
  mode: ['Each batch', '写入方式'],
  lag: ['If it falls behind or fails', '积压或失败时'],
  lagAbout: [
    'Past either limit, it is listed as lagging and its channels are alerted.',
    '超过任一上限即标记为积压超限，并向告警渠道发送通知。',
  ],
  lagTime: ['Lag limit, in time', '积压时长上限'],
  lagTimeAbout: ['With no batch published. More than the interval', '未发布批次的时长，须大于批次间隔'],
  lagRows: ['Lag limit, in records', '积压条数上限'],
  none: ['None', '不限'],
} satisfies Phrases;

const MODES = {
  append: ['Adds its rows', '追加数据'],
  upsert: ['Merges its rows by key', '按主键合并'],
} satisfies Phrases;

export const USUAL_STREAM = streamSchema.parse({});
const COUNT = { hideControls: true, allowDecimal: false, allowNegative: false, thousandSeparator: ',' };

export function BatchesStep({ draft, view }: StepProps): ReactNode {
  const [t, modeName] = [useText(TEXT), useText(MODES)];
  const { stream, max_lag: limit, sink } = view;
  const { modes, needsKey } = dialectOf(sink);
  const set = (path: Path, value: unknown): void =>
    draft.edit((file) => file.set(path, value === '' ? undefined : value));
  return (
    <>
      <Section title={t('title')} about={t('about')}>
        <SimpleGrid cols={{ base: 1, sm: 3 }}>
          <SettledInput
            {...UNDER_INPUT}
            label={t('every')}
            description={t('everyAbout')}
            placeholder={`${USUAL_STREAM.every}s`}
            data={['5s', '30s', '1m', '5m', '15m']}
            value={stream?.every ?? ''}
            onSettle={(text) => set(['stream', 'every'], text.trim())}
          />
          <NumberInput
            {...COUNT}
            label={t('rows')}
            placeholder={USUAL_STREAM.max_rows.toLocaleString('en')}
            value={stream?.max_rows ?? ''}
            onChange={(count) => set(['stream', 'max_rows'], count)}
          />
          <NumberInput
            {...COUNT}
            label={t('megabytes')}
            placeholder={String(USUAL_STREAM.max_megabytes)}
            value={stream?.max_megabytes ?? ''}
            onChange={(count) => set(['stream', 'max_megabytes'], count)}
          />
          <TimeZone draft={draft} view={view} />
          {modes.includes('upsert') && (
            <Select
              label={t('mode')}
              data={optionsOf(MODES, modeName)}
              value={sink.mode}
              onChange={(mode) =>
                draft.edit((file) => {
                  file.set([...SINK, 'mode'], mode);
                  if (mode === 'append' && !needsKey) file.set([...SINK, 'key'], undefined);
                })
              }
            />
          )}
          {sink.mode === 'upsert' && !needsKey && <TargetKey draft={draft} view={view} />}
        </SimpleGrid>
      </Section>
      <Section title={t('lag')} about={t('lagAbout')}>
        <SimpleGrid cols={{ base: 1, sm: 3 }}>
          <SettledInput
            {...UNDER_INPUT}
            label={t('lagTime')}
            description={t('lagTimeAbout')}
            placeholder={t('none')}
            data={['5m', '15m', '1h']}
            value={limit?.time ?? ''}
            onSettle={(text) => set(['max_lag', 'time'], text.trim())}
          />
          <NumberInput
            {...COUNT}
            label={t('lagRows')}
            placeholder={t('none')}
            value={limit?.rows ?? ''}
            onChange={(count) => set(['max_lag', 'rows'], count)}
          />
          <AlertChannels draft={draft} view={view} />
        </SimpleGrid>
      </Section>
      <PlanProblem draft={draft} />
    </>
  );
}
