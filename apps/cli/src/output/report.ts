import type { Check, RunReport } from '@tidegate/job';
import { renderTables } from './tables.ts';
import {
  count,
  counted,
  fitted,
  paint,
  printable,
  printableLines,
  renderTable,
  type TableCell,
  type Terminal,
} from './text.ts';

const COLUMN_CHECK = /^(.*): (nulls|values|min|max|sum|bytes)$/s;
const FIGURES = [['nulls', 'values'], ['min'], ['max'], ['sum', 'bytes']];
const COLUMNS_HEADER = ['column', 'result', 'nulls', 'min', 'max', 'sum'];
const CHECKS_HEADER = ['check', 'result', 'source', 'target'];
const SHOWN_REJECTS = 5;
const STATUS_STYLES = { matched: 'green', mismatched: 'red', 'not checked': 'yellow' } as const;

const statusCell = (status: Check['status']): TableCell => ({ text: status, style: STATUS_STYLES[status] });

function figureCell(check: Check | undefined, figure: string | undefined): TableCell {
  if (check?.status === 'mismatched') return { text: 'DIFFERS', style: 'red' };
  if (check?.status !== 'matched') return { text: 'not checked', style: 'yellow' };
  const unit = figure === 'values' || figure === 'bytes' ? ` ${figure}` : '';
  // Sums of float bits, days or microseconds prove a match, but mean nothing to a reader.
  return check.opaque ? { text: 'equal', style: 'dim' } : { text: (check.source ?? 'NULL') + unit };
}

/** A row for each column, with the figures that both sides agree on. */
function renderColumns(terminal: Terminal, checks: readonly Check[]): string {
  const byColumn = new Map<string, Map<string, Check>>();
  for (const check of checks) {
    const [, column, figure] = COLUMN_CHECK.exec(check.name) ?? [];
    if (column !== undefined && figure !== undefined)
      byColumn.set(column, (byColumn.get(column) ?? new Map<string, Check>()).set(figure, check));
  }
  const rows = [...byColumn].map(([column, figures]) => {
    const statuses = [...figures.values()].map(({ status }) => status);
    const cells = FIGURES.map((names) => names.find((name) => figures.has(name))).map((figure) =>
      figureCell(figures.get(figure ?? ''), figure),
    );
    return [
      column,
      statusCell(
        statuses.includes('mismatched') ? 'mismatched' : statuses.includes('matched') ? 'matched' : 'not checked',
      ),
      ...cells,
    ];
  });
  return rows.length === 0 ? '' : `${renderTable(terminal, COLUMNS_HEADER, fitted(terminal, COLUMNS_HEADER, rows))}\n`;
}

function renderSink(terminal: Terminal, sink: string, checks: readonly Check[]): string {
  const sideBySide = checks.filter(({ name, status }) => status === 'mismatched' || !COLUMN_CHECK.test(name));
  const rows = fitted(
    terminal,
    CHECKS_HEADER,
    sideBySide.map(({ name, status, source, target }) => [
      name,
      statusCell(status),
      source ?? 'NULL',
      target ?? 'NULL',
    ]),
  );
  const details = sideBySide.flatMap(({ name, status, source, target, reason }, at) => {
    if (status !== 'mismatched') return [];
    // The difference may lie in what was cut off.
    const isCut = rows[at]?.some(({ text }) => text.endsWith('…'));
    const lines = isCut ? [`source ${source ?? 'NULL'}`, `target ${target ?? 'NULL'}`] : [];
    return [...lines, ...(reason ? [reason] : [])].map((line) => `${name}: ${line}`);
  });
  const unchecked = new Set(
    checks.filter(({ status }) => status === 'not checked').map(({ reason }) => `not checked: ${reason}`),
  );
  return [
    `${paint(terminal, 'bold', `Checks of ${printable(sink)}`)}\n`,
    renderColumns(terminal, checks),
    renderTable(terminal, CHECKS_HEADER, rows),
    ...[...details, ...unchecked].map((line) => `  ${printable(line)}\n`),
    '\n',
  ].join('');
}

export function renderReport(report: RunReport, terminal: Terminal): string {
  if (report.tables) return renderTables(report, report.tables, terminal);
  const sinks = [...new Set(report.checks.map(({ sink }) => sink))];
  const parts = sinks.map((sink) =>
    renderSink(
      terminal,
      sink,
      report.checks.filter((check) => check.sink === sink),
    ),
  );
  for (const { source, column, from, to } of report.cursors ?? [])
    parts.push(
      `${printable(`Cursor ${column} of ${source}: from ${from ?? 'the beginning'} to ${to ?? 'no value yet'}.`)}\n`,
    );
  for (const { origin, partition, offset, reason } of report.rejects?.slice(0, SHOWN_REJECTS) ?? [])
    parts.push(
      `${printable(`Rejected ${origin}${partition === null ? '' : `[${partition}]`} at ${offset}: ${reason}`)}\n`,
    );
  for (const { sink, differing, ranges } of report.comparisons ?? [])
    parts.push(`Key ranges of ${printable(sink)} that differed: ${count(differing)} of ${count(ranges)}.\n`);
  if (report.route) parts.push(`Route: ${report.route}. ${printable(report.routeReason ?? '')}\n`);
  if (report.status === 'succeeded') {
    const { written, rejected } = report.rows;
    const isEqual = written === 0 && report.comparisons?.every(({ differing }) => differing === 0);
    const outcome = isEqual
      ? 'Found every key range equal'
      : `Published ${counted(written, 'row')}${rejected > 0 ? ` and rejected ${count(rejected)}` : ''}`;
    const summary = `${outcome} in ${report.seconds.total.toFixed(1)} s`;
    parts.push(`${paint(terminal, 'green', summary)} (run ${report.id})\n`);
  }
  return parts.join('');
}

export function renderError({ message, hint }: NonNullable<RunReport['error']>, terminal: Terminal): string {
  return `${paint(terminal, 'red', 'error:')} ${printableLines(message)}\n${paint(terminal, 'bold', 'hint:')} ${printableLines(hint)}\n`;
}
