import { Radio, Select, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useText, type Phrases } from '../../text/language.ts';
import { optionsOf } from '../../ui/filters.tsx';
import { Section } from '../../ui/page.tsx';
import { asText } from '../../ui/schema-form.tsx';
import { UNDER_INPUT } from '../column-choice.tsx';
import { SOURCE } from '../model/document.ts';
import {
  isTimeColumn,
  PARTITIONS,
  setEventTime,
  setRecordFormat,
  setTyping,
  typingOf,
  type Typing,
} from '../model/records.ts';
import { SettledInput } from '../settled-input.tsx';
import type { StepProps } from '../use-draft.ts';
import { hasOption } from '../use-surroundings.ts';
import { AvroSchema } from './avro-schema.tsx';
import { RecordColumns } from './record-columns.tsx';

const TEXT = {
  title: ['Records', '记录'],
  format: ['Format', '格式'],
  start: ['Start at', '起始位置'],
  startAbout: ['Only at the first start.', '仅用于首次启动。'],
  place: ['Time or offsets', '时间或偏移量'],
  placeAbout: ['Such as 2026-01-31 10:00:00, or orders:0=120,1=98.', '例如 2026-01-31 10:00:00 或 orders:0=120,1=98。'],
  columns: ['Columns', '字段'],
  typing: ['Where the columns and their types come from', '字段及其类型的来源'],
  eventTime: ['Partition by the time in', '按此时间字段分区'],
  eventTimeAbout: ['A column or a path. Leave it empty for no partitions.', '字段名或路径。留空则不分区。'],
  partitions: ['A partition for each', '分区粒度'],
  day: ['Day, in the column dt', '按天（字段 dt）'],
  hour: ['Hour, in dt and hour', '按小时（字段 dt 和 hour）'],
  own: ['As the YAML says', '以 YAML 为准'],
} satisfies Phrases;

const FORMATS = {
  json: ['JSON objects', 'JSON 对象'],
  lines: ['Text, in the column raw_message', '文本（字段 raw_message）'],
} satisfies Phrases;

const STARTS = {
  earliest: ['The oldest record', '最早的记录'],
  latest: ['Only new records', '仅读取新记录'],
  own: ['A time or offsets', '指定时间或偏移量'],
} satisfies Phrases;

const TYPINGS = {
  schema: ['A list', '字段列表'],
  avsc: ['An Avro schema', 'Avro Schema'],
  table: ['The target table', '目标表'],
} satisfies Phrases<Typing>;

const MEANINGS = {
  schema: ['You name each column and its type.', '逐个指定字段及其类型。'],
  avsc: ['An .avsc file, or its text.', '.avsc 文件或其内容。'],
  table: ['It must exist, with no transform in between.', '目标表须已存在，且中间没有转换。'],
} satisfies Phrases<Typing>;

function Start({ draft, view }: StepProps): ReactNode {
  const [t, startName] = [useText(TEXT), useText(STARTS)];
  const start = asText(view.source['start']) || 'earliest';
  const isNamed = start === 'earliest' || start === 'latest';
  const [isOwn, setOwn] = useState(!isNamed);
  const set = (value: string | null): void =>
    draft.edit((file) => file.set([...SOURCE, 'start'], value && value !== 'earliest' ? value : undefined));
  return (
    <>
      <Select
        {...UNDER_INPUT}
        label={t('start')}
        description={t('startAbout')}
        data={optionsOf(STARTS, startName)}
        value={isOwn ? 'own' : start}
        onChange={(chosen) => {
          setOwn(chosen === 'own');
          if (chosen !== 'own') set(chosen);
        }}
      />
      {isOwn && (
        <TextInput
          {...UNDER_INPUT}
          label={t('place')}
          description={t('placeAbout')}
          value={isNamed ? '' : start}
          onChange={({ target }) => set(target.value)}
        />
      )}
    </>
  );
}

function EventTime({ draft, view: { source } }: StepProps): ReactNode {
  const t = useText(TEXT);
  const { field = '', columns } = source.event_time ?? {};
  const usual = (['day', 'hour'] as const).find((unit) => JSON.stringify(PARTITIONS[unit]) === JSON.stringify(columns));
  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }}>
      <SettledInput
        {...UNDER_INPUT}
        label={t('eventTime')}
        description={t('eventTimeAbout')}
        data={Object.entries(source.schema ?? {}).flatMap(([name, type]) => (isTimeColumn(type) ? name : []))}
        value={field}
        onSettle={(typed) => draft.edit((file) => setEventTime(file, typed.trim()))}
      />
      {field && (
        <Select
          label={t('partitions')}
          data={(['day', 'hour', ...(usual ? [] : ['own' as const])] as const).map((value) => ({
            value,
            label: t(value),
          }))}
          value={usual ?? 'own'}
          onChange={(unit) =>
            (unit === 'day' || unit === 'hour') &&
            draft.edit((file) => file.set([...SOURCE, 'event_time', 'columns'], PARTITIONS[unit]))
          }
        />
      )}
    </SimpleGrid>
  );
}

function Columns({ draft, view }: StepProps): ReactNode {
  const [t, name, meaning] = [useText(TEXT), useText(TYPINGS), useText(MEANINGS)];
  const written = typingOf(view);
  // A list or a schema that is still empty leaves no trace in the file.
  const [chosen, setChosen] = useState(draft.inference.isBusy ? 'schema' : written);
  const typing = written === 'table' ? chosen : written;
  function choose(next: Typing): void {
    setChosen(next);
    draft.edit((file) => setTyping(file, next));
    if (next === 'schema') draft.inference.start();
  }
  return (
    <Section title={t('columns')}>
      <Stack>
        <Radio.Group label={t('typing')} value={typing} onChange={(next) => choose(next as Typing)}>
          <SimpleGrid cols={{ base: 1, md: 3 }} mt={6}>
            {optionsOf(TYPINGS, name).map(({ value, label }) => (
              <Radio
                key={value}
                value={value}
                label={label}
                description={meaning(value)}
                disabled={draft.inference.isBusy}
              />
            ))}
          </SimpleGrid>
        </Radio.Group>
        {typing === 'schema' && <RecordColumns draft={draft} view={view} />}
        {typing === 'avsc' && <AvroSchema draft={draft} view={view} />}
        <EventTime draft={draft} view={view} />
      </Stack>
    </Section>
  );
}

export function RecordFields({ draft, view }: StepProps): ReactNode {
  const [t, formatName] = [useText(TEXT), useText(FORMATS)];
  const format = asText(view.source['format']) || 'lines';
  return (
    <>
      <Section title={t('title')}>
        <SimpleGrid cols={{ base: 1, md: 3 }}>
          <Select
            label={t('format')}
            data={optionsOf(FORMATS, formatName)}
            value={format}
            onChange={(chosen) => {
              if (chosen) draft.edit((file) => setRecordFormat(file, chosen));
              draft.inference.start();
            }}
          />
          {hasOption(draft.sourceEnd, 'start') && <Start draft={draft} view={view} />}
        </SimpleGrid>
      </Section>
      {format === 'json' && <Columns draft={draft} view={view} />}
    </>
  );
}
