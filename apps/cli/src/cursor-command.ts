import { tmpdir } from 'node:os';
import { connectors } from '@tidegate/connectors';
import {
  cursorMemorySchema,
  FolderJournal,
  previewJob,
  previewTables,
  resetCursors,
  type CursorMemory,
  type CursorNames,
  type MemoryKey,
} from '@tidegate/engine';
import { hasTables, newRunId, TidegateError, type Job } from '@tidegate/job';
import { stateFolder, type JobFlags } from './commands.ts';
import { loadJob } from './load-job.ts';
import { renderTable } from './output/text.ts';

export interface CursorFlags extends JobFlags {
  reset?: boolean;
  to?: string;
  target?: string;
}

const HEADER = ['target', 'source', 'column', 'cursor', 'saved'];

/** Where a sink keeps later cursors than the state folder, those count. */
async function cursorsOf(
  journal: FolderJournal,
  job: string,
  own: ReadonlyMap<string, CursorNames>,
): Promise<{ key: MemoryKey; memory: CursorMemory }[]> {
  const memories = new Map(
    (await journal.memories(job))
      .filter(({ key }) => key.kind === 'cursor')
      .map(({ key, value }) => [key.resource, cursorMemorySchema.parse(value)]),
  );
  for (const { resource, later } of own.values()) if (later) memories.set(resource, later);
  return [...memories]
    .map(([resource, memory]) => ({ key: { kind: 'cursor' as const, job, resource }, memory }))
    .filter(({ memory }) => memory.cursors.length > 0);
}

/** By target. Other parameters, or another file of the same name, keep their cursors under this name too. */
async function ownCursors(job: Job, journal: FolderJournal): Promise<Map<string, CursorNames>> {
  const options = { connectors, workRoot: tmpdir(), journal };
  const { sources } = await (hasTables(job) ? previewTables(job, options, Infinity) : previewJob(job, options));
  const named = sources.flatMap(({ sinks }) => sinks.flatMap(({ cursors }) => cursors ?? []));
  return new Map(named.map((own) => [own.resource, own]));
}

/** Under the target's lock, so that a run in flight is either over or overtaken. */
async function reset(
  journal: FolderJournal,
  key: MemoryKey,
  to: string | null,
  { subjects, later }: CursorNames,
): Promise<void> {
  const runId = newRunId();
  const leave = await journal.enter(runId);
  try {
    const release = await journal.lock(key.resource, runId, new AbortController().signal);
    const memory = later ?? cursorMemorySchema.parse(await journal.recall(key));
    await journal.remember(key, resetCursors(memory, to, runId, subjects));
    await release();
  } finally {
    await leave();
  }
}

export async function cursorCommand(file: string, flags: CursorFlags): Promise<number> {
  const job = await loadJob(file, flags);
  const { name } = job;
  const journal = new FolderJournal(stateFolder(flags));
  const resets = flags.reset === true || flags.to !== undefined;
  const keepsCursors = connectors.sinks.some(
    ({ type, capabilities }) => capabilities.keepsCursors && job.sinks.some((sink) => sink.type === type),
  );
  const own = resets || keepsCursors ? await ownCursors(job, journal) : new Map<string, CursorNames>();
  const chosen = async (): ReturnType<typeof cursorsOf> =>
    (await cursorsOf(journal, name, own)).filter(({ memory }) => (flags.target ?? memory.target) === memory.target);
  if (resets) {
    const found = (await chosen()).flatMap(({ key, memory }) => {
      const names = own.get(key.resource);
      return names && memory.cursors.some(({ subject }) => names.subjects.includes(subject)) ? [{ key, names }] : [];
    });
    if (found.length === 0) {
      throw new TidegateError('bad_usage', `${name} has no cursor${flags.target ? ` for ${flags.target}` : ''}`, {
        hint: 'Pass the parameters and the --state folder of its runs. A first run begins at the `start` of its source, or of `incremental`.',
      });
    }
    for (const { key, names } of found) {
      await reset(journal, key, flags.to ?? null, names);
      own.delete(key.resource);
    }
  }
  const cursors = (await chosen()).flatMap(({ memory: { target, cursors: own } }) =>
    own.map(({ source, column, value, savedAt }) => ({ target, source, column, value, savedAt })),
  );
  const rows = cursors.map((cursor) => Object.values(cursor).map((cell) => cell ?? 'none yet'));
  if (flags.json) process.stdout.write(`${JSON.stringify({ job: name, cursors })}\n`);
  else if (rows.length > 0) process.stdout.write(renderTable(process.stdout, HEADER, rows));
  else process.stdout.write('The job has no cursor, so its next run reads from the beginning, or from its `start`.\n');
  return 0;
}
