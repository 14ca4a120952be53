import { filesOf, read } from './repository.ts';

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

export const PAGES = filesOf('*.md');

export const blocksOf = (page: string) =>
  [...read(page).matchAll(FENCED)].map(([, language, text]) => ({ page, language, text }));

const proseOf = (page: string) => read(page).replaceAll(FENCED, '');

/** The targets of its links and images, without those on the web. */
export const linksOf = (page: string) =>
  [
    ...proseOf(page)
      .replaceAll(/(`+).*?\1/g, 'code')
      .matchAll(/\]\(([^)\s]+)\)/g),
  ]
    .map(([, target]) => target)
    .filter((target) => !/^\w+:/.test(target));

/** As GitHub makes them: a repeated heading gets a number. */
export function anchorsOf(page: string) {
  const anchors = new Set<string>();
  for (const [, heading] of proseOf(page).matchAll(/^#+ (.+)$/gm)) {
    const text = heading.replaceAll(/\]\(.*?\)/g, '').toLowerCase();
    const slug = text.replaceAll(/[^\p{L}\p{N}_ -]/gu, '').replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}
