// A stream adds to one folder all day. Listing that for every batch would cost more with each file.
import type { Columns } from './columns.ts';
import type { FileSinkConfig } from './config.ts';
import type { Target } from './target.ts';

const TRUSTED_MS = 3_600_000;

/** By folder: what this process last found fit to add to it, and when. */
const surveys = new Map<string, { files: string; at: number }>();

const folderOf = ({ store, folder }: Target): string => store.identity + folder;
const filesOf = ({ format, header }: FileSinkConfig, { keys, fields }: Columns): string =>
  JSON.stringify([format, header, keys, fields]);

/** Whether a batch of a stream has lately looked through the folder. */
export const isSurveyed = (target: Target): boolean =>
  target.context.stream !== undefined && Date.now() - (surveys.get(folderOf(target))?.at ?? 0) < TRUSTED_MS;

/** The same, for files like these. */
export const isSurveyedFor = (target: Target, config: FileSinkConfig, columns: Columns): boolean =>
  isSurveyed(target) && surveys.get(folderOf(target))?.files === filesOf(config, columns);

export function noteSurvey(target: Target, config: FileSinkConfig, columns: Columns): void {
  if (!target.context.stream) return;
  for (const [folder, { at }] of surveys) if (Date.now() - at >= TRUSTED_MS) surveys.delete(folder);
  surveys.set(folderOf(target), { files: filesOf(config, columns), at: Date.now() });
}
