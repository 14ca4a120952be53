import type { Schemas } from '@tidegate/client';
import type { ReactNode } from 'react';
import { useHref } from '../shell/location.ts';
import { LaggingTag, StateTag, STREAM_WORDS, useLagText } from '../streams/state.tsx';
import { useFormat } from '../text/format.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { TroubleRow } from './trouble-row.tsx';

const TEXT = {
  open: ['Open stream', '查看任务'],
  over: ['It passed its lag limit.', '积压曾超过上限。'],
  waiting: ['Waiting now: {lag}.', '当前积压：{lag}。'],
} satisfies Phrases;

export function StreamTrouble({ kind, task, stream }: Schemas['Troubles']['streams'][number]): ReactNode {
  const [t, words, format, href] = [useText(TEXT), useText(STREAM_WORDS), useFormat(), useHref()];
  const lag = useLagText()(stream);
  const cause = kind === 'failed' ? stream.error?.message : `${t('over')} ${lag ? t('waiting', { lag }) : ''}`;
  return (
    <TroubleRow
      tag={kind === 'failed' ? <StateTag stream={stream} /> : <LaggingTag />}
      task={task}
      remark={kind === 'failed' ? `${words('stream')} · ${format.relative(stream.since)}` : words('stream')}
      cause={cause}
    >
      <Action size="xs" href={href('task', { name: task.id })}>
        {t('open')}
      </Action>
    </TroubleRow>
  );
}
