import { countSchema } from '@tidegate/job';
import { recordOptions } from '../records/config.ts';

/** The options of a source whose records are lines. */
export const lineOptions = {
  ...recordOptions,
  format: recordOptions.format.default('lines').describe(recordOptions.format.description ?? ''),
};

export const maxLineSchema = countSchema(1, 16_000_000)
  .default(1_000_000)
  .describe('A line of more bytes is a bad record.');
