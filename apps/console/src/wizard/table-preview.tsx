import { Box, Group, Stack, Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { DataTable } from '../ui/data-table.tsx';
import { Facts, Section } from '../ui/page.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Mono, Tag } from '../ui/values.tsx';
import { filterOf, type TableRef } from './model/names.ts';
import type { TableFacts } from './model/partitions.ts';
import { isRange } from './model/scope.ts';
import { trackingIn } from './model/tracking.ts';
import { SHARD_TEXT, Shards } from './shards.tsx';
import { REMOTE } from './use-catalog.ts';
import type { Draft } from './use-draft.ts';
import { HEIGHT, Values } from './values-table.tsx';

const TEXT = {
  kind: ['Kind', '类型'],
  rows: ['Rows, by statistics', '行数（统计值）'],
  sizeOf: ['Size for {date}', '{date} 的数据量'],
  size: ['Size', '大小'],
  reads: ['Each run reads', '每次运行读取'],
  whole: ['The whole table', '整张表'],
  columns: ['Columns', '字段'],
  partitions: ['Latest partitions', '最新分区'],
  sample: ['Sample rows', '样例数据'],
  column: ['Column', '字段'],
  type: ['Type', '类型'],
  comment: ['Comment', '注释'],
  partition: ['partition', '分区字段'],
  key: ['key', '主键'],
  changes: ['Only what has changed', '仅读取变更'],
  noPartitions: ['There are no partitions', '没有分区'],
  noRows: ['There are no rows', '没有数据'],
  noColumns: ['These files do not name their columns', '这些文件不含字段定义'],
  noColumnsHint: ['They follow from the options below.', '字段由下方的选项决定。'],
  gone: ['This table does not exist, or you may not read it.', '该表不存在，或你无权读取。'],
} satisfies Phrases;

function Sample({ table: { datasource, ...query } }: { table: TableRef }): ReactNode {
  const t = useText(TEXT);
  return (
    <Loaded query={useGet('datasources/{datasource}/rows', { path: { datasource }, query }, REMOTE)}>
      {({ columns, rows }) => <Values label={t('sample')} names={columns} rows={rows} empty={t('noRows')} />}
    </Loaded>
  );
}

function Contents({ table, facts: { details, partitions } }: { table: TableRef; facts: TableFacts }): ReactNode {
  const [t, shardText] = [useText(TEXT), useText(SHARD_TEXT)];
  const keys = Object.keys(partitions[0] ?? {});
  // A database that lists indexes keeps its partitions to itself.
  const tabs = (['columns', 'partitions', 'sample'] as const).filter((tab) => tab !== 'partitions' || !details.indexed);
  return (
    <Tabs defaultValue="columns" keepMounted={false}>
      <Tabs.List px="xs">
        {tabs.map((tab) => (
          <Tabs.Tab key={tab} value={tab}>
            {t(tab)}
          </Tabs.Tab>
        ))}
        {details.shards && <Tabs.Tab value="shards">{shardText('title', { count: details.shards.length })}</Tabs.Tab>}
      </Tabs.List>
      <Tabs.Panel value="shards">{details.shards && <Shards shards={details.shards} />}</Tabs.Panel>
      <Tabs.Panel value="columns">
        <DataTable
          label={t('columns')}
          rows={details.columns}
          keyOf={({ name }) => name}
          maxHeight={HEIGHT}
          empty={<Empty title={t('noColumns')}>{t('noColumnsHint')}</Empty>}
          columns={[
            {
              title: t('column'),
              cell: ({ name, partition }) => (
                <Group gap="xs">
                  <Mono>{name}</Mono>
                  {partition && <Tag tone="busy">{t('partition')}</Tag>}
                  {details.key?.includes(name) && <Tag tone="busy">{t('key')}</Tag>}
                </Group>
              ),
            },
            { title: t('type'), cell: ({ type }) => <Mono>{type}</Mono> },
            { title: t('comment'), cell: ({ comment }) => comment },
          ]}
        />
      </Tabs.Panel>
      <Tabs.Panel value="partitions">
        <Values
          label={t('partitions')}
          names={keys}
          rows={partitions.map((values) => keys.map((key) => values[key] ?? null))}
          empty={t('noPartitions')}
        />
      </Tabs.Panel>
      <Tabs.Panel value="sample">
        <Sample table={table} />
      </Tabs.Panel>
    </Tabs>
  );
}

export function TablePreview({
  table,
  draft: { facts, view, isPicking, live, date },
}: {
  table: TableRef;
  draft: Draft;
}): ReactNode {
  const [t, format] = [useText(TEXT), useFormat()];
  const planned = live.isCurrent && !isPicking ? live.source?.size : undefined;
  const read = Object.entries((view && filterOf(view)) ?? {})
    .map(([name, value]) =>
      isRange(value)
        ? `${value.from} ≤ ${name} < ${value.to}`
        : `${name} = ${typeof value === 'string' ? value : JSON.stringify(value)}`,
    )
    .join(', ');
  function sizesOf({ rows, bytes }: TableFacts['details']): [string, ReactNode][] {
    const size: [string, ReactNode] =
      bytes === null
        ? [read && date ? t('sizeOf', { date }) : t('size'), planned && format.bytes(planned.bytes)]
        : [t('size'), format.bytes(bytes)];
    return rows === null ? [size] : [[t('rows'), format.number(rows)], size];
  }
  return (
    <Section title={`${table.database}.${table.table}`} about={facts.data?.details.comment} flush>
      <Loaded query={facts}>
        {(known) =>
          known ? (
            <Stack gap="xs">
              <Box px="md">
                <Facts
                  items={[
                    [t('kind'), known.details.kind],
                    ...sizesOf(known.details),
                    [
                      t('reads'),
                      isPicking ? null : read ? (
                        <Mono key="read">{read}</Mono>
                      ) : (
                        t(view && trackingIn(view) ? 'changes' : 'whole')
                      ),
                    ],
                  ]}
                />
              </Box>
              <Contents key={JSON.stringify(table)} table={table} facts={known} />
            </Stack>
          ) : (
            <Box p="md">
              <Notice tone="warn">{t('gone')}</Notice>
            </Box>
          )
        }
      </Loaded>
    </Section>
  );
}
