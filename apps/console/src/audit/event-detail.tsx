import { Text } from '@mantine/core';
import type { AuditEvent } from '@tidegate/client';
import type { ReactNode } from 'react';
import { stringify } from 'yaml';
import { useText, type Phrases } from '../text/language.ts';
import { CodeField } from '../ui/code-editor.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { Diff } from '../ui/diff.tsx';
import { Facts } from '../ui/page.tsx';
import { Mono, Time, To, Who } from '../ui/values.tsx';
import { AUDIT_WORDS } from './fields.tsx';

export const EVENT_WORDS = {
  action: ['Action', '动作'],
  subject: ['Subject', '对象'],
} satisfies Phrases;

const TEXT = {
  address: ['Address', '来源地址'],
  hash: ['Hash in the chain', '链上哈希'],
  changes: ['What changed', '变更内容'],
  before: ['Before', '变更前'],
  after: ['After', '变更后'],
} satisfies Phrases;

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const asYaml = (value: unknown): string => (value === undefined ? '' : stringify(value, { lineWidth: 0 }).trimEnd());

/** A link, if it is a task or a run. */
export function Subject({ event: { action, subjectId, subjectName } }: { event: AuditEvent }): ReactNode {
  const [kind, name] = [action.split('.')[0], subjectName ?? '–'];
  if (subjectId && (kind === 'run' || kind === 'rows'))
    return (
      <To place="run" query={{ id: subjectId }}>
        {name}
      </To>
    );
  if (subjectId && (kind === 'task' || kind === 'stream'))
    return (
      <To place="task" query={{ name: subjectId }}>
        {name}
      </To>
    );
  return name;
}

function Changes({ before, after }: Record<'before' | 'after', Record<string, unknown>>): ReactNode {
  const t = useText(TEXT);
  const side = (values: Record<string, unknown>, name: string): ReactNode => (
    <div style={{ whiteSpace: 'pre-wrap' }}>
      <Mono>{asYaml(values[name])}</Mono>
    </div>
  );
  return (
    <DataTable
      label={t('changes')}
      rows={Object.keys({ ...before, ...after }).filter((name) => asYaml(before[name]) !== asYaml(after[name]))}
      keyOf={(name) => name}
      columns={[
        { title: t('changes'), cell: (name) => name },
        { title: t('before'), cell: (name) => side(before, name) },
        { title: t('after'), cell: (name) => side(after, name) },
      ]}
    />
  );
}

export function EventDetail({ event }: { event: AuditEvent }): ReactNode {
  const [t, words, eventWords] = [useText(TEXT), useText(AUDIT_WORDS), useText(EVENT_WORDS)];
  const { diff, ...details } = event.details;
  const { before, after } = details;
  return (
    <>
      <Facts
        items={[
          [words('time'), <Time key="time" at={event.at} />],
          [words('who'), <Who key="who" actor={event.actor} />],
          [t('address'), event.address],
          [eventWords('action'), <Mono key="action">{event.action}</Mono>],
          [eventWords('subject'), <Subject key="subject" event={event} />],
        ]}
      />
      {typeof diff === 'string' && (
        <div>
          <Text size="sm" fw={600} mb={4}>
            {t('changes')}
          </Text>
          <Diff diff={diff} />
        </div>
      )}
      {isRecord(before) && isRecord(after) && <Changes before={before} after={after} />}
      {Object.keys(details).length > 0 && (
        <CodeField label={words('details')} language="yaml" value={asYaml(details)} />
      )}
      <Facts items={[[t('hash'), <Mono key="hash">{event.hash}</Mono>]]} />
    </>
  );
}
