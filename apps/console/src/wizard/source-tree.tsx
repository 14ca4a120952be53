import { Box, NavLink, Stack, Text } from '@mantine/core';
import { IconChevronDown, IconChevronRight, IconTable } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { TextFilter } from '../ui/filters.tsx';
import { Loaded, sentence, type Loadable } from '../ui/states.tsx';
import { toned } from '../ui/tone.ts';
import type { TableRef } from './model/names.ts';
import { useDatabases, useTables } from './use-catalog.ts';
import type { End } from './use-surroundings.ts';

const TEXT = {
  search: ['Search tables', '搜索表'],
  tables: ['Tables', '数据表'],
  noTables: ['No tables', '没有表'],
  noMatch: ['No match', '无匹配结果'],
  noDatabases: ['No database that you may read', '没有你可读取的数据库'],
  more: ['{count} more. Search to find them.', '还有 {count} 个，请通过搜索查找。'],
  wide: [
    'Only the first {count} databases are searched. Type database.table for another.',
    '仅搜索前 {count} 个数据库。输入“库名.表名”可搜索其他库。',
  ],
} satisfies Phrases;

const MAX_SHOWN = 200;
/** Each open branch is a question to a datasource. */
const MAX_OPEN = 3;
const MAX_SEARCHED = 20;

interface TreeProps {
  /** A `datasource/database` that starts open. */
  mostRead: string | undefined;
  chosen: TableRef | undefined;
  onPick(this: void, table: TableRef): void;
}

const has = (name: string, part: string): boolean => name.toLowerCase().includes(part.toLowerCase());

const matching = (tables: string[], database: string, search: string): string[] =>
  tables.filter((table) => has(`${database}.${table}`, search));

export function Remark({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="xs" c="dimmed" px="sm" py={4}>
      {children}
    </Text>
  );
}

/** The tree is too narrow for the usual notice of an error. */
export function Names({
  query,
  children,
}: {
  query: Loadable<string[]>;
  children(this: void, names: string[]): ReactNode;
}): ReactNode {
  const t = useText(COMMON);
  if (!query.error) return <Loaded query={query}>{children}</Loaded>;
  return (
    <Stack
      role="alert"
      gap={6}
      p="xs"
      bdrs="sm"
      fz="xs"
      align="flex-start"
      style={{ ...toned('bad'), overflowWrap: 'anywhere' }}
    >
      {sentence(query.error.message)}
      <Action size="compact-xs" onClick={() => void query.refetch()}>
        {t('retry')}
      </Action>
    </Stack>
  );
}

function Branch({
  name,
  kind,
  opens,
  children,
}: {
  name: string;
  kind?: string;
  opens: boolean;
  children: ReactNode;
}): ReactNode {
  const [toggled, setToggled] = useState<{ isOpen: boolean; over: boolean }>();
  const isOpen = toggled?.over === opens ? toggled.isOpen : opens;
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;
  return (
    <Box>
      <NavLink
        component="button"
        py={3}
        px={6}
        bdrs="sm"
        fw={kind ? 600 : 400}
        label={name}
        aria-expanded={isOpen}
        leftSection={<Chevron size={14} />}
        rightSection={
          kind && (
            <Text span size="xs" c="dimmed">
              {kind}
            </Text>
          )
        }
        styles={{ section: { marginInlineEnd: 6 } }}
        onClick={() => setToggled({ isOpen: !isOpen, over: opens })}
      />
      {isOpen && <Box pl="md">{children}</Box>}
    </Box>
  );
}

function Tables({
  datasource,
  database,
  search,
  chosen,
  onPick,
}: TreeProps & { datasource: string; database: string; search: string }): ReactNode {
  const t = useText(TEXT);
  return (
    <Names query={useTables(datasource, database)}>
      {(all) => {
        const tables = matching(all, database, search);
        return (
          <>
            {tables.slice(0, MAX_SHOWN).map((table) => {
              const isChosen =
                chosen?.datasource === datasource && chosen.database === database && chosen.table === table;
              return (
                <NavLink
                  key={table}
                  component="button"
                  py={3}
                  px={6}
                  bdrs="sm"
                  label={table}
                  aria-label={`${database}.${table}`}
                  aria-pressed={isChosen}
                  leftSection={<IconTable size={14} />}
                  style={isChosen ? toned('busy') : undefined}
                  styles={{ section: { marginInlineEnd: 6 } }}
                  onClick={() => isChosen || onPick({ datasource, database, table })}
                />
              );
            })}
            {tables.length === 0 && <Remark>{t(all.length > 0 ? 'noMatch' : 'noTables')}</Remark>}
            {tables.length > MAX_SHOWN && <Remark>{t('more', { count: tables.length - MAX_SHOWN })}</Remark>}
          </>
        );
      }}
    </Names>
  );
}

/** Leaves out a database in which the search finds nothing. */
function IfFound({
  datasource,
  database,
  search,
  children,
}: {
  datasource: string;
  database: string;
  search: string;
  children: ReactNode;
}): ReactNode {
  const { data: tables } = useTables(datasource, database);
  return (!tables || matching(tables, database, search).length > 0) && children;
}

function Databases({ datasource, search, ...tree }: TreeProps & { datasource: string; search: string }): ReactNode {
  const t = useText(TEXT);
  const prefix = search.includes('.') ? (search.split('.')[0] ?? '') : '';
  return (
    <Names query={useDatabases(datasource, 'read')}>
      {(all) => {
        const databases = all.filter((database) => has(database, prefix));
        const opens = (database: string, at: number): boolean =>
          search
            ? at < MAX_SEARCHED
            : all.length <= MAX_OPEN ||
              tree.mostRead === `${datasource}/${database}` ||
              (tree.chosen?.datasource === datasource && tree.chosen.database === database);
        return (
          <>
            {search && databases.length > MAX_SEARCHED && <Remark>{t('wide', { count: MAX_SEARCHED })}</Remark>}
            {databases.map((database, at) => {
              const place = { datasource, database, search };
              const branch = (
                <Branch key={database} name={database} opens={opens(database, at)}>
                  <Tables {...tree} {...place} />
                </Branch>
              );
              return search && at < MAX_SEARCHED ? (
                <IfFound key={database} {...place}>
                  {branch}
                </IfFound>
              ) : (
                branch
              );
            })}
            <Box className="if-alone">
              <Remark>{t(all.length > 0 ? 'noMatch' : 'noDatabases')}</Remark>
            </Box>
          </>
        );
      }}
    </Names>
  );
}

export function SourceTree({ sources, ...tree }: TreeProps & { sources: End[] }): ReactNode {
  const t = useText(TEXT);
  const [search, setSearch] = useState('');
  return (
    <Stack gap="xs">
      <TextFilter label={t('search')} width="100%" value={search} onChange={setSearch} />
      <Box role="group" aria-label={t('tables')} mah="calc(100vh - 400px)" mih={240} style={{ overflowY: 'auto' }}>
        {sources.map(({ name, type }, at) => (
          <Branch
            key={name}
            name={name}
            kind={type}
            opens={search !== '' || at < MAX_OPEN || tree.chosen?.datasource === name}
          >
            <Databases {...tree} datasource={name} search={search} />
          </Branch>
        ))}
      </Box>
    </Stack>
  );
}
