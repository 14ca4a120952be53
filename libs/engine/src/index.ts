export type { CursorNames } from './changes/preview.ts';
export * from './contract/index.ts';
export { FolderJournal } from './journal/folder-journal.ts';
export {
  entrySchema,
  isUnfinished,
  publicationSchema,
  type Doubt,
  type Entry,
  type Journal,
  type ProcessJournal,
  type PublicationRecord,
} from './journal/journal.ts';
export { cursorMemorySchema, resetCursors, type CursorMemory, type MemoryKey } from './journal/memory.ts';
export { answerCall, type AnswerOptions } from './relay/answer.ts';
export { isReadCall } from './relay/messages.ts';
export { browse } from './run/browse.ts';
export { checkAgain, type CheckOptions } from './run/check-again.ts';
export type { RunEvent, RunOptions, StepOptions } from './run/options.ts';
export { missingInput, previewJob, type LookOptions, type Preview } from './run/preview-job.ts';
export { previewRows } from './run/preview-rows.ts';
export { rollBackObstacle, rollBackRun, type PublishedLoad } from './run/roll-back.ts';
export { retryDelay, refusedReport, runJob } from './run/run-job.ts';
export type { RunPlan } from './run/run-plan.ts';
export { cleanUpLateSplit, cleanUpRun, finishRun, planRun, recoverTables, stageSplit } from './run/steps.ts';
export { sweepWorkFolders } from './run/work-folder.ts';
export type { StreamEnd, StreamEvent, StreamRunOptions } from './stream/options.ts';
export { runStream } from './stream/run-stream.ts';
export type { PlannedTable } from './tables/planned-table.ts';
export { prepareTables } from './tables/prepare.ts';
export { previewTables, type TablesPreview } from './tables/preview-tables.ts';
export { runTables, type TablesOptions } from './tables/run-tables.ts';
export type { Survey, SurveyOptions } from './tables/survey.ts';
