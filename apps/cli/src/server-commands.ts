import { setFlagsFromString } from 'node:v8';
import { TidegateError } from '@tidegate/job';
import { renderError } from './output/report.ts';
import { renderTable } from './output/text.ts';
import { abortOnSignal } from './signals.ts';

export interface DataFlags {
  data?: string;
}

export interface ServeFlags extends DataFlags {
  role?: string[];
  port?: string;
  host?: string;
}

type Server = typeof import('@tidegate/server');
export type Variables = Record<string, string | undefined>;

/** Loads the server only for the commands that need it. Flags outrank the variables that they stand for. */
export async function withServer(
  flags: ServeFlags,
  command: (server: Server, environment: Variables) => Promise<number | void>,
): Promise<number> {
  const given = {
    TIDEGATE_DATA: flags.data,
    TIDEGATE_PORT: flags.port,
    TIDEGATE_HOST: flags.host,
    TIDEGATE_ROLES: flags.role?.join(','),
  };
  const environment = {
    ...process.env,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
  // By default V8 optimizes Prisma's WebAssembly at once, for two seconds of CPU and 90 MB that it never gives back.
  setFlagsFromString('--wasm-tiering-budget=200000000');
  try {
    return (await command(await import('@tidegate/server'), environment)) ?? 0;
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    process.stderr.write(renderError(error, process.stderr));
    return error.code === 'bad_usage' ? 2 : 1;
  }
}

export function serveCommand(flags: ServeFlags): Promise<number> {
  const stop = abortOnSignal(() =>
    process.stderr.write('Finishing the steps in hand. A second signal ends the process now, which is safe too.\n'),
  );
  return withServer(flags, ({ serve }, environment) =>
    serve(environment, stop, ({ url, setupLink }) => {
      process.stderr.write(`Tidegate is listening at ${url}\n`);
      if (setupLink)
        process.stderr.write(`Create the first account with this link. It works once, for 24 hours:\n  ${setupLink}\n`);
    }),
  );
}

export function verifyAuditCommand(flags: DataFlags & { head?: string[] }): Promise<number> {
  return withServer(flags, async ({ verifyAudit }, environment) => {
    const anchors = (flags.head ?? []).map((written): [string, string] => {
      const [, tenant, head] = /^(.+)=([\da-f]{64})$/.exec(written) ?? [];
      if (tenant && head) return [tenant, head];
      throw new TidegateError('bad_usage', `--head ${written} is not of the form TENANT=HASH`, {
        hint: 'Copy both from an earlier verdict.',
      });
    });
    const verdicts = Object.entries(await verifyAudit(environment, Object.fromEntries(anchors)));
    const rows = verdicts.map(([tenant, { events, head, problem }]) => [
      tenant,
      problem ?? 'intact',
      String(events),
      head,
    ]);
    process.stdout.write(renderTable(process.stdout, ['tenant', 'result', 'events', 'head'], rows));
    return verdicts.some(([, { problem }]) => problem !== null) ? 3 : 0;
  });
}

export function migrateCommand(flags: DataFlags): Promise<number> {
  return withServer(flags, async ({ migrateDatabase }, environment) => {
    for (const name of await migrateDatabase(environment)) process.stdout.write(`Applied ${name}\n`);
    process.stdout.write('The database is up to date.\n');
  });
}

export function rotateKeysCommand(flags: DataFlags): Promise<number> {
  return withServer(flags, async ({ rotate }, environment) => {
    process.stdout.write(
      `Secrets now sealed with the first key: ${await rotate(environment)}. Keep the older keys for as long as you keep older backups.\n`,
    );
  });
}

export function resetPasswordCommand(email: string, flags: DataFlags): Promise<number> {
  return withServer(
    flags,
    async ({ resetLink }, environment) => void process.stdout.write(`${await resetLink(environment, email)}\n`),
  );
}

export function openApiCommand(): Promise<number> {
  return withServer(
    {},
    async ({ apiDescription }) => void process.stdout.write(`${JSON.stringify(await apiDescription(), null, 2)}\n`),
  );
}
