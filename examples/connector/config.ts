import { countSchema } from '@tidegate/job';
import * as z from 'zod';

const columnSchema = z.strictObject({
  name: z.string().min(1).describe("The column's name."),
  width: countSchema(1, 10_000).describe('Its characters in a line. Spaces alone are NULL.'),
  type: z.enum(['string', 'bigint', 'date']).default('string').describe('What its text must be.'),
});

export const fixedWidthSchema = z.strictObject({
  path: z.string().min(1).describe('A local file in UTF-8, whose last line is TOTAL and the number of rows.'),
  columns: z.array(columnSchema).min(1).describe('The fields of a line, from left to right.'),
});
export type FixedWidthConfig = z.output<typeof fixedWidthSchema>;
