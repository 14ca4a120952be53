import type { Schemas } from '@tidegate/client';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import type { Column } from '../ui/data-table.tsx';
import { Aside } from '../ui/row-parts.tsx';
import type { Tone } from '../ui/tone.ts';
import { Mono, Tag } from '../ui/values.tsx';

type Change = Schemas['SchemaChange'];

export const DRIFT_WORDS = { changes: ['Schema changes', '表结构变更'] } satisfies Phrases;

const TEXT = {
  column: ['Column', '字段'],
  change: ['Change', '变更'],
  from: ['Before', '变更前'],
  to: ['After', '变更后'],
  outcome: ['Outcome', '处理结果'],
} satisfies Phrases;

const KINDS = {
  added: ['Added', '新增'],
  widened: ['Widened', '类型扩大'],
  removed: ['Removed', '删除'],
  renamed: ['Seems renamed', '疑似改名'],
  narrowed: ['Narrowed', '类型缩小'],
  retyped: ['Another type', '类型改变'],
  key: ['Key changed', '主键变更'],
} satisfies Phrases<Change['kind']>;

const OUTCOMES = {
  applied: ['Applied', '已应用'],
  accepted: ['Accepted', '已接受'],
  ignored: ['Ignored', '已忽略'],
  stopped: ['Stopped the run', '导致运行停止'],
  waiting: ['Not applied yet', '尚未应用'],
} satisfies Phrases<Change['outcome']>;

const TONES: Record<Change['outcome'], Tone> = {
  applied: 'good',
  accepted: 'good',
  ignored: 'idle',
  stopped: 'bad',
  waiting: 'idle',
};

export function useChangeColumns(): Column<Change>[] {
  const [t, common, kindName, outcomeName] = [useText(TEXT), useText(COMMON), useText(KINDS), useText(OUTCOMES)];
  return [
    {
      title: common('source'),
      cell: ({ source, sink }) => (
        <>
          <Mono>{source}</Mono>
          <Aside>→ {sink}</Aside>
        </>
      ),
    },
    { title: t('column'), cell: ({ column }) => <Mono>{column ?? '–'}</Mono> },
    { title: t('change'), cell: ({ kind }) => kindName(kind) },
    { title: t('from'), width: '12%', cell: ({ from }) => <Mono>{from ?? '–'}</Mono> },
    { title: t('to'), width: '12%', cell: ({ to }) => <Mono>{to ?? '–'}</Mono> },
    {
      title: t('outcome'),
      width: '28%',
      cell: ({ outcome, detail }) => (
        <>
          <Tag tone={TONES[outcome]}>{outcomeName(outcome)}</Tag>
          {detail && <Aside>{detail}</Aside>}
        </>
      ),
    },
  ];
}
