import { styleText } from 'node:util';
import { widthOf } from '@tidegate/job';

export type Terminal = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;
export type Style = 'bold' | 'dim' | 'green' | 'red' | 'yellow';

export function paint(terminal: Terminal, style: Style | undefined, text: string): string {
  return style !== undefined && terminal.isTTY && !process.env['NO_COLOR'] ? styleText(style, text) : text;
}

/** Values come from the data, and must not be able to move the cursor or forge a line. */
export function printable(text: string): string {
  return text.replaceAll(/\p{Cc}/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export const printableLines = (text: string): string =>
  text
    .split('\n')
    .map((line) => printable(line.replaceAll(/[\t\r]/g, ' ')))
    .join('\n');

export const count = (number: number): string => String(Math.round(number)).replaceAll(/\B(?=(\d{3})+$)/g, ',');

export interface TableCell {
  text: string;
  style?: Style;
}

type Row = (string | TableCell)[];

const GAP = 2;
const DEFAULT_COLUMNS = 80;
/** Six such cells fit in 80 columns, and each holds "not checked". */
const NARROWEST_CELL = 11;

const printableCell = (cell: string | TableCell): TableCell =>
  typeof cell === 'string' ? { text: printable(cell) } : { ...cell, text: printable(cell.text) };

const widthsOf = (header: string[], body: TableCell[][]): number[] =>
  header.map((title, at) => Math.max(widthOf(title), ...body.map((row) => widthOf(row[at]?.text ?? ''))));

function shortened(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const kept = Array.from(text).slice(0, width - 1);
  while (widthOf(kept.join('')) >= width) kept.pop();
  return `${kept.join('')}…`;
}

/** The body with its widest cells cut short, so that no line of the table wraps. */
export function fitted(terminal: Terminal, header: string[], body: Row[]): TableCell[][] {
  const rows = body.map((row) => row.map(printableCell));
  const widths = widthsOf(header, rows);
  const available = terminal.columns || DEFAULT_COLUMNS;
  const lineWidth = (cell: number): number => widths.reduce((sum, width) => sum + GAP + Math.min(width, cell), 0);
  let widest = available;
  while (widest > NARROWEST_CELL && lineWidth(widest) > available) widest--;
  return rows.map((row) => row.map((cell) => ({ ...cell, text: shortened(cell.text, widest) })));
}

export function renderTable(terminal: Terminal, header: string[], body: Row[]): string {
  const cells = body.map((row) => row.map(printableCell));
  const rows = [header.map((text): TableCell => ({ text, style: 'dim' })), ...cells];
  const widths = widthsOf(header, cells);
  const line = (row: TableCell[]): string =>
    row
      .map(({ text, style }, at) => paint(terminal, style, text) + ' '.repeat((widths[at] ?? 0) - widthOf(text)))
      .join(' '.repeat(GAP));
  return rows.map((row) => `${' '.repeat(GAP)}${line(row).trimEnd()}\n`).join('');
}

export const counted = (number: number, one: string, many = `${one}s`): string =>
  `${count(number)} ${number === 1 ? one : many}`;
