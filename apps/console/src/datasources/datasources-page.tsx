'use client';
import { Text } from '@mantine/core';
import { IconDatabase, IconPlus } from '@tabler/icons-react';
import type { Datasource } from '@tidegate/client';
import type { ReactNode } from 'react';
import { usePages, useSend } from '../api/hooks.ts';
import { PAGE_NAMES } from '../shell/frame.tsx';
import { useSession, useWhyNot } from '../shell/session.ts';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action, DialogAction } from '../ui/action.tsx';
import { ConfirmAction } from '../ui/confirm-action.tsx';
import { PagedTable } from '../ui/data-table.tsx';
import { notify } from '../ui/notify.ts';
import { Page, Section } from '../ui/page.tsx';
import { Aside, EditAction, RowActions } from '../ui/row-parts.tsx';
import { Empty } from '../ui/states.tsx';
import { Mono } from '../ui/values.tsx';
import { GrantList } from '../members/grant-list.tsx';
import { DatasourceDialog } from './datasource-dialog.tsx';
import { useTypeName, WORDS } from './words.ts';

const TEXT = {
  about: ['The servers and folders that tasks read from and write to.', '任务读取和写入的服务器与目录。'],
  address: ['Address', '地址'],
  hasPassword: ['Password stored', '已保存密码'],
  hasKeytab: ['Keytab stored', '已保存 keytab'],
  inPool: ['In the pool {pool}', '位于节点池 {pool}'],
  yours: ['Your grants', '你的授权'],
  test: ['Test', '测试'],
  deleteTitle: ['Delete {name}?', '删除 {name}？'],
  deleteText: [
    'Its stored password and the grants on it go too. No data is touched. It cannot be deleted while a task uses it.',
    '已保存的密码和相关授权将一并删除，数据本身不受影响。仍有任务使用时无法删除。',
  ],
  empty: ['No datasources yet', '暂无数据源'],
  emptyHint: [
    'A task needs two: one to read and one to write to, such as Hive and ClickHouse.',
    '一个任务需要两个数据源：一个用于读取，一个用于写入，如 Hive 和 ClickHouse。',
  ],
  ungranted: ['You have no grants yet', '你还没有任何授权'],
  ungrantedHint: ['Ask an admin to grant you the databases that you need.', '请联系管理员，为你授权所需的数据库。'],
} satisfies Phrases;

function addressOf({ connection }: Datasource): string {
  const part = (before: string, name: string, after = ''): string => {
    const value = connection[name];
    return typeof value === 'string' || typeof value === 'number' ? `${before}${value}${after}` : '';
  };
  const within = part('/', 'database') + part('/', 'service') + part(':', 'sid');
  const servers = part('', 'brokers') || part('', 'masters') || part('', 'host') + part(':', 'port');
  return part('', 'root') || part('', 'user', '@') + servers + within;
}

function Actions({ datasource }: { datasource: Datasource }): ReactNode {
  const [t, words, common, whyNot] = [useText(TEXT), useText(WORDS), useText(COMMON), useWhyNot()];
  const { name } = datasource;
  const request = { path: { datasource: name } };
  const test = useSend('post', 'datasources/{datasource}/test', {
    onSuccess: (reached) => notify({ color: 'green', title: name, message: words('reached', reached) }),
  });
  const remove = useSend('delete', 'datasources/{datasource}', { showsError: true });
  return (
    <RowActions>
      <Action
        size="xs"
        aria-label={`${t('test')}: ${name}`}
        whyNot={whyNot('browse Datasource')}
        loading={test.isPending}
        onClick={() => test.mutate(request)}
      >
        {t('test')}
      </Action>
      <EditAction
        of={name}
        whyNot={whyNot('change Datasource')}
        dialog={(close) => <DatasourceDialog stored={datasource} onClose={close} />}
      />
      <ConfirmAction
        label={common('delete')}
        of={name}
        question={t('deleteTitle', { name })}
        whyNot={whyNot('change Datasource')}
        change={remove}
        request={request}
      >
        {t('deleteText')}
      </ConfirmAction>
    </RowActions>
  );
}

function DatasourceList(): ReactNode {
  const [t, words, common, pageName, typeName] = [
    useText(TEXT),
    useText(WORDS),
    useText(COMMON),
    useText(PAGE_NAMES),
    useTypeName(),
  ];
  const { role, grants } = useSession().member;
  const isAnalyst = role === 'analyst';
  const granted = {
    title: t('yours'),
    cell: ({ name }: Datasource) => <GrantList grants={grants.filter(({ datasource }) => datasource === name)} />,
  };
  return (
    <PagedTable
      label={pageName('datasources')}
      pages={usePages('datasources', {})}
      keyOf={({ name }) => name}
      empty={
        <Empty icon={IconDatabase} title={t(isAnalyst ? 'ungranted' : 'empty')}>
          {t(isAnalyst ? 'ungrantedHint' : 'emptyHint')}
        </Empty>
      }
      columns={[
        {
          title: common('name'),
          cell: ({ name, description }) => (
            <>
              <Text inherit fw={500}>
                {name}
              </Text>
              <Aside>{description}</Aside>
            </>
          ),
        },
        { title: words('type'), width: 130, cell: ({ type }) => typeName(type) },
        {
          title: t('address'),
          cell: (datasource) => (
            <>
              <Mono>{addressOf(datasource)}</Mono>
              {datasource.pool && <Aside>{t('inPool', { pool: datasource.pool })}</Aside>}
              {datasource.hasPassword && <Aside>{t('hasPassword')}</Aside>}
              {datasource.hasKeytab && <Aside>{t('hasKeytab')}</Aside>}
            </>
          ),
        },
        isAnalyst
          ? granted
          : { title: words('cap'), right: true, cell: ({ maxSessions }) => maxSessions ?? words('noCap') },
        { title: common('actions'), right: true, cell: (datasource) => <Actions datasource={datasource} /> },
      ]}
    />
  );
}

export function DatasourcesPage(): ReactNode {
  const [t, words, pageName, whyNot] = [useText(TEXT), useText(WORDS), useText(PAGE_NAMES), useWhyNot()];
  return (
    <Page
      title={pageName('datasources')}
      about={t('about')}
      needs="read Datasource"
      actions={
        <DialogAction
          variant="filled"
          icon={IconPlus}
          whyNot={whyNot('change Datasource')}
          dialog={(close) => <DatasourceDialog onClose={close} />}
        >
          {words('add')}
        </DialogAction>
      }
    >
      <Section flush>
        <DatasourceList />
      </Section>
    </Page>
  );
}
