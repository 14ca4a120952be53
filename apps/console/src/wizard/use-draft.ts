import type { RunDetails, TaskDetails } from '@tidegate/client';
import { defaultInterval, intervalLabel, parseInterval, readTaskSettings, type TaskSettings } from '@tidegate/job/task';
import { useMemo, useState } from 'react';
import type { Loadable } from '../ui/states.tsx';
import { blankTask, chooseTable, edited } from './model/defaults.ts';
import { SINK, TaskFile, type TaskView } from './model/document.ts';
import { readsRecords, topicOf } from './model/endless.ts';
import { homeOf, sourceTableOf, targetText, type TableRef } from './model/names.ts';
import { datingIn, newestComplete, type Dating, type TableFacts } from './model/partitions.ts';
import { attempt, type Attempt } from './model/settings.ts';
import { lacksMode } from './model/steps.ts';
import { chooseTarget, placeText, suggestedTable } from './model/target.ts';
import { useInference, type Inference } from './stream/use-inference.ts';
import { useTableFacts } from './use-catalog.ts';
import { usePlan, type LivePlan } from './use-plan.ts';
import { hasOption, type End, type Surroundings } from './use-surroundings.ts';
import { useFittingDatabase, useHome } from './use-target.ts';

export interface Opening {
  surroundings: Surroundings;
  /** The task that is edited, as the server holds it now. */
  task?: TaskDetails | undefined;
  rerun?: RunDetails | undefined;
}

/** The task file's text is the one source of truth. All else here is read from it, or about it. */
export interface Draft extends Opening {
  text: string;
  setText(this: void, text: string): void;
  edit(this: void, change: (file: TaskFile) => void): void;
  /** Undefined if the forms cannot show the task. */
  view: TaskView | undefined;
  isStream: boolean;
  inference: Inference;
  settings: Attempt<TaskSettings>;
  /** The version that the edits were made to. */
  base: Pick<TaskDetails, 'definition' | 'version'>;
  setBase(this: void, base: TaskDetails): void;
  sourceEnd: End | undefined;
  sinkEnd: End | undefined;
  table: TableRef | undefined;
  facts: Loadable<TableFacts | null>;
  /** Those that reach the target, as the task now is. Undefined until they have been looked up. */
  columns: { name: string; type: string }[] | undefined;
  dating: Dating | undefined;
  /** The file changes once the table's partitions are known. */
  pick(this: void, table: TableRef | undefined): void;
  /** The defaults are still being looked up. */
  isPicking: boolean;
  /** The date that is planned, and that the first run loads. */
  date: string;
  dateError: Error | undefined;
  /** The date no longer waits for the source's partitions. */
  isDated: boolean;
  setDate(this: void, date: string): void;
  setZone(this: void, zone: string): void;
  /** To be called when the target has moved to another datasource. */
  fitDatabase(this: void, end: End | undefined): void;
  live: LivePlan;
}

export interface StepProps {
  draft: Draft;
  view: TaskView;
}

const QUERY_TABLE = 'query_result';

/** A draft whose mode is still open is planned as an append, since the plan tells which columns there are to choose. */
function plannable(text: string): string {
  const file = new TaskFile(text);
  if (!file.shown || !lacksMode(file.view)) return text;
  file.set([...SINK, 'mode'], 'append');
  return file.text;
}

export function useDraft(opening: Opening, step: string | undefined): Draft {
  const { surroundings, task, rerun } = opening;
  const [base, setBase] = useState<Draft['base']>(
    () => task ?? { definition: blankTask(surroundings.timezone), version: 0 },
  );
  const [text, setText] = useState(base.definition);
  const [picked, pick] = useState<TableRef>();
  const [typedDate, setDate] = useState(rerun?.interval.label);
  const [isZoneChosen, setZoneChosen] = useState(task !== undefined);
  const [plannedSource, setPlannedSource] = useState<string>();
  const [now] = useState(() => new Date());
  const { view, isStream } = useMemo(() => {
    const file = new TaskFile(text);
    return { view: file.shown, isStream: file.isStream };
  }, [text]);
  const settings = useMemo(() => attempt(() => readTaskSettings(text)), [text]);
  const edit: Draft['edit'] = (change) =>
    setText((old) => edited(old, change, task ? undefined : surroundings.taskNames));
  const inference = useInference(view, edit);

  const sourceEnd = surroundings.sources.find(({ name }) => name === view?.source.connection);
  const table = picked ?? (view && sourceTableOf(view, homeOf(sourceEnd)));
  const facts = useTableFacts(table);
  const datasource = surroundings.sources.find(({ name }) => name === picked?.datasource);
  if (picked && datasource && facts.data) {
    const choice = {
      datasource,
      ref: picked,
      facts: facts.data,
      byPath: !hasOption(datasource, 'table'),
      isNew: !task,
    };
    edit((file) => chooseTable(file, choice));
    pick(undefined);
    setDate(rerun?.interval.label);
  }

  // A new task's target follows its source until another is chosen. A query keeps the name of the table it began as.
  const [suggested, setSuggested] = useState<{ name: string; connection?: string; table?: string }>({
    name: QUERY_TABLE,
  });
  const { home, isKnown } = useHome(surroundings, datasource ?? sourceEnd, table);
  const isFollowing =
    !task &&
    step === 'source' &&
    view?.source.connection !== undefined &&
    view.sink.connection === suggested.connection &&
    targetText(view.sink) === suggested.table;
  if (isFollowing && home && !picked) {
    const name =
      table?.table ??
      (readsRecords(view.source) ? (topicOf(view.source) ?? view.source.connection) : undefined) ??
      suggested.name;
    const free = suggestedTable(home, name);
    const wanted = { name, connection: home.name, table: placeText(home, home.database, free) };
    if (wanted.connection !== suggested.connection || wanted.table !== suggested.table) {
      edit((file) => chooseTarget(file, home, home.database, free));
      setSuggested(wanted);
    }
  }

  const fitDatabase = useFittingDatabase(surroundings, edit);

  const dating = facts.data ? datingIn(sourceEnd, facts.data) : undefined;
  const { value: timing } = settings;
  const usualDate =
    timing && (newestComplete(timing, dating?.dates ?? [], now) ?? intervalLabel(timing, defaultInterval(timing, now)));
  const date = typedDate ?? usualDate ?? '';
  const dateError = timing && attempt(() => parseInterval(timing, date)).error;
  const isDated =
    !table ||
    facts.data !== undefined ||
    facts.error !== null ||
    !surroundings.sources.some(({ name }) => name === table.datasource);
  // Every plan is on the audit log, so it is made only where it is shown. It also gives a query's
  // columns, and a size where there are no statistics.
  const lacksSize = step === 'source' && !picked && facts.data?.details.bytes === null;
  const source = JSON.stringify([view?.source, view?.transforms]);
  const listed =
    view?.transforms.length === 0 && facts.data?.details.columns.length ? facts.data.details.columns : undefined;
  const hasColumns = plannedSource === source;
  const wantsPlan =
    lacksSize ||
    step === 'target' ||
    step === 'batches' ||
    step === 'review' ||
    (step === 'reruns' && !listed && !hasColumns);
  const planned = useMemo(() => (step === undefined ? text : plannable(text)), [text, step]);
  const live = usePlan(planned, date, wantsPlan && timing !== undefined && !dateError && isDated);
  if (live.isCurrent && !hasColumns) setPlannedSource(source);

  // Until a zone is chosen, it is the one in which the target shows times, so that they read as in the source.
  const wantedZone =
    live.isCurrent && !isZoneChosen && view?.timezone === surroundings.timezone ? live.sink?.clockZone : undefined;
  if (wantedZone && wantedZone !== view?.timezone) edit((file) => file.set(['timezone'], wantedZone));

  return {
    ...opening,
    text,
    setText,
    edit,
    view,
    isStream,
    inference,
    settings,
    base,
    setBase,
    sourceEnd,
    sinkEnd: surroundings.sinks.find(({ name }) => name === view?.sink.connection),
    table,
    facts,
    columns: listed ?? (hasColumns ? (live.source?.columns ?? []) : undefined),
    dating,
    pick,
    isPicking: picked !== undefined || inference.isBusy || (isFollowing && !isKnown),
    date,
    dateError,
    isDated,
    setDate,
    setZone(zone) {
      setZoneChosen(true);
      edit((file) => file.set(['timezone'], zone));
    },
    fitDatabase,
    live,
  };
}
