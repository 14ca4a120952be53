import { RequestError, type Run, type TaskDetails } from '@tidegate/client';
import { useState } from 'react';
import { useRefresh, useSend } from '../api/hooks.ts';
import { isRepeatedAppend } from '../runs/run-actions.tsx';
import { useGo } from '../shell/location.ts';
import { useText, type Phrases } from '../text/language.ts';
import { notify } from '../ui/notify.ts';
import type { Draft } from './use-draft.ts';

const TEXT = {
  notStarted: ['The task is saved, but the run did not start', '任务已保存，但运行未能启动'],
  stopped: ['The stream is saved, but it did not start', '流式任务已保存，但未能启动'],
} satisfies Phrases;

export interface Saving {
  save(this: void, then: 'run' | 'open'): void;
  /** Which of the two is under way. */
  pending: 'run' | 'open' | undefined;
  error: Error | null;
  /** Set while the run waits to be told that its rows may be added a second time. */
  repeated: { confirm(this: void): void; cancel(this: void): void } | undefined;
}

const isConflict = (error: unknown): boolean => error instanceof RequestError && error.code === 'edited_meanwhile';

export function useSave({ task, rerun, text: definition, base, date, isStream }: Draft, onSaved: () => void): Saving {
  const [t, go, refresh] = [useText(TEXT), useGo(), useRefresh()];
  const quiet = { showsError: true };
  const [create, update] = [useSend('post', 'tasks', quiet), useSend('put', 'tasks/{task}', quiet)];
  const [start, again] = [useSend('post', 'tasks/{task}/runs', quiet), useSend('post', 'runs/{run}/rerun', quiet)];
  const startStream = useSend('post', 'tasks/{task}/stream/start', quiet);
  const [pending, setPending] = useState<Saving['pending']>();
  const [repeated, setRepeated] = useState<Saving['repeated']>();

  function store(): Promise<TaskDetails> | TaskDetails {
    if (!task) return create.mutateAsync({ body: { definition, paused: false } });
    if (definition === task.definition) return task;
    return update.mutateAsync({ path: { task: task.id }, body: { definition, version: base.version } });
  }
  function startRun({ id }: TaskDetails, appendAgain: boolean): Promise<Run> {
    return rerun
      ? again.mutateAsync({ path: { run: rerun.id }, body: { appendAgain } })
      : start.mutateAsync({ path: { task: id }, body: { date, appendAgain } });
  }
  async function run(saved: TaskDetails, appendAgain = false): Promise<void> {
    const openTask = (): void => go('task', { name: saved.name });
    try {
      if (isStream) return await startStream.mutateAsync({ path: { task: saved.id } }).then(openTask);
      go('run', { id: (await startRun(saved, appendAgain)).id });
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      if (isRepeatedAppend(error)) return setRepeated({ confirm: () => void run(saved, true), cancel: openTask });
      notify({
        color: 'red',
        title: t(isStream ? 'stopped' : 'notStarted'),
        message: error.message,
      });
      openTask();
    }
  }
  async function save(then: 'run' | 'open'): Promise<void> {
    setPending(then);
    let saved: TaskDetails;
    try {
      saved = await store();
    } catch (error) {
      // The newer version, once it is read, brings up the notice that explains it.
      if (isConflict(error)) await refresh().then(() => scrollTo(0, 0));
      return setPending(undefined);
    }
    onSaved();
    if (then === 'run') await run(saved);
    else go('task', { name: saved.name });
  }
  const error = create.error ?? update.error;
  return { save: (then) => void save(then), pending, error: isConflict(error) ? null : error, repeated };
}
