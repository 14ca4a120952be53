import { Text } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';
import type { Table } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { DataTable } from '../ui/data-table.tsx';
import { Section } from '../ui/page.tsx';
import { Tag } from '../ui/values.tsx';
import { Constants } from './constants.tsx';
import { SourceCell, TypeCell } from './mapping-cells.tsx';
import { SINK, type ColumnRules } from './model/document.ts';
import { mappingRows, secondUses, type MappingRow } from './model/mapping-rows.ts';
import { withMapping } from './model/mapping.ts';
import { laidOut, ownDdlOf, setPreSql } from './model/sql.ts';
import { isState, withType, type Storage } from './model/states.ts';
import { Planning } from './plan-state.tsx';
import { SettledInput } from './settled-input.tsx';
import type { StepProps } from './use-draft.ts';

const TEXT = {
  title: ['Columns', '字段映射'],
  about: [
    'No value is rounded, cut or defaulted: one that does not fit fails the run, and the old rows stay.',
    '数据不会被舍入、截断或填充默认值：遇到不兼容的值，运行会失败，原有数据保持不变。',
  ],
  ofStream: [
    'No value is rounded, cut or defaulted: one that does not fit is never published.',
    '数据不会被舍入、截断或填充默认值：不兼容的值不会被发布。',
  ],
  source: ['Source column', '源字段'],
  target: ['Target column', '目标字段'],
  type: ['Target type and conversion', '目标类型与转换'],
  ifNull: ['In place of NULL', 'NULL 替换为'],
  targetOf: ['Target column for {name}', '{name} 的目标字段'],
  ifNullOf: ['In place of NULL in {name}', '{name} 的 NULL 替换值'],
  ifNullHint: ["Type '' for empty text.", "输入 '' 表示空字符串。"],
  risky: ['{count} risky conversion|{count} risky conversions', '{count} 处转换有风险'],
  unknown: ['The columns show once the source can be read.', '源端可读取后，这里会显示字段。'],
} satisfies Phrases;

const EMPTY_TEXT = "''";
const MONO = { input: { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: 13 } };

export function MappingEditor({
  draft,
  view,
  existing,
}: StepProps & { existing: Table | null | undefined }): ReactNode {
  const t = useText(TEXT);
  const setRules = (next: ColumnRules): void => draft.edit((file) => file.setEntries([...SINK, 'columns'], next));
  const seconds = secondUses(view.sink.columns, existing ?? undefined);
  const rules = Object.fromEntries(Object.entries(view.sink.columns).filter(([name]) => !seconds[name]));
  const rows = mappingRows(view, rules, { plan: draft.live.source, source: draft.facts.data?.details, existing });
  const risky = rows.filter(({ risks }) => risks.length > 0).length;

  function change(row: MappingRow, changed: Partial<MappingRow>): void {
    const { name, target, rule } = { ...row, ...changed };
    setRules({ ...withMapping(rules, name, target, rule), ...seconds });
  }
  function store(row: MappingRow, storage: Storage): void {
    const ddl = ownDdlOf(view) ?? laidOut(draft.live.sink?.creates ?? '');
    draft.edit((file) => setPreSql(file, { ddl: withType(ddl, row.target ?? '', row.storages?.[storage] ?? '') }));
    // Text could also be a sketch in base64.
    change(row, { rule: { encoding: storage === 'sketch' && row.type === 'string' ? 'ids' : undefined } });
  }

  return (
    <Section
      title={t('title')}
      about={t(draft.isStream ? 'ofStream' : 'about')}
      flush
      actions={
        <>
          <Planning draft={draft} />
          {risky > 0 && (
            <Tag tone="warn" icon={IconAlertTriangle}>
              {t('risky', { count: risky })}
            </Tag>
          )}
        </>
      }
    >
      <DataTable<MappingRow>
        label={t('title')}
        rows={rows}
        keyOf={({ name }) => name}
        empty={
          <Text size="sm" c="dimmed" p="md">
            {t('unknown')}
          </Text>
        }
        columns={[
          {
            title: t('source'),
            width: rows.some(({ state }) => state) ? '38%' : '26%',
            cell: (row) => <SourceCell row={row} draft={draft} change={change} />,
          },
          {
            title: t('target'),
            width: 220,
            cell: (row) =>
              row.target !== undefined && (
                <SettledInput
                  size="xs"
                  styles={MONO}
                  aria-label={t('targetOf', { name: row.name })}
                  data={existing?.columns.map((column) => column.name)}
                  value={row.target}
                  onSettle={(text) => change(row, { target: text.trim() || row.name })}
                />
              ),
          },
          { title: t('type'), cell: (row) => <TypeCell row={row} draft={draft} change={change} store={store} /> },
          {
            title: t('ifNull'),
            width: 150,
            cell: (row) =>
              row.target !== undefined && (
                <SettledInput
                  size="xs"
                  styles={MONO}
                  aria-label={t('ifNullOf', { name: row.name })}
                  title={t('ifNullHint')}
                  data={isState(row.targetType) ? ['empty'] : [EMPTY_TEXT, '0']}
                  value={row.rule.if_null === '' ? EMPTY_TEXT : (row.rule.if_null ?? '')}
                  onSettle={(text) =>
                    change(row, { rule: { ...row.rule, if_null: text === EMPTY_TEXT ? '' : text || undefined } })
                  }
                />
              ),
          },
        ]}
      />
      {rows.length > 0 && (
        <Constants
          rules={view.sink.columns}
          onChange={setRules}
          existing={existing ?? undefined}
          filled={rows.flatMap(({ target }) => target ?? [])}
          sources={rows}
        />
      )}
    </Section>
  );
}
