import { TextInput } from '@mantine/core';
import type { Tenant } from '@tidegate/client';
import { useState, type ReactNode } from 'react';
import { useGet, useSend } from '../api/hooks.ts';
import { useWhyNot } from '../shell/session.ts';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Dialog, DialogAction } from '../ui/action.tsx';
import { Facts, Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Mono } from '../ui/values.tsx';
import { LIMIT_WORDS, LimitField } from './limit-field.tsx';
import { TENANT_WORDS } from './tenant-fields.tsx';

const TEXT = {
  title: ['This tenant', '当前租户'],
  about: ["The platform's operator sets the quota.", '配额由平台运维人员设置。'],
  edit: ['Edit the tenant', '编辑租户'],
  retention: ['Log retention', '日志保留'],
  days: ['{count} day|{count} days', '{count} 天'],
  logDays: ['Days to keep logs', '日志保留天数'],
  logDaysHint: [
    'Runs, checks and audit events are kept for good. So are statements, except those of whole-database tables that succeeded.',
    '运行记录、校验结果和审计事件会永久保留。执行语句也会永久保留，整库同步中成功的表除外。',
  ],
} satisfies Phrases;

function TenantDialog({ tenant, onClose }: { tenant: Tenant; onClose(this: void): void }): ReactNode {
  const [t, words, common] = [useText(TEXT), useText(TENANT_WORDS), useText(COMMON)];
  const [[name, setName], [logDays, setLogDays]] = [useState(tenant.name), useState<number | null>(tenant.logDays)];
  const change = useSend('patch', '/tenants/{tenant}', { showsError: true, onSuccess: onClose });
  return (
    <Dialog
      title={t('edit')}
      submit={common('save')}
      change={change}
      onSubmit={() => change.mutate({ body: { name, logDays: logDays ?? undefined } })}
      onClose={onClose}
    >
      <TextInput
        label={words('name')}
        required
        withAsterisk={false}
        maxLength={100}
        data-autofocus
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <LimitField
        label={t('logDays')}
        description={t('logDaysHint')}
        max={3650}
        value={logDays}
        onChange={setLogDays}
      />
    </Dialog>
  );
}

export function TenantSection(): ReactNode {
  const [t, words, limits, whyNot] = [useText(TEXT), useText(TENANT_WORDS), useText(LIMIT_WORDS), useWhyNot()];
  const tenant = useGet('/tenants/{tenant}', {});
  return (
    <Section
      title={t('title')}
      about={t('about')}
      actions={
        <DialogAction
          size="xs"
          whyNot={whyNot('change Tenant')}
          dialog={(close) => tenant.data && <TenantDialog tenant={tenant.data} onClose={close} />}
        >
          {t('edit')}
        </DialogAction>
      }
    >
      <Loaded query={tenant}>
        {({ name, slug, logDays, maxRunning, maxStreams }) => (
          <Facts
            items={[
              [words('name'), name],
              [words('slug'), <Mono key="slug">{slug}</Mono>],
              [t('retention'), t('days', { count: logDays })],
              [
                limits('quota'),
                `${limits('quotaOf', { count: maxRunning })} · ${limits('streamsOf', { count: maxStreams })}`,
              ],
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
