import { countSchema } from '@tidegate/job';
import * as z from 'zod';
import { lineOptions, maxLineSchema } from '../shared/line-options.ts';
import { urlOrFields } from '../shared/url-or-fields.ts';

const hostSchema = z.string().regex(/^(?:[\w.-]+|\[[\da-fA-F:.]+\])$/, 'expected one host name or address');
const portSchema = countSchema(1, 65_535);
const addressSchema = z.strictObject({
  host: hostSchema.describe("The server's name or address."),
  port: portSchema.describe("The server's port."),
});
export type SocketAddress = z.output<typeof addressSchema>;

function addressOf(url: string): unknown {
  const [, host, port] = /^tcp:\/\/([^/@]+):(\d+)\/?$/.exec(url) ?? [];
  if (host === undefined) throw new Error('not a TCP address');
  return { host, port };
}

export const connectionSchema = urlOrFields(addressSchema, addressOf, 'tcp://host:port');

export const socketSchema = z
  .strictObject({
    connection: connectionSchema.optional().describe('The server, as tcp://host:port.'),
    host: hostSchema.optional().describe("Without `connection`: the server's name or address. Default localhost."),
    port: portSchema.optional().describe("Without `connection`: the server's port."),
    spool_megabytes: countSchema(1, 100_000)
      .default(1024)
      .describe('Reading pauses while so many megabytes wait on the disk.'),
    max_line_bytes: maxLineSchema,
    ...lineOptions,
  })
  .superRefine((config, context) => {
    const refuse = (option: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [option], message });
    if (!config.connection && config.port === undefined) refuse('port', 'is required, unless there is a `connection`');
    // On a server, the datasource alone says which host is read.
    for (const option of ['host', 'port'] as const)
      if (config.connection && config[option] !== undefined) refuse(option, 'cannot be combined with `connection`');
  });
export type SocketConfig = z.output<typeof socketSchema>;

export const serverOf = ({ connection, host = 'localhost', port = 0 }: SocketConfig): SocketAddress =>
  connection ?? { host, port };
export const urlOf = ({ host, port }: SocketAddress): string => `tcp://${host}:${port}`;
