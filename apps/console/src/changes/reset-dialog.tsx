import { Checkbox, Radio, Stack, Text, TextInput } from '@mantine/core';
import type { Schemas } from '@tidegate/client';
import { mayAppend, readTaskSteps } from '@tidegate/job/task';
import { useState, type ReactNode } from 'react';
import { useSend } from '../api/hooks.ts';
import type { OpenTask } from '../tasks/open-task.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Dialog } from '../ui/action.tsx';
import { Notice } from '../ui/states.tsx';

const TEXT = {
  title: ['Reset the cursor of {target}', '重置 {target} 的游标'],
  reset: ['Reset cursor', '重置游标'],
  where: ['The next run reads', '下次运行的读取起点'],
  value: ['From a value on', '从指定值开始'],
  valueAbout: ['A later value skips the rows in between.', '若指定更靠后的值，中间的数据将被跳过。'],
  beginning: ['From the beginning', '从头开始'],
  beginningAbout: ['As a first run does. No row is deleted.', '与首次运行相同，不会删除任何数据。'],
  newValue: ['New value of {column}', '{column} 的新值'],
  now: ['Now {value}', '当前为 {value}'],
  needsValue: ['Give a value first.', '请先填写一个值。'],
  appends: ['This task appends', '该任务为追加写入'],
  appendsText: [
    'Rows that are read again will be in the table twice, unless you delete them first.',
    '除非先删除，否则重新读取的数据会在目标表中重复出现。',
  ],
  agree: ['Add them a second time', '确认再次追加'],
  mustAgree: ['Confirm that rows may be added twice.', '请先确认允许重复追加。'],
  audited: [
    'A run that is reading now starts again. The old and new values go into the audit log.',
    '正在读取的运行将重新开始。新旧取值都会记入审计日志。',
  ],
} satisfies Phrases;

/** A stream has a position, which all its targets share. */
const OF_STREAM = {
  ...TEXT,
  title: ['Reset the position', '重置位点'],
  reset: ['Reset position', '重置位点'],
  where: ['The next batch reads', '下一个批次的读取起点'],
  value: ['From a position on', '从指定位点开始'],
  valueAbout: ['A later one skips the records in between.', '若指定更靠后的位点，中间的记录将被跳过。'],
  beginning: ['From the source’s start', '从源端设定的起点开始'],
  beginningAbout: ['As a first batch does. No row is deleted.', '与首个批次相同，不会删除任何数据。'],
  newValue: ['New position', '新位点'],
  audited: ['The old and new positions go into the audit log.', '新旧位点都会记入审计日志。'],
} satisfies Phrases<keyof typeof TEXT>;

interface Props {
  task: OpenTask;
  memory: Schemas['TargetCursors'];
  onClose(this: void): void;
}

export function ResetDialog({ task, memory: { id, target, cursors }, onClose }: Props): ReactNode {
  const t = useText(task.stream ? OF_STREAM : TEXT);
  const [column, now] = [cursors[0]?.column ?? '', cursors[0]?.value ?? null];
  const [way, setWay] = useState('value');
  const [value, setValue] = useState(now ?? '');
  const [isAgreed, setAgreed] = useState(false);
  const reset = useSend('post', 'tasks/{task}/cursors/reset', { showsError: true, onSuccess: onClose });
  const appends = mayAppend(readTaskSteps(task.definition).sinks);
  const to = way === 'value' ? value.trim() : null;
  return (
    <Dialog
      title={t('title', { target })}
      submit={t('reset')}
      isDangerous={appends}
      whyNot={to === '' ? t('needsValue') : appends && !isAgreed ? t('mustAgree') : undefined}
      change={reset}
      onSubmit={() =>
        reset.mutate({
          path: { task: task.id },
          body: { target: task.stream ? undefined : id, to, appendAgain: isAgreed },
        })
      }
      onClose={onClose}
    >
      <Radio.Group label={t('where')} value={way} onChange={setWay}>
        <Stack gap="xs" mt={6}>
          <Radio value="value" label={t('value')} description={t('valueAbout')} />
          <Radio value="beginning" label={t('beginning')} description={t('beginningAbout')} />
        </Stack>
      </Radio.Group>
      {to !== null && (
        <TextInput
          label={t('newValue', { column })}
          description={now !== null && t('now', { value: now })}
          value={value}
          onChange={({ target: input }) => setValue(input.value)}
        />
      )}
      {appends && (
        <Notice tone="warn" title={t('appends')}>
          {t('appendsText')}
          <Checkbox
            mt={6}
            label={t('agree')}
            checked={isAgreed}
            onChange={({ target: box }) => setAgreed(box.checked)}
          />
        </Notice>
      )}
      <Text size="xs" c="dimmed">
        {t('audited')}
      </Text>
    </Dialog>
  );
}
