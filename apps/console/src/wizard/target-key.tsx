import { TagsInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { asText } from '../ui/schema-form.tsx';
import { UNDER_INPUT } from './column-choice.tsx';
import { SINK } from './model/document.ts';
import { targetOf } from './model/mapping.ts';
import { statedKeyOf } from './model/tracking.ts';
import type { StepProps } from './use-draft.ts';

const TEXT = {
  key: ['Primary key', '主键'],
  stated: [
    'The columns that identify a row. A repeated key fails before any write.',
    '能唯一标识一行的字段。主键重复会在写入之前报错。',
  ],
  known: ['Left empty, it is the one that the table or its source has.', '留空则使用目标表或源端已有的主键。'],
  none: ['The source declares no key, and none is guessed. Choose one.', '源端未声明主键，系统也不会猜测。请选择。'],
} satisfies Phrases;

/** `held` is the key of a target that exists. */
export function TargetKey({ draft, view, held }: StepProps & { held?: string[] | undefined }): ReactNode {
  const t = useText(TEXT);
  const key = [view.sink['key'] ?? []].flat().map(asText);
  const declared = view.transforms.length === 0 ? draft.facts.data?.details.key : undefined;
  const known = [statedKeyOf(view), declared, held].find((names) => names?.length);
  return (
    <TagsInput
      {...UNDER_INPUT}
      label={t('key')}
      description={t(key.length === 0 && known ? 'known' : 'stated')}
      placeholder={key.length === 0 ? known?.join(', ') : undefined}
      error={key.length === 0 && !known && t('none')}
      data={[...new Set(draft.columns?.flatMap(({ name }) => targetOf(view.sink.columns, name) ?? []))]}
      value={key}
      onChange={(names) => draft.edit((file) => file.set([...SINK, 'key'], names.length > 0 ? names : undefined))}
    />
  );
}
