import { Group, Switch, Text, Tooltip } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { Task } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useSend } from '../api/hooks.ts';
import { useHref } from '../shell/location.ts';
import { useWhyNot } from '../shell/session.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { To } from '../ui/values.tsx';

const TEXT = {
  newTask: ['New task', '新建任务'],
  isOn: ['Schedule of {name}', '{name} 的定时调度'],
  pause: [
    'Pause the schedule. The ticks of a pause are not made up for.',
    '暂停定时调度。暂停期间错过的调度不会补跑。',
  ],
  resume: ['Resume the schedule', '恢复定时调度'],
  manual: ['On request', '手动触发'],
  daily: ['Daily at {time}', '每天 {time}'],
  hourly: ['Hourly at :{minute}', '每小时第 {minute} 分'],
  minutes: ['Every minute|Every {count} minutes', '每 {count} 分钟'],
  more: ['+{count}', '+{count}'],
} satisfies Phrases;

export function NewTaskAction(): ReactNode {
  const [t, whyNot, href] = [useText(TEXT), useWhyNot(), useHref()];
  return (
    <Action variant="filled" icon={IconPlus} whyNot={whyNot('change Task')} href={href('new-task')}>
      {t('newTask')}
    </Action>
  );
}

/** The common schedules in words, and any other as its cron. */
export function Schedule({ cron }: Pick<Task, 'cron'>): ReactNode {
  const t = useText(TEXT);
  if (cron === null) return t('manual');
  const [, minute, hour] = /^(\d+) (\d+|\*) \* \* \*$/.exec(cron) ?? [];
  if (minute && hour === '*') return t('hourly', { minute: minute.padStart(2, '0') });
  if (minute && hour) return t('daily', { time: `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}` });
  const steps = /^\*(?:\/(\d+))? \* \* \* \*$/.exec(cron);
  const count = Number(steps?.[1] ?? 1);
  return steps && 60 % count === 0 ? (
    t('minutes', { count })
  ) : (
    <Text span ff="monospace" fz={13}>
      {cron}
    </Text>
  );
}

export function partsOfTable(table: string): [datasource: string, name: string] {
  const slash = table.indexOf('/');
  return [table.slice(0, slash), table.slice(slash + 1)];
}

/** For grants, a topic is a table in a database of its own name. */
export const asTopic = (name: string): string => name.replace(/^(.+)\.\1$/, '$1');

/** Each leads to its lineage. */
export function Tables({
  tables,
  limit = tables.length,
  hasTopics = false,
}: {
  tables: string[];
  limit?: number;
  hasTopics?: boolean;
}): ReactNode {
  const t = useText(TEXT);
  if (tables.length === 0) return '–';
  return (
    <Group component="span" display="inline-flex" gap="xs" style={{ rowGap: 0 }}>
      {tables.slice(0, limit).map((table) => {
        const [datasource, name] = partsOfTable(table);
        return (
          <To key={table} place="lineage" query={{ table }} c="inherit" fw={400} style={{ overflowWrap: 'anywhere' }}>
            <Text span inherit c="dimmed">
              {datasource}/
            </Text>
            <wbr />
            {hasTopics ? asTopic(name) : name}
          </To>
        );
      })}
      {tables.length > limit && (
        <span title={tables.slice(limit).join('\n')}>{t('more', { count: tables.length - limit })}</span>
      )}
    </Group>
  );
}

export function PauseSwitch({
  task: { id, name, paused },
  whyNot,
}: {
  task: Pick<Task, 'id' | 'name' | 'paused'>;
  whyNot: string | undefined;
}): ReactNode {
  const t = useText(TEXT);
  const pause = useSend('put', 'tasks/{task}/paused');
  return (
    <Tooltip label={whyNot ?? t(paused ? 'resume' : 'pause')} refProp="rootRef">
      <Switch
        aria-label={t('isOn', { name })}
        aria-disabled={whyNot !== undefined}
        aria-description={whyNot}
        opacity={whyNot === undefined ? 1 : 0.5}
        checked={pause.isPending ? !pause.variables.body.paused : !paused}
        onChange={() => whyNot === undefined && pause.mutate({ path: { task: id }, body: { paused: !paused } })}
      />
    </Tooltip>
  );
}
