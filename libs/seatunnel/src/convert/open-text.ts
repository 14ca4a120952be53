import { escapeParameters, fillParameters } from '@tidegate/job';

/**
 * While a file is converted, a parameter of the native job stands between two characters that Unicode keeps for such
 * use. So it is never confused with text that only looks like one.
 */
const [OPEN, CLOSE] = ['\uFDD0', '\uFDD1'];
const MARKED = /\uFDD0([^\uFDD1]*)\uFDD1/g;

export const parameter = (name: string): string => OPEN + name + CLOSE;
export const timeParameter = (pattern: string): string => parameter(`[${pattern}]`);

export const hasMarks = (text: string): boolean => text.includes(OPEN) || text.includes(CLOSE);
export const hasTime = (text: string): boolean => text.includes(`${OPEN}[`);
export const startsOpen = (text: string): boolean => text.startsWith(OPEN);

export const replaceParameters = (text: string, valueOf: (name: string) => string): string =>
  text.replaceAll(MARKED, (_, name: string) => valueOf(name));

const spelled = (name: string): string => (name.startsWith('[') ? `$${name}` : `\${${name}}`);

/** For a message. */
export const readable = (text: string): string => replaceParameters(text, spelled);

/** As a native job spells it. Undefined for the few texts that it cannot spell, such as `$` right before a parameter. */
export function nativeText(text: string): string | undefined {
  const native = text
    .split(MARKED)
    .map((part, at) => (at % 2 === 0 ? escapeParameters(part) : spelled(part)))
    .join('');
  return fillParameters(native, 'text', { named: parameter, time: timeParameter }) === text ? native : undefined;
}
