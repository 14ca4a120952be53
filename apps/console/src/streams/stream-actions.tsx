import { Text } from '@mantine/core';
import { IconCheck, IconPlayerPlay, IconPlayerStop, IconRefresh } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useGet, useSend } from '../api/hooks.ts';
import { DRIFT_WORDS, useChangeColumns } from '../drift/change-columns.tsx';
import { useWhyNotOn, type OpenTask } from '../tasks/open-task.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action, Dialog, DialogAction } from '../ui/action.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { Loaded } from '../ui/states.tsx';
import type { Stream } from './state.tsx';

const TEXT = {
  start: ['Start', '启动'],
  stop: ['Stop', '停止'],
  restart: ['Restart', '重启'],
  paused: ['Resume the task first.', '请先恢复该任务。'],
  notStarted: ['It is not started.', '尚未启动。'],
  accept: ['Accept and restart', '接受并重启'],
  acceptTitle: ['Accept the changed columns?', '接受字段变更？'],
  effect: [
    'No column of the target is dropped or narrowed. One that the source has lost is no longer filled.',
    '不会删除或缩小目标表的任何字段。源端已删除的字段将不再写入。',
  ],
} satisfies Phrases;

export interface StreamProps {
  task: OpenTask;
  stream: Stream;
}

export function StreamActions({ task, stream: { state, isWanted } }: StreamProps): ReactNode {
  const [t, whyNot] = [useText(TEXT), useWhyNotOn(task)('run Task')];
  const [start, stop, restart] = [
    useSend('post', 'tasks/{task}/stream/start'),
    useSend('post', 'tasks/{task}/stream/stop'),
    useSend('post', 'tasks/{task}/stream/restart'),
  ];
  const path = { task: task.id };
  const whyNotGo = whyNot ?? (task.paused ? t('paused') : undefined);
  const whyIdle = isWanted ? undefined : t('notStarted');
  return (
    <>
      <Action
        icon={IconPlayerStop}
        whyNot={whyNot ?? whyIdle}
        loading={stop.isPending}
        onClick={() => stop.mutate({ path })}
      >
        {t('stop')}
      </Action>
      {isWanted && state !== 'failed' ? (
        <Action
          icon={IconRefresh}
          whyNot={whyNotGo}
          loading={restart.isPending}
          onClick={() => restart.mutate({ path, body: {} })}
        >
          {t('restart')}
        </Action>
      ) : (
        <Action
          variant="filled"
          icon={IconPlayerPlay}
          whyNot={whyNotGo}
          loading={start.isPending}
          onClick={() => start.mutate({ path })}
        >
          {t('start')}
        </Action>
      )}
    </>
  );
}

function AcceptDialog({ task, onClose }: { task: OpenTask; onClose(this: void): void }): ReactNode {
  const [t, words, columns] = [useText(TEXT), useText(DRIFT_WORDS), useChangeColumns()];
  const path = { task: task.id };
  const newest = useGet('tasks/{task}/stream/batches', { path, query: { limit: 1 } });
  const batch = newest.data?.items[0]?.number;
  const details = useGet(
    'tasks/{task}/stream/batches/{batch}',
    { path: { ...path, batch: batch ?? 0 } },
    { enabled: batch !== undefined },
  );
  const accept = useSend('post', 'tasks/{task}/stream/restart', { showsError: true, onSuccess: onClose });
  const { error, refetch } = newest.error ? newest : details;
  return (
    <Dialog
      size={900}
      title={t('acceptTitle')}
      submit={t('accept')}
      change={accept}
      onSubmit={() => accept.mutate({ path, body: { acceptSchema: true } })}
      onClose={onClose}
    >
      <Loaded query={{ data: newest.data?.items.length === 0 ? [] : details.data?.drift, error, refetch }}>
        {(drift) => <DataTable label={words('changes')} rows={drift} keyOf={(_, at) => at} columns={columns} />}
      </Loaded>
      <Text size="sm">{t('effect')}</Text>
    </Dialog>
  );
}

export function AcceptAction({ task }: { task: OpenTask }): ReactNode {
  const [t, whyNot] = [useText(TEXT), useWhyNotOn(task)];
  return (
    <DialogAction
      size="xs"
      icon={IconCheck}
      whyNot={whyNot('change Task') ?? whyNot('run Task') ?? (task.paused ? t('paused') : undefined)}
      dialog={(close) => <AcceptDialog task={task} onClose={close} />}
    >
      {t('accept')}
    </DialogAction>
  );
}
