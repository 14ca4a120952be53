'use client';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useSend } from '../api/hooks.ts';
import { send } from '../api/routes.ts';
import { useHref } from '../shell/location.ts';
import { useSession, useWhyNot } from '../shell/session.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { Page } from '../ui/page.tsx';
import { Failure, Loaded, Notice } from '../ui/states.tsx';
import { Connections } from './connections.tsx';
import { DefaultsSection, type Defaults } from './defaults.tsx';
import { DropZone, LeftOutNotice } from './drop-zone.tsx';
import { IMPORT } from './import-action.tsx';
import { Reports } from './reports.tsx';
import { withFiles, type LeftOut, type Upload } from './uploads.ts';

const TEXT = {
  about: [
    'Each file becomes a task with no schedule. Nothing is saved until you create them.',
    '每个文件生成一个未设置调度的任务；点击创建之前不会保存任何内容。',
  ],
  create: ['Create {count} task|Create {count} tasks', '创建 {count} 个任务'],
  createNone: ['Create the tasks', '创建任务'],
  noneReady: ['No file is ready.', '还没有可导入的文件。'],
  checking: ['The files are being checked.', '正在检查文件。'],
  created: ['Created {count} task|Created {count} tasks', '已创建 {count} 个任务'],
  next: [
    'Open a task to run it, to give it a schedule, or to start a stream.',
    '打开任务即可运行、设置调度或启动流式任务。',
  ],
  toTasks: ['Go to the tasks', '查看任务'],
} satisfies Phrases;

export function ImportPage(): ReactNode {
  const [t, title, href, whyNot] = [useText(TEXT), useText(IMPORT)('title'), useHref(), useWhyNot()];
  const { tenant } = useSession();
  const [files, setFiles] = useState<Upload[]>([]);
  const [leftOut, setLeftOut] = useState<LeftOut[]>([]);
  const [bindings, setBindings] = useState<Record<string, string>>({});
  const [defaults, setDefaults] = useState<Defaults>(() => ({
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    interval: '1d',
    variables: {},
  }));
  const body = { files, bindings, ...defaults };
  const preview = useQuery({
    queryKey: [tenant, 'imports/preview', body],
    // The last answer stays on screen while the next is on its way, so each row keeps the file that it is about.
    async queryFn({ signal }) {
      const report = await send(tenant, 'post', 'imports/preview', { body }, signal);
      return {
        ...report,
        rows: files.flatMap((upload, at) => (report.files[at] ? [{ ...report.files[at], upload }] : [])),
      };
    },
    enabled: files.length > 0,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    // The files hold passwords.
    gcTime: 0,
  });
  const create = useSend('post', 'imports', { showsError: true });

  async function add(picked: File[]): Promise<void> {
    const added = await withFiles(files, picked);
    setFiles(added.uploads);
    setLeftOut(added.leftOut);
    create.reset();
  }
  const rows = files.length > 0 ? (preview.data?.rows ?? []) : [];
  // Only what was shown as ready, under the names that were shown.
  const chosen = rows.flatMap(({ outcome, upload, task }) => (outcome === 'ready' ? [{ ...upload, task }] : []));
  const ready = chosen.length;
  const created = create.data?.files.filter(({ outcome }) => outcome === 'created').length ?? 0;
  const action = (
    <Action
      variant="filled"
      loading={create.isPending}
      whyNot={whyNot('change Task') ?? (preview.isFetching ? t('checking') : ready === 0 ? t('noneReady') : undefined)}
      onClick={() => create.mutate({ body: { ...body, files: chosen } })}
    >
      {ready > 0 ? t('create', { count: ready }) : t('createNone')}
    </Action>
  );
  return (
    <Page title={title} about={t('about')} needs="change Task" actions={action}>
      <Failure error={create.error} />
      {created > 0 && (
        <Notice
          tone="good"
          title={t('created', { count: created })}
          action={
            <Action size="xs" href={href('tasks')}>
              {t('toTasks')}
            </Action>
          }
        >
          {t('next')}
        </Notice>
      )}
      <DropZone isRoomy={files.length === 0} onFiles={(picked) => void add(picked)} />
      <LeftOutNotice files={leftOut} />
      {files.length > 0 && (
        <Loaded query={preview}>
          {({ connections, variables }) => (
            <>
              {connections.length > 0 && (
                <Connections
                  connections={connections}
                  onBind={(key, name) => setBindings((before) => ({ ...before, [key]: name }))}
                />
              )}
              <DefaultsSection variables={variables} value={defaults} onChange={setDefaults} />
              <Reports
                rows={rows}
                onChange={({ name, text }, next) =>
                  setFiles((before) =>
                    before.flatMap((file) => (file.name === name && file.text === text ? (next ?? []) : file)),
                  )
                }
              />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
