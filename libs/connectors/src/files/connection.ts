import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { accountOptions, checkAccount } from '../kerberos/options.ts';
import { parseLocation, staysBelowRoot } from './location.ts';

/** A parameter's value arrives as text. */
export const flagSchema = z.preprocess(
  (value) => (value === 'true' ? true : value === 'false' ? false : value),
  z.boolean(),
);

const webhdfsSchema = z
  .string()
  .optional()
  .describe("For an hdfs:// path: the NameNodes' HTTP addresses, as user@h1:p1,h2:p2.");

const s3Options = {
  endpoint: z
    .string()
    .refine(
      (url) => /^https?:\/\/[^/@?#]+\/?$/.test(url) && URL.canParse(url),
      'expected https://host or http://host:port, with no account or path',
    )
    .optional()
    .describe("S3: the server's URL. Default Amazon's."),
  region: z
    .string()
    .regex(/^[a-z\d]+(-[a-z\d]+)*$/i, 'expected a name such as eu-west-1')
    .optional()
    .describe("S3: the bucket's region. Default us-east-1."),
  access_key: z
    .string()
    .regex(/^[!-~]+$/, 'expected ASCII with no spaces')
    .optional()
    .describe('S3: the id of the access key. Without one, requests are anonymous.'),
  password: z.string().optional().describe('S3: the secret of the access key.'),
  path_style: flagSchema
    .optional()
    .describe('S3: names the bucket in the path, not in the host. Default true with an `endpoint`.'),
};

export const fileConnectionSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { root: value } : value),
  z
    .strictObject({
      root: z.string().min(1).describe('A folder: local, file://, webhdfs://, swebhdfs://, hdfs:// or s3://.'),
      webhdfs: webhdfsSchema,
      ...accountOptions,
      ...s3Options,
    })
    .superRefine(checkAccount)
    .superRefine((connection, context) => {
      try {
        const { bucket, hdfs } = parseLocation(connection.root, connection.webhdfs);
        for (const [option, value] of Object.entries(connection)) {
          if (bucket === undefined && option in s3Options && value)
            context.addIssue({ code: 'custom', path: [option], message: 'applies only to an s3:// root' });
          if (!hdfs && option in accountOptions && value)
            context.addIssue({ code: 'custom', path: [option], message: 'applies only to a root on HDFS' });
        }
      } catch (error) {
        if (!(error instanceof TidegateError)) throw error;
        context.addIssue({ code: 'custom', message: `${error.message} ${error.hint}`, input: undefined });
      }
    }),
);

export type FileConnection = z.output<typeof fileConnectionSchema>;

/** The options with which a source or a sink says where its files are. Refine them with `checkPlace`. */
export const placeOptions = {
  connection: fileConnectionSchema.optional().describe('A root folder, which `path` is relative to and cannot leave.'),
  path: z.string().min(1).describe('A file or folder: local, file://, webhdfs://, swebhdfs:// or hdfs://.'),
  webhdfs: webhdfsSchema,
};

export type Place = z.output<z.ZodObject<typeof placeOptions>>;

export function checkPlace({ connection, path, webhdfs }: Place, context: z.RefinementCtx): void {
  const refuse = (option: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [option], message });
  if (connection && !staysBelowRoot(path)) {
    refuse('path', "expected a path below the connection's root, such as dw/orders, with no scheme, leading / or ..");
  }
  if (connection && webhdfs !== undefined) refuse('webhdfs', 'belongs in the connection');
  if (!connection && /^s3[an]?:\/\//i.test(path)) {
    refuse('path', 'S3 needs a connection, such as {root: s3://bucket, access_key, password}, and a path below it');
  }
}
