// What can be checked of deploy/ with no Docker daemon and no running systemd.
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { environmentSchema, Settings } from '../../../apps/server/src/settings.ts';
import { newFolder, ROOT } from '../harness.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const [dockerfile, composeText, unit] = ['Dockerfile', 'compose.yaml', 'systemd/tidegate.service'].map((name) =>
  read(`deploy/${name}`),
);
const { services } = parse(composeText, { merge: true });

const works = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;
const isPlugin = works('docker', 'compose', 'version');
const has = {
  compose: isPlugin || works('docker-compose', 'version'),
  'systemd-analyze': works('systemd-analyze', '--version'),
  hadolint: works('hadolint', '--version'),
};
for (const [tool, isThere] of Object.entries(has))
  if (!isThere) console.warn(`deploy/ is NOT checked with ${tool}, which is not installed.`);

function withSecrets() {
  const folder = newFolder();
  for (const name of ['compose.yaml', 'make-secrets.sh']) copyFileSync(join(ROOT, 'deploy', name), join(folder, name));
  const make = () => {
    execFileSync(join(folder, 'make-secrets.sh'), { stdio: 'pipe' });
    return readFileSync(join(folder, '.env'), 'utf8');
  };
  return { folder, make, secrets: make() };
}

test('secrets are random, private, never replaced, and all that Compose needs', () => {
  const { folder, make, secrets } = withSecrets();
  expect([make(), statSync(join(folder, '.env')).mode & 0o777]).toEqual([secrets, 0o600]);
  for (const line of withSecrets().secrets.trim().split('\n')) expect(secrets).not.toContain(line);

  const values = new Map([...secrets.matchAll(/^(\w+)=(.+)$/gm)].map(([, name, value]) => [name, value]));
  const filled = composeText.replaceAll(/\$\{(\w+):\?[^}]*\}/g, (whole, name) => values.get(name) ?? whole);
  expect(filled).not.toContain('${');
  const { env } = new Settings(parse(filled, { merge: true }).services.worker.environment);
  expect(new URL(env.DATABASE_URL).password).toBe(values.get('POSTGRES_PASSWORD'));
  expect(Buffer.from(env.TIDEGATE_SECRET_KEYS[0], 'base64')).toHaveLength(32);
});

test('every service has a health check, and publishes ports on loopback only', () => {
  for (const { healthcheck, ports = [] } of Object.values(services)) {
    expect(healthcheck).toHaveProperty('test');
    for (const port of ports) expect(port).toMatch(/^127\.0\.0\.1:/);
  }
});

test('a stop outlasts the drain', () => {
  const waits = [
    /^TimeoutStopSec=(\d+)$/m.exec(unit)?.[1],
    ...['api', 'scheduler', 'worker'].map((role) => /^(\d+)s$/.exec(services[role].stop_grace_period)?.[1]),
  ];
  for (const wait of waits)
    expect(Number(wait)).toBeGreaterThanOrEqual(new Settings({}).env.TIDEGATE_DRAIN_SECONDS + 15);
});

test('the files name only settings that exist, and the Kerberos addon that is tested', () => {
  const named = [dockerfile, composeText, unit, read('deploy/systemd/tidegate.env.example')]
    .join()
    .match(/TIDEGATE_\w+/g);
  expect(Object.keys(environmentSchema.shape)).toEqual(expect.arrayContaining(named));
  expect(dockerfile).toContain(` kerberos@${JSON.parse(read('package.json')).peerDependencies.kerberos} `);
});

test.runIf(has.compose)('Compose takes the file with its secrets, and refuses it without', () => {
  const { folder } = withSecrets();
  const [program, ...args] = isPlugin ? ['docker', 'compose'] : ['docker-compose'];
  const config = (...profiles: string[]) =>
    spawnSync(program, [...args, ...profiles, 'config', '--services'], { cwd: folder, encoding: 'utf8' });
  const names = ({ stdout }) => stdout.trim().split('\n').toSorted().join(' ');
  expect(names(config())).toBe('api postgres redis scheduler worker');
  expect(names(config('--profile', '*'))).toBe('api clickhouse hive postgres redis scheduler worker');
  writeFileSync(join(folder, '.env'), '');
  expect(config()).toMatchObject({ stdout: '', stderr: expect.stringContaining('run ./make-secrets.sh') });
});

test.runIf(has['systemd-analyze'])(
  'systemd has no remark on the unit, and rates its exposure at 2 of 10 or less',
  () => {
    const path = join(newFolder(), 'tidegate.service');
    // It looks for the program, which is not installed here.
    writeFileSync(path, unit.replace('ExecStart=tidegate ', 'ExecStart=true '));
    const analyze = (...args: string[]) => spawnSync('systemd-analyze', [...args, path], { encoding: 'utf8' });
    expect(analyze('verify')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('tidegate') });
    expect(analyze('security', '--offline=true', '--threshold=20')).toMatchObject({ status: 0 });
  },
);

test.runIf(has.hadolint)('hadolint has no remark on the Dockerfile', () => {
  // DL3008 wants versions of Debian's packages, which its mirrors drop with each security update.
  const found = spawnSync('hadolint', ['--ignore', 'DL3008', '-'], { input: dockerfile, encoding: 'utf8' });
  expect(found).toMatchObject({ status: 0, stdout: '' });
});
