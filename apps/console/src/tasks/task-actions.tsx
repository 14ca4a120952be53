import { Select, Text } from '@mantine/core';
import {
  IconPencil,
  IconPlayerPause,
  IconPlayerPlay,
  IconPlayerTrackNext,
  IconTrash,
  IconUserShare,
} from '@tabler/icons-react';
import { rolesWith } from '@tidegate/access';
import { useEffect, useState, type ReactNode } from 'react';
import { usePages, useSend } from '../api/hooks.ts';
import { useGo, useHref } from '../shell/location.ts';
import { StreamActions } from '../streams/stream-actions.tsx';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action, Dialog, DialogAction } from '../ui/action.tsx';
import { Loaded } from '../ui/states.tsx';
import { useWhyNotOn, type OpenTask } from './open-task.ts';
import { RunNowDialog } from './run-now-dialog.tsx';

const TEXT = {
  run: ['Run now', '立即运行'],
  pause: ['Pause', '暂停'],
  resume: ['Resume', '恢复'],
  edit: COMMON.edit,
  delete: COMMON.delete,
  transfer: ['Transfer', '转交'],
  transferTitle: ['Transfer {name}', '转交 {name}'],
  owner: ['New owner', '新负责人'],
  ownerText: [
    'The task runs with its owner’s grants, so they must cover its tables.',
    '任务以负责人的授权运行，因此新负责人须有权访问相关的表。',
  ],
  choose: ['Choose a member first.', '请先选择成员。'],
  nobody: COMMON.noMatch,
  deleteTitle: ['Delete {name}?', '删除 {name}？'],
  deleteText: [
    'It will never run again. The rows that it loaded stay, and so do its versions, runs and checks.',
    '删除后该任务不再运行。已加载的数据以及版本、运行和核对记录都会保留。',
  ],
} satisfies Phrases;

interface DialogProps {
  task: OpenTask;
  onClose(this: void): void;
}

function TransferDialog({ task, onClose }: DialogProps): ReactNode {
  const t = useText(TEXT);
  const [userId, setUserId] = useState<string | null>(null);
  const members = usePages('members', { query: { limit: 500 } });
  const { hasNextPage, fetchNextPage, data } = members;
  useEffect(() => void (hasNextPage && fetchNextPage()), [hasNextPage, fetchNextPage, data]);
  const transfer = useSend('put', 'tasks/{task}/owner', { showsError: true, onSuccess: onClose });
  return (
    <Dialog
      title={t('transferTitle', { name: task.name })}
      submit={t('transfer')}
      whyNot={userId === null ? t('choose') : undefined}
      change={transfer}
      onSubmit={() => userId !== null && transfer.mutate({ path: { task: task.id }, body: { userId } })}
      onClose={onClose}
    >
      <Loaded query={members}>
        {(items) => (
          <Select
            searchable
            label={t('owner')}
            description={t('ownerText')}
            nothingFoundMessage={t('nobody')}
            limit={50}
            value={userId}
            onChange={setUserId}
            data={items
              .filter((member) => member.userId !== task.owner.id && rolesWith('change Task').includes(member.role))
              .map((member) => ({ value: member.userId, label: `${member.name} (${member.email})` }))}
          />
        )}
      </Loaded>
    </Dialog>
  );
}

function DeleteDialog({ task, onClose }: DialogProps): ReactNode {
  const [t, go] = [useText(TEXT), useGo()];
  const remove = useSend('delete', 'tasks/{task}', { showsError: true, leaves: true, onSuccess: () => go('tasks') });
  return (
    <Dialog
      title={t('deleteTitle', { name: task.name })}
      submit={t('delete')}
      isDangerous
      change={remove}
      onSubmit={() => remove.mutate({ path: { task: task.id } })}
      onClose={onClose}
    >
      <Text size="sm">{t('deleteText')}</Text>
    </Dialog>
  );
}

export function TaskActions({ task }: { task: OpenTask }): ReactNode {
  const [t, whyNot, href] = [useText(TEXT), useWhyNotOn(task), useHref()];
  const pause = useSend('put', 'tasks/{task}/paused');
  return (
    <>
      <DialogAction
        icon={IconTrash}
        whyNot={whyNot('change Task')}
        dialog={(close) => <DeleteDialog task={task} onClose={close} />}
      >
        {t('delete')}
      </DialogAction>
      <DialogAction
        icon={IconUserShare}
        whyNot={whyNot('transfer Task')}
        dialog={(close) => <TransferDialog task={task} onClose={close} />}
      >
        {t('transfer')}
      </DialogAction>
      {/* A stream has Stop, and needs this only to undo a pause. */}
      {(!task.stream || task.paused) && (
        <Action
          icon={task.paused ? IconPlayerTrackNext : IconPlayerPause}
          whyNot={whyNot('change Task')}
          loading={pause.isPending}
          onClick={() => pause.mutate({ path: { task: task.id }, body: { paused: !task.paused } })}
        >
          {t(task.paused ? 'resume' : 'pause')}
        </Action>
      )}
      <Action icon={IconPencil} whyNot={whyNot('change Task')} href={href('new-task', { task: task.id })}>
        {t('edit')}
      </Action>
      {task.stream ? (
        <StreamActions task={task} stream={task.stream} />
      ) : (
        <DialogAction
          variant="filled"
          icon={IconPlayerPlay}
          whyNot={whyNot('run Task')}
          dialog={(close) => <RunNowDialog task={task} onClose={close} />}
        >
          {t('run')}
        </DialogAction>
      )}
    </>
  );
}
