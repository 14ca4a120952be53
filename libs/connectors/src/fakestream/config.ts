import { countSchema, listOf, literalSchema } from '@tidegate/job';
import * as z from 'zod';
import { lineOptions } from '../shared/line-options.ts';

export const fakeStreamSchema = z
  .strictObject({
    content: listOf(literalSchema)
      .refine((texts) => texts.length >= 1 && texts.length <= 10_000, 'expected 1 to 10,000 texts')
      .optional()
      .describe('Each row is a random one of these texts.'),
    rate: countSchema(1, 10_000_000).default(1).describe('Rows a second.'),
    tokens: countSchema(1, 1000).optional().describe('Without `content`: the random words in a row. Default 10.'),
    delimiter: z.string().max(100).optional().describe('Without `content`: between the words. Default a comma.'),
    seed: countSchema(0, 2 ** 31 - 1)
      .default(0)
      .describe('Another seed gives other rows.'),
    ...lineOptions,
  })
  .superRefine((config, context) => {
    for (const option of ['tokens', 'delimiter'] as const) {
      if (config.content && config[option] !== undefined)
        context.addIssue({ code: 'custom', path: [option], message: 'applies only to random words; remove `content`' });
    }
  });
export type FakeStreamConfig = z.output<typeof fakeStreamSchema>;
