import { Box, Flex, Group, SegmentedControl, Select, Stack } from '@mantine/core';
import { IconDatabase, IconTable } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { CodeField } from '../ui/code-editor.tsx';
import { Section } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { To } from '../ui/values.tsx';
import { FileReading, PathForm } from './file-source.tsx';
import { chooseQuery } from './model/defaults.ts';
import { SOURCE } from './model/document.ts';
import { readsRecords } from './model/endless.ts';
import { formatOfName, isFiles } from './model/files.ts';
import { selectOf } from './model/sql.ts';
import { OtherOptions } from './other-options.tsx';
import { SourceTree } from './source-tree.tsx';
import { SplitFields } from './split-fields.tsx';
import { RecordSource } from './stream/record-source.tsx';
import { TablePreview } from './table-preview.tsx';
import type { StepProps } from './use-draft.ts';
import { hasOption, type End } from './use-surroundings.ts';

const TEXT = {
  from: ['Read from', '读取方式'],
  table: ['A table', '选择表'],
  query: ['A query', '编写查询'],
  path: ['A file or folder', '文件或目录'],
  stream: ['A stream', '消息流'],
  datasource: ['Datasource', '数据源'],
  queryLabel: ['Query', '查询语句'],
  queryAbout: [
    "One SELECT. Each run fills in ${dt}, ${dt_compact}, ${hour}, ${start} and ${end}, as in WHERE dt = '${dt}'.",
    "一条 SELECT 语句。每次运行会代入 ${dt}、${dt_compact}、${hour}、${start} 和 ${end}，例如 WHERE dt = '${dt}'。",
  ],
  pick: ['Pick the table to copy', '请选择要同步的表'],
  pickAbout: ['Its columns, partitions and some rows show here.', '这里会显示它的字段、分区和样例数据。'],
  none: ['There is no datasource that you may read', '没有你可读取的数据源'],
  noneAbout: [
    'An admin or engineer adds datasources, and an admin grants them to analysts.',
    '数据源由管理员或工程师添加，并由管理员授权给分析师。',
  ],
  datasources: ['Open Datasources', '前往数据源'],
} satisfies Phrases;

function QueryForm({ draft, view, ends }: StepProps & { ends: End[] }): ReactNode {
  const t = useText(TEXT);
  const end = ends.find(({ name }) => name === view.source.connection) ?? ends[0];
  const { query, table } = view.source;
  // The table stays the source until its query is edited.
  const text = query ?? (table && end === draft.sourceEnd ? selectOf(view) : '');
  const [tables] = useState(() =>
    table ? { [table]: draft.facts.data?.details.columns.map(({ name }) => name) ?? [] } : {},
  );
  const write = (datasource: End | undefined, sql: string): void => {
    draft.pick(undefined);
    if (datasource) draft.edit((file) => chooseQuery(file, datasource, sql));
  };
  return (
    <Section>
      <Stack>
        <Select
          label={t('datasource')}
          maw={300}
          data={ends.map(({ name }) => name)}
          value={end?.name}
          onChange={(chosen) =>
            write(
              ends.find(({ name }) => name === chosen),
              text,
            )
          }
        />
        <CodeField
          label={t('queryLabel')}
          description={t('queryAbout')}
          language="sql"
          minHeight={200}
          tables={tables}
          value={text}
          onChange={(sql) => write(end, sql)}
        />
      </Stack>
    </Section>
  );
}

export function SourceStep({ draft, view }: StepProps): ReactNode {
  const t = useText(TEXT);
  const { sources } = draft.surroundings;
  const { table, sourceEnd } = draft;
  const { query, path, format } = view.source;
  const isLoose = path !== undefined && (!table || formatOfName(path) !== undefined);
  const [streams, tabled] = [sources.filter(readsRecords), sources.filter((end) => !readsRecords(end))];
  const isStreamed = streams.length > 0 && (readsRecords(view.source) || tabled.length === 0);
  const [way, setWay] = useState(isStreamed ? 'stream' : isLoose ? 'path' : query === undefined ? 'table' : 'query');
  const folders = sources.filter(isFiles);
  const queryable = sources.filter((end) => hasOption(end, 'query'));
  if (sources.length === 0)
    return (
      <Section>
        <Empty icon={IconDatabase} title={t('none')} action={<To place="datasources">{t('datasources')}</To>}>
          {t('noneAbout')}
        </Empty>
      </Section>
    );
  const ways = (['table', 'query', 'path', 'stream'] as const).filter(
    (one) => ({ table: tabled, query: queryable, path: folders, stream: streams })[one].length > 0,
  );
  const key = JSON.stringify([sourceEnd?.name, table, draft.isPicking]);
  const hasSplits = way === 'table' && hasOption(sourceEnd, 'split') && Boolean(draft.facts.data) && !draft.isPicking;
  const options = isFiles(sourceEnd) ? (
    way !== 'query' && (
      <FileReading key={key} draft={draft} view={view} showsRows={way === 'path' || format !== 'parquet'} />
    )
  ) : (
    <OtherOptions
      key={key}
      draft={draft}
      end={readsRecords(sourceEnd) ? undefined : sourceEnd}
      path={SOURCE}
      value={view.source}
      omit={[
        'query',
        'incremental',
        'compare',
        ...(hasSplits ? ['split'] : []),
        ...(table || way === 'query' ? ['table'] : []),
        ...(way === 'query' ? ['partition', 'cluster'] : table ? ['states'] : []),
      ]}
    />
  );
  return (
    <>
      {ways.length > 1 && (
        <Group>
          <SegmentedControl
            aria-label={t('from')}
            value={way}
            onChange={setWay}
            data={ways.map((value) => ({ value, label: t(value) }))}
          />
        </Group>
      )}
      {way === 'query' && queryable.length > 0 ? (
        <>
          <QueryForm draft={draft} view={view} ends={queryable} />
          {options}
        </>
      ) : way === 'stream' ? (
        <RecordSource draft={draft} view={view} ends={streams} />
      ) : way === 'path' ? (
        <>
          <PathForm draft={draft} view={view} ends={folders} />
          {isFiles(sourceEnd) && options}
        </>
      ) : (
        <Flex gap="md" align={{ sm: 'flex-start' }} direction={{ base: 'column', sm: 'row' }}>
          <Box w={{ sm: 300 }} flex="none">
            <Section>
              <SourceTree mostRead={draft.surroundings.mostRead} sources={tabled} chosen={table} onPick={draft.pick} />
            </Section>
          </Box>
          <Stack flex={1} miw={0}>
            {table ? (
              <TablePreview table={table} draft={draft} />
            ) : (
              <Section>
                <Box py={60}>
                  <Empty icon={IconTable} title={t('pick')}>
                    {t('pickAbout')}
                  </Empty>
                </Box>
              </Section>
            )}
            {hasSplits && <SplitFields key={`splits ${key}`} draft={draft} view={view} />}
            {options}
          </Stack>
        </Flex>
      )}
    </>
  );
}
