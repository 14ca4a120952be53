import { writeSized } from '../decoder.ts';
import type { ScalarWriter } from './numbers.ts';
import type { Refuse, Rule } from './rules.ts';
import { BOOLEAN, ESCAPED } from './tape.ts';

const TRUTHS = new Map([
  ['true', 1],
  ['1', 1],
  ['false', 0],
  ['0', 0],
]);
const LISTED_CHOICES = 10;

export const booleanWriter =
  (refuse: Refuse): ScalarWriter =>
  (values, tape, token) => {
    if (tape.kind(token) === BOOLEAN) values.byte(tape.bytes[tape.start(token)] === 0x74 ? 1 : 0);
    else values.byte(TRUTHS.get(tape.text(token).toLowerCase()) ?? refuse(tape, token, 'is neither true nor false'));
  };

/** Any value but a string is kept as the JSON that was written. */
export function textWriter({ choices, maxBytes = Infinity, faultOf, isJson }: Rule, refuse: Refuse): ScalarWriter {
  const allowed = choices && new Set(choices);
  const listed = choices && choices.length <= LISTED_CHOICES ? choices.join(', ') : `its ${choices?.length} values`;
  const isFree = !allowed && !faultOf && !isJson;
  return (values, tape, token) => {
    const start = tape.start(token);
    const end = tape.end(token);
    if (isFree && tape.kind(token) !== ESCAPED && end - start <= maxBytes)
      return writeSized(values, tape.bytes, start, end);
    const own = tape.wholeText(token) ?? refuse(tape, token, 'holds half of a surrogate pair');
    const text = isJson && tape.isText(token) ? JSON.stringify(own) : own;
    if (allowed?.has(text) === false) refuse(tape, token, `is none of ${listed}`);
    if (Buffer.byteLength(text) > maxBytes) refuse(tape, token, `is longer than ${maxBytes} bytes`);
    const fault = faultOf?.(text);
    return fault === undefined ? values.sizedText(text) : refuse(tape, token, fault);
  };
}

export function bytesWriter({ minBytes = 0, maxBytes = Infinity }: Rule, refuse: Refuse): ScalarWriter {
  const misfit = minBytes === maxBytes ? `is not ${maxBytes} bytes long` : `is longer than ${maxBytes} bytes`;
  return (values, tape, token) => {
    const text = tape.isText(token) ? tape.text(token) : '?';
    const bytes = Buffer.from(text, 'base64');
    // Node passes over what is not Base64.
    const canonical = bytes.toString('base64');
    if (text !== canonical && text.padEnd(canonical.length, '=') !== canonical) refuse(tape, token, 'is not Base64');
    if (bytes.length < minBytes || bytes.length > maxBytes) refuse(tape, token, misfit);
    writeSized(values, bytes);
  };
}
