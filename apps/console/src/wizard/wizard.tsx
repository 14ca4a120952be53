import { Box, Group, SegmentedControl, Stack, Stepper } from '@mantine/core';
import { IconArrowLeft, IconDatabaseImport, IconTransform } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { useQueryState } from '../shell/location.ts';
import { WHOLE_DATABASES, WholeDatabasesDialog, type Answers } from '../tables/whole-databases-dialog.tsx';
import { useText, type Phrases } from '../text/language.ts';
import { Action, DialogAction } from '../ui/action.tsx';
import { Page } from '../ui/page.tsx';
import { Conflict } from './conflict.tsx';
import { Footer } from './footer.tsx';
import { readsRecords } from './model/endless.ts';
import { lacksMode, reachedStep, stepBeside, STEPS, stepsOf, stepToMend, type Step } from './model/steps.ts';
import { RerunsStep } from './reruns-step.tsx';
import { ReviewStep } from './review-step.tsx';
import { ScheduleStep } from './schedule-step.tsx';
import { SourceStep } from './source-step.tsx';
import { BatchesStep } from './stream/batches-step.tsx';
import { TargetStep } from './target-step.tsx';
import { TransformStep } from './transform/transform-step.tsx';
import { useDraft, type Opening } from './use-draft.ts';
import { useLeaveWarning } from './use-leave-warning.ts';
import { YamlView } from './yaml-view.tsx';

const TEXT = {
  create: ['New task', '新建任务'],
  edit: ['Edit {name}', '编辑 {name}'],
  aboutNew: [
    'Pick a table or a topic. Everything else is filled in, and yours to change.',
    '选择一张表或一个主题即可，其余设置会自动填好，也都可以修改。',
  ],
  aboutEdit: ['Version {version}. Saving makes a new version.', '当前为版本 {version}，保存后将生成新版本。'],
  aboutRerun: [
    'Version {version}. You can save and load {interval} again in one go.',
    '当前为版本 {version}。保存后可立即重跑 {interval}。',
  ],
  wholeDatabases: WHOLE_DATABASES.open,
  otherTables: ['Change these choices', '修改同步设置'],
  source: ['Source', '源端'],
  transform: ['Transform', '转换'],
  optional: ['Optional', '可选'],
  addTransforms: ['Transform the rows', '添加转换'],
  target: ['Target and columns', '目标表与字段'],
  reruns: ['Reruns and checks', '重跑与校验'],
  schedule: ['Schedule', '调度'],
  batches: ['Batches and alerts', '批次与告警'],
  review: ['Review', '确认'],
  steps: ['Steps', '步骤'],
  view: ['View', '视图'],
  form: ['Form', '表单'],
  back: ['Back', '上一步'],
  next: ['Next', '下一步'],
  skip: ['Skip to review', '直接确认'],
  reviewChanges: ['Review changes', '查看修改'],
  reviewYaml: ['Review the plan', '查看执行计划'],
  noSource: ['Pick what to read first.', '请先选择要读取的内容。'],
  noMode: ['Choose what a run does to the rows that are there.', '请先选择每次运行如何处理已有数据。'],
  picking: ['The source is still being read.', '正在读取源端信息。'],
} satisfies Phrases;

const FORMS = {
  source: SourceStep,
  transform: TransformStep,
  target: TargetStep,
  reruns: RerunsStep,
  schedule: ScheduleStep,
  batches: BatchesStep,
};

export function Wizard(opening: Opening): ReactNode {
  const t = useText(TEXT);
  const { task, rerun } = opening;
  const [opened, setUrl] = useQueryState<'step' | 'view'>();
  // The URL follows a moment later, and a quick second click on Next must not find the old step.
  const [query, setPlace] = useState({ step: task && opened.step, view: opened.view });
  function setQuery(change: Partial<typeof query>): void {
    setPlace({ ...query, ...change });
    setUrl(change);
  }
  const asked = STEPS.find((name) => name === query.step) ?? (rerun ? stepToMend(rerun) : 'source');
  const wantsYaml = query.view === 'yaml';
  const draft = useDraft(opening, wantsYaml ? undefined : asked);
  const { view } = draft;
  const [isSaved, setSaved] = useState(false);
  // The dialog opens again with its answers, until its task is edited by hand.
  const [made, setMade] = useState<{ text: string; answers: Answers }>();
  useLeaveWarning(!isSaved && draft.text !== draft.base.definition);

  const hasSource =
    !view ||
    readsRecords(view.source) ||
    Boolean(view.source.table ?? view.source.path ?? view.source.query?.trim() ?? task);
  const step = hasSource ? reachedStep(asked, view) : 'source';
  if (hasSource && step !== asked) setPlace({ ...query, step });
  const isYaml = wantsYaml || (!view && step !== 'review');
  // It stays in YAML even if an edit makes it fit the forms.
  if (isYaml && !wantsYaml) setPlace({ ...query, view: 'yaml' });
  const steps = stepsOf(view);
  const at = steps.indexOf(step);
  const isLastForm = at === steps.length - 2;
  const whyStay = draft.isPicking ? t('picking') : hasSource ? undefined : t('noSource');
  const whyNotOn = whyStay ?? (step === 'reruns' && view && lacksMode(view) ? t('noMode') : undefined);
  function open(next: Step | undefined): void {
    setQuery({ step: next, view: undefined });
    scrollTo(0, 0);
  }
  const back = (
    <Action icon={IconArrowLeft} onClick={() => open(stepBeside(step, -1, view))}>
      {t('back')}
    </Action>
  );
  const toTransforms = (
    <Action icon={IconTransform} whyNot={whyStay} onClick={() => open('transform')}>
      {t('addTransforms')}
    </Action>
  );
  const toReview = (label: string, isMain: boolean): ReactNode => (
    <Action variant={isMain ? 'filled' : 'default'} whyNot={isYaml ? whyStay : whyNotOn} onClick={() => open('review')}>
      {label}
    </Action>
  );
  const Form = step === 'review' ? undefined : FORMS[step];
  const about = { version: draft.base.version, interval: rerun?.interval.label ?? '' };

  return (
    <Page
      title={task ? t('edit', { name: task.name }) : t('create')}
      about={t(rerun ? 'aboutRerun' : task ? 'aboutEdit' : 'aboutNew', about)}
      actions={
        <>
          {!task && (view ? step === 'source' : draft.text === made?.text) && (
            <DialogAction
              icon={IconDatabaseImport}
              dialog={(close) => (
                <WholeDatabasesDialog
                  surroundings={draft.surroundings}
                  answers={made?.answers}
                  onClose={close}
                  onMade={(text, answers) => {
                    close();
                    setMade({ text, answers });
                    draft.pick(undefined);
                    draft.setText(text);
                    open('review');
                  }}
                />
              )}
            >
              {t(view ? 'wholeDatabases' : 'otherTables')}
            </DialogAction>
          )}
          <SegmentedControl
            aria-label={t('view')}
            value={isYaml ? 'yaml' : 'form'}
            data={[
              { value: 'form', label: t('form'), disabled: !view },
              { value: 'yaml', label: 'YAML' },
            ]}
            onChange={(chosen) => setQuery({ view: chosen === 'yaml' ? chosen : undefined })}
          />
        </>
      }
    >
      {!isYaml && view && (
        <Box component="nav" aria-label={t('steps')}>
          <Stepper
            size="xs"
            active={at}
            onStepClick={(index) => open(steps[index])}
            styles={{ stepLabel: { fontSize: 14 } }}
          >
            {steps.map((name) => (
              <Stepper.Step
                key={name}
                label={t(name)}
                description={name === 'transform' && view.transforms.length === 0 ? t('optional') : undefined}
                aria-label={t(name)}
                aria-current={name === step ? 'step' : undefined}
                allowStepSelect={whyStay === undefined || name === 'source'}
              />
            ))}
          </Stepper>
        </Box>
      )}
      {!isSaved && <Conflict draft={draft} />}
      {isYaml ? (
        <Stack>
          <YamlView draft={draft} />
          <Footer>{toReview(t(task ? 'reviewChanges' : 'reviewYaml'), true)}</Footer>
        </Stack>
      ) : Form && view ? (
        <Stack>
          <Form draft={draft} view={view} />
          <Footer left={at > 0 ? back : view.transforms.length === 0 && toTransforms}>
            <Group gap="xs" style={{ flexDirection: task ? 'row-reverse' : 'row' }}>
              {(task || !isLastForm) && toReview(t(task ? 'reviewChanges' : 'skip'), task !== undefined)}
              {!(task && isLastForm) && (
                <Action
                  variant={task ? 'default' : 'filled'}
                  whyNot={whyNotOn}
                  onClick={() => open(stepBeside(step, 1, view))}
                >
                  {t('next')}
                </Action>
              )}
            </Group>
          </Footer>
        </Stack>
      ) : (
        <ReviewStep draft={draft} back={back} onSaved={() => setSaved(true)} />
      )}
    </Page>
  );
}
