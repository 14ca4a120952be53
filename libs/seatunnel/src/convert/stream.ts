// What changes in a job once one of its sources never ends.
import type { NativeJob } from '../types.ts';
import type { Flow, Node } from './flow.ts';
import { hasTime } from './open-text.ts';
import type { Settings } from './settings.ts';

const USUAL_SECONDS = '5';
export const TRIGGER = 'trigger_type';

const readersOf = (flow: Flow, node: Node): Node[] =>
  flow.live().filter(({ input, reads }) => input === node || reads.includes(node));

/**
 * Spark inferred the types of a `json` filter from each batch alone. Where its rows go straight to one table, the
 * source reads them with that table's types instead, so that a batch which lacks a key is like any other.
 */
function typeByTarget(flow: Flow, source: Node): void {
  const line: Node[] = [];
  for (let [next, other] = readersOf(flow, source); next && !other; [next, other] = readersOf(flow, next))
    line.push(next);
  const at = line.findIndex(({ origin }) => origin !== source.origin);
  const [json, ...rest] = at < 0 ? [] : line.slice(at);
  const [first, sink] = [rest[0], rest.at(-1)];
  const isPlain = json?.step.type === 'json' && json.step['replace_row'] && json.step['sample'] === undefined;
  const isDirect =
    sink?.section === 'sinks' && sink.step['table'] && rest.every(({ origin }) => origin === sink.origin);
  const hasRecords = ['kafka', 'socket', 'fakestream'].includes(source.step.type) && !source.step['encoding'];
  if (!isPlain || !isDirect || !hasRecords || !first) return;
  Object.assign(source.step, { format: 'json', metadata: undefined });
  first.input = source;
  flow.remove(line.slice(0, at + 1));
  json.origin.note(
    'source_field',
    'Records are read with the types of the table. One that does not fit them ends the stream, unless the input has bad_records = skip.',
  );
}

function fitToBatches({ step, origin }: Node): void {
  if (origin.fixed(TRIGGER)?.toLowerCase() === 'onetime')
    origin.refuse(
      TRIGGER,
      'the job ended after one batch, and a stream never does',
      'Remove it and convert the file. Then give the source until: caught_up, and remove stream.',
    );
  if (origin.has('custom_sql') && origin.text('data_save_mode') === 'custom')
    origin.refuse('custom_sql', 'in a stream, it would run with every batch', 'Run it ahead of the launch.');
  if (step['require_empty'])
    origin.refuse(
      origin.has('data_save_mode') ? 'data_save_mode' : 'save_mode',
      'the table is no longer empty after the first batch',
      'Let the output append.',
    );
  if (step.type !== 'file') return;
  // A position belongs to a folder, so a restart on another day would lose it.
  if (hasTime(String(step['path'])))
    origin.refuse(
      'path',
      'a stream adds to one folder, so its name cannot hold the time',
      'Take the time out. For a folder for each day, name a column with the day in partition_by.',
    );
  if (step['if_exists'] !== 'fail') return;
  Object.assign(step, { mode: 'append', scope: undefined, if_exists: undefined, allow_empty: undefined });
  origin.note('path', 'Every batch adds files to this one folder.');
}

/** The job's `stream`, if it is one. */
export function streamOf(flow: Flow, settings: Settings): NativeJob['stream'] {
  const source = flow.live().find(({ isEndless }) => isEndless);
  if (!source) return undefined;
  typeByTarget(flow, source);
  for (const sink of flow.nodes) if (sink.section === 'sinks') fitToBatches(sink);
  return { every: `${settings.batchSeconds() ?? USUAL_SECONDS}s` };
}
