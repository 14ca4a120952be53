import { ActionIcon, Group, Stack, TagsInput, TextInput } from '@mantine/core';
import { IconPlus, IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import type { OwnKey } from './new-task.ts';

const TEXT = {
  tables: ['Tables with another key', '主键不同的表'],
  key: ['Their key', '这些表的主键'],
  add: ['Give some tables another key', '为部分表指定其他主键'],
  remove: ['Remove', '移除'],
} satisfies Phrases;

export function OwnKeys({ keys, onChange }: { keys: OwnKey[]; onChange(this: void, keys: OwnKey[]): void }): ReactNode {
  const t = useText(TEXT);
  return (
    <Stack gap="xs" align="flex-start">
      {keys.map((own, at) => (
        <Group key={at} w="100%" align="flex-end" wrap="nowrap">
          <TextInput
            flex={1}
            label={t('tables')}
            placeholder="shop.orders"
            value={own.tables}
            onChange={({ target }) => onChange(keys.with(at, { ...own, tables: target.value.trim() }))}
          />
          <TagsInput
            flex={1}
            label={t('key')}
            value={own.key}
            onChange={(key) => onChange(keys.with(at, { ...own, key }))}
          />
          <ActionIcon
            mb={4}
            variant="subtle"
            color="gray"
            aria-label={`${t('remove')}: ${own.tables}`}
            onClick={() => onChange(keys.toSpliced(at, 1))}
          >
            <IconTrash size={16} />
          </ActionIcon>
        </Group>
      ))}
      <Action size="xs" icon={IconPlus} onClick={() => onChange([...keys, { tables: '', key: [] }])}>
        {t('add')}
      </Action>
    </Stack>
  );
}
