import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { TidegateError } from '@tidegate/job';
import * as z from 'zod';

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

const environmentSchema = z.object({
  TIDEGATE_ROLES: list(',').pipe(z.array(z.enum(SERVER_ROLES))),
  TIDEGATE_HOST: z.string().default('127.0.0.1'),
  TIDEGATE_PORT: count(0, 65_535).default(4780),
  TIDEGATE_URL: webUrl.optional(),
  TIDEGATE_DATA: z.string().default(defaultDataFolder),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/ }).optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/ }).optional(),
  TIDEGATE_ADMIN_EMAIL: z.string().optional(),
  TIDEGATE_ADMIN_PASSWORD: z.string().optional(),
  TIDEGATE_SECRET_KEYS: list(','),
  TIDEGATE_FILE_ROOTS: list(delimiter),
  TIDEGATE_CLOSED_ADDRESSES: list(',').pipe(z.array(z.union([z.cidrv4(), z.cidrv6()]))),
  TIDEGATE_PROXIES: count(0, 10).default(0),
  TIDEGATE_SPLITS: count(1, 256).optional(),
  TIDEGATE_STALL_SECONDS: count(1, 3600).default(15),
  TIDEGATE_STREAMS: count(0, 1000).default(16),
  TIDEGATE_LEASE_SECONDS: count(2, 600).default(10),
  TIDEGATE_SMTP_URL: z.url({ protocol: /^smtps?$/ }).optional(),
  TIDEGATE_MAIL_FROM: z.string().default('tidegate@localhost'),
  TIDEGATE_OIDC_ISSUER: webUrl.optional(),
  TIDEGATE_OIDC_CLIENT_ID: z.string().optional(),
  TIDEGATE_OIDC_CLIENT_SECRET: z.string().optional(),
  TIDEGATE_METRICS_TOKEN: z.string().optional(),
  TIDEGATE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
});

export type Environment = z.output<typeof environmentSchema>;

/** The server's settings. Flags arrive under the names of their variables. */
export class Settings {
  readonly env: Environment;
  readonly roles: readonly ServerRole[];
  readonly dataFolder: string;
  /** Where people reach the server, with no slash at the end. Without TIDEGATE_URL it is known once it listens. */
  publicUrl: string;

  constructor(environment: Record<string, string | undefined>) {
    const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
    const { data, error } = environmentSchema.safeParse(given);
    if (!data) {
      const problems = error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`);
      throw new TidegateError('bad_usage', problems.join('\n'), { hint: 'See docs/server.md for the settings.' });
    }
    this.env = data;
    this.roles = data.TIDEGATE_ROLES.length > 0 ? data.TIDEGATE_ROLES : SERVER_ROLES;
    this.dataFolder = resolve(data.TIDEGATE_DATA);
    this.publicUrl = data.TIDEGATE_URL?.replace(/\/+$/, '') ?? `http://127.0.0.1:${data.TIDEGATE_PORT}`;
  }
}
