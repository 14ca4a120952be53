import * as z from 'zod';

/** A value as the user wrote it. It stays text until the column's type gives it a meaning. */
export const literalSchema = z
  .union([z.string(), z.number(), z.boolean()], { error: 'expected text, a number, true or false' })
  .transform(String);

/** Undefined for a name that is no zone's. */
function zoneNamed(written: string): string | undefined {
  if (written === 'UTC') return written; // Intl takes 20 ms to wake up.
  if (!/^[A-Za-z]/.test(written)) return undefined;
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: written }).resolvedOptions();
    // Intl answers an alias, such as Asia/Kolkata, with another name. One that looks well spelled is kept.
    const isAlias = timeZone.toLowerCase() !== written.toLowerCase();
    return isAlias && !/(^|[/_])[a-z]|^[A-Z]{3,}\//.test(written) ? written : timeZone;
  } catch {
    return undefined;
  }
}

/** Intl takes a name in any case, but ClickHouse and Java do not, so the case is put right. */
export const timezoneSchema = z
  .string()
  .overwrite((written) => zoneNamed(written) ?? written)
  .refine((zone) => zoneNamed(zone) !== undefined, { error: 'expected a time zone name such as Asia/Shanghai or UTC' });

const rangeSchema = z.strictObject({ from: literalSchema, to: literalSchema });

/** One value, NULL, any of several values, or a range that includes `from` and excludes `to`. */
export const conditionSchema = z.union([literalSchema, z.null(), z.array(literalSchema).min(1), rangeSchema], {
  error: 'expected a value, a list of values or {from, to}',
});
export type Condition = z.output<typeof conditionSchema>;

/** Conditions by column name; a row must meet all of them. */
export const filterSchema = z.record(z.string(), conditionSchema);
export type Filter = z.output<typeof filterSchema>;

export const scopeSchema = z.union(
  [z.literal('all'), filterSchema.refine((filter) => Object.keys(filter).length > 0, 'name a column, or write `all`')],
  { error: 'expected `all`, or column values such as {dt: 2026-01-01}' },
);
export type Scope = z.output<typeof scopeSchema>;

/** What a source column holds for a bitmap or another aggregate state: its ids, Roaring bytes, or the state's bytes. */
export const ENCODINGS = ['ids', 'roaring', 'state'] as const;
export type Encoding = (typeof ENCODINGS)[number];

export const columnRulesSchema = z.record(
  z.string(),
  z
    .strictObject({
      from: z.string().optional().describe('The source column that fills this one.'),
      value: literalSchema.nullable().optional().describe('A constant for every row.'),
      if_null: literalSchema.optional().describe('Stored in place of NULL.'),
      encoding: z.enum(ENCODINGS).optional().describe('What the source holds for a bitmap or another aggregate state.'),
      omit: z.literal(true).optional().describe('Leaves this column out of the load.'),
    })
    .refine(
      (rule) =>
        Object.keys(rule).length === 1 || (Object.keys(rule).length > 1 && rule.value === undefined && !rule.omit),
      { error: 'give value, omit, or any of from, if_null and encoding' },
    ),
);
export type ColumnRules = z.output<typeof columnRulesSchema>;

/** One item or a list of them, always read as a list. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item));
}

/** True or false, which may arrive as text from a parameter. */
export const flagSchema = z.preprocess(
  (value) => (value === 'true' || value === 'false' ? value === 'true' : value),
  z.boolean(),
);

/** A whole number, which may arrive as text from a parameter. */
export function countSchema(min: number, max: number): z.ZodType<number> {
  return z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int().min(min).max(max),
  );
}
