import { Radio, Select, SimpleGrid, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../../text/language.ts';
import { optionsOf } from '../../ui/filters.tsx';
import { Section } from '../../ui/page.tsx';
import { REJECTS_SINK } from '../model/document.ts';
import { isFiles } from '../model/files.ts';
import { targetParts } from '../model/names.ts';
import {
  chooseRejects,
  rejectsSink,
  rejectsWayOf,
  suggestedRejects,
  takesRejects,
  type RejectsWay,
} from '../model/stream.ts';
import { SettledInput } from '../settled-input.tsx';
import type { StepProps } from '../use-draft.ts';
import type { End } from '../use-surroundings.ts';

const TEXT = {
  title: ['A record that cannot be read', '遇到无法读取的记录时'],
  datasource: ['Datasource for rejects', '拒收记录的数据源'],
  table: ['Table for rejects', '拒收记录表'],
  path: ['Folder for rejects', '拒收记录目录'],
  nowhere: ['There is no folder or database that you may write.', '没有你可写入的目录或数据库。'],
} satisfies Phrases;

const WAYS = {
  keep: ['Is kept as a reject', '保存为拒收记录'],
  fail: ['Stops the task', '停止任务'],
  skip: ['Is counted and dropped', '计数后丢弃'],
} satisfies Phrases<RejectsWay>;

const MEANINGS = {
  keep: [
    'With its origin, offset and reason, published with its batch.',
    '连同来源、偏移量和原因，随所在批次一起发布。',
  ],
  fail: ['Nothing after it is loaded until someone acts.', '在有人处理之前，不再加载其后的记录。'],
  skip: ['Its contents are kept nowhere.', '其内容不会保存在任何地方。'],
} satisfies Phrases<RejectsWay>;

export function RejectsFields({ draft, view }: StepProps): ReactNode {
  const [t, name, meaning] = [useText(TEXT), useText(WAYS), useText(MEANINGS)];
  const { rejects, sink } = view;
  const ends = draft.surroundings.sinks.filter(takesRejects);
  const [first] = ends;
  function sinkIn(end: End): Record<string, string> {
    const { database, table } = targetParts(sink);
    const home = isFiles(end) ? 'rejects' : takesRejects(sink) && !isFiles(sink) ? database : '';
    const beside = end.name === sink.connection ? suggestedRejects(view) : undefined;
    return beside ?? rejectsSink(end, home, `${table.replaceAll(/\W/g, '_')}_rejects`);
  }
  const keepIn = (end: End | undefined): void => end && draft.edit((file) => chooseRejects(file, 'keep', sinkIn(end)));
  const where = isFiles(rejects) ? 'path' : 'table';
  return (
    <Section title={t('title')}>
      <Stack gap="sm">
        <Radio.Group
          aria-label={t('title')}
          value={rejectsWayOf(view)}
          onChange={(way) =>
            way === 'keep'
              ? keepIn(ends.find((end) => end.name === sink.connection) ?? first)
              : draft.edit((file) => chooseRejects(file, way as RejectsWay))
          }
        >
          <SimpleGrid cols={{ base: 1, sm: 3 }} mt={4}>
            {optionsOf(WAYS, name).map(({ value, label }) => {
              const isClosed = value === 'keep' && !rejects && !(first && sink.type);
              return (
                <Radio
                  key={value}
                  value={value}
                  label={label}
                  disabled={isClosed}
                  description={isClosed ? t('nowhere') : meaning(value)}
                />
              );
            })}
          </SimpleGrid>
        </Radio.Group>
        {rejects && (
          <SimpleGrid cols={{ base: 1, sm: 3 }}>
            <Select
              label={t('datasource')}
              data={[...new Set([...ends.map((end) => end.name), rejects.connection ?? ''])]}
              value={rejects.connection}
              onChange={(chosen) => keepIn(ends.find((end) => end.name === chosen))}
            />
            {takesRejects(rejects) && (
              <SettledInput
                label={t(where)}
                value={rejects[where] ?? ''}
                onSettle={(text) =>
                  text.trim() && draft.edit((file) => file.set([...REJECTS_SINK, where], text.trim()))
                }
              />
            )}
          </SimpleGrid>
        )}
      </Stack>
    </Section>
  );
}
