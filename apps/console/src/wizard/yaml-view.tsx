import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import { Code } from '../ui/code-editor.tsx';
import { Notice } from '../ui/states.tsx';
import type { Draft } from './use-draft.ts';

const TEXT = {
  file: ['Task file', '任务文件'],
  line: ['Line {line}: ', '第 {line} 行：'],
  valid: ['The forms and this file are the same task. Comments are kept.', '表单与此文件是同一个任务，注释会被保留。'],
  noForms: [
    'The forms show one table, query or stream, one sink and perhaps another for rejects, each with a datasource; and no tail or YAML alias. This task is edited here.',
    '表单仅支持单张表、单个查询或消息流，一个目标端及可选的拒收记录目标端（均需使用数据源），且不支持 tail 和 YAML 别名。此任务请在这里编辑。',
  ],
} satisfies Phrases;

export function YamlView({ draft: { text, setText, settings, view } }: { draft: Draft }): ReactNode {
  const t = useText(TEXT);
  const { error } = settings;
  return (
    <Stack gap="sm">
      <Code
        label={t('file')}
        language="yaml"
        value={text}
        onChange={setText}
        minHeight={320}
        maxHeight={Math.max(320, innerHeight - 340)}
      />
      {error ? (
        <Notice
          tone="bad"
          title={error.message.replaceAll(/^task:(\d+):\d+: /gm, (_, line: string) => t('line', { line }))}
        >
          {error.hint}
        </Notice>
      ) : (
        <Notice tone="idle">{t(view ? 'valid' : 'noForms')}</Notice>
      )}
    </Stack>
  );
}
