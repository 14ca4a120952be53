import { readJobDocument, type Job, type JobDocument, type StepDefinitions } from '@tidegate/job';
import { connectionsOf, documentOf, native, sectionsOf, stepsOf } from './convert/emit.ts';
import { Notes } from './convert/notes.ts';
import { readable } from './convert/open-text.ts';
import { Options } from './convert/options.ts';
import { dialectOf, outlineOf } from './convert/outline.ts';
import { SETTINGS, settingsOf } from './convert/settings.ts';
import { streamOf } from './convert/stream.ts';
import { Variables } from './convert/variables.ts';
import { refuseMissing, wire } from './convert/wiring.ts';
import { parseHocon } from './hocon/parser.ts';
import { ValueResolver } from './hocon/resolver.ts';
import type { Conversion, ConvertOptions, NativeJob } from './types.ts';
import { jobYaml } from './yaml.ts';

export interface RunOptions extends ConvertOptions {
  /** By type, for steps whose connection the resolver does not tell. */
  connections?: Record<string, unknown>;
  now?: Date;
}

const SECTION = /(?:^|[{},])[ \t]*"?(?:spark|input|output|env|source|sink)"?\s{0,200}(?:[=:]\s{0,200})?[{[]/m;
const NATIVE_SECTION = /(?:^|[{,])[ \t]*"?(?:sources|sinks)"?:/m;

/** Whether a file is for SeaTunnel or Waterdrop, and not a native job. */
export function isSeatunnelFile(text: string, fileName: string): boolean {
  if (/\.(conf|config|hocon|template)$/i.test(fileName)) return true;
  return !/\.ya?ml$/i.test(fileName) && !NATIVE_SECTION.test(text) && SECTION.test(text);
}

interface Converted {
  conversion: Conversion;
  document: JobDocument;
}

function convertFile(text: string, options: ConvertOptions, keepsOpen: boolean): Converted {
  const { fileName } = options;
  const root = parseHocon({ fileName, text }, options.include);
  const dialect = dialectOf(root);
  const notes = new Notes(fileName);
  const variables = new Variables(dialect, options, notes, keepsOpen);
  const outline = outlineOf(root, dialect, new ValueResolver(root, variables, options.maxMegabytes), {
    fileName,
    line: 1,
    column: 1,
  });
  refuseMissing(outline, dialect);

  const reading = { dialect, variables, notes };
  const settingsBlock = new Options(outline.settings, SETTINGS, reading);
  const settings = settingsOf(settingsBlock, options);
  settingsBlock.finish();
  const flow = wire(outline, reading, settings, options);
  const stream = streamOf(flow, settings);
  const live = flow.live();
  for (const { origin } of flow.nodes.filter((node) => !live.some((other) => other.origin === node.origin)))
    notes.add(origin.at, `${origin.name} is left out: no output reads its rows.`);

  const sections = sectionsOf(live);
  const params = variables.defaults();
  const hasParams = keepsOpen && Object.keys(params).length > 0;
  const { timezone, retry, title } = settings;
  const job: NativeJob = {
    ...native({ timezone, ...(hasParams && { params }), retry, stream }, settingsBlock.at),
    ...stepsOf(sections),
  };
  const conversion: Conversion = {
    dialect,
    ...(title !== undefined && { title: readable(title) }),
    job,
    yaml: jobYaml(job),
    variables: variables.list(),
    parameters: variables.parameters(),
    notes: notes.list(),
    connections: connectionsOf(sections),
  };
  return { conversion, document: documentOf(job, sections, settingsBlock) };
}

/** Throws a `TidegateError` that gives the line and column of each fault. */
export function convert(text: string, options: ConvertOptions): Conversion {
  return convertFile(text, options, true).conversion;
}

/**
 * Converts a file and validates the job, with errors at the file's own lines. Every variable needs a value. Those that
 * steps use become the job's `parameters`, so that a repeated append is recognised.
 */
export function readSeatunnelJob(
  text: string,
  options: RunOptions,
  definitions: StepDefinitions,
): { job: Job; conversion: Conversion } {
  const { conversion, document } = convertFile(text, options, false);
  const { fileName, connections, now } = options;
  const job = readJobDocument(document, { fileName, connections, now }, definitions);
  return { job: { ...job, parameters: { ...job.parameters, ...conversion.parameters } }, conversion };
}
