import { ActionIcon, Group, Skeleton, Stack, Text, TextInput } from '@mantine/core';
import { IconPlus, IconTrash } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { useText, type Phrases } from '../../text/language.ts';
import { Action } from '../../ui/action.tsx';
import { DataTable } from '../../ui/data-table.tsx';
import { Failure } from '../../ui/states.tsx';
import { SOURCE } from '../model/document.ts';
import { isTimeColumn, removeColumn, renameColumn, setColumnType } from '../model/records.ts';
import { withoutLine } from '../plan-state.tsx';
import { SettledInput } from '../settled-input.tsx';
import type { StepProps } from '../use-draft.ts';

const TEXT = {
  title: ['Columns of the records', '记录的字段'],
  name: ['Column', '字段'],
  type: ['Type', '类型'],
  path: ['Path', '取值路径'],
  time: ['Time format', '时间格式'],
  nameOf: ['Name of {name}', '{name} 的名称'],
  typeOf: ['Type of {name}', '{name} 的类型'],
  pathOf: ['Path of {name}', '{name} 的取值路径'],
  timeOf: ['Time format of {name}', '{name} 的时间格式'],
  remove: ['Remove', '移除'],
  newName: ['Name of a new column', '新字段的名称'],
  add: ['Add a column', '添加字段'],
  unnamed: ['Type a name that no column has.', '请输入一个未使用的字段名。'],
  none: ['There are no columns yet. Add each that the records have.', '还没有字段，请逐个添加记录中的字段。'],
  about: ['A record with a value that does not fit its column is rejected.', '取值与字段类型不符的记录会被拒收。'],
} satisfies Phrases;

const TYPES = 'string bigint int double decimal(18,2) boolean date timestamp timestamp_ltz array<string>'.split(' ');
const TIME_FORMATS = ['epoch_millis', 'epoch_seconds', 'epoch_micros', 'yyyy/MM/dd HH:mm:ss'];
const CELL = {
  size: 'xs',
  miw: 110,
  styles: { input: { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: 13 } },
};

export function RecordColumns({ draft: { edit, inference }, view: { source } }: StepProps): ReactNode {
  const t = useText(TEXT);
  const [typed, setTyped] = useState('');
  const columns = Object.entries(source.schema ?? {});
  const added = typed.trim();
  const isFree = added !== '' && !Object.hasOwn(source.schema ?? {}, added);
  function add(): void {
    if (!isFree) return;
    edit((file) => setColumnType(file, added, 'string'));
    setTyped('');
  }
  const optional = (
    option: 'fields' | 'time_formats',
    name: string,
  ): { value: string; onSettle(text: string): void } => ({
    value: source[option]?.[name] ?? '',
    onSettle: (text) => edit((file) => file.set([...SOURCE, option, name], text.trim() || undefined)),
  });
  if (inference.isBusy) return <Skeleton h={120} />;
  return (
    <Stack gap="xs">
      {columns.length === 0 && <Failure error={inference.problem && withoutLine(inference.problem)} />}
      <DataTable
        label={t('title')}
        rows={columns}
        keyOf={(_, at) => at}
        empty={<Text size="sm">{t('none')}</Text>}
        columns={[
          {
            title: t('name'),
            cell: ([name]) => (
              <SettledInput
                {...CELL}
                aria-label={t('nameOf', { name })}
                value={name}
                onSettle={(text) => edit((file) => renameColumn(file, name, text.trim()))}
              />
            ),
          },
          {
            title: t('type'),
            width: '26%',
            cell: ([name, type]) => (
              <SettledInput
                {...CELL}
                aria-label={t('typeOf', { name })}
                data={TYPES}
                value={type}
                onSettle={(text) => edit((file) => setColumnType(file, name, text.trim() || type))}
              />
            ),
          },
          {
            title: t('path'),
            cell: ([name]) => (
              <SettledInput
                {...CELL}
                {...optional('fields', name)}
                aria-label={t('pathOf', { name })}
                placeholder={`$.${name}`}
              />
            ),
          },
          {
            title: t('time'),
            width: 170,
            cell: ([name, type]) =>
              isTimeColumn(type) && (
                <SettledInput
                  {...CELL}
                  {...optional('time_formats', name)}
                  aria-label={t('timeOf', { name })}
                  data={TIME_FORMATS}
                  placeholder="ISO 8601"
                />
              ),
          },
          {
            title: t('remove'),
            right: true,
            cell: ([name]) => (
              <ActionIcon
                variant="subtle"
                color="gray"
                aria-label={`${t('remove')}: ${name}`}
                onClick={() => edit((file) => removeColumn(file, name))}
              >
                <IconTrash size={16} />
              </ActionIcon>
            ),
          },
        ]}
      />
      <Group gap="xs">
        <TextInput
          size="xs"
          aria-label={t('newName')}
          placeholder={t('newName')}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={({ key }) => key === 'Enter' && add()}
        />
        <Action size="xs" icon={IconPlus} whyNot={isFree ? undefined : t('unnamed')} onClick={add}>
          {t('add')}
        </Action>
        <Text size="xs" c="dimmed">
          {t('about')}
        </Text>
      </Group>
    </Stack>
  );
}
