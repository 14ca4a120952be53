import { filterSchema } from '@tidegate/job';
import * as z from 'zod';
import { timestampsSchema } from './column-types.ts';
import { connectionSchema } from './connection.ts';
import { tableNameSchema } from './names.ts';

export const sourceSchema = z.strictObject({
  connection: connectionSchema.describe("The cluster's masters."),
  table: tableNameSchema.describe('The whole name of the table in Kudu, such as impala::shop.orders.'),
  filter: filterSchema.optional().describe('Which rows to read, by the values or ranges of any columns.'),
  timestamps: timestampsSchema,
  binary_columns: z.array(z.string()).optional().describe('String columns to read as bytes, since they hold no UTF-8.'),
});

export type KuduSourceConfig = z.output<typeof sourceSchema>;
