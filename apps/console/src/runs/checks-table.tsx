import { Mark, Text } from '@mantine/core';
import { IconCircleCheck, IconCircleDashed, IconEqualNot } from '@tabler/icons-react';
import type { Check } from '@tidegate/client';
import type { ReactNode } from 'react';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { DataTable } from '../ui/data-table.tsx';
import { Aside } from '../ui/row-parts.tsx';
import { Mono, Tag } from '../ui/values.tsx';
import { differenceOf } from './difference.ts';

const FIGURES = {
  rows: ['Row count', '行数'],
  'rows read': ['Rows read', '读取的行数'],
  'kept rows': ['Kept rows', '保留的行数'],
  'equal key ranges': ['Key ranges that are equal', '一致的主键区间数'],
  'row hash': ['Hash of every row', '逐行哈希'],
  check_sql: ['Your check_sql, on the live table', '自定义 check_sql（线上表）'],
  'check_sql (staging)': ['Your check_sql, before publishing', '自定义 check_sql（发布前）'],
  nulls: ['NULLs', '空值数'],
  values: ['values', '非空值数'],
  min: ['minimum', '最小值'],
  max: ['maximum', '最大值'],
  sum: ['sum', '总和'],
  bytes: ['total length', '总字节数'],
  'built rows': ['Rows with their states built', '构建聚合状态后的行数'],
  'built row hash': ['Hash of the built rows', '构建后各行的哈希'],
  cardinality: ['members', '成员数'],
  members: ['checksum of the members', '成员校验和'],
  estimate: ['distinct ids, estimated', '去重数（估算）'],
  length: ['length of the states', '聚合状态字节数'],
  contents: ['checksum of the states', '聚合状态校验和'],
  checksum: ['checksum', '校验和'],
} satisfies Phrases;

const TEXT = {
  check: ['Check', '校验项'],
  result: ['Result', '结果'],
  expected: ['Source (expected)', '源端（期望值）'],
  found: ['Target (found)', '目标端（实际值）'],
  compared: ['Compares', '对比内容'],
  intake: ['The source, with what the transforms got', '源端与转换的输入'],
  outcome: ["The transforms' result, with the target", '转换的结果与目标端'],
  expectedOnly: ['Expected', '期望值'],
  foundOnly: ['Found', '实际值'],
  difference: ['Difference', '差值'],
  matched: ['Matched', '一致'],
  mismatched: ['Differs', '不一致'],
  'not checked': ['Not checked', '未校验'],
} satisfies Phrases;

const LOOKS = {
  matched: ['good', IconCircleCheck],
  mismatched: ['warn', IconEqualNot],
  'not checked': ['idle', IconCircleDashed],
} as const;
const isFigure = (name: string): name is keyof typeof FIGURES => Object.hasOwn(FIGURES, name);

/** With transforms, what was read is checked too, under the label of its source. */
export const sourcesIn = (checks: readonly Check[]): Set<string> =>
  new Set(checks.filter(({ name }) => name === 'rows read').map(({ sink }) => sink));

export function CheckName({ check: { name, opaque } }: { check: Check }): ReactNode {
  const figureName = useText(FIGURES);
  if (isFigure(name)) return figureName(name);
  const [, column, figure = ''] = /^(.*): (\w+)$/s.exec(name) ?? [];
  return isFigure(figure) ? (
    <>
      <Mono>{column}</Mono> {figureName(opaque ? 'checksum' : figure)}
    </>
  ) : (
    name
  );
}

/** A figure, marked from the first character in which it differs from the other side's. */
function Figure({ check, side }: { check: Check; side: 'source' | 'target' }): ReactNode {
  if (check.status === 'not checked') return '–';
  const [own, other] = [
    Array.from(check[side] ?? 'NULL'),
    Array.from(check[side === 'source' ? 'target' : 'source'] ?? 'NULL'),
  ];
  if (check.status === 'matched') return <Mono>{own.join('')}</Mono>;
  const from =
    own.length === other.length
      ? Math.max(
          0,
          own.findIndex((character, at) => character !== other[at]),
        )
      : 0;
  return (
    <Mono>
      {own.slice(0, from).join('')}
      <Mark px={2} fw={700} bdrs={3} style={{ background: 'var(--warn-solid)', color: '#000' }}>
        {own.slice(from).join('')}
      </Mark>
    </Mono>
  );
}

/** Source and target side by side, with the checks that differ first. */
export function ChecksTable({ checks, empty }: { checks: readonly Check[]; empty?: ReactNode }): ReactNode {
  const [t, common] = [useText(TEXT), useText(COMMON)];
  const differing = checks.filter(({ status }) => status === 'mismatched');
  const sources = sourcesIn(checks);
  const isTransformed = sources.size > 0;
  const hasTables = isTransformed || new Set(checks.map(({ sink }) => sink)).size > 1;
  const rows = [...differing, ...checks.filter((check) => !differing.includes(check))];
  const firsts = new Set(rows.filter(({ sink }, at) => sink !== rows[at - 1]?.sink));
  const subjectOf = (check: Check): ReactNode => (
    <>
      <Mono>{check.sink}</Mono>
      {isTransformed && firsts.has(check) && <Aside>{t(sources.has(check.sink) ? 'intake' : 'outcome')}</Aside>}
    </>
  );
  return (
    <DataTable
      label={t('check')}
      rows={rows}
      keyOf={(_, at) => at}
      toneOf={({ status }) => (status === 'mismatched' ? 'warn' : undefined)}
      empty={empty}
      columns={[
        {
          title: t('result'),
          width: 130,
          cell: ({ status }) => (
            <Tag tone={LOOKS[status][0]} icon={LOOKS[status][1]}>
              {t(status)}
            </Tag>
          ),
        },
        ...(hasTables
          ? [{ title: isTransformed ? t('compared') : common('target'), width: '22%', cell: subjectOf }]
          : []),
        {
          title: t('check'),
          cell: (check) => (
            <>
              <CheckName check={check} />
              {check.reason && (
                <Text size="xs" c="dimmed" maw={560} style={{ overflowWrap: 'anywhere' }}>
                  {check.reason}
                </Text>
              )}
            </>
          ),
        },
        {
          title: t(isTransformed ? 'expectedOnly' : 'expected'),
          right: true,
          cell: (check) => <Figure check={check} side="source" />,
        },
        {
          title: t(isTransformed ? 'foundOnly' : 'found'),
          right: true,
          cell: (check) => <Figure check={check} side="target" />,
        },
        ...(differing.length > 0
          ? [{ title: t('difference'), right: true, cell: (check: Check) => <Mono>{differenceOf(check)}</Mono> }]
          : []),
      ]}
    />
  );
}
