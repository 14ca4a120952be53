import { durationSchema, listOf } from '@tidegate/job';
import * as z from 'zod';
import { checkPlace, placeOptions } from '../files/connection.ts';
import { lineOptions, maxLineSchema } from '../shared/line-options.ts';

const isLocal = (path: string): boolean => !/^(?!file:)[a-z][a-z\d+.-]*:\/\//i.test(path);
const LOCAL_ONLY = 'tail reads only local files; for HDFS or S3, use a file source with `follow: true`';

const pathsSchema = listOf(
  z
    .string()
    .min(1)
    .max(1000)
    .refine(isLocal, LOCAL_ONLY)
    .refine((path) => !path.includes('**'), 'a wildcard covers one name; write logs/*/*.log for a level of folders'),
).refine((paths) => paths.length <= 100, 'expected at most 100 paths');

export const tailSchema = z
  .strictObject({
    connection: placeOptions.connection,
    path: pathsSchema
      .refine((paths) => paths.length > 0, 'name a file')
      .describe('The files to follow: one path or a list, with or without wildcards.'),
    start: z
      .enum(['beginning', 'end'])
      .default('beginning')
      .describe('Where the first run begins in the files that exist by then.'),
    until: z.literal('caught_up').optional().describe('Reads the lines that are there and ends, as a batch job.'),
    rotated: pathsSchema
      .optional()
      .describe('Wildcards for the rotated files. By default, those beside a file whose names add a number or a date.'),
    rotate_wait: durationSchema
      .prefault('30s')
      .describe('A rotated or deleted file is finished once nothing has been written to it for so long.'),
    on_loss: z
      .enum(['fail', 'continue'])
      .default('fail')
      .describe('Where unread lines are gone for good: stop, or note it and go on.'),
    max_line_bytes: maxLineSchema,
    machine: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe('Names the disk that the position belongs to. Default the host name.'),
    ...lineOptions,
  })
  .superRefine(({ connection, path, rotated = [] }, context) => {
    if (connection && !isLocal(connection.root))
      context.addIssue({ code: 'custom', path: ['connection'], message: LOCAL_ONLY });
    for (const one of [...path, ...rotated]) checkPlace({ connection, path: one }, context);
  });
export type TailConfig = z.output<typeof tailSchema>;
