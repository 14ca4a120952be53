import { Injectable } from '@nestjs/common';
import { TidegateError } from '@tidegate/job';
import type { StepConnection } from '@tidegate/seatunnel';
import pLimit from 'p-limit';
import type { Caller } from '../auth/caller.ts';
import { Database, type Work } from '../database/database.ts';
import { DatasourcesService } from '../datasources/datasources.service.ts';
import { ApiError, badRequest, conflict } from '../http/errors.ts';
import { Perimeter } from '../secrets/perimeter.ts';
import { lockDefinitions } from '../tasks/find-task.ts';
import { saveTask } from '../tasks/save-task.ts';
import { definitionOf, versionOf } from '../tasks/task-job.ts';
import { attempt } from './attempt.ts';
import { Binder, freeName, INCOMPLETE } from './binder.ts';
import type { FileReport, Import, ImportReport, UploadedFile, VariableReport } from './imports.schemas.ts';
import { mentions, readUpload, refuseOversized, secretsNamedIn, variablesIn, type Upload } from './read-upload.ts';
import { isEndless, taskText } from './task-text.ts';

const MAX_REPORT_MEGABYTES = 8;
/** All imports take turns, file by file, so they hold one of the database's connections however many there are. */
const inTurn = pLimit(1);

interface Batch {
  caller: Caller;
  request: Import;
  binder: Binder;
  variables: Map<string, VariableReport>;
}

function nameOf({ name }: UploadedFile): string {
  const stem = name.replace(/^.*[/\\]/, '').replace(/(\.(conf|config|hocon|json|template))+$/i, '');
  return Array.from(stem.match(/[\p{L}\p{M}\p{Nd}._]+/gu)?.join('-') ?? 'job')
    .slice(0, 90)
    .join('');
}

function countVariables({ variables }: Batch, text: string, used: { name: string }[]): void {
  const secrets = secretsNamedIn(text);
  for (const name of new Set(used.map((use) => use.name))) {
    const { isSecret = false, files = 0 } = variables.get(name) ?? {};
    variables.set(name, {
      name,
      isSecret: isSecret || secrets.has(name),
      files: files + 1,
    });
  }
}

function readAndCount(batch: Batch, file: UploadedFile): Upload {
  try {
    const upload = readUpload(file, batch.request);
    countVariables(batch, file.text, upload.conversion.variables);
    return upload;
  } catch (error) {
    // A value may mend the file, or be what broke it.
    const matters = ({ name }: { name: string }): boolean =>
      error instanceof ApiError || Object.hasOwn(batch.request.variables, name);
    countVariables(batch, file.text, variablesIn(file.text).filter(matters));
    throw error;
  }
}

/** Fills in `report` as it goes, so that a refusal keeps what was learnt before it. */
async function importFile(
  work: Work,
  batch: Batch,
  file: UploadedFile,
  report: FileReport,
): Promise<'created' | 'unchanged'> {
  const { caller, request, binder } = batch;
  refuseOversized(file);
  const {
    conversion: { job, connections, dialect },
    notes,
    missing,
  } = readAndCount(batch, file);
  Object.assign(report, { dialect, notes });
  const isSettled = (link: StepConnection): boolean => !missing.some((name) => mentions([link.connection], name));
  const bind = binder.plan(job, connections.filter(isSettled));
  if (missing.length > 0)
    throw new ApiError(
      400,
      INCOMPLETE,
      `no value for ${missing.map((name) => `\${${name}}`).join(', ')}`,
      'Give a default, such as ${dt} for the day that a run loads.',
    );

  const timing = !isEndless(job) && { interval: request.interval };
  const settings = { name: report.task, description: `Imported from ${file.name}.`, ...timing };
  const text = taskText(settings, await bind(work));
  report.definition = text;
  const definition = definitionOf(text);
  const existing = await work.db.task.findFirst({
    where: { ...caller.access.filter('read Task'), liveName: report.task },
  });
  if (existing && (await versionOf(work.db, existing.id, existing.version)).definition === text) return 'unchanged';
  await saveTask(work, caller, definition, {});
  return 'created';
}

async function reportOn(
  { name }: UploadedFile,
  task: string,
  fill: (report: FileReport) => Promise<FileReport['outcome']>,
): Promise<FileReport> {
  const report: FileReport = {
    name,
    task,
    outcome: 'refused',
    dialect: null,
    notes: [],
    problem: null,
    definition: null,
  };
  try {
    report.outcome = await fill(report);
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof TidegateError)) throw error;
    const { code, message, hint } = error;
    Object.assign(report, { outcome: code === INCOMPLETE ? INCOMPLETE : 'refused', problem: { code, message, hint } });
  }
  return report;
}

/** Makes tasks of SeaTunnel files. A file that is refused does not hold the others back, and no task is replaced. */
@Injectable()
export class ImportsService {
  constructor(
    private readonly database: Database,
    private readonly datasources: DatasourcesService,
    private readonly perimeter: Perimeter,
  ) {}

  import(caller: Caller, request: Import): Promise<ImportReport> {
    return this.goThrough(caller, request);
  }

  /** Takes the same steps, and takes each file's back. It ends early once nobody waits for it. */
  preview(caller: Caller, request: Import, wanted: AbortSignal): Promise<ImportReport> {
    return this.goThrough(caller, request, wanted);
  }

  private async goThrough(caller: Caller, request: Import, wanted?: AbortSignal): Promise<ImportReport> {
    const isPreview = wanted !== undefined;
    const { database, datasources, perimeter } = this;
    const stored = await database.inTenant(caller, ({ db }) => db.datasource.findMany({ orderBy: { name: 'asc' } }));
    const binder = new Binder({ caller, datasources, perimeter, stored, chosen: request.bindings });
    const batch = { caller, request, binder, variables: new Map<string, VariableReport>() };
    const [files, names]: [FileReport[], Set<string>] = [[], new Set()];
    let size = 0;
    for (const file of request.files) {
      if (wanted?.aborted) break;
      const task = file.task ?? freeName([nameOf(file)], (name) => names.has(name));
      const report = await reportOn(file, task, async (filled) => {
        if (size > MAX_REPORT_MEGABYTES * 2 ** 20)
          throw badRequest(`the files before it make more than ${MAX_REPORT_MEGABYTES} MB`, 'Import it apart.');
        // A transaction for each file, so that the tenant's launches and edits wait for one file at most.
        const outcome = await inTurn(() =>
          database.inTenant(caller, async (work) => {
            if (!isPreview) await lockDefinitions(work.db, caller);
            return attempt(work, isPreview, async (inner) => {
              const result = await importFile(inner, batch, file, filled);
              if (names.has(task)) throw conflict(`another file becomes the task "${task}"`, 'Choose another name.');
              return result;
            });
          }),
        );
        return isPreview && outcome === 'created' ? 'ready' : outcome;
      });
      files.push(report);
      names.add(task);
      size += JSON.stringify(report).length;
    }
    if (!isPreview) {
      const outcomes = files.map(({ name, task, outcome, problem }) => ({ name, task, outcome, code: problem?.code }));
      await database.inTenant(caller, async ({ audit }) =>
        audit({ action: 'task.imported', details: { files: outcomes } }),
      );
    }
    return { files, connections: binder.report(), variables: [...batch.variables.values()] };
  }
}
