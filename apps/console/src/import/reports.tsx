import { Group, List, Text, Title } from '@mantine/core';
import type { Schemas } from '@tidegate/client';
import { useState, type ReactNode } from 'react';
import { STREAM_WORDS } from '../streams/state.tsx';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action } from '../ui/action.tsx';
import { CodeField } from '../ui/code-editor.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { ChoiceFilter } from '../ui/filters.tsx';
import { Section } from '../ui/page.tsx';
import { Aside, DrawerAction, RowActions } from '../ui/row-parts.tsx';
import { Empty, Failure, Notice, sentence } from '../ui/states.tsx';
import type { Tone } from '../ui/tone.ts';
import { Mono, Tag, To } from '../ui/values.tsx';
import { TaskFile } from '../wizard/model/document.ts';
import { SettledInput } from '../wizard/settled-input.tsx';
import type { Upload } from './uploads.ts';

export type FileRow = Schemas['ImportedFile'] & { upload: Upload };
type Outcome = FileRow['outcome'];

const OUTCOMES = {
  ready: ['Ready', '可导入'],
  incomplete: ['Needs a choice', '待补充'],
  refused: ['Refused', '无法导入'],
  created: ['Imported', '已导入'],
  unchanged: ['Imported', '已导入'],
} satisfies Phrases<Outcome>;
const TONES: Record<Outcome, Tone> = {
  ready: 'busy',
  incomplete: 'warn',
  refused: 'bad',
  created: 'good',
  unchanged: 'good',
};

const TEXT = {
  title: ['Files', '文件'],
  file: ['File', '文件'],
  result: ['Result', '结果'],
  taskOf: ['Task name for {name}', '{name} 的任务名称'],
  report: ['Report', '报告'],
  remove: ['Remove', '移除'],
  noteCount: ['{count} note|{count} notes', '{count} 条说明'],
  notes: ['What differs from the original tool', '与原工具的差异'],
  always: [
    'Rows are published only after they are checked, no batch is dropped, and an append that was published is not repeated.',
    '数据校验通过后才会发布；不会丢弃失败的批次，也不会重复追加已发布的数据。',
  ],
  line: ['Line {line}: ', '第 {line} 行：'],
  stream: STREAM_WORDS.stream,
  streamAbout: [
    'Its source never ends, so the task is a stream. It stays stopped until you start it.',
    '其源端不会结束，因此生成流式任务。启动之前它保持停止状态。',
  ],
  definition: ['The task', '任务定义'],
} satisfies Phrases;

const isStream = ({ definition }: FileRow): boolean => definition !== null && new TaskFile(definition).isStream;

/** The row names the file already. */
function useCause(): (row: FileRow) => string | undefined {
  const t = useText(TEXT);
  return ({ name, problem }) => {
    const lines = problem?.message.split('\n').map((line) => {
      const [, number, cause] = /^:(\d+):\d+: (.*)$/.exec(line.startsWith(name) ? line.slice(name.length) : '') ?? [];
      return number && cause ? t('line', { line: number }) + cause : sentence(line);
    });
    return lines?.join('\n');
  };
}

function FileReport({ row }: { row: FileRow }): ReactNode {
  const [t, causeOf] = [useText(TEXT), useCause()];
  const { problem, outcome, notes, dialect, definition } = row;
  return (
    <>
      {problem && outcome === 'incomplete' ? (
        <Notice tone="warn" title={causeOf(row)}>
          {problem.hint}
        </Notice>
      ) : (
        <Failure error={problem && { ...problem, message: causeOf(row) ?? '' }} />
      )}
      {isStream(row) && <Notice tone="idle">{t('streamAbout')}</Notice>}
      {dialect && (
        <div>
          <Title order={3} fz="sm" mb={4}>
            {t('notes')}
          </Title>
          <List size="sm" spacing={4} listStyleType="disc">
            <List.Item>{t('always')}</List.Item>
            {notes.map(({ line, message }, at) => (
              <List.Item key={at}>
                {line !== null && (
                  <Text span inherit c="dimmed">
                    {t('line', { line: String(line) })}
                  </Text>
                )}
                {message}
              </List.Item>
            ))}
          </List>
        </div>
      )}
      {definition && <CodeField label={t('definition')} language="yaml" value={definition} />}
    </>
  );
}

interface Props {
  rows: FileRow[];
  /** With no `next`, the file is removed. */
  onChange(this: void, upload: Upload, next?: Upload): void;
}

export function Reports({ rows, onChange }: Props): ReactNode {
  const [t, common, outcomeName, causeOf] = [useText(TEXT), useText(COMMON), useText(OUTCOMES), useCause()];
  const [only, setOnly] = useState<string>();
  const counts = [...new Set(rows.map(({ outcome }) => outcome))].map((outcome) => ({
    value: outcome,
    label: `${outcomeName(outcome)} (${rows.filter((row) => row.outcome === outcome).length})`,
  }));
  const filter = counts.find(({ value }) => value === only)?.value;
  const keys = new Map(rows.map((row, at) => [row, at]));
  return (
    <Section
      flush
      title={t('title')}
      about={counts.map(({ label }) => label).join(' · ')}
      actions={<ChoiceFilter label={t('result')} value={filter} options={counts} onChange={setOnly} />}
    >
      <DataTable
        label={t('title')}
        rows={rows.filter(({ outcome }) => outcome === (filter ?? outcome))}
        keyOf={(row, at) => keys.get(row) ?? at}
        empty={<Empty title={common('noMatch')} />}
        columns={[
          {
            title: t('file'),
            width: '24%',
            cell: ({ name, dialect }) => (
              <>
                <Mono>{name}</Mono>
                {dialect && <Aside>{`SeaTunnel ${dialect}`}</Aside>}
              </>
            ),
          },
          {
            title: t('result'),
            cell: (row) => (
              <Group gap="xs" wrap="nowrap">
                <Tag tone={TONES[row.outcome]}>{outcomeName(row.outcome)}</Tag>
                {isStream(row) && <Tag>{t('stream')}</Tag>}
                <Text size="xs" lineClamp={2} style={{ overflowWrap: 'anywhere' }}>
                  {causeOf(row) ?? (row.notes.length > 0 && t('noteCount', { count: row.notes.length }))}
                </Text>
              </Group>
            ),
          },
          {
            title: common('task'),
            width: 240,
            cell: ({ name, task, outcome, dialect, upload }) =>
              TONES[outcome] === 'good' ? (
                <To place="task" query={{ name: task }} style={{ overflowWrap: 'anywhere' }}>
                  {task}
                </To>
              ) : (
                dialect && (
                  <SettledInput
                    size="xs"
                    aria-label={t('taskOf', { name })}
                    maxLength={100}
                    value={task}
                    onSettle={(typed) => onChange(upload, { ...upload, task: typed.trim() || undefined })}
                  />
                )
              ),
          },
          {
            title: common('actions'),
            right: true,
            width: 180,
            cell: (row) => (
              <RowActions>
                <DrawerAction label={t('report')} title={row.name}>
                  <FileReport row={row} />
                </DrawerAction>
                <Action size="xs" aria-label={`${t('remove')}: ${row.name}`} onClick={() => onChange(row.upload)}>
                  {t('remove')}
                </Action>
              </RowActions>
            ),
          },
        ]}
      />
    </Section>
  );
}
