import { TidegateError } from '@tidegate/job';
import { intervalParameters } from '@tidegate/job/task';
import { convert, type Conversion } from '@tidegate/seatunnel';
import { ApiError, badRequest } from '../http/errors.ts';
import { INCOMPLETE } from './binder.ts';
import type { FileReport, Import, UploadedFile } from './imports.schemas.ts';

// A file is converted without a pause, and other requests wait for that.
const MAX_FILE_KILOBYTES = 100;
const MAX_GROWN_MEGABYTES = 0.3;
const MAX_VARIABLES = 200;

const PLACEHOLDER = /\$[{[]/;
/** What SQL takes as a parameter, in quotes or outside them. */
const PLAIN = /^[\p{L}\d_.:/-]*$/u;
const EPOCH = new Date(0);
const BUILT_IN = Object.keys(
  intervalParameters({ timezone: 'UTC', interval: '1d' }, { start: EPOCH, end: EPOCH }, EPOCH),
);

type Value = [name: string, value: string];

export interface Upload {
  conversion: Conversion;
  notes: FileReport['notes'];
  /** Variables that have no value yet. */
  missing: string[];
}

/** Looks at the text alone, so that it serves for a file that converts only once it has values. */
export function variablesIn(text: string): { name: string; isSecret: boolean }[] {
  const uses = text.replaceAll(/^[ \t]*(?:#|\/\/).*$/gm, '').matchAll(/\$\{\??([\p{L}\d_.-]{1,100})(?=[}:])/gu);
  return [...uses].map(({ 1: name = '', index, input }) => ({
    name,
    isSecret: /(password|\bpwd|jaas\.config|secret[\w.]*)"?\s*[=:][^\n=:,]*$/i.test(
      input.slice(Math.max(0, index - 100), index),
    ),
  }));
}

export const secretsNamedIn = (text: string): Set<string> =>
  new Set(variablesIn(text).flatMap(({ name, isSecret }) => (isSecret ? [name] : [])));

export const mentions = (value: unknown, name: string): boolean => JSON.stringify(value).includes(`\${${name}}`);

const isInConnection = ({ connections }: Conversion, name: string): boolean =>
  connections.some(({ connection }) => mentions([connection], name));

export function refuseOversized({ text }: UploadedFile): void {
  const hint = 'Turn it into a job with tidegate convert, and make a task of that.';
  if (Buffer.byteLength(text) > MAX_FILE_KILOBYTES * 1024)
    throw badRequest(`the file is larger than ${MAX_FILE_KILOBYTES} KB`, hint);
  if (new Set(text.match(/\$\{[^{}]*\}/g)).size > MAX_VARIABLES)
    throw badRequest(`the file has more than ${MAX_VARIABLES} variables`, hint);
}

/** The converter's own remedy for a variable that cannot stay open is a flag of the command. */
function inImportTerms(error: unknown): unknown {
  if (!(error instanceof TidegateError) || !/ -i \S+=VALUE/.test(error.hint)) return error;
  return new ApiError(400, INCOMPLETE, error.message, 'Give the variable a constant as its default.');
}

/** The file gets no environment, and includes no other file. */
function converted(
  { name: fileName, text }: UploadedFile,
  { timezone, variables }: Import,
  secrets: Set<string>,
): Conversion {
  const constants = Object.entries(variables).filter(([name, value]) => secrets.has(name) || !PLACEHOLDER.test(value));
  const convertWith = (values: Value[]): Conversion =>
    convert(text, { fileName, timezone, variables: Object.fromEntries(values), maxMegabytes: MAX_GROWN_MEGABYTES });
  let written = constants.filter(([name, value]) => secrets.has(name) || BUILT_IN.includes(name) || !PLAIN.test(value));
  let first: Conversion;
  try {
    first = convertWith(written);
  } catch (error) {
    // Some options, such as a file's format, decide what the job looks like.
    if (!(error instanceof TidegateError) || written.length === constants.length) throw error;
    written = constants;
    first = convertWith(written);
  }
  const values = [...Object.entries(first.job.params ?? {}), ...constants];
  const addresses = values.filter(([name]) => isInConnection(first, name));
  return addresses.length === 0 ? first : convertWith([...addresses, ...written]);
}

/**
 * A value becomes the default of a parameter where it can. It is written into the job if it belongs to a connection,
 * is a piece of SQL, or would fix a built-in parameter.
 */
export function readUpload(file: UploadedFile, request: Import): Upload {
  const secrets = secretsNamedIn(file.text);
  let conversion: Conversion;
  try {
    conversion = converted(file, request, secrets);
  } catch (error) {
    throw inImportTerms(error);
  }
  const { timezone, params, ...steps } = conversion.job;
  const values = new Map([...Object.entries(params ?? {}), ...Object.entries(request.variables)]);
  // An open password is left out: a stored datasource brings its own.
  const named = (origin: string): string[] =>
    conversion.variables.flatMap(({ name, from }) => (from === origin && !secrets.has(name) ? [name] : []));
  const missing = named('open').filter((name) => !values.has(name) || isInConnection(conversion, name));
  const defaults = [...values].filter(([name]) => named('open').includes(name) && !missing.includes(name));
  const fixed = named('given').map((name) => ({
    line: null,
    message: `The value of \${${name}} is fixed by the import, so every run uses it.`,
  }));
  const job = { timezone, ...(defaults.length > 0 && { params: Object.fromEntries(defaults) }), ...steps };
  return { conversion: { ...conversion, job }, notes: [...conversion.notes, ...fixed], missing };
}
