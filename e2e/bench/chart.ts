// Draws the first table of docs/benchmarks.md, so that the figures stand in one place.
import { readFile, writeFile } from 'node:fs/promises';
import { here } from './race.ts';

const [LEFT, UNIT, ROW, TOP, MOST] = [250, 190, 40, 58, 2.7];
const WAYS = [
  { name: 'The command', colour: '#1c6dd0' },
  { name: 'A server', colour: '#e08a1e' },
];

const x = (ratio: number): number => Math.round(LEFT + ratio * UNIT);
const label = (left: number, top: number, words: string, anchor = 'start'): string =>
  `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`;
const box = (left: number, top: number, width: number, colour: string): string =>
  `<rect x="${left}" y="${top}" width="${width}" height="14" fill="${colour}"/>`;
const upright = (left: number, from: number, to: number, style: string): string =>
  `<path d="M${left} ${from}V${to}" ${style}/>`;
const TARGET_STYLE = 'stroke="#c92a2a" stroke-width="2"';

function bars([work = '', command, server, target]: string[], at: number): string[] {
  const top = TOP + at * ROW;
  const ratios = [Number(command), Number(server)];
  return [
    label(LEFT - 10, top + 19, work, 'end'),
    ...WAYS.flatMap(({ colour }, way) => {
      const [ratio, own] = [ratios[way] ?? 0, top + 15 * way];
      const figure = label(LEFT + 4, own + 11, ratio.toFixed(2));
      return [box(LEFT, own, x(ratio) - LEFT, colour), `<g fill="${way === 0 ? '#fff' : '#000'}">${figure}</g>`];
    }),
    upright(x(Number(target)), top - 3, top + 32, TARGET_STYLE),
  ];
}

const page = await readFile(here('../../docs/benchmarks.md'), 'utf8');
const [table = ''] = /(?:^\|.*\n)+/m.exec(page) ?? [];
const rows = table
  .trim()
  .split('\n')
  .slice(2)
  .map((line) => line.split('|').flatMap((cell) => cell.trim() || []));
const bottom = TOP + rows.length * ROW;

const parts = [
  '<rect width="100%" height="100%" fill="#fff"/>',
  `<g font-weight="bold">${label(LEFT, 20, 'Time with checks, against the same work unchecked. Less is better')}</g>`,
  ...WAYS.flatMap(({ name, colour }, at) => [
    box(LEFT + 130 * at, 30, 14, colour),
    label(LEFT + 130 * at + 20, 41, name),
  ]),
  upright(LEFT + 240, 29, 45, TARGET_STYLE),
  label(LEFT + 248, 41, 'Target'),
  ...[0, 1, 2].flatMap((ratio) => [
    upright(x(ratio), TOP - 6, bottom, 'stroke="#ccc"'),
    label(x(ratio), bottom + 15, `${ratio}×`, 'middle'),
  ]),
  ...rows.flatMap(bars),
];
const size = `width="${x(MOST)}" height="${bottom + 26}"`;
await writeFile(
  here('../../docs/benchmarks.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">\n${parts.join('\n')}\n</svg>\n`,
);
