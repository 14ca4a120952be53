import { Stack, Tabs } from '@mantine/core';
import { useFocusReturn } from '@mantine/hooks';
import type { TaskStep } from '@tidegate/job/task';
import { useState, type ReactNode } from 'react';
import { useQueryState } from '../shell/location.ts';
import { Versions } from '../tasks/versions.tsx';
import { useText, type Phrases } from '../text/language.ts';
import { BatchDrawer, Batches } from './batches.tsx';
import { StreamOutput } from './output.tsx';
import { Position } from './position.tsx';
import { Rejects } from './rejects.tsx';
import { STREAM_WORDS } from './state.tsx';
import type { StreamProps } from './stream-actions.tsx';
import { Throughput } from './throughput.tsx';

const { batches, rejects, output, position } = STREAM_WORDS;
const NAMES = { batches, rejects, output, position, versions: ['Versions', '版本'] } satisfies Phrases;
const TABS = ['batches', 'rejects', 'output', 'position', 'versions'] as const;

export function StreamTabs({ task, stream, sinks }: StreamProps & { sinks: TaskStep[] }): ReactNode {
  const tabName = useText(NAMES);
  const [query, set] = useQueryState<'tab' | 'version'>();
  const [batch, setBatch] = useState<number>();
  useFocusReturn({ opened: batch !== undefined });
  const tabs = TABS.filter((name) => name !== 'output' || sinks.some(({ type }) => type === 'stdout'));
  const links = { taskId: task.id, onOpen: setBatch };
  return (
    <>
      <Tabs
        value={tabs.find((name) => name === query.tab) ?? 'batches'}
        keepMounted={false}
        onChange={(chosen) => set({ tab: chosen ?? undefined, version: undefined })}
      >
        <Tabs.List mb="md">
          {tabs.map((name) => (
            <Tabs.Tab key={name} value={name}>
              {tabName(name)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value="batches">
          <Stack>
            <Throughput taskId={task.id} />
            <Batches {...links} />
          </Stack>
        </Tabs.Panel>
        <Tabs.Panel value="rejects">
          <Rejects {...links} />
        </Tabs.Panel>
        <Tabs.Panel value="output">
          <StreamOutput {...links} />
        </Tabs.Panel>
        <Tabs.Panel value="position">
          <Position task={task} stream={stream} />
        </Tabs.Panel>
        <Tabs.Panel value="versions">
          <Versions task={task} />
        </Tabs.Panel>
      </Tabs>
      {batch !== undefined && <BatchDrawer taskId={task.id} number={batch} onClose={() => setBatch(undefined)} />}
    </>
  );
}
