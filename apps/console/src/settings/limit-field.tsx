import { NumberInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Phrases } from '../text/language.ts';

export const LIMIT_WORDS = {
  atOnce: ['Runs at once', '最大并发运行数'],
  streamsAtOnce: ['Started streams', '可启动的流式任务数'],
  streamsOf: ['{count} stream|{count} streams', '{count} 个流式任务'],
  quota: ['Quota', '配额'],
  quotaOf: ['{count} run at once|{count} runs at once', '最多同时运行 {count} 个'],
} satisfies Phrases;

/** A whole number from `min` up. It may be left empty if a placeholder says what that means. */
export function LimitField({
  value,
  onChange,
  min = 1,
  max = 1000,
  ...props
}: {
  label: string;
  description?: string;
  placeholder?: string;
  min?: number;
  max?: number;
  value: number | null;
  onChange(this: void, value: number | null): void;
}): ReactNode {
  return (
    <NumberInput
      {...props}
      required={props.placeholder === undefined}
      withAsterisk={false}
      hideControls
      allowDecimal={false}
      allowNegative={false}
      min={min}
      max={max}
      data-autofocus
      value={value ?? ''}
      onChange={(typed) => onChange(typed === '' ? null : Number(typed))}
    />
  );
}
