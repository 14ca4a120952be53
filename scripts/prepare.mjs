// npm runs this after `npm ci`, before `npm pack`, and twice in its own clone when it installs from a git URL.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;

/** The flags of the outer command reach this one as variables, and `--global` or `--dry-run` must not apply here. */
function npm(...args) {
  const { status } = spawnSync('npm', [...args, '--global=false', '--location=project', '--dry-run=false'], {
    env: { ...env, TURBO_TELEMETRY_DISABLED: '1' },
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
}

// In a global install from git, npm links the package's folder to its clone, unpacks through the link, and deletes
// the clone. So the first pass puts a real folder back. That is in time because a package with bundled dependencies
// is unpacked before anything else.
const installed = join(env.npm_config_global_prefix ?? '', 'lib', 'node_modules', 'tidegate');
if (env._PACOTE_NO_PREPARE_ && existsSync(installed) && realpathSync(installed) === realpathSync('.')) {
  unlinkSync(installed);
  mkdirSync(installed);
} else {
  if (!existsSync('node_modules')) npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
  // A build from the cache leaves the files of earlier builds beside its own.
  for (const folder of ['dist', 'apps/console/out']) rmSync(folder, { recursive: true, force: true });
  npm('run', 'build');
}
