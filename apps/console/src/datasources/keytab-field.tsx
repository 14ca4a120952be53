import { CloseButton, FileInput } from '@mantine/core';
import { IconKey } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { useText, type Phrases } from '../text/language.ts';
import type { Labelling } from '../ui/schema-form.tsx';

const TEXT = {
  choose: ['Choose a file', '选择文件'],
  chosen: ['A file is chosen', '已选择文件'],
  kept: ['Stored; choose a file to replace it', '已保存，选择文件即替换'],
  removed: ['The stored one will be removed', '已保存的 keytab 将被移除'],
  remove: ['Remove the keytab', '移除 keytab'],
  about: [
    'It is stored encrypted, and never shown. If the servers or the account change, choose it again.',
    '加密保存，不再显示。若更改了服务器或账号，需要重新选择。',
  ],
  tooLarge: ['This is too large to be a keytab.', '文件过大，不是 keytab。'],
} satisfies Phrases;

const MAX_BYTES = 48 * 1024;

/** `value` is the file in base64. The server keeps its keytab when none is sent, and removes it for "". */
export function KeytabField({
  labelling,
  isStored,
  value,
  onChange,
}: {
  labelling: Labelling;
  isStored: boolean;
  value: unknown;
  onChange(this: void, value: string | undefined): void;
}): ReactNode {
  const t = useText(TEXT);
  const [file, setFile] = useState<File | null>(null);
  const isTooLarge = file !== null && file.size > MAX_BYTES;
  const isKept = isStored && value === undefined;
  async function choose(chosen: File | null): Promise<void> {
    setFile(chosen);
    if (!chosen || chosen.size > MAX_BYTES) return onChange(undefined);
    onChange(
      btoa(Array.from(new Uint8Array(await chosen.arrayBuffer()), (byte) => String.fromCharCode(byte)).join('')),
    );
  }
  function remove(): void {
    setFile(null);
    onChange(isKept && !file ? '' : undefined);
  }
  return (
    <FileInput
      {...labelling}
      description={t('about')}
      placeholder={t(value ? 'chosen' : isKept ? 'kept' : isStored ? 'removed' : 'choose')}
      error={isTooLarge && t('tooLarge')}
      leftSection={<IconKey size={16} />}
      rightSection={
        (file !== null || Boolean(value) || isKept) && <CloseButton aria-label={t('remove')} onClick={remove} />
      }
      rightSectionPointerEvents="all"
      value={file}
      onChange={(chosen) => void choose(chosen)}
    />
  );
}
