import * as z from 'zod';
import { columnRulesSchema, listOf, literalSchema, scopeSchema } from './options.ts';

const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400 } as const;

/** `90s`, `15m`, `24h` or `7d`, read as seconds. */
export const durationSchema = literalSchema
  .refine((text) => /^(0|\d{1,6}[smhd])$/.test(text), 'expected a duration such as 30s, 15m, 24h or 7d')
  .transform((text) => Number.parseInt(text) * (SECONDS_IN[text.slice(-1) as keyof typeof SECONDS_IN] ?? 0));

const statementSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { sql: value } : value),
  z.strictObject({ sql: z.string(), unguarded: z.union([z.boolean(), z.literal('if_needed')]).default(false) }),
);
export type UserStatement = z.output<typeof statementSchema>;

const checkSqlSchema = z.union(
  [
    z.string(),
    z.strictObject({
      source: z.string(),
      target: z.string(),
      tolerance: literalSchema
        .refine(
          (text) => /^\d+(\.\d+)?(e-?\d{1,2})?%?$/.test(text),
          'expected a number such as 0.01, or a share such as 0.1%',
        )
        .default('0'),
    }),
  ],
  { error: 'expected a query, or {source, target, tolerance}' },
);

/** The options that every sink takes. */
export const sinkOptionsSchema = z.strictObject({
  mode: z
    .enum(['overwrite', 'append'])
    .describe('`overwrite` replaces the rows of `scope`; `append` adds the rows once. There is no default.'),
  scope: scopeSchema.optional().describe('What an overwrite replaces: column values, ranges, or `all`.'),
  allow_empty: z.boolean().default(false).describe('Lets an empty source clear the scope.'),
  columns: columnRulesSchema.default({}).describe('Renames, omissions, constants and NULL replacements.'),
  pre_sql: listOf(statementSchema).default([]).describe('Prepares the table, or says what to replace.'),
  post_sql: listOf(statementSchema).default([]).describe('Runs as written once the rows are published and confirmed.'),
  check_sql: listOf(checkSqlSchema).default([]).describe('Your own checks. A failure keeps or restores the old rows.'),
  keep_replaced: durationSchema.prefault('24h').describe('How long replaced rows are kept.'),
});

/** Only some sinks take `upsert` and its `key`. */
export type SinkOptions = Omit<z.output<typeof sinkOptionsSchema>, 'mode'> & {
  mode: 'overwrite' | 'append' | 'upsert';
  key?: string[] | undefined;
};

export const SINK_SQL_OPTIONS = ['pre_sql', 'post_sql', 'check_sql'] as const;
