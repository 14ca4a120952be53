// Starts real `tidegate serve` processes, and talks to them as any HTTP client would.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { embeddedPostgres } from '../../../apps/server/src/database/embedded-postgres.ts';

const COMMAND = fileURLToPath(new URL('../../../dist/tidegate.js', import.meta.url));
export const ADMIN = { email: 'admin@example.com', password: 'correct horse battery' };
export const KEY = Buffer.alloc(32, 'test').toString('base64');

type Variables = Record<string, string | undefined>;

export async function until<T>(
  look: () => Promise<T> | T,
  what = 'the condition',
  seconds = 90,
): Promise<NonNullable<T>> {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`waited in vain for ${what}`);
}

/** One caller. Paths that do not begin with a slash are within the tenant. */
export class Client {
  url: string;
  headers: Record<string, string>;
  tenant: string;
  /** Every body that this caller was sent. */
  heard: string[] = [];

  constructor(url: string, headers: Record<string, string> = {}, tenant = 'default') {
    [this.url, this.headers, this.tenant] = [url, headers, tenant];
  }

  async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const url = `${this.url}/api/v1${path.startsWith('/') ? path : `/tenants/${this.tenant}/${path}`}`;
    const response = await fetch(url, {
      method,
      headers: { 'content-type': 'application/json', ...this.headers, ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
      redirect: 'manual',
    });
    const text = await response.text();
    this.heard.push(text);
    for (const cookie of response.headers.getSetCookie())
      this.headers = { ...this.headers, cookie: cookie.replace(/;.*/, '') };
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async ok(method: string, path: string, body?: unknown) {
    const reply = await this.send(method, path, body);
    if (reply.status !== 200) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  get = (path: string) => this.ok('GET', path);
  post = (path: string, body?: unknown) => this.ok('POST', path, body);
  list = async (path: string) => (await this.get(path)).items;
  /** The run once it has ended. */
  end = (run: { id: string }) => this.get(`runs/${run.id}?wait=120`);
  run = async (task: string, request: object = {}) => this.end(await this.post(`tasks/${task}/runs`, request));

  /** A run that must succeed. */
  async load(task: string, request: object = {}) {
    const run = await this.run(task, request);
    if (run.status !== 'succeeded') throw new Error(`${task} ${run.status}: ${JSON.stringify(run.error)}`);
    return run;
  }

  /** Invites someone new, who accepts. */
  async invite(role: string, standing?: object) {
    const email = `${role}-${randomBytes(3).toString('hex')}@example.com`;
    const { link } = await this.post('invitations', { email, role });
    const client = new Client(this.url, {}, this.tenant);
    const { id } = await client.post('/invitations/accept', { secret: link.split('#')[1], password: ADMIN.password });
    if (standing) await this.ok('PATCH', `members/${id}`, standing);
    return Object.assign(client, { id: id as string, email });
  }

  async token(...scopes: string[]) {
    const { secret } = await this.post('tokens', { name: scopes.join('+'), scopes });
    return Object.assign(new Client(this.url, { authorization: `Bearer ${secret}` }, this.tenant), {
      secret: secret as string,
    });
  }
}

export interface Server {
  child: ChildProcess;
  url: string;
  /** All of stdout and stderr so far. */
  output(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** A data folder, and the processes that share it. */
export class Platform {
  readonly home = mkdtempSync(join(tmpdir(), 'tidegate-platform-'));
  readonly data = join(this.home, 'data');
  readonly servers: Server[] = [];
  env: Variables;
  /** The bundled command. */
  program = COMMAND;
  private pool?: Promise<pg.Pool>;

  constructor(env: Variables = {}) {
    // Postgres runs under another account when the tests run as root.
    chmodSync(this.home, 0o711);
    this.env = {
      PATH: process.env['PATH'],
      TMPDIR: this.home,
      TIDEGATE_DATA: this.data,
      TIDEGATE_ADMIN_EMAIL: ADMIN.email,
      TIDEGATE_ADMIN_PASSWORD: ADMIN.password,
      TIDEGATE_FILE_ROOTS: tmpdir(),
      TIDEGATE_STALL_SECONDS: '3',
      TIDEGATE_SPLITS: '4',
      TIDEGATE_SECRET_KEYS: env['DATABASE_URL'] && KEY,
      ...env,
    };
  }

  /** Starts the command with this platform's settings. */
  command(args: string[], env: Variables = {}) {
    const child = spawn(process.execPath, [this.program, ...args], { env: { ...this.env, ...env } });
    const heard = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (heard.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (heard.stderr += text));
    return { child, heard, ended: once(child, 'close').then(([code]) => ({ code: code as number | null, ...heard })) };
  }

  async start(roles: string[] = [], env: Variables = {}): Promise<Server> {
    const { child, heard, ended } = this.command(
      ['serve', '--port', '0', ...roles.flatMap((role) => ['--role', role])],
      env,
    );
    const server = {
      child,
      url: '',
      output: () => heard.stdout + heard.stderr,
      async stop(signal: NodeJS.Signals = 'SIGTERM') {
        child.kill(signal);
        await ended;
      },
    };
    this.servers.push(server);
    server.url = await until(
      () => {
        if (child.exitCode !== null) throw new Error(`the server did not start: ${server.output()}`);
        return /listening at (\S+)\n/.exec(heard.stderr)?.[1];
      },
      'the server',
      600,
    );
    return server;
  }

  async signIn(server: Pick<Server, 'url'>) {
    const client = new Client(server.url);
    await client.post('/auth/sign-in', ADMIN);
    return client;
  }

  async databaseUrl() {
    return this.env['DATABASE_URL'] ?? (await embeddedPostgres(this.data)).url;
  }

  /** Asks the platform's database directly, as its owner. */
  async sql(text: string, values?: unknown[]) {
    this.pool ??= this.databaseUrl().then((connectionString) =>
      new pg.Pool({ connectionString }).on('error', () => {}),
    );
    return (await (await this.pool).query(text, values)).rows;
  }

  /** The lines that the servers logged as errors. */
  errors() {
    return this.servers
      .flatMap((server) => server.output().split('\n'))
      .filter((line) => line.includes('"level":"error"'));
  }

  async close() {
    await (await this.pool)?.end();
    await Promise.all(this.servers.map((server) => server.stop('SIGKILL')));
    if (!this.env['DATABASE_URL']) await (await embeddedPostgres(this.data)).release();
    rmSync(this.home, { recursive: true, force: true });
  }
}

/** One process with every role, and its admin. */
export async function startPlatform(env?: Variables) {
  const platform = new Platform(env);
  const server = await platform.start();
  return { platform, server, admin: await platform.signIn(server) };
}
