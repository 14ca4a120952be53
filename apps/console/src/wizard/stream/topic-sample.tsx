import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useGet } from '../../api/hooks.ts';
import { useText, type Phrases } from '../../text/language.ts';
import { DataTable } from '../../ui/data-table.tsx';
import { Section } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Mono } from '../../ui/values.tsx';
import { REMOTE } from '../use-catalog.ts';

const TEXT = {
  newest: ['Its newest records', '最新的记录'],
  partition: ['Partition', '分区'],
  offset: ['Offset', '偏移量'],
  value: ['Record', '内容'],
  none: ['The topic has no records', '该主题没有记录'],
} satisfies Phrases;

export function TopicSample({ datasource, topic }: { datasource: string; topic: string }): ReactNode {
  const t = useText(TEXT);
  const query = { database: topic, table: topic, limit: 5 };
  const sample = useGet('datasources/{datasource}/rows', { path: { datasource }, query }, REMOTE);
  return (
    <Section flush title={topic} about={t('newest')}>
      <Loaded query={sample}>
        {({ columns, rows }) => (
          <DataTable
            label={t('newest')}
            rows={rows}
            keyOf={(_, at) => at}
            maxHeight={280}
            empty={<Empty title={t('none')} />}
            columns={(['partition', 'offset', 'value'] as const).map((name) => ({
              title: t(name),
              width: name === 'value' ? '100%' : undefined,
              cell(row: (string | null)[]) {
                const text = row[columns.indexOf(name)] ?? 'NULL';
                return name === 'value' ? (
                  <Text size="sm" lineClamp={4}>
                    <Mono>{text}</Mono>
                  </Text>
                ) : (
                  text
                );
              },
            }))}
          />
        )}
      </Loaded>
    </Section>
  );
}
