import { NumberInput, Select, SimpleGrid, TextInput } from '@mantine/core';
import { IconPlugConnected } from '@tabler/icons-react';
import type { Datasource } from '@tidegate/client';
import { useState, type ReactNode } from 'react';
import { useConnectors, useSend } from '../api/hooks.ts';
import { COMMON } from '../text/common.ts';
import { useText, type Phrases } from '../text/language.ts';
import { Action, Dialog } from '../ui/action.tsx';
import { NameField } from '../ui/name-field.tsx';
import { Failure, Loaded, Notice } from '../ui/states.tsx';
import { ConnectionFields, type ConnectionDraft } from './connection-fields.tsx';
import { PoolField } from './pool-field.tsx';
import { useTypeName, WORDS } from './words.ts';

const TEXT = {
  edit: ['Edit {name}', '编辑 {name}'],
  description: ['Description', '描述'],
  capHint: ['Open at once, over all runs.', '所有运行合计可同时打开的会话数。'],
  test: ['Test the connection', '测试连接'],
} satisfies Phrases;

const BLANK: ConnectionDraft = { isUrl: false, url: '', fields: {} };

export function DatasourceDialog({ stored, onClose }: { stored?: Datasource; onClose(this: void): void }): ReactNode {
  const [t, words, common, typeName] = [useText(TEXT), useText(WORDS), useText(COMMON), useTypeName()];
  const connectors = useConnectors();
  const [name, setName] = useState('');
  const [chosenType, setType] = useState(stored?.type);
  const [description, setDescription] = useState(stored?.description ?? '');
  const [maxSessions, setMaxSessions] = useState(stored?.maxSessions ?? null);
  const [pool, setPool] = useState(stored?.pool ?? null);
  const [draft, setDraft] = useState({ ...BLANK, fields: stored?.connection ?? {} });
  const options = { showsError: true, onSuccess: onClose };
  const [create, change] = [
    useSend('post', 'datasources', options),
    useSend('patch', 'datasources/{datasource}', options),
  ];
  const test = useSend('post', 'test-connection', { showsError: true });
  const saving = stored ? change : create;

  const type = (chosenType ?? connectors.data?.datasources[0]?.type) as NonNullable<
    typeof test.variables
  >['body']['type'];
  const connection = draft.isUrl ? draft.url.trim() : draft.fields;
  function redraft(next: ConnectionDraft): void {
    // A verdict is about the connection as it was.
    test.reset();
    setDraft(next);
  }
  function save(): void {
    const body = { description, connection, maxSessions, pool };
    if (test.isError) test.reset();
    if (stored) change.mutate({ path: { datasource: stored.name }, body });
    else create.mutate({ body: { name, type, ...body } });
  }
  function tryOut(): void {
    saving.reset();
    test.mutate({ body: { type, connection, pool, name: stored?.name } });
  }
  return (
    <Dialog
      title={stored ? t('edit', { name: stored.name }) : words('add')}
      submit={common('save')}
      size={720}
      change={saving}
      extra={
        <Action icon={IconPlugConnected} loading={test.isPending} onClick={tryOut}>
          {t('test')}
        </Action>
      }
      onSubmit={save}
      onClose={onClose}
    >
      {!stored && (
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <NameField value={name} onChange={setName} />
          <Select
            label={words('type')}
            data={connectors.data?.datasources.map((kind) => ({ value: kind.type, label: typeName(kind.type) }))}
            value={type}
            onChange={(chosen) => {
              setType(chosen ?? undefined);
              redraft(BLANK);
            }}
          />
        </SimpleGrid>
      )}
      <Loaded query={connectors}>
        {({ datasources }) => (
          <ConnectionFields
            key={type}
            type={type}
            schema={datasources.find((kind) => kind.type === type)?.schema ?? {}}
            hasPassword={stored?.hasPassword ?? false}
            hasKeytab={stored?.hasKeytab ?? false}
            value={draft}
            onChange={redraft}
          />
        )}
      </Loaded>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput
          label={t('description')}
          maxLength={2000}
          value={description}
          onChange={({ target }) => setDescription(target.value)}
        />
        <NumberInput
          label={words('cap')}
          description={t('capHint')}
          inputWrapperOrder={['label', 'input', 'description']}
          placeholder={words('noCap')}
          hideControls
          allowDecimal={false}
          min={1}
          max={200}
          value={maxSessions ?? ''}
          onChange={(cap) => setMaxSessions(cap === '' ? null : Number(cap))}
        />
        <PoolField
          stored={stored?.pool ?? null}
          value={pool}
          onChange={(chosen) => {
            test.reset();
            setPool(chosen);
          }}
        />
      </SimpleGrid>
      {test.data && <Notice tone="good" title={words('reached', test.data)} />}
      <Failure error={test.error} />
    </Dialog>
  );
}
