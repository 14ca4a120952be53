import { flagSchema, TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { isPlainName } from '../hive/sql-text.ts';
import { ONE_RELATION, sourceFields } from '../sql/config.ts';
import { parseTable, type TableName } from '../sql/names.ts';
import { connectionSchema, type ImpalaConnection } from './connection.ts';

const { table, query, filter, split, incremental } = sourceFields;

export const sourceSchema = z
  .strictObject({
    connection: connectionSchema.describe("The server's address and the account."),
    table,
    query,
    filter,
    split,
    incremental,
    live: flagSchema
      .optional()
      .describe('The rows change while they are read, so the same statement counts them. Default: for a Kudu table.'),
  })
  .refine(...ONE_RELATION);

export type ImpalaSourceConfig = z.output<typeof sourceSchema>;

/** Impala keeps every name in lower case, and has no way to quote a backtick. */
export function tableNameOf(written: string, { database }: ImpalaConnection): TableName {
  const name = parseTable(written, database, (part) => part);
  if (isPlainName(name.database) && isPlainName(name.table))
    return { database: name.database.toLowerCase(), table: name.table.toLowerCase() };
  throw new TidegateError('bad_job', `"${written}" is not a name that Impala allows.`, {
    hint: 'Write database.table, in letters, digits and _.',
  });
}
