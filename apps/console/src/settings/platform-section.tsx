import { Anchor, TagsInput, Text } from '@mantine/core';
import { IconKey, IconPlus } from '@tabler/icons-react';
import type { Tenant } from '@tidegate/client';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { EmailField } from '../account/form.tsx';
import { usePages, useSend } from '../api/hooks.ts';
import { hrefIn } from '../shell/location.ts';
import { useSession } from '../shell/session.ts';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Dialog, DialogAction } from '../ui/action.tsx';
import { PagedTable } from '../ui/data-table.tsx';
import { Section } from '../ui/page.tsx';
import { ShownOnce } from '../ui/shown-once.tsx';
import { Mono, Time } from '../ui/values.tsx';
import { LIMIT_WORDS, LimitField } from './limit-field.tsx';
import { TENANT_WORDS, TenantFields } from './tenant-fields.tsx';

const TEXT = {
  title: ['All tenants', '所有租户'],
  about: ["You see this as the platform's operator.", '仅平台运维人员可见。'],
  add: ['New tenant', '新建租户'],
  addHint: ['You become its first admin, and can then invite others.', '你将成为其首位管理员，之后可邀请其他成员。'],
  create: ['Create', '创建'],
  created: ['Created', '创建时间'],
  setQuota: ['Set the quota', '设置配额'],
  quotaTitle: ['Quota of {name}', '{name} 的配额'],
  pools: ['Worker pools', '工作节点池'],
  poolsHint: [
    'Those that its datasources may name, besides the default one.',
    '除默认池外，其数据源可以使用的节点池。',
  ],
  reset: ['Make a reset link', '生成重置链接'],
  resetHint: [
    'Whoever opens the link sets a new password for this account. It works once, for 24 hours, and replaces the one before.',
    '打开链接的人即可为该账号设置新密码。链接 24 小时内有效，只能使用一次，并会使之前的链接失效。',
  ],
  resetFor: ['Reset link for {email}', '{email} 的重置链接'],
  link: ['Reset link', '重置链接'],
} satisfies Phrases;

interface Closable {
  onClose(this: void): void;
}

function NewTenantDialog({ onClose }: Closable): ReactNode {
  const t = useText(TEXT);
  const [tenant, setTenant] = useState({ name: '', slug: '' });
  const create = useSend('post', '/tenants', { showsError: true, onSuccess: onClose });
  return (
    <Dialog
      title={t('add')}
      submit={t('create')}
      change={create}
      onSubmit={() => create.mutate({ body: tenant })}
      onClose={onClose}
    >
      <TenantFields value={tenant} onChange={setTenant} />
      <Text size="sm" c="dimmed">
        {t('addHint')}
      </Text>
    </Dialog>
  );
}

function QuotaDialog({
  tenant: { slug, name, maxRunning, maxStreams, pools: open },
  onClose,
}: Closable & { tenant: Tenant }): ReactNode {
  const [t, limits, common] = [useText(TEXT), useText(LIMIT_WORDS), useText(COMMON)];
  const [quota, setQuota] = useState<number | null>(maxRunning);
  const [streams, setStreams] = useState<number | null>(maxStreams);
  const [pools, setPools] = useState(open);
  const save = useSend('put', 'quota', { showsError: true, onSuccess: onClose });
  return (
    <Dialog
      title={t('quotaTitle', { name })}
      submit={common('save')}
      change={save}
      onSubmit={() =>
        save.mutate({
          path: { tenant: slug },
          body: { maxRunning: quota ?? maxRunning, maxStreams: streams ?? maxStreams, pools },
        })
      }
      onClose={onClose}
    >
      <LimitField label={limits('atOnce')} value={quota} onChange={setQuota} />
      <LimitField label={limits('streamsAtOnce')} min={0} value={streams} onChange={setStreams} />
      <TagsInput label={t('pools')} description={t('poolsHint')} value={pools} onChange={setPools} />
    </Dialog>
  );
}

function ResetDialog({ onClose }: Closable): ReactNode {
  const t = useText(TEXT);
  const [email, setEmail] = useState('');
  const make = useSend('post', '/auth/reset-links', { showsError: true });
  const hint = <Text size="sm">{t('resetHint')}</Text>;
  return make.data ? (
    <ShownOnce title={t('resetFor', { email })} label={t('link')} secret={make.data.link} onClose={onClose}>
      {hint}
    </ShownOnce>
  ) : (
    <Dialog
      title={t('reset')}
      submit={t('create')}
      change={make}
      onSubmit={() => make.mutate({ body: { email } })}
      onClose={onClose}
    >
      <EmailField value={email} onChange={setEmail} />
      {hint}
    </Dialog>
  );
}

export function PlatformSection(): ReactNode {
  const [t, words, limits, common] = [useText(TEXT), useText(TENANT_WORDS), useText(LIMIT_WORDS), useText(COMMON)];
  const { me } = useSession();
  return (
    <Section
      flush
      title={t('title')}
      about={t('about')}
      actions={
        <>
          <DialogAction size="xs" icon={IconKey} dialog={(close) => <ResetDialog onClose={close} />}>
            {t('reset')}
          </DialogAction>
          <DialogAction size="xs" icon={IconPlus} dialog={(close) => <NewTenantDialog onClose={close} />}>
            {t('add')}
          </DialogAction>
        </>
      }
    >
      <PagedTable
        label={t('title')}
        pages={usePages('/tenants', {})}
        keyOf={({ slug }) => slug}
        columns={[
          {
            title: common('name'),
            cell: ({ slug, name }) =>
              me.tenants.some((mine) => mine.slug === slug) ? (
                <Anchor component={Link} prefetch={false} href={hrefIn(slug, '')} inherit fw={500}>
                  {name}
                </Anchor>
              ) : (
                name
              ),
          },
          { title: words('slug'), cell: ({ slug }) => <Mono>{slug}</Mono> },
          {
            title: limits('quota'),
            cell: ({ maxRunning, maxStreams }) =>
              `${limits('quotaOf', { count: maxRunning })} · ${limits('streamsOf', { count: maxStreams })}`,
          },
          { title: t('created'), cell: ({ createdAt }) => <Time at={createdAt} seconds={false} /> },
          {
            title: common('actions'),
            right: true,
            cell: (tenant) => (
              <DialogAction
                size="xs"
                aria-label={`${t('setQuota')}: ${tenant.name}`}
                dialog={(close) => <QuotaDialog tenant={tenant} onClose={close} />}
              >
                {t('setQuota')}
              </DialogAction>
            ),
          },
        ]}
      />
    </Section>
  );
}
