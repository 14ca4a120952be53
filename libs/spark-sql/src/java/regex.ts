import { duckText } from '@tidegate/engine/contract';
import { textSql } from '../values/value.ts';
import { guarded } from './regex-guard.ts';
import { type ParsedRegex, parseRegex } from './regex-parser.ts';
import { allNodes, canBeEmpty, copies, isAnchor, toRe2 } from './regex-tree.ts';
import { BEYOND_BMP, failOn, hasMatch, invalidPattern, mapList, once, unsupportedPattern } from './sql.ts';

const MAX_COPIES = 1000;
const INNER_ANCHORS = ['lineStart', 'lineEnd', 'boundary', 'noBoundary'] as const;
const MAX_RANGES = 100_000;
const KIND = 'regular expression';

/** A Java regular expression. Its methods take DuckDB SQL for a text and give SQL, which is NULL for NULL. */
export class JavaRegex {
  readonly pattern: string;
  readonly parsed: ParsedRegex;

  /** With `whole`, it must match all of a text, as in Java's `matches`. */
  constructor(pattern: string, { whole = false } = {}) {
    const parsed = parseRegex(pattern);
    const { root } = parsed;
    if (copies(root) > MAX_COPIES) throw unsupportedPattern(KIND, pattern, `counts above ${MAX_COPIES}`);
    const ranges = allNodes(root).reduce((sum, node) => sum + (node.kind === 'set' ? node.set.length : 0), 0);
    if (ranges > MAX_RANGES) throw unsupportedPattern(KIND, pattern, `more than ${MAX_RANGES} ranges of characters`);
    // The engines leave such a loop at different points.
    if (allNodes(root).some((node) => node.kind === 'repeat' && node.max > 1 && canBeEmpty(node.item)))
      throw unsupportedPattern(KIND, pattern, 'a repeated group that can be empty');
    this.pattern = pattern;
    this.parsed = whole
      ? {
          ...parsed,
          root: {
            kind: 'sequence',
            items: [{ kind: 'anchor', anchor: 'start' }, root, { kind: 'anchor', anchor: 'end' }],
          },
        }
      : parsed;
  }

  /** An SQL literal for RE2, in which only these groups capture, in the order in which they open. */
  re2(groups: readonly number[] = []): string {
    const missing = groups.find((group) => !(group >= 0 && group <= this.parsed.groups));
    if (missing !== undefined) throw invalidPattern(KIND, this.pattern, `it has no group ${missing}`);
    return duckText(toRe2(this.parsed.root, (group) => groups.includes(group)));
  }

  /** Whether a group can match without taking a character. */
  canBeEmpty(group: number): boolean {
    return allNodes(this.parsed.root).some(
      (node) => node.kind === 'group' && node.number === group && canBeEmpty(node),
    );
  }

  /** Whether it is found anywhere in the text. */
  matches(text: string): string {
    // Without the brackets DuckDB turns simple patterns into LIKE, and gets some of them wrong.
    const pattern = duckText(`(${toRe2(this.parsed.root, () => false)})`);
    return guarded(this.parsed.root, text, (own) => `regexp_matches(${own}, ${pattern})`);
  }

  /** A group of the first match; empty if there is none. */
  extract(text: string, group: number): string {
    const pattern = this.re2([group]);
    return guarded(this.parsed.root, text, (own) => `regexp_extract(${own}, ${pattern}, ${Math.sign(group)})`);
  }

  /** A list with a group of every match. */
  extractAll(text: string, group: number): string {
    // DuckDB finds an empty match twice if it had to search for it.
    if (canBeEmpty(this.parsed.root, 'start') && !this.matchesEverywhere()) this.refuseEmptyMatches();
    const found = (own: string): string => `regexp_extract_all(${own}, ${this.re2([group])}, ${Math.sign(group)})`;
    return guarded(this.parsed.root, text, (own) =>
      this.betweenCharacters(own, (safe) => mapList(found(safe), (item) => `coalesce(${item}, '')`)),
    );
  }

  /** Java's `replaceAll`, or `replaceFirst`. The replacement may hold `$1`, `${name}` and backslash escapes. */
  replace(text: string, replacement: string, { firstOnly = false } = {}): string {
    const parts = this.replacementParts(replacement);
    const groups = [...new Set(parts.filter((part) => typeof part === 'number'))].filter(Boolean).sort((a, b) => a - b);
    if (groups.length > 9) throw unsupportedPattern('replacement', replacement, 'more than 9 groups');
    const rewrite = parts.map((part) =>
      typeof part === 'number' ? `\\${groups.indexOf(part) + 1}` : part.replaceAll('\\', '\\\\'),
    );
    const fixedText = parts.filter((part) => typeof part === 'string').join('');
    const replaced = (own: string): string =>
      `regexp_replace(${own}, ${this.re2(groups)}, ${textSql(rewrite.join(''))}${firstOnly ? '' : ", 'g'"})`;
    return guarded(this.parsed.root, text, (own, lineEnd) => {
      const isPlain = firstOnly || fixedText === '' || !canBeEmpty(this.parsed.root, 'start');
      const result = isPlain ? replaced(own) : this.withEmptyMatches(own, replaced, fixedText);
      return lineEnd ? `(${result} || ${lineEnd})` : result;
    });
  }

  /** Java also finds an empty match inside a character that it holds as two. */
  betweenCharacters(text: string, use: (text: string) => string): string {
    if (!canBeEmpty(this.parsed.root, 'start', 'end', 'lastLineEnd', 'lineStart', 'lineEnd')) return use(text);
    const problem = 'A pattern that matches empty text would cut a character in two';
    return once(
      text,
      (own) => `CASE WHEN ${hasMatch(own, BEYOND_BMP)} THEN ${failOn(own, problem)} ELSE ${use(own)} END`,
    );
  }

  private matchesEverywhere(): boolean {
    return canBeEmpty(this.parsed.root, 'start', 'end', 'lastLineEnd', ...INNER_ANCHORS);
  }

  private refuseEmptyMatches(): never {
    throw unsupportedPattern(KIND, this.pattern, 'an anchor in a pattern that can match empty text');
  }

  /** RE2 does not replace an empty match that directly follows another match. One at the end is easy to add. */
  private withEmptyMatches(text: string, replaced: (text: string) => string, fixedText: string): string {
    const nodes = allNodes(this.parsed.root);
    if (nodes.every((node) => node.kind !== 'set')) return this.betweenCharacters(text, replaced);
    if (nodes.some((node) => isAnchor(node, ...INNER_ANCHORS))) this.refuseEmptyMatches();
    const use = (own: string): string => {
      const marked = (mark: string): string => `regexp_replace(${own}, ${this.re2()}, '${mark}', 'g')`;
      const endsAlike = (one: string, other: string): string => `${marked(one)}[-1] = ${marked(other)}[-1]`;
      const missedLast = `(NOT ${endsAlike('\\0x', '\\0y')} AND ${endsAlike('x\\0', 'y\\0')})`;
      const result = `${replaced(own)} || CASE WHEN ${missedLast} THEN ${textSql(fixedText)} ELSE '' END`;
      if (!this.matchesEverywhere()) return `(${result})`;
      const missed = `len(regexp_extract_all(${own}, ${this.re2()})) - strlen(${marked('\\0x')}) + strlen(${own})`;
      const failure = failOn(own, 'A pattern that matches empty text is not supported here; use + in place of *');
      return `CASE WHEN ${missed} > CAST(${missedLast} AS INTEGER) THEN ${failure} ELSE ${result} END`;
    };
    return once(text, (own) => this.betweenCharacters(own, use));
  }

  private replacementParts(replacement: string): (string | number)[] {
    const { groups, names } = this.parsed;
    const invalid = (problem: string): never => {
      throw invalidPattern('replacement', replacement, problem);
    };
    return [...replacement.matchAll(/\\(.)|\$(\d+)|\$\{(\w+)\}|[^\\$]+|./gsu)].flatMap(
      ([whole, escaped, digits, name]) => {
        if (name) return names.get(name) ?? invalid(`no group is named ${name}`);
        if (whole === '$' || whole === '\\') return invalid(`write \\${whole} for a plain ${whole}`);
        if (!digits) return escaped ?? whole;
        // Java takes as many digits as still name a group.
        let length = 1;
        while (length < digits.length && Number(digits.slice(0, length + 1)) <= groups) length++;
        return [Number(digits.slice(0, length)), digits.slice(length)];
      },
    );
  }
}
