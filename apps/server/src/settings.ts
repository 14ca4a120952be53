import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { spoolSchema } from '@tidegate/connectors';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';
import { DEFAULT_POOL, poolNameSchema } from './pools/names.ts';

export const SERVER_ROLES = ['api', 'scheduler', 'worker'] as const;
export type ServerRole = (typeof SERVER_ROLES)[number];

const count = (min: number, max: number): z.ZodCoercedNumber => z.coerce.number().int().min(min).max(max);
const list = (separator: string): z.ZodType<string[], string | undefined> =>
  z
    .string()
    .default('')
    .transform((text) => text.split(separator).flatMap((item) => (item.trim() ? [item.trim()] : [])));
const webUrl = z.url({ protocol: /^https?$/ });

/** Postgres does not run as root, and another account cannot enter root's home. */
export const defaultDataFolder = (): string =>
  process.getuid?.() === 0
    ? '/var/lib/tidegate'
    : join(process.env['XDG_DATA_HOME'] || join(homedir(), '.local', 'share'), 'tidegate');

/** docs/settings.md is generated from the descriptions. */
export const environmentSchema = z.object({
  TIDEGATE_ROLES: list(',')
    .pipe(z.array(z.enum(SERVER_ROLES)))
    .describe(
      'What this process does: any of `api`, `scheduler` and `worker`, with commas between them. Without it, all three. Flag: `--role`.',
    ),
  TIDEGATE_HOST: z
    .string()
    .default('127.0.0.1')
    .describe('The address to listen on. To serve others, put a proxy with TLS in front. Flag: `--host`.'),
  TIDEGATE_PORT: count(0, 65_535)
    .default(4780)
    .describe('The port to listen on; `0` takes a free one. Flag: `--port`.'),
  TIDEGATE_URL: webUrl
    .optional()
    .describe(
      'The address that people use, for links. With `https`, cookies are `Secure`. Without it, where the server listens.',
    ),
  TIDEGATE_DATA: z
    .string()
    .default(defaultDataFolder)
    .describe(
      'Holds the embedded Postgres and `secret.keys`. Without it, `~/.local/share/tidegate`, or `/var/lib/tidegate` for root. Flag: `--data`.',
    ),
  DATABASE_URL: z
    .url({ protocol: /^postgres(ql)?$/ })
    .optional()
    .describe('A [PostgreSQL 15 or later](server.md#postgres) of your own, in place of the embedded one.'),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/ })
    .optional()
    .describe('Runs the queue on this Redis, in place of Postgres.'),
  TIDEGATE_ADMIN_EMAIL: z
    .string()
    .optional()
    .describe('Creates the first account, and the tenant `default`, while nobody has an account.'),
  TIDEGATE_ADMIN_PASSWORD: z.string().optional().describe('The password of that account.'),
  TIDEGATE_SECRET_KEYS: list(',').describe(
    'The [keys that seal secrets](security.md#secrets-and-keys), with commas between them. Without it, the file `secret.keys` in the data folder, which is made only beside the embedded Postgres.',
  ),
  TIDEGATE_FILE_ROOTS: list(delimiter).describe(
    'The local folders that datasources may use, with `:` between them. Without it, none.',
  ),
  TIDEGATE_CLOSED_ADDRESSES: list(',')
    .pipe(z.array(z.union([z.cidrv4(), z.cidrv6()])))
    .describe(
      'More ranges that datasources and webhooks [may not reach](security.md#the-perimeter), such as `10.1.0.0/16,fd00::/8`.',
    ),
  TIDEGATE_PROXIES: count(0, 10)
    .default(0)
    .describe('How many proxies in front may be believed about the address of a client.'),
  TIDEGATE_POOLS: list(',')
    .pipe(z.array(poolNameSchema))
    .describe('The [pools](pools.md) that this worker serves, with commas between them. Without it, `default`.'),
  TIDEGATE_SPOOL: spoolSchema
    .optional()
    .describe(
      'The S3 or HDFS folder through which rows [pass between pools](pools.md#the-spool). Without it, none do.',
    ),
  TIDEGATE_SPLITS: count(1, 256)
    .optional()
    .describe('Splits that this worker stages at once. Without it, the number of cores, and at least 2.'),
  TIDEGATE_STALL_SECONDS: count(1, 3600)
    .default(15)
    .describe('How long a worker may be silent before another takes its step.'),
  TIDEGATE_DRAIN_SECONDS: count(1, 86_400)
    .default(60)
    .describe(
      'How long the steps in hand may take [after SIGTERM](operations.md#draining). The process ends within 5 s more.',
    ),
  TIDEGATE_STREAMS: count(0, 1000)
    .default(16)
    .describe('[Streams](streaming-tasks.md) that this worker holds at once. `0` keeps it for runs.'),
  TIDEGATE_LEASE_SECONDS: count(2, 600)
    .default(10)
    .describe('How long a worker may be silent before others take its streams.'),
  TIDEGATE_SMTP_URL: z
    .url({ protocol: /^smtps?$/ })
    .optional()
    .describe('The mail server for invitations and [alerts](alerts.md): `smtps://user:password@host`.'),
  TIDEGATE_MAIL_FROM: z.string().default('tidegate@localhost').describe('The sender of that mail.'),
  TIDEGATE_OIDC_ISSUER: webUrl
    .optional()
    .describe('Turns on [single sign-on](oidc.md) with this issuer. It must be `https`, except on loopback.'),
  TIDEGATE_OIDC_CLIENT_ID: z.string().optional().describe('The id of Tidegate at that issuer.'),
  TIDEGATE_OIDC_CLIENT_SECRET: z.string().optional().describe('Its secret, unless it is a public client.'),
  TIDEGATE_METRICS_TOKEN: z.string().optional().describe('Makes `/metrics` ask for this bearer token.'),
  TIDEGATE_LOG_LEVEL: z
    .enum(['debug', 'info', 'warn', 'error'])
    .default('info')
    .describe('The least that is logged. Logs are JSON lines on stdout.'),
});

export type Environment = z.output<typeof environmentSchema>;

/** The server's settings. Flags arrive under the names of their variables. */
export class Settings {
  readonly env: Environment;
  readonly roles: readonly ServerRole[];
  /** Those that it serves as a worker. */
  readonly pools: string[];
  readonly dataFolder: string;
  /** Where people reach the server, with no slash at the end. Without TIDEGATE_URL it is known once it listens. */
  publicUrl: string;

  constructor(environment: Record<string, string | undefined>) {
    const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
    const { data, error } = environmentSchema.safeParse(given);
    if (!data) {
      const problems = error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`);
      throw new TidegateError('bad_usage', problems.join('\n'), { hint: 'See docs/settings.md.' });
    }
    this.env = data;
    this.roles = data.TIDEGATE_ROLES.length > 0 ? data.TIDEGATE_ROLES : SERVER_ROLES;
    this.pools = data.TIDEGATE_POOLS.length > 0 ? [...new Set(data.TIDEGATE_POOLS)] : [DEFAULT_POOL];
    this.dataFolder = resolve(data.TIDEGATE_DATA);
    this.publicUrl = data.TIDEGATE_URL?.replace(/\/+$/, '') ?? `http://127.0.0.1:${data.TIDEGATE_PORT}`;
  }
}
