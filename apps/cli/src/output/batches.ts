import type { Backlog, StreamEnd } from '@tidegate/engine';
import type { RunReport, StreamOptions } from '@tidegate/job';
import { count, counted, printable } from './text.ts';

const MAX_POSITION_LENGTH = 120;

function lagOf({ rows, bytes }: Backlog): string {
  return rows === undefined ? counted(bytes ?? 0, 'byte') : counted(rows, 'record');
}

export function batchLine({ startedAt, rows, cursors, seconds }: RunReport, backlog: Backlog | undefined): string {
  const position = cursors?.[0]?.to ?? 'the start';
  const parts = [
    startedAt.replace(/\.\d+/, ''),
    counted(rows.written, 'row'),
    counted(rows.rejected, 'reject'),
    `at ${printable(position.length > MAX_POSITION_LENGTH ? `${position.slice(0, MAX_POSITION_LENGTH)}…` : position)}`,
    ...(backlog ? [`lag ${lagOf(backlog)}`] : []),
    `${seconds.total.toFixed(1)} s`,
  ];
  return `${parts.join('  ')}\n`;
}

export const stopLine = ({ batches, rows }: StreamEnd): string =>
  `Stopped after ${counted(batches, 'batch', 'batches')}, with ${counted(rows.written, 'row')} published and ${count(rows.rejected)} rejected.\n`;

export const cutLine = ({ every, maxRows, maxBytes }: StreamOptions): string =>
  `A batch is cut every ${count(every)} s, or once ${counted(maxRows, 'record')} or ${count(maxBytes / 2 ** 20)} MB wait.`;
