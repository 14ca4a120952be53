import type { ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { ResetDialog } from '../changes/reset-dialog.tsx';
import { CHANGE_WORDS } from '../changes/words.ts';
import { useWhyNotOn } from '../tasks/open-task.ts';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { DialogAction } from '../ui/action.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { Section } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Mono, Time } from '../ui/values.tsx';
import { STREAM_WORDS } from './state.tsx';
import type { StreamProps } from './stream-actions.tsx';

const TEXT = {
  about: [
    'How far the source has been published. It is saved with each batch.',
    '源端已发布到的位置，随每个批次一同保存。',
  ],
  saved: ['Moved', '更新时间'],
  reset: ['Reset', '重置'],
  running: ['Stop the stream first.', '请先停止该流式任务。'],
  none: ['There is no position now', '当前没有位点'],
  noneHint: ['The next batch begins at the source’s start.', '下一个批次将从源端设定的起点开始。'],
} satisfies Phrases;

export function Position({ task, stream }: StreamProps): ReactNode {
  const [t, words, common, whyNot] = [useText(TEXT), useText(STREAM_WORDS), useText(COMMON), useWhyNotOn(task)];
  const noValue = useText(CHANGE_WORDS)('noValue');
  const query = useGet('tasks/{task}/cursors', { path: { task: task.id } }, { poll: 3000 });
  const memory = query.data?.items.find(({ cursors }) => cursors.length > 0);
  const reset = memory && (
    <DialogAction
      size="xs"
      whyNot={whyNot('change Task') ?? (stream.state === 'stopped' ? undefined : t('running'))}
      dialog={(close) => <ResetDialog task={task} memory={memory} onClose={close} />}
    >
      {t('reset')}
    </DialogAction>
  );
  return (
    <Section flush title={words('position')} about={t('about')} actions={reset}>
      <Loaded query={query}>
        {({ items }) => (
          <DataTable
            label={words('position')}
            maxHeight={480}
            rows={items.flatMap(({ target, cursors }) => cursors.map((cursor) => ({ ...cursor, target })))}
            keyOf={(_, at) => at}
            empty={<Empty title={t('none')}>{t('noneHint')}</Empty>}
            columns={[
              { title: common('target'), cell: ({ target }) => <Mono>{target}</Mono> },
              { title: words('position'), cell: ({ value }) => (value === null ? noValue : <Mono>{value}</Mono>) },
              { title: t('saved'), width: 240, cell: ({ savedAt }) => <Time at={savedAt} /> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
