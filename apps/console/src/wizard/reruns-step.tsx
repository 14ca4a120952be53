import { Radio, Select, SimpleGrid, Skeleton, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { Section } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { CheckSql } from './check-sql.tsx';
import { DriftPolicyChoice } from './drift-policy.tsx';
import { partsRead, picksOwnRows, unitOf } from './model/dates.ts';
import { dialectOf, isKeyed } from './model/dialect.ts';
import { sameName } from './model/names.ts';
import { DAY_NAME, isDayType, isTimeType, stampAmong } from './model/partitions.ts';
import { chooseRerun, rerunOf, type Rerun, type RerunChoice } from './model/reruns.ts';
import { deletesOwnRows, scriptOf, suggestedDeletion } from './model/sql.ts';
import { PlanProblem } from './plan-state.tsx';
import { PreSql } from './pre-sql.tsx';
import { TrackingFields } from './tracking-fields.tsx';
import { useChangeWays } from './use-change-ways.ts';
import type { StepProps } from './use-draft.ts';
import { hasOption } from './use-surroundings.ts';
import { WipesRuns } from './warnings.tsx';
import { WindowFields } from './window-fields.tsx';

export const RERUN_NAMES = {
  day: ['Replace this day', '替换当天的数据'],
  hour: ['Replace this hour', '替换该小时的数据'],
  range: ['Replace this time range', '替换该时间段的数据'],
  all: ['Replace the whole table', '替换整张表'],
  append: ['Only add rows', '仅追加'],
  incremental: ['Merge new and changed rows', '增量合并新增和修改的数据'],
  compare: ['Compare, and reload what differs', '比对并重载差异'],
  window: ['Replace the last days', '替换最近几天的数据'],
  own: ['Replace the rows that you name', '替换自定义范围的数据'],
} satisfies Phrases;

export function rerunNameOf(kind: Rerun, view: StepProps['view']): keyof typeof RERUN_NAMES {
  const unit = kind === 'day' ? unitOf(partsRead(view)) : undefined;
  return unit === '5m' ? 'range' : unit === '1h' ? 'hour' : kind;
}

const TEXT = {
  title: ['What does a run do to the rows that are there?', '每次运行如何处理目标表中已有的数据？'],
  about: [
    'New rows are checked against the source before any old row is touched.',
    '新数据通过与源端的核对后，才会改动旧数据。',
  ],
  day: ['Safe to run again. Rows of other dates stay.', '可放心重跑，其他日期的数据不受影响。'],
  range: ['Goes by a time column. Safe to run again.', '按时间字段划分，可放心重跑。'],
  all: ['Every run reads the whole source, and all old rows go.', '每次运行读取源端全部数据，并替换所有旧数据。'],
  append: [
    'Nothing is removed. A second run of a date asks first, since it doubles the rows.',
    '不删除任何数据。重跑同一日期会造成重复，因此需要先确认。',
  ],
  own: ['As pre_sql or the scope in the YAML says.', '以 pre_sql 或 YAML 中的 scope 为准。'],
  noDay: ['Needs a date partition or a date column.', '需要日期分区或日期字段。'],
  noRange: ['Needs a time column, in a source that takes a query.', '需要时间字段，且源端支持查询。'],
  wholePartitions: ['This target replaces only whole partitions.', '该目标端只能替换整个分区。'],
  asQuery: ['The source becomes a query that picks those rows.', '源端将改为筛选这些行的查询。'],
  column: ['By the column', '依据字段'],
  adds: ['The target gets a column {name} with the date of the run.', '目标表将增加字段 {name}，记录运行的日期。'],
  added: ['{name} (added)', '{name}（新增）'],
  open: [
    'The source depends on the run’s date, but not in a way that shows which rows belong to one run. Choose one.',
    '源端依赖运行日期，但无法据此判断哪些行属于同一次运行。请选择一种方式。',
  ],
  keys: [
    'Each run reads the source and writes its keys anew. Other keys stay until they expire.',
    '每次运行读取源端并重写对应的键。其他键保留至过期为止。',
  ],
  messages: ['Each run reads the source and adds its rows to the topic.', '每次运行读取源端，并将数据追加到主题。'],
  alsoDeletes: [
    'Your pre_sql deletes rows too, so those are replaced as well.',
    '你的 pre_sql 也会删除数据，这些行同样会被替换。',
  ],
} satisfies Phrases;

const KINDS = ['day', 'range', 'all', 'append'] as const;
const isUsual = (kind: Rerun): kind is (typeof KINDS)[number] => KINDS.some((usual) => usual === kind);

function RerunChoices({ draft, view }: StepProps): ReactNode {
  const [t, name, ways] = [useText(TEXT), useText(RERUN_NAMES), useChangeWays({ draft, view })];
  // The suggestions start afresh with each choice.
  const [choices, setChoices] = useState(0);
  const { dating, facts, sourceEnd } = draft;
  const [chosen, isQuery] = [rerunOf(view), picksOwnRows(view)];
  // Otherwise the column also picks the source's rows, so the source must have it and be able to.
  const filterable = hasOption(sourceEnd, 'query') ? (facts.data?.details.columns ?? draft.columns) : [];
  const columns = (draft.columns ?? []).filter(
    (column) => isQuery || filterable?.some((other) => sameName(other.name, column.name)),
  );
  const names = columns.map((column) => column.name);
  const isTime = (type: string): boolean =>
    isTimeType(type) || (isDayType(type) && !!dialectOf(view.source).dateHasTime);
  const days = columns.filter(({ name, type }) => !isTime(type) && (isDayType(type) || DAY_NAME.test(name)));
  // Rows that are picked by the date need not say so themselves.
  const canAdd =
    isQuery && partsRead(view).length > 0 && names.length > 0 && !days.some((column) => column.name === 'dt');
  const takesRanges = dialectOf(view.sink).filtersAnyColumn;
  const candidates = {
    day: [...days.map((column) => column.name), ...(canAdd ? [stampAmong(names)] : [])],
    range: columns.filter(({ type }) => takesRanges && isTime(type)).map((column) => column.name),
  };
  const becomesQuery = !isQuery && !dialectOf(view.source).filtersAnyColumn;
  function choiceOf(kind: Rerun): RerunChoice | undefined {
    if (!isUsual(kind)) return ways.find((way) => way.kind === kind)?.choice;
    if (kind === 'all') return { kind };
    if (kind === 'append' || (kind === 'day' && dating)) return { kind, dating };
    const [column] = candidates[kind];
    return column === undefined ? undefined : { kind, column, columns: names };
  }
  function choose(choice: RerunChoice | undefined): void {
    if (choice) draft.edit((file) => chooseRerun(file, choice));
    setChoices(choices + 1);
  }
  function aboutOf(kind: Rerun): string {
    if (!isUsual(kind)) return ways.find((way) => way.kind === kind)?.about ?? t('own');
    const choice = choiceOf(kind);
    if (!choice && kind !== chosen) return t(kind === 'day' ? 'noDay' : takesRanges ? 'noRange' : 'wholePartitions');
    if (kind === 'day' && dating?.stamp) return `${t(kind)} ${t('adds', { name: dating.stamp })}`;
    if (!choice || !('column' in choice) || kind === chosen) return t(kind);
    if (becomesQuery) return `${t(kind)} ${t('asQuery')}`;
    return names.includes(choice.column) ? t(kind) : `${t(kind)} ${t('adds', { name: choice.column })}`;
  }
  const byColumn =
    (chosen === 'range' || (chosen === 'day' && !dating)) && !becomesQuery && candidates[chosen].length > 0
      ? chosen
      : undefined;
  const scoped = Object.keys(view.sink.scope ?? {}).map((key) => view.sink.columns[key]?.from ?? key);
  const kinds = [...new Set<Rerun>([...ways.map(({ kind }) => kind), ...KINDS, ...(chosen ? [chosen] : [])])];
  const isLookingUp = draft.table
    ? sourceEnd !== undefined && facts.data === undefined && !facts.error
    : chosen === undefined && !draft.columns && !draft.settings.error;
  return (
    <>
      <Section title={t('title')} about={t('about')}>
        <Stack gap="sm">
          {chosen === undefined && <Notice tone="busy">{t('open')}</Notice>}
          {chosen === undefined && !isLookingUp && <PlanProblem draft={draft} />}
          {isLookingUp ? (
            <Skeleton h={100} />
          ) : (
            <Radio.Group
              aria-label={t('title')}
              value={chosen ?? null}
              onChange={(kind) => choose(choiceOf(kind as Rerun))}
            >
              <SimpleGrid cols={ways.length > 0 ? { base: 1, sm: 3 } : { base: 1, sm: 2, xl: 4 }} mt={4}>
                {kinds.map((kind) => (
                  <Radio
                    key={kind}
                    value={kind}
                    label={name(kind === 'day' && dating?.unit === '1h' ? 'hour' : rerunNameOf(kind, view))}
                    description={aboutOf(kind)}
                    disabled={kind !== chosen && !choiceOf(kind)}
                  />
                ))}
              </SimpleGrid>
            </Radio.Group>
          )}
          {byColumn && (
            <Select
              label={t('column')}
              maw={300}
              data={candidates[byColumn].map((value) => ({
                value,
                label: names.includes(value) ? value : t('added', { name: value }),
              }))}
              value={candidates[byColumn].find((column) => scoped.includes(column)) ?? null}
              onChange={(column) => column && choose({ kind: byColumn, column, columns: names })}
            />
          )}
          {(chosen === 'incremental' || chosen === 'compare') && <TrackingFields draft={draft} view={view} />}
          {chosen === 'window' && <WindowFields draft={draft} view={view} />}
          <WipesRuns draft={draft} view={view} />
          {chosen !== 'own' && deletesOwnRows(scriptOf(view), suggestedDeletion(view)) && (
            <Notice tone="warn">{t('alsoDeletes')}</Notice>
          )}
        </Stack>
      </Section>
      <DriftPolicyChoice draft={draft} view={view} />
      {dialectOf(view.sink).hasSql && (
        <>
          <PreSql key={`${choices} ${draft.base.version}`} draft={draft} view={view} />
          <CheckSql draft={draft} view={view} />
        </>
      )}
    </>
  );
}

export function RerunsStep(props: StepProps): ReactNode {
  const t = useText(TEXT);
  if (!isKeyed(props.view.sink)) return <RerunChoices {...props} />;
  return (
    <>
      <Notice tone="idle">{t(props.view.sink.type === 'kafka' ? 'messages' : 'keys')}</Notice>
      <DriftPolicyChoice {...props} />
    </>
  );
}
