import { Group, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { IconPlayerPlay } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { AppendAgainDialog } from '../runs/run-actions.tsx';
import { Schedule } from '../tasks/task-parts.tsx';
import { useText, type Phrases } from '../text/language.ts';
import { useKindName } from '../transforms/kinds.ts';
import { Action } from '../ui/action.tsx';
import { Diff } from '../ui/diff.tsx';
import { Facts, Section } from '../ui/page.tsx';
import { Failure, Notice } from '../ui/states.tsx';
import { Mono } from '../ui/values.tsx';
import { Footer } from './footer.tsx';
import { diffOf } from './model/changes.ts';
import { dialectOf } from './model/dialect.ts';
import { TaskFile } from './model/document.ts';
import { readsRecords, topicsText } from './model/endless.ts';
import { isFiles } from './model/files.ts';
import { targetText } from './model/names.ts';
import { rerunOf } from './model/reruns.ts';
import { startsReplacing } from './model/target.ts';
import { Planning, PlanProblem, withoutLine } from './plan-state.tsx';
import { PlanView } from './plan-view.tsx';
import { rerunNameOf, RERUN_NAMES } from './reruns-step.tsx';
import { paceOf, PACES } from './schedule-step.tsx';
import { USUAL_STREAM } from './stream/batches-step.tsx';
import type { Draft, StepProps } from './use-draft.ts';
import { useSave } from './use-save.ts';
import { useTarget } from './use-target.ts';
import { Agreement, LostScope, SkipsRows, WipesRuns } from './warnings.tsx';

const TEXT = {
  task: ['Task', '任务'],
  name: ['Task name', '任务名称'],
  description: ['Description', '描述'],
  from: ['From', '源端'],
  query: ['a query', '查询'],
  through: ['Through', '转换'],
  to: ['To', '目标端'],
  reruns: ['Reruns', '重跑方式'],
  schedule: ['Schedule', '调度'],
  compares: ['Compares', '定时比对'],
  repairs: ['Compares, and repairs or deletes what differs', '定时比对，修复或删除差异行'],
  changes: ['Changes', '修改内容'],
  unchanged: ['Nothing has changed.', '没有任何修改。'],
  plan: ['Plan', '执行计划'],
  planAbout: [
    'What a run of this date does. Nothing has been written yet.',
    '该日期的运行将执行以下操作。目前尚未写入任何数据。',
  ],
  streamAbout: [
    'What each batch does. Nothing has been written yet.',
    '每个批次将执行以下操作。目前尚未写入任何数据。',
  ],
  every: ['Batch interval', '批次间隔'],
  rejects: ['Rejects', '拒收记录'],
  stop: ['Stop the task', '停止任务'],
  skip: ['Are dropped', '丢弃'],
  restarts: [
    'The stream is started, so saving restarts it from its position.',
    '该流式任务已启动，保存后将从当前位点重启。',
  ],
  createAndStart: ['Create and start', '创建并启动'],
  saveAndStart: ['Save and start', '保存并启动'],
  date: ['Date to load', '加载日期'],
  mustAgree: ['Agree to replace its rows, or choose another target.', '请确认替换该表的数据，或选择其他目标表。'],
  invalid: ['Mend the problem shown above first.', '请先解决上方提示的问题。'],
  planning: ['The plan is still being made.', '正在生成执行计划。'],
  conflict: ['Choose what to do about the newer version first.', '请先处理较新的版本。'],
  create: ['Create', '创建'],
  createAndRun: ['Create and run', '创建并运行'],
  save: ['Save', '保存'],
  saveAndRun: ['Save and run', '保存并运行'],
  saveAndRerun: ['Save and rerun', '保存并重跑'],
} satisfies Phrases;

const placeOf = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(' / ');

function Summary({ draft, view }: StepProps): ReactNode {
  const [t, rerunName, paceName] = [useText(TEXT), useText(RERUN_NAMES), useText(PACES)];
  const { source, transforms, sink, schedule, compare, timezone, stream, rejects } = view;
  const kindName = useKindName();
  const chain: [string, ReactNode] = [t('through'), transforms.map(({ type }) => kindName(type)).join(' → ')];
  const comparison: [string, ReactNode] = [
    t(compare?.repair === false ? 'compares' : 'repairs'),
    <Schedule key="compare" cron={compare?.cron ?? null} />,
  ];
  const [rerun, pace] = [rerunOf(view), paceOf(schedule?.cron)];
  const read = source.table ?? source.path ?? (readsRecords(source) ? topicsText(source) : t('query'));
  const rejected: [string, ReactNode] = [
    t('rejects'),
    rejects ? (
      <Mono key="rejects">{placeOf(rejects.connection, rejects.table ?? rejects.path)}</Mono>
    ) : (
      t(source['bad_records'] === 'skip' ? 'skip' : 'stop')
    ),
  ];
  const timing: [string, ReactNode][] = draft.isStream
    ? [[t('every'), `${stream?.every ?? `${USUAL_STREAM.every}s`} · ${timezone}`]]
    : [
        [t('reruns'), rerun && rerunName(rerunNameOf(rerun, view))],
        ...(compare ? [comparison] : []),
        [t('schedule'), `${pace === 'custom' ? schedule?.cron : paceName(pace)} · ${timezone}`],
      ];
  return (
    <Section title={t('task')}>
      <Stack>
        <SimpleGrid cols={{ base: 1, sm: 2 }}>
          <TextInput
            label={t('name')}
            value={view.name}
            onChange={({ target }) => draft.edit((file) => file.set(['name'], target.value))}
          />
          <TextInput
            label={t('description')}
            value={view.description}
            onChange={({ target }) => draft.edit((file) => file.set(['description'], target.value || undefined))}
          />
        </SimpleGrid>
        <Facts
          items={[
            [t('from'), <Mono key="from">{placeOf(source.connection, read)}</Mono>],
            ...(transforms.length > 0 ? [chain] : []),
            [t('to'), targetText(sink) && <Mono key="to">{placeOf(sink.connection, targetText(sink))}</Mono>],
            ...(readsRecords(source) ? [rejected] : []),
            ...timing,
          ]}
        />
      </Stack>
    </Section>
  );
}

export function ReviewStep({
  draft,
  back,
  onSaved,
}: {
  draft: Draft;
  back: ReactNode;
  onSaved(this: void): void;
}): ReactNode {
  const t = useText(TEXT);
  const { view, task, rerun, base, text, live, settings, dateError, isStream } = draft;
  const isStarted = isStream && task?.stream?.isWanted === true;
  const { save, pending, error, repeated } = useSave(draft, onSaved);
  const [agreedFor, setAgreedFor] = useState<string>();
  const target = useTarget(draft.sinkEnd, view, task?.name);
  const stake = JSON.stringify([view?.sink.connection, targetText(view?.sink), view?.sink.scope]);
  const isUnchanged = text === base.definition;
  // Unless the table is known to be new or empty, it is taken to hold rows.
  const isNew =
    live.sink?.columns.length && !isFiles(view?.sink) ? live.sink.creates !== undefined : target.existing === null;
  const isEmpty = isNew || (target.existing?.rows === 0 && dialectOf(view?.sink).hasTrueCounts);
  const mustAgree =
    view &&
    !target.isLookingUp &&
    (!isEmpty || target.rivals !== undefined) &&
    startsReplacing(new TaskFile(base.definition).shown, view, live.sink?.replaces);

  function obstacle(): string | undefined {
    if (pending) return undefined;
    if (task && task.version > base.version) return t('conflict');
    if (settings.error || dateError) return t('invalid');
    if (!live.isCurrent || target.isLookingUp) return t('planning');
    return mustAgree && agreedFor !== stake ? t('mustAgree') : undefined;
  }
  // A task may be saved while its source is down or empty, but there is no point in running it.
  const whyNot = {
    open: obstacle() ?? (task && isUnchanged ? t('unchanged') : undefined),
    run: obstacle() ?? (live.problem ? t('invalid') : undefined),
  };
  const button = (then: 'open' | 'run', label: string, isMain: boolean): ReactNode => (
    <Action
      icon={then === 'run' ? IconPlayerPlay : undefined}
      variant={isMain ? 'filled' : 'default'}
      whyNot={whyNot[then]}
      loading={pending === then}
      onClick={() => pending ?? save(then)}
    >
      {label}
    </Action>
  );

  return (
    <Stack>
      {task && (
        <Section title={t('changes')}>
          {isUnchanged ? (
            <Text size="sm" c="dimmed">
              {t('unchanged')}
            </Text>
          ) : (
            <Diff diff={diffOf(base.definition, text)} />
          )}
        </Section>
      )}
      {isStarted && !isUnchanged && <Notice tone="idle">{t('restarts')}</Notice>}
      {view && (
        <>
          <Summary draft={draft} view={view} />
          <WipesRuns draft={draft} view={view} />
          <SkipsRows draft={draft} view={view} />
          {live.isCurrent && <LostScope draft={draft} view={view} columns={live.source?.columns} />}
        </>
      )}
      {mustAgree && (
        <Agreement
          view={view}
          target={target}
          isGiven={agreedFor === stake}
          onChange={(isGiven) => setAgreedFor(isGiven ? stake : undefined)}
        />
      )}
      <Section
        title={t('plan')}
        about={t(isStream ? 'streamAbout' : 'planAbout')}
        actions={
          <Group gap="md">
            <Planning draft={draft} />
            {!isStream && (
              <TextInput
                size="xs"
                label={t('date')}
                styles={{ root: { display: 'flex', alignItems: 'center', gap: 8 } }}
                readOnly={rerun !== undefined}
                error={dateError !== undefined}
                value={draft.date}
                onChange={({ target }) => draft.setDate(target.value)}
              />
            )}
          </Group>
        }
      >
        <Stack gap="sm">
          {dateError ? <Failure error={dateError} /> : <PlanProblem draft={draft} />}
          {live.plan && !settings.error && !dateError && <PlanView plan={live.plan} />}
        </Stack>
      </Section>
      <Footer left={back} above={<Failure error={error && withoutLine(error)} />}>
        {task && !rerun ? (
          <>
            {!isStarted && button('run', t(isStream ? 'saveAndStart' : 'saveAndRun'), false)}
            {button('open', t('save'), true)}
          </>
        ) : (
          <>
            {button('open', t(task ? 'save' : 'create'), false)}
            {button('run', t(task ? 'saveAndRerun' : isStream ? 'createAndStart' : 'createAndRun'), true)}
          </>
        )}
      </Footer>
      {repeated && <AppendAgainDialog interval={draft.date} onConfirm={repeated.confirm} onClose={repeated.cancel} />}
    </Stack>
  );
}
