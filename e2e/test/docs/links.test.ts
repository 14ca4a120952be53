import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { anchorsOf, blocksOf, linksOf, PAGES } from './markdown.ts';
import { matchesOf, pathOf, read } from './repository.ts';

const anchors = new Map(PAGES.map((page) => [page, anchorsOf(page)]));

function exists(target: string) {
  const [file, anchor] = target.split('#');
  return existsSync(pathOf(file)) && (anchor === undefined || anchors.get(file)?.has(anchor));
}

const targetsOf = (page: string) =>
  linksOf(page).map((link) => (link.startsWith('#') ? page + link : join(dirname(page), link)));

test('every link leads to a file, and to a heading in it', () => {
  const links = PAGES.flatMap((page) => targetsOf(page).map((target) => ({ page, target })));
  expect(links).toContainEqual({ page: 'README.md', target: 'docs/README.md#guides' });
  expect(links.filter(({ target }) => !exists(target))).toEqual([]);
});

test('every page that a message, a comment or an example names exists', () => {
  const named = matchesOf('[a-z./]*docs/[a-z/-]+[.]md(#[a-z_-]+)?', '.', ':!*.md', ':!*/test/*').filter(({ text }) =>
    text.startsWith('docs/'),
  );
  expect(named).toContainEqual({ file: 'apps/server/src/settings.ts', text: 'docs/settings.md' });
  expect(named.filter(({ text }) => !exists(text))).toEqual([]);
});

test('the index lists every page', () => {
  const listed = new Set(['docs/README.md', ...targetsOf('docs/README.md')]);
  expect(PAGES.filter((page) => page.startsWith('docs/') && !listed.has(page))).toEqual([]);
});

test('a block that begins with the path of a file quotes it', () => {
  const quotes = PAGES.flatMap(blocksOf).flatMap(({ page, text }) => {
    const [, file, quoted] = /^(?:#|\/\/) ((?:examples|e2e|libs)\/\S+)\n(.*)$/s.exec(text) ?? [];
    return file ? [{ page, file, isTrue: read(file).includes(quoted) }] : [];
  });
  expect(quotes.length).toBeGreaterThan(0);
  expect(quotes.filter(({ isTrue }) => !isTrue)).toEqual([]);
});
