import { Box, Flex, NavLink, Select, Stack, Text } from '@mantine/core';
import { IconMessages } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { useText, type Phrases } from '../../text/language.ts';
import { TextFilter } from '../../ui/filters.tsx';
import { Section } from '../../ui/page.tsx';
import { Empty } from '../../ui/states.tsx';
import { toned } from '../../ui/tone.ts';
import { SOURCE } from '../model/document.ts';
import { readsRecords, topicOf } from '../model/endless.ts';
import { chooseRecords } from '../model/records.ts';
import { OtherOptions } from '../other-options.tsx';
import { Names, Remark } from '../source-tree.tsx';
import { useDatabases } from '../use-catalog.ts';
import type { StepProps } from '../use-draft.ts';
import { hasOption, type End } from '../use-surroundings.ts';
import { RecordFields } from './record-fields.tsx';
import { TopicSample } from './topic-sample.tsx';

const TEXT = {
  datasource: ['Datasource', '数据源'],
  topics: ['Topics', '主题'],
  search: ['Search topics', '搜索主题'],
  noTopics: ['No topic that you may read', '没有你可读取的主题'],
  noMatch: ['No match', '无匹配结果'],
  more: ['{count} more. Search to find them.', '还有 {count} 个，请通过搜索查找。'],
  socket: ['Each line that the server sends is a record.', '服务器发来的每一行是一条记录。'],
  pick: ['Pick the topic to read', '请选择要读取的主题'],
  pickAbout: ['Its newest records show here.', '这里会显示它最新的记录。'],
} satisfies Phrases;

const MAX_SHOWN = 200;
const OWN_CONTROLS = ['host', 'port', 'format', 'schema', 'avsc', 'event_time', 'start', 'bad_records'];

function Topics(props: { end: End; chosen: string | undefined; onPick(this: void, topic: string): void }): ReactNode {
  const [t, { end, chosen, onPick }] = [useText(TEXT), props];
  const [search, setSearch] = useState('');
  return (
    <>
      <TextFilter label={t('search')} width="100%" value={search} onChange={setSearch} />
      <Box
        role="group"
        aria-label={t('topics')}
        mah={{ base: 200, sm: 'calc(100vh - 460px)' }}
        style={{ overflowY: 'auto' }}
      >
        <Names query={useDatabases(end.name, 'read')}>
          {(all) => {
            const topics = all.filter((topic) => topic.toLowerCase().includes(search.toLowerCase()));
            return (
              <>
                {topics.slice(0, MAX_SHOWN).map((topic) => (
                  <NavLink
                    key={topic}
                    component="button"
                    py={3}
                    px={6}
                    bdrs="sm"
                    label={topic}
                    aria-pressed={topic === chosen}
                    leftSection={<IconMessages size={14} />}
                    style={topic === chosen ? toned('busy') : undefined}
                    styles={{ section: { marginInlineEnd: 6 } }}
                    onClick={() => topic === chosen || onPick(topic)}
                  />
                ))}
                {topics.length === 0 && <Remark>{t(all.length > 0 ? 'noMatch' : 'noTopics')}</Remark>}
                {topics.length > MAX_SHOWN && <Remark>{t('more', { count: topics.length - MAX_SHOWN })}</Remark>}
              </>
            );
          }}
        </Names>
      </Box>
    </>
  );
}

export function RecordSource({ draft, view, ends }: StepProps & { ends: End[] }): ReactNode {
  const [t, { source }] = [useText(TEXT), view];
  const [name, setName] = useState(source.connection);
  // A socket is chosen with its datasource, so none is shown as chosen before it is.
  const end = ends.find((other) => other.name === name) ?? ends.find((other) => hasOption(other, 'topic'));
  const isChosen = end !== undefined && end.name === source.connection && readsRecords(source);
  const topic = isChosen ? topicOf(source) : undefined;
  function choose(datasource: End, picked?: string): void {
    draft.pick(undefined);
    draft.edit((file) => chooseRecords(file, datasource, picked, !draft.task));
    if (!draft.task) draft.inference.start();
  }
  return (
    <Flex gap="md" align={{ sm: 'flex-start' }} direction={{ base: 'column', sm: 'row' }}>
      <Box w={{ sm: 300 }} flex="none">
        <Section>
          <Stack gap="xs">
            <Select
              label={t('datasource')}
              data={ends.map((other) => other.name)}
              value={end?.name ?? null}
              onChange={(chosen) => {
                const next = ends.find((other) => other.name === chosen);
                setName(next?.name);
                if (next && !hasOption(next, 'topic')) choose(next);
              }}
            />
            {end && hasOption(end, 'topic') ? (
              <Topics key={end.name} end={end} chosen={topic} onPick={(picked) => choose(end, picked)} />
            ) : (
              <Text size="xs" c="dimmed">
                {t('socket')}
              </Text>
            )}
          </Stack>
        </Section>
      </Box>
      <Stack flex={1} miw={0} key={`${source.connection} ${topic}`}>
        {end && topic && <TopicSample datasource={end.name} topic={topic} />}
        {isChosen ? (
          <>
            <RecordFields draft={draft} view={view} />
            <OtherOptions
              draft={draft}
              end={end}
              path={SOURCE}
              value={source}
              omit={[
                ...OWN_CONTROLS,
                ...(topic ? ['topic', 'topic_pattern'] : []),
                ...(source.schema ? ['fields', 'time_formats'] : []),
              ]}
              first={topic ? [] : ['topic', 'topic_pattern']}
            />
          </>
        ) : (
          hasOption(end, 'topic') && (
            <Section>
              <Box py={60}>
                <Empty icon={IconMessages} title={t('pick')}>
                  {t('pickAbout')}
                </Empty>
              </Box>
            </Section>
          )
        )}
      </Stack>
    </Flex>
  );
}
