import { Select, SimpleGrid } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import * as z from 'zod';
import { useText, type Phrases } from '../../text/language.ts';
import { CodeField } from '../../ui/code-editor.tsx';
import { UNDER_INPUT } from '../column-choice.tsx';
import { SOURCE } from '../model/document.ts';
import { isFiles } from '../model/files.ts';
import { SettledInput } from '../settled-input.tsx';
import type { StepProps } from '../use-draft.ts';

const TEXT = {
  place: ['The schema is in', 'Schema 的位置'],
  pasted: ['The text below', '下方的文本'],
  path: ['Schema file', 'Schema 文件'],
  pathAbout: [
    "Below the datasource's root, such as schemas/click.avsc. Each batch reads it again.",
    '位于数据源根目录之下，例如 schemas/click.avsc。每个批次都会重新读取。',
  ],
  text: ['Avro schema', 'Avro Schema'],
} satisfies Phrases;

const fileSchema = z.looseObject({ connection: z.string(), path: z.string() });
/** No datasource can have this name. */
const PASTED = '+';

export function AvroSchema({ draft, view }: StepProps): ReactNode {
  const t = useText(TEXT);
  const { avsc } = view.source;
  const stored = fileSchema.safeParse(avsc).data;
  const folders = draft.surroundings.sources.filter(isFiles).map(({ name }) => name);
  const [place, setPlace] = useState(stored?.connection ?? (avsc === undefined ? folders[0] : undefined) ?? PASTED);
  const set = (value: unknown): void => draft.edit((file) => file.set([...SOURCE, 'avsc'], value));
  const text = typeof avsc === 'string' ? avsc : (JSON.stringify(avsc, undefined, 2) ?? '');
  return (
    <>
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        <Select
          label={t('place')}
          data={[...new Set([...folders, place, PASTED])].map((value) => ({
            value,
            label: value === PASTED ? t('pasted') : value,
          }))}
          value={place}
          onChange={(connection) => {
            setPlace(connection ?? PASTED);
            set(stored && connection !== PASTED ? { ...stored, connection } : undefined);
          }}
        />
        {place !== PASTED && (
          <SettledInput
            {...UNDER_INPUT}
            label={t('path')}
            description={t('pathAbout')}
            value={stored?.path ?? ''}
            onSettle={(path) => set(path.trim() ? { ...stored, connection: place, path: path.trim() } : undefined)}
          />
        )}
      </SimpleGrid>
      {place === PASTED && (
        <CodeField
          label={t('text')}
          language="yaml"
          minHeight={160}
          value={text}
          onChange={(typed) => set(typed || undefined)}
        />
      )}
    </>
  );
}
