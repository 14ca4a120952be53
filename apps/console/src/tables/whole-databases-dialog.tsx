import { Autocomplete, Checkbox, Select, SimpleGrid, TagsInput, TextInput } from '@mantine/core';
import { exactName, normalizeName, parsePattern } from '@tidegate/job';
import { useState, type ReactNode } from 'react';
import { CHANGE_WORDS } from '../changes/words.ts';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Dialog } from '../ui/action.tsx';
import { optionsOf } from '../ui/filters.tsx';
import { dialectOf } from '../wizard/model/dialect.ts';
import { isKudu, kuduParts } from '../wizard/model/kudu.ts';
import { CRONS } from '../wizard/model/pace.ts';
import { PACES } from '../wizard/schedule-step.tsx';
import { useDatabases } from '../wizard/use-catalog.ts';
import { hasOption, type End, type Surroundings } from '../wizard/use-surroundings.ts';
import { OwnKeys } from './kudu-keys.tsx';
import { databasesAtStake, OWN_NAME, taskTextOf, type OwnKey, type Way } from './new-task.ts';

export const WHOLE_DATABASES = {
  open: ['Copy whole databases', '整库同步'],
} satisfies Phrases;

const TEXT = {
  tables: ['Tables', '要同步的表'],
  tablesAbout: [
    'Patterns such as shop.*. Each run finds new tables.',
    '匹配规则，如 shop.*。每次运行都会发现新增的表。',
  ],
  exclude: ['Except', '排除'],
  excludeAbout: ['Such as shop.tmp_*.', '例如 shop.tmp_*。'],
  database: ['Target database', '目标库'],
  databaseAbout: [
    "It is created if it is missing. ${database} is the source's.",
    '不存在时自动创建。${database} 表示源库名。',
  ],
  table: ['Target table names', '目标表名'],
  tableAbout: ['May hold ${database} and ${table}.', '可以使用 ${database} 和 ${table}。'],
  names: ['Names in Kudu', 'Kudu 表名'],
  key: ['Primary key', '主键'],
  keyAbout: [
    'Of the tables that are created. Left empty, each source must declare one.',
    '用于新建的表。留空则每张源表都须已声明主键。',
  ],
  badKeys: [
    'Give each other key its tables, as database.table, and its columns.',
    '请为每个单独指定的主键填写表（库名.表名）和字段。',
  ],
  way: ['Each run', '每次运行'],
  cursor: ['Cursor column', '游标字段'],
  fallback: ['A table with no key or cursor', '缺少主键或游标字段的表'],
  repairs: ['Compare every night, and repair or delete the rows that differ', '每晚比对，修复或删除不一致的行'],
  pace: ['Schedule', '调度'],
  name: ['Task name', '任务名称'],
  agree: ['Tables of the same name in {databases} may be overwritten.', '{databases} 中的同名表可以被覆盖。'],
  review: ['Review the plan', '查看执行计划'],
  noTables: ['Give a pattern such as shop.* first.', '请先填写匹配规则，如 shop.*。'],
  badPattern: ['Write each as database.table.', '每条规则的格式应为“库名.表名”。'],
  incomplete: ['Fill in the target, the cursor and the name first.', '请先填写目标端、游标字段和任务名称。'],
  mustAgree: ['Agree to overwrite those tables, or name another database.', '请确认可以覆盖这些表，或改用其他目标库。'],
} satisfies Phrases;

const WAYS = {
  whole: ['Copies every table whole', '全量复制每张表'],
  cursor: ['Merges the rows that a cursor shows', '按游标字段合并新数据'],
  compare: ['Compares, and reloads what differs', '比对后仅重载不一致的部分'],
} satisfies Phrases<Way>;

const FALLBACKS = {
  fail: ['Fails', '记为失败'],
  reload: ['Is copied whole', '全量复制'],
  skip: ['Is skipped', '跳过'],
} satisfies Phrases;

const USUAL = {
  tables: [] as string[],
  exclude: [] as string[],
  database: 'ods_${database}',
  table: OWN_NAME,
  kudu: { names: 'impala::ods_${database}.${table}', key: [] as string[], ownKeys: [] as OwnKey[] },
  way: 'whole' as Way,
  cursor: 'updated_at',
  fallback: 'fail',
  repairs: true,
  pace: 'daily',
};
export type Answers = typeof USUAL & Partial<Record<'from' | 'to' | 'name' | 'agreed', string>>;

const ABOUT_BELOW = {
  inputWrapperOrder: ['label', 'input', 'description', 'error'] as ('label' | 'input' | 'description' | 'error')[],
};

const merges = (end: End | undefined): boolean => end?.schema.properties?.['mode']?.enum?.includes('upsert') ?? false;
const errorIn = (patterns: string[]): boolean => patterns.some((text) => !parsePattern(text));

/** Makes the text of a task, which is then reviewed and edited as any other. */
export function WholeDatabasesDialog({
  surroundings,
  answers = USUAL,
  onMade,
  onClose,
}: {
  surroundings: Surroundings;
  answers: Answers | undefined;
  onMade(this: void, text: string, answers: Answers): void;
  onClose(this: void): void;
}): ReactNode {
  const [t, common, words] = [useText(TEXT), useText(COMMON), useText(WHOLE_DATABASES)];
  const changeWords = useText(CHANGE_WORDS);
  const [wayName, fallbackName, paceName] = [useText(WAYS), useText(FALLBACKS), useText(PACES)];
  const [sources, sinks] = [surroundings.sources, surroundings.sinks].map((ends) =>
    ends.filter((end) => hasOption(end, 'table')),
  ) as [End[], End[]];
  const [form, setForm] = useState(answers);
  const set = (change: Partial<typeof form>): void => setForm({ ...form, ...change });
  const source =
    sources.find(({ name }) => name === form.from) ??
    sources.find((end) => hasOption(end, 'incremental')) ??
    sources[0];
  const sink =
    sinks.find(({ name }) => name === form.to) ??
    sinks.find((end) => isKudu(end) && source?.type === 'impala') ??
    sinks.find(({ type }) => type === 'clickhouse') ??
    sinks[0];
  const [inSource, inTarget] = [useDatabases(source?.name, 'read'), useDatabases(sink?.name, 'write')];

  const canTrack = hasOption(source, 'incremental') && merges(sink);
  const way = canTrack && (form.way !== 'compare' || dialectOf(sink).compares) ? form.way : 'whole';
  const canRepair = way === 'cursor' && dialectOf(sink).compares === true;
  const repairs = canRepair && form.repairs;
  const first = parsePattern(form.tables[0] ?? '')?.database.text;
  const name = form.name ?? (first === undefined ? '' : `${normalizeName(first).replace(/_+$/, '') || 'all'}-tables`);
  const [toKudu, { kudu }] = [isKudu(sink), form];
  const database = toKudu ? kuduParts(kudu.names).database : form.database;
  const atStake = databasesAtStake({ ...form, database }, inSource.data ?? [], inTarget.data ?? []).join(', ');
  const stake = `${sink?.name}/${atStake}`;
  const cron = form.pace in CRONS ? CRONS[form.pace as keyof typeof CRONS] : undefined;
  const isComplete =
    sink && [name, database, toKudu ? kudu.names : form.table, way !== 'cursor' || form.cursor].every(Boolean);

  function obstacle(): string | undefined {
    if (form.tables.length === 0) return t('noTables');
    if (errorIn([...form.tables, ...form.exclude])) return t('badPattern');
    if (toKudu && kudu.ownKeys.some(({ tables, key }) => errorIn([tables]) || key.length === 0)) return t('badKeys');
    if (!isComplete) return t('incomplete');
    if ([inSource, inTarget].some(({ data, error }) => !data && !error)) return common('loading');
    return atStake && form.agreed !== stake ? t('mustAgree') : undefined;
  }
  const patterns = (key: 'tables' | 'exclude'): ReactNode => (
    <TagsInput
      {...ABOUT_BELOW}
      label={t(key)}
      description={t(`${key}About`)}
      data={key === 'tables' ? inSource.data?.map((listed) => `${exactName(listed)}.*`) : []}
      limit={50}
      value={form[key]}
      error={errorIn(form[key]) && t('badPattern')}
      onChange={(chosen) => set({ [key]: chosen })}
    />
  );

  return (
    <Dialog
      size={760}
      title={words('open')}
      submit={t('review')}
      whyNot={obstacle()}
      change={{ isPending: false, error: inSource.error ?? inTarget.error }}
      onSubmit={() =>
        source &&
        sink &&
        onMade(taskTextOf({ ...form, name, source, sink, way, repairs, cron, timezone: surroundings.timezone }), form)
      }
      onClose={onClose}
    >
      <SimpleGrid cols={{ base: 1, sm: 2 }} verticalSpacing="sm">
        <Select
          label={common('source')}
          data={sources.map((end) => end.name)}
          value={source?.name}
          onChange={(from) => set({ from: from ?? undefined })}
        />
        <Select
          label={common('target')}
          data={sinks.map((end) => end.name)}
          value={sink?.name}
          onChange={(to) => set({ to: to ?? undefined })}
        />
        {patterns('tables')}
        {toKudu ? (
          <TextInput
            {...ABOUT_BELOW}
            label={t('names')}
            description={t('tableAbout')}
            value={kudu.names}
            onChange={({ target }) => set({ kudu: { ...kudu, names: target.value } })}
          />
        ) : (
          <Autocomplete
            {...ABOUT_BELOW}
            label={t('database')}
            description={t('databaseAbout')}
            data={inTarget.data}
            limit={50}
            value={form.database}
            onChange={(typed) => set({ database: typed })}
          />
        )}
        {patterns('exclude')}
        {toKudu ? (
          <TagsInput
            {...ABOUT_BELOW}
            label={t('key')}
            description={t('keyAbout')}
            value={kudu.key}
            onChange={(key) => set({ kudu: { ...kudu, key } })}
          />
        ) : (
          <TextInput
            {...ABOUT_BELOW}
            label={t('table')}
            description={t('tableAbout')}
            value={form.table}
            onChange={({ target }) => set({ table: target.value })}
          />
        )}
        <Select
          label={t('way')}
          data={optionsOf(WAYS, wayName).map((option) => ({
            ...option,
            disabled:
              option.value !== 'whole' && (!canTrack || (option.value === 'compare' && !dialectOf(sink).compares)),
          }))}
          value={way}
          onChange={(chosen) => set({ way: chosen as Way })}
        />
        <Select
          label={t('pace')}
          data={optionsOf(PACES, paceName).filter(({ value }) => value !== 'custom')}
          value={form.pace}
          onChange={(pace) => pace && set({ pace })}
        />
        {way === 'cursor' && (
          <TextInput label={t('cursor')} value={form.cursor} onChange={({ target }) => set({ cursor: target.value })} />
        )}
        {way !== 'whole' && (
          <Select
            label={t('fallback')}
            data={optionsOf(FALLBACKS, fallbackName)}
            value={form.fallback}
            onChange={(fallback) => fallback && set({ fallback })}
          />
        )}
        <TextInput label={t('name')} value={name} onChange={({ target }) => set({ name: target.value })} />
      </SimpleGrid>
      {toKudu && <OwnKeys keys={kudu.ownKeys} onChange={(ownKeys) => set({ kudu: { ...kudu, ownKeys } })} />}
      {canRepair && (
        <Checkbox
          label={t('repairs')}
          description={changeWords('noDeletes')}
          checked={form.repairs}
          onChange={({ target }) => set({ repairs: target.checked })}
        />
      )}
      {atStake && (
        <Checkbox
          label={t('agree', { databases: atStake })}
          checked={form.agreed === stake}
          onChange={({ target }) => set({ agreed: target.checked ? stake : undefined })}
        />
      )}
    </Dialog>
  );
}
