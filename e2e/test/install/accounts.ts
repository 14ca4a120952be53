// Starts programs as root and as an ordinary user, each with a home of its own outside the checkout.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const isRoot = process.getuid?.() === 0;
const DEBIAN_POSTGRES = '/usr/lib/postgresql';

export const canHidePostgres = !existsSync(DEBIAN_POSTGRES) || spawnSync('unshare', ['--mount', 'true']).status === 0;
/** Runs what follows in a mount namespace of its own, where the machine seems to have no Postgres. */
const WITHOUT_POSTGRES = existsSync(DEBIAN_POSTGRES)
  ? ['unshare', '--mount', 'sh', '-c', `mount -t tmpfs none ${DEBIAN_POSTGRES} && exec "$@"`, 'sh']
  : [];

export interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  hidesPostgres?: boolean;
}

export class Account {
  readonly home: string;
  private readonly become: string[] = [];

  /** `daemon` stands for the ordinary user when the tests run as root. */
  constructor(parent: string, kind: 'root' | 'user') {
    this.home = mkdtempSync(join(parent, `${kind}-`));
    chmodSync(this.home, 0o755);
    if (kind === 'root' || !isRoot) return;
    const id = (flag: string) => Number(execFileSync('id', [flag, 'daemon'], { encoding: 'utf8' }));
    chownSync(this.home, id('-u'), id('-g'));
    this.become = ['setpriv', `--reuid=${id('-u')}`, `--regid=${id('-g')}`, '--clear-groups'];
  }

  write(name: string, content: string) {
    writeFileSync(join(this.home, name), content);
    return join(this.home, name);
  }

  start(command: string[], { env, cwd = this.home, hidesPostgres }: Options = {}) {
    const [program = '', ...args] = [...(hidesPostgres ? WITHOUT_POSTGRES : []), ...this.become, ...command];
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    const child = spawn(program, args, { cwd, env: { PATH, HOME: this.home, ...env } });
    const heard = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (heard.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (heard.stderr += text));
    return { child, heard, ended: once(child, 'close').then(([code]) => ({ code: code as number | null, ...heard })) };
  }

  /** The stdout of a command that must succeed. */
  async run(command: string[], options?: Options) {
    const { code, stdout, stderr } = await this.start(command, options).ended;
    if (code !== 0) throw new Error(`${command.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }
}
