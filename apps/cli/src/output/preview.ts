import type { Preview } from '@tidegate/engine';
import { describeChange } from '@tidegate/job';
import { cutLine } from './batches.ts';
import { count, paint, printableLines, renderTable, type Terminal } from './text.ts';

const FATES = {
  applied: 'a run follows it',
  accepted: 'a run accepts it',
  ignored: 'a run leaves the target as it is',
  stopped: 'a run stops',
  waiting: 'it waits for the others',
};

const indented = (lines: readonly string[]): string =>
  lines.map((line) => `  ${printableLines(line).replaceAll('\n', '\n  ')}\n`).join('');

/** `summary` comes last, where a long plan leaves it in sight. */
export function renderPreview(preview: Preview, terminal: Terminal, summary = ''): string {
  const section = (title: string, body: string): string =>
    body === '' ? '' : `${paint(terminal, 'bold', printableLines(title))}\n${body}\n`;
  const sources = preview.sources.flatMap(({ label, route, routeReason, size, sinks }) => [
    section(
      `Read ${label}`,
      indented([
        `Route: ${route}. ${routeReason}`,
        ...(size
          ? [`${count(size.files)} ${size.files === 1 ? 'file' : 'files'}, ${(size.bytes / 1e6).toFixed(1)} MB.`]
          : []),
      ]),
    ),
    ...sinks.map(({ label: table, effect, columns }) => {
      const rows = columns.map(({ source, sourceType, target, targetType, conversion }) => [
        source,
        sourceType,
        target,
        targetType,
        conversion,
      ]);
      return section(
        `Write ${table}`,
        indented(effect) +
          (rows.length > 0
            ? `\n${renderTable(terminal, ['source', 'type', 'target', 'type', 'conversion'], rows)}`
            : ''),
      );
    }),
  ]);
  const changes = (preview.drift ?? []).map(
    (change) => `${change.sink}: ${describeChange(change)}; ${FATES[change.outcome]}.`,
  );
  const statements = preview.sources
    .flatMap((source) => [source, ...source.sinks])
    .map(({ label, statements: sql }) =>
      section(`Statements for ${label}`, indented(sql.map((statement) => `${statement};`))),
    );
  return [
    section('Parameters', indented(Object.entries(preview.parameters).map(([name, value]) => `${name} = ${value}`))),
    section('Stream', indented(preview.stream ? [`It runs until it is stopped. ${cutLine(preview.stream)}`] : [])),
    section('Changed since the last load', indented(changes)),
    ...sources,
    section('Notes', indented(preview.notes)),
    ...statements,
    summary,
    'Nothing was written.\n',
  ].join('');
}
