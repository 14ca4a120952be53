import { describeChange } from '@tidegate/job';
import type { AlertMessage, RunAlert, StreamAlert } from './raise.ts';

/** What a medium can carry. */
export interface Medium {
  maxBytes: number;
  /** Keeps text from being read as markup. */
  escape(this: void, text: string): string;
}

export interface Text {
  subject: string;
  /** It begins with the subject. */
  body: string;
}

const MAX_LINE_BYTES = 600;
const MAX_TALLY_BYTES = 300;
/** Left free for the line that counts what did not fit. */
const CLOSING_BYTES = 60;

export function clip(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes - Buffer.byteLength('…'))));
  return `${text.slice(0, read)}…`;
}

/** A line break in a name or an error must not start a header, or what looks like another alert. */
export const oneLine = (text: string): string => text.replaceAll(/[\s\p{Cc}]+/gu, ' ').trim();

export const taskNameOf = (message: AlertMessage): string => ('run' in message ? message.run : message).task.name;

export const linkOf = (message: AlertMessage, publicUrl: string): string =>
  'run' in message
    ? `${publicUrl}/run/?tenant=${message.tenant}&id=${message.run.id}`
    : `${publicUrl}/task/?tenant=${message.tenant}&name=${encodeURIComponent(message.task.name)}`;

function newsOfStream({ event, stream }: StreamAlert): string {
  return {
    failure: stream.state === 'failed' ? 'the stream has failed' : 'the stream keeps failing, and goes on trying',
    mismatch: 'a batch of the stream does not match its source',
    schema: "the stream found that its source's columns have changed",
    recovery: 'the stream has recovered',
    lag: 'the stream is lagging',
    caught_up: 'the stream has caught up',
  }[event];
}

function newsOfRun({ event, run, vanished }: RunAlert): string {
  const outcome = {
    failure: 'failed',
    mismatch: 'does not match its source',
    deadline: 'missed its deadline',
    schema: `found that its source's ${vanished?.length ? 'tables' : 'columns'} have changed`,
  }[event];
  const kind = run.kind === 'compare' ? 'comparison' : run.kind;
  return `the ${kind} of ${run.interval.label} ${outcome}`;
}

export const headlineOf = (message: AlertMessage): string =>
  oneLine(`${message.tenant}/${taskNameOf(message)}: ${'run' in message ? newsOfRun(message) : newsOfStream(message)}`);

/** How far something is that is late. */
function standingOf(message: AlertMessage): string[] {
  if ('run' in message) {
    const { status, waitingFor } = message.run;
    return message.event === 'deadline' ? [`Status: ${status}${waitingFor ? ` (${waitingFor})` : ''}`] : [];
  }
  if (message.event !== 'lag') return [];
  const { state, lag } = message.stream;
  const figures = [
    [lag.rows, 'records'],
    [lag.bytes, 'bytes'],
    [lag.seconds, 'seconds'],
  ].filter(([figure]) => figure);
  return [`State: ${state.replace('_', ' ')}`, ...figures.map(([figure, unit]) => `Behind by ${figure} ${unit}`)];
}

function detailsOf(message: AlertMessage): string[] {
  const { mismatches, changes = [], vanished = [] } = message;
  const { error } = 'run' in message ? message.run : message.stream;
  const figures = mismatches.map(
    ({ sink, name, source, target }) => `${sink}, ${name}: source ${source}, target ${target}`,
  );
  return [
    ...standingOf(message),
    ...(error ? [`Error: ${error.message}`, `Remedy: ${error.hint}`] : []),
    ...figures,
    ...vanished.map((table) => `${table} is no longer in the source, or the account may no longer read it`),
    ...changes.map((change) => `${change.source}: ${describeChange(change)} (${change.outcome})`),
  ];
}

/** Details give way, so that the link is always whole. */
function entryOf(message: AlertMessage, publicUrl: string, { maxBytes, escape }: Medium): string {
  const link = escape(linkOf(message, publicUrl));
  const lines = [headlineOf(message), ...detailsOf(message)].map((line) => clip(escape(oneLine(line)), MAX_LINE_BYTES));
  return `${clip(lines.join('\n'), maxBytes - Buffer.byteLength(link) - 1)}\n${link}`;
}

function tallyOf(messages: AlertMessage[]): string {
  const counts = new Map<string, number>();
  for (const name of messages.map(taskNameOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return clip(oneLine([...counts].map(([task, count]) => `${task} (${count})`).join(', ')), MAX_TALLY_BYTES);
}

/** One text for a tenant's alerts: as many in full as fit, and a count of the others. */
export function digestOf(messages: [AlertMessage, ...AlertMessage[]], publicUrl: string, medium: Medium): Text {
  const [first] = messages;
  const isAlone = messages.length === 1;
  const subject = `[Tidegate] ${isAlone ? headlineOf(first) : `${messages.length} alerts in ${first.tenant}: ${tallyOf(messages)}`}`;
  const opening = isAlone ? '[Tidegate] ' : `${medium.escape(subject)}\n\n`;
  const room = medium.maxBytes - Buffer.byteLength(opening) - CLOSING_BYTES;
  const entries: string[] = [];
  for (const message of messages) {
    const entry = entryOf(message, publicUrl, { ...medium, maxBytes: room });
    if (Buffer.byteLength([...entries, entry].join('\n\n')) > room) break;
    entries.push(entry);
  }
  const others = messages.length - entries.length;
  if (others > 0) entries.push(`And ${others} more. See the tenant's runs.`);
  return { subject, body: opening + entries.join('\n\n') };
}

export function testTextOf(tenant: string, channel: string): Text {
  const subject = `[Tidegate] A test of the channel ${channel} in ${tenant}`;
  return { subject, body: `${subject}\nIts alerts will arrive here.` };
}
