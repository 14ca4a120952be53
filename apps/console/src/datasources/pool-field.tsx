import { Select } from '@mantine/core';
import type { ReactNode } from 'react';
import { useGet } from '../api/hooks.ts';
import { useText, type Phrases } from '../text/language.ts';

const TEXT = {
  label: ['Worker pool', '工作节点池'],
  hint: ['The workers that can reach it.', '能够访问该数据源的工作节点。'],
  default: ['Default', '默认'],
} satisfies Phrases;

const DEFAULT_POOL = 'default';

/** Shown only where there is a choice. `stored` may be a pool that the operator has closed since. */
export function PoolField({
  stored,
  value,
  onChange,
}: {
  stored: string | null;
  value: string | null;
  onChange(this: void, pool: string | null): void;
}): ReactNode {
  const t = useText(TEXT);
  const open = useGet('/tenants/{tenant}', {}).data?.pools ?? [];
  const pools = [...new Set([DEFAULT_POOL, ...open, stored ?? DEFAULT_POOL])];
  if (pools.length === 1) return null;
  return (
    <Select
      label={t('label')}
      description={t('hint')}
      inputWrapperOrder={['label', 'input', 'description']}
      data={pools.map((pool) => ({ value: pool, label: pool === DEFAULT_POOL ? t('default') : pool }))}
      value={value ?? DEFAULT_POOL}
      onChange={(chosen) => onChange(chosen === DEFAULT_POOL ? null : chosen)}
    />
  );
}
