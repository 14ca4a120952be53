import { Group, Select, SimpleGrid, Stack } from '@mantine/core';
import { IconArrowBackUp, IconPencil } from '@tabler/icons-react';
import { mayUseFreeSql } from '@tidegate/access';
import { useState, type ReactNode } from 'react';
import { useSession } from '../shell/session.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Code } from '../ui/code-editor.tsx';
import { Section } from '../ui/page.tsx';
import { Failure, Notice } from '../ui/states.tsx';
import { Tag } from '../ui/values.tsx';
import { factsOf, UNDER_INPUT } from './column-choice.tsx';
import { FileOptions } from './file-options.tsx';
import { MappingEditor } from './mapping-editor.tsx';
import { dialectOf, isKeyed } from './model/dialect.ts';
import { SINK } from './model/document.ts';
import { readsRecords } from './model/endless.ts';
import { isFiles } from './model/files.ts';
import { isKudu } from './model/kudu.ts';
import { laidOut, ownDdlOf, setPreSql } from './model/sql.ts';
import { guessedKey } from './model/suggestions.ts';
import { chooseTarget, dropOwnDdl, suggestKeys } from './model/target.ts';
import { OtherOptions } from './other-options.tsx';
import { PlanProblem } from './plan-state.tsx';
import { SettledInput } from './settled-input.tsx';
import { SHARD_TEXT, Shards } from './shards.tsx';
import { RejectsFields } from './stream/rejects-fields.tsx';
import { TargetKey } from './target-key.tsx';
import { useDatabases, useTables } from './use-catalog.ts';
import type { StepProps } from './use-draft.ts';
import { useTarget } from './use-target.ts';
import { LostScope, useRivalsText } from './warnings.tsx';

const TEXT = {
  title: ['Target', '目标表'],
  about: ['Pick a table, or type a new name to have it created.', '选择已有的表，或输入新表名以自动建表。'],
  datasource: ['Target datasource', '目标数据源'],
  database: ['Target database', '目标数据库'],
  table: ['Target table', '目标表名'],
  titleFiles: ['Target', '目标位置'],
  aboutFiles: [
    "A folder below the datasource's root. Files appear in it only once they are checked.",
    '数据源根目录下的目录。文件通过校验后才会出现在其中。',
  ],
  aboutKeys: [
    'Each row becomes a key, or a member of one. The keys are read back and checked.',
    '每行数据写为一个键或键中的一个成员，写入后会回读校验。',
  ],
  aboutTopic: [
    'Each row becomes a message. Readers of committed records see them only once they are checked.',
    '每行数据写为一条消息。通过校验后，只读取已提交记录的消费者才能看到。',
  ],
  kuduName: ['In Kudu: {name}', 'Kudu 中的名称：{name}'],
  folder: ['Target folder', '目标目录'],
  isNewFolder: ['New folder, created by the first run', '新目录，将在首次运行时创建'],
  isNew: ['New table, created by the first run', '新表，将在首次运行时创建'],
  exists: ['Existing table', '已有的表'],
  existsWith: ['Existing table, {count} row|Existing table, {count} rows', '已有的表，共 {count} 行'],
  none: [
    'There is no datasource that you may write. Ask an admin for a grant.',
    '没有你可写入的数据源，请向管理员申请授权。',
  ],
  ddl: ['Table definition', '建表语句'],
  ddlAuto: ['It follows the source and the mapping.', '根据源表和字段映射自动生成。'],
  ddlOwn: [
    'Saved in pre_sql. It no longer follows the mapping, and never alters a table that exists. Keep IF NOT EXISTS.',
    '保存在 pre_sql 中，不再随字段映射变化，也不会修改已存在的表。请保留 IF NOT EXISTS。',
  ],
  notWhole: [
    'This is not kept until it is one CREATE TABLE IF NOT EXISTS statement.',
    '内容必须是一条 CREATE TABLE IF NOT EXISTS 语句，否则不会保留。',
  ],
  stale: ['It is being brought up to date.', '正在更新。'],
  needsFreeSql: [
    'For this target, your own definition takes the grant of free-form SQL. Use the options below, or ask an admin.',
    '对该目标端自定义建表语句需要“自由 SQL”授权。可使用下方的选项，或向管理员申请。',
  ],
  onCluster: [
    'It is created on every node of the cluster. Use the options below to change it.',
    '该表会在集群的每个节点上创建，请通过下方的选项调整。',
  ],
  editDdl: ['Edit definition', '编辑建表语句'],
  resetDdl: ['Use the suggested definition', '恢复建议的建表语句'],
} satisfies Phrases;

const OWN_CONTROLS = ['table', 'mode', 'scope', 'columns', 'pre_sql', 'check_sql'];

function Definition({ draft, view, isNew }: StepProps & { isNew: boolean }): ReactNode {
  const [t, { member }] = [useText(TEXT), useSession()];
  const stored = ownDdlOf(view);
  // What is being typed may not be a whole CREATE TABLE yet, and then leaves the file as it was.
  const [typed, setTyped] = useState<string>();
  const own = typed ?? stored;
  const suggested = draft.live.sink?.creates;
  if (own === undefined && suggested === undefined) return null;
  function write(ddl: string): void {
    const isWhole = ddl === '' || ownDdlOf({ ...view, sink: { ...view.sink, pre_sql: [ddl] } }) !== undefined;
    setTyped(isWhole ? undefined : ddl);
    if (isWhole) draft.edit((file) => (ddl || !isNew ? setPreSql(file, { ddl }) : dropOwnDdl(file)));
  }
  function whyNotEdit(): string | undefined {
    if (dialectOf(view.sink).ddlIsFreeSql && !mayUseFreeSql(member)) return t('needsFreeSql');
    if (view.sink['cluster'] !== undefined) return t('onCluster');
    return draft.live.isCurrent ? undefined : t('stale');
  }
  const text = own ?? laidOut(suggested ?? '');
  const action =
    own === undefined ? (
      <Action size="xs" icon={IconPencil} whyNot={whyNotEdit()} onClick={() => write(text)}>
        {t('editDdl')}
      </Action>
    ) : (
      <Action size="xs" icon={IconArrowBackUp} onClick={() => write('')}>
        {t('resetDdl')}
      </Action>
    );
  return (
    <Section
      title={t('ddl')}
      about={t(own === undefined ? 'ddlAuto' : 'ddlOwn')}
      actions={dialectOf(view.sink).hasSql && action}
    >
      <Stack gap="xs">
        <Code
          label={t('ddl')}
          language="sql"
          value={text}
          onChange={own === undefined ? undefined : (ddl) => (ddl ? write(ddl) : setTyped(''))}
        />
        {typed !== undefined && <Notice tone="warn">{t('notWhole')}</Notice>}
      </Stack>
    </Section>
  );
}

export function TargetStep({ draft, view }: StepProps): ReactNode {
  const [t, shardText] = [useText(TEXT), useText(SHARD_TEXT)];
  const { sinkEnd: end, surroundings } = draft;
  const target = useTarget(end, view, draft.task?.name);
  const [{ database, table, existing }, rivals] = [target, useRivalsText(target)];
  const toKeys = isKeyed(end);
  const databases = useDatabases(toKeys ? undefined : end?.name, 'write');
  const tables = useTables(end?.name ?? '', database, databases.data?.includes(database) ?? false);
  const choose = (change: { end?: typeof end; database?: string; table?: string }): void => {
    const next = { end, database, table, ...change };
    const facts = factsOf(draft);
    draft.edit((file) => {
      if (next.end) chooseTarget(file, next.end, next.database, next.table || table);
      if (isKeyed(next.end) && next.end?.type !== end?.type)
        suggestKeys(file, table, facts.key ?? guessedKey(facts, table));
    });
  };
  const { needsKey } = dialectOf(end);
  const toFiles = isFiles(end);
  const status = toFiles ? (
    existing === null && <Tag tone="good">{t('isNewFolder')}</Tag>
  ) : existing ? (
    <Tag>{existing.rows === null ? t('exists') : t('existsWith', { count: existing.rows })}</Tag>
  ) : (
    existing === null && <Tag tone="good">{t('isNew')}</Tag>
  );
  if (surroundings.sinks.length === 0) return <Notice tone="warn">{t('none')}</Notice>;
  return (
    <>
      <Section
        title={t(toFiles || toKeys ? 'titleFiles' : 'title')}
        about={t(toFiles ? 'aboutFiles' : toKeys ? (end?.type === 'kafka' ? 'aboutTopic' : 'aboutKeys') : 'about')}
        actions={<Group role="status">{status}</Group>}
      >
        <Stack gap="sm">
          <SimpleGrid cols={{ base: 1, sm: 3 }}>
            <Select
              label={t('datasource')}
              data={surroundings.sinks.map(({ name }) => name)}
              value={end?.name ?? null}
              onChange={(chosen) => {
                const next = surroundings.sinks.find(({ name }) => name === chosen);
                choose({ end: next });
                if (!isKeyed(next)) draft.fitDatabase(next);
              }}
            />
            {toFiles ? (
              <SettledInput
                label={t('folder')}
                style={{ gridColumn: 'span 2' }}
                data={tables.data?.map((name) => `${database}/${name}`)}
                value={view.sink.path ?? ''}
                onSettle={(path) => path.trim() && draft.edit((file) => file.set([...SINK, 'path'], path.trim()))}
              />
            ) : (
              !toKeys && (
                <>
                  {isKudu(end) ? (
                    <SettledInput
                      label={t('database')}
                      data={databases.data}
                      value={database}
                      onSettle={(name) => choose({ database: name.trim() })}
                    />
                  ) : (
                    <Select
                      label={t('database')}
                      searchable
                      data={[...new Set([...(databases.data ?? []), database])]}
                      value={database}
                      onChange={(chosen) => chosen && choose({ database: chosen })}
                    />
                  )}
                  <SettledInput
                    {...UNDER_INPUT}
                    label={t('table')}
                    description={isKudu(end) && t('kuduName', { name: view.sink.table ?? '' })}
                    data={tables.data}
                    value={table}
                    onSettle={(name) => choose({ table: name.trim() })}
                  />
                </>
              )
            )}
            {needsKey && <TargetKey draft={draft} view={view} held={existing?.key} />}
          </SimpleGrid>
          {toKeys && (
            <OtherOptions
              key={end?.type}
              draft={draft}
              end={end}
              path={SINK}
              value={view.sink}
              omit={OWN_CONTROLS}
              first={['value', 'expire', 'format', 'message_key']}
            />
          )}
          {rivals && <Notice tone="warn">{rivals}</Notice>}
          <Failure error={databases.error ?? tables.error} />
        </Stack>
      </Section>
      {existing?.shards && (
        <Section title={shardText('title', { count: existing.shards.length })} about={shardText('about')} flush>
          <Shards shards={existing.shards} />
        </Section>
      )}
      {toFiles && <FileOptions draft={draft} view={view} end="sink" omit={OWN_CONTROLS} />}
      {draft.live.isCurrent && <LostScope draft={draft} view={view} columns={draft.live.source?.columns} />}
      {readsRecords(view.source) && <RejectsFields draft={draft} view={view} />}
      <PlanProblem draft={draft} />
      <MappingEditor draft={draft} view={view} existing={toFiles ? null : existing} />
      {!toFiles && (!existing || ownDdlOf(view) !== undefined) && (
        <Definition draft={draft} view={view} isNew={!existing} />
      )}
      <OtherOptions
        key={end?.type}
        draft={draft}
        end={toFiles || toKeys ? undefined : end}
        path={SINK}
        value={view.sink}
        omit={needsKey ? [...OWN_CONTROLS, 'key'] : OWN_CONTROLS}
        first={existing === null && ownDdlOf(view) === undefined ? ['format'] : []}
      />
    </>
  );
}
