import { Box, Group, Paper, Text, VisuallyHidden } from '@mantine/core';
import { clamp, useElementSize } from '@mantine/hooks';
import { IconTable } from '@tabler/icons-react';
import Link from 'next/link';
import { useId, useMemo, useState, type ReactNode } from 'react';
import { useHref } from '../shell/location.ts';
import { StateTag, STREAM_WORDS } from '../streams/state.tsx';
import { LastResult } from '../tasks/recent-runs.tsx';
import { asTopic, partsOfTable } from '../tasks/task-parts.tsx';
import { useText, type Phrases } from '../text/language.ts';
import { To } from '../ui/values.tsx';
import { layOut, type GraphNode, type Summary } from './layout.ts';

const TEXT = {
  graph: ['Lineage graph', '血缘图'],
  flow: ['Reads {reads}. Writes {writes}.', '读取 {reads}，写入 {writes}。'],
  waits: ['Waits for {names}.', '依赖 {names}。'],
  stream: STREAM_WORDS.stream,
  paused: ['Paused', '已暂停'],
} satisfies Phrases;

const [HEIGHT, ROW, MIN_WIDTH, MAX_WIDTH, MIN_GAP, MAX_GAP] = [58, 70, 168, 280, 34, 140];
const ACCENT = 'var(--mantine-color-anchor)';

function TableCard({
  table,
  isFocus,
  isStreamed,
}: {
  table: string;
  isFocus: boolean;
  isStreamed: boolean;
}): ReactNode {
  const [[datasource, name], href] = [partsOfTable(table), useHref()];
  return (
    <Paper
      component={Link}
      prefetch={false}
      href={href('lineage', { table })}
      title={table}
      aria-label={table}
      aria-current={isFocus}
      h="100%"
      px="sm"
      py={8}
      c="inherit"
      bg="var(--page)"
      bd={isFocus ? `2px solid ${ACCENT}` : '1px solid var(--line)'}
    >
      <Group gap={4} c="dimmed" wrap="nowrap">
        <IconTable size={14} style={{ flex: 'none' }} />
        <Text size="xs" truncate>
          {datasource}
        </Text>
      </Group>
      <Text size="sm" fw={500} truncate>
        {isStreamed ? asTopic(name) : name}
      </Text>
    </Paper>
  );
}

function TaskCard({ task: { name, reads, writes, upstream, recent, paused, stream } }: { task: Summary }): ReactNode {
  const t = useText(TEXT);
  return (
    <Paper
      h="100%"
      px="sm"
      py={5}
      fz="sm"
      shadow="xs"
      bd="1px solid var(--idle-solid)"
      title={name}
      style={{ overflow: 'hidden' }}
    >
      <To place="task" query={{ name }} fw={600} display="block" truncate>
        {name}
      </To>
      <VisuallyHidden>
        {t('flow', { reads: reads.join(', '), writes: writes.join(', ') })}{' '}
        {upstream.length > 0 && t('waits', { names: upstream.join(', ') })}
      </VisuallyHidden>
      <Group gap={6} wrap="nowrap">
        {stream ? <StateTag stream={stream} /> : <LastResult recent={recent} />}
        <Text size="xs" c="dimmed" truncate>
          {paused ? t('paused') : stream ? t('stream') : recent[0]?.interval.replace(/^\d+-(?=.* )/, '')}
        </Text>
      </Group>
    </Paper>
  );
}

export function Graph({ tasks, focus }: { tasks: Summary[]; focus: string | undefined }): ReactNode {
  const [t, arrow, { ref, width: room }] = [useText(TEXT), useId(), useElementSize<HTMLDivElement>()];
  const nodes = useMemo(() => layOut(tasks), [tasks]);
  const [pointed, setPointed] = useState<string>();
  const columns = Math.max(...nodes.map(({ column }) => column)) + 1;
  const width = clamp(Math.floor((room - (columns - 1) * MIN_GAP * 1.5) / columns), MIN_WIDTH, MAX_WIDTH);
  const gap = clamp(Math.floor((room - columns * width) / Math.max(1, columns - 1)), MIN_GAP, MAX_GAP);
  const size = {
    width: columns * (width + gap) - gap,
    height: Math.max(...nodes.map(({ row }) => row)) * ROW + HEIGHT + 16,
  };
  const cornerOf = ({ column, row }: GraphNode): { left: number; top: number } => ({
    left: column * (width + gap),
    top: row * ROW,
  });

  function pathOf(from: GraphNode, to: GraphNode): string {
    const [a, b] = [cornerOf(from), cornerOf(to)];
    // A line that closes a circle goes back below the cards.
    if (to.column <= from.column)
      return `M${a.left + width / 2},${a.top + HEIGHT} C${a.left + width / 2},${a.top + HEIGHT + 18} ${b.left + width / 2},${b.top + HEIGHT + 18} ${b.left + width / 2},${b.top + HEIGHT}`;
    const [x1, y1, x2, y2] = [a.left + width, a.top + HEIGHT / 2, b.left - 7, b.top + HEIGHT / 2];
    return `M${x1},${y1} C${x1 + gap / 2},${y1} ${x2 - gap / 2},${y2} ${x2},${y2} h6`;
  }

  return (
    <Box ref={ref} role="group" aria-label={t('graph')} style={{ overflowX: 'auto' }}>
      <Box pos="relative" mx="auto" style={size}>
        <svg aria-hidden {...size} fill="none" style={{ position: 'absolute' }}>
          <marker
            id={arrow}
            viewBox="0 0 8 8"
            refX={8}
            refY={4}
            markerWidth={8}
            markerHeight={8}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,0 8,4 0,8z" fill="var(--muted)" />
          </marker>
          {nodes.flatMap((from) =>
            from.outputs.map((to) => {
              const isLit = [from.key, to.key].includes(pointed ?? focus ?? '');
              return (
                <path
                  key={`${from.key} ${to.key}`}
                  d={pathOf(from, to)}
                  stroke={isLit ? ACCENT : 'var(--muted)'}
                  strokeWidth={isLit ? 2 : 1}
                  strokeDasharray={from.task && to.task ? '4 4' : undefined}
                  markerEnd={`url(#${arrow})`}
                />
              );
            }),
          )}
        </svg>
        {nodes.map((node) => (
          <Box
            key={node.key}
            pos="absolute"
            style={{ ...cornerOf(node), width, height: HEIGHT }}
            onMouseEnter={() => setPointed(node.key)}
            onMouseLeave={() => setPointed(undefined)}
          >
            {node.task ? (
              <TaskCard task={node.task} />
            ) : (
              <TableCard
                table={node.key}
                isFocus={node.key === focus}
                isStreamed={node.outputs.some(({ task }) => task?.stream)}
              />
            )}
          </Box>
        ))}
      </Box>
    </Box>
  );
}
