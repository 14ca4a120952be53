// The rendered containers, as processes on this machine. Only their folders, addresses and ports are changed.
import { randomBytes } from 'node:crypto';
import { labUrl } from '@tidegate/lab';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { newFolder, sql } from '../harness.ts';
import { addDatasources, dailyTask, ordersTable, writeDay } from '../platform/fixtures.ts';
import { ADMIN, Client, KEY, Platform, until } from '../platform/platform.ts';
import { containerOf, environmentOf, hasHelm, isHook, render } from './chart.ts';

async function newDatabase() {
  const [url, name] = [new URL(await labUrl('postgres')), `chart_${randomBytes(4).toString('hex')}`];
  const pool = new pg.Pool({ connectionString: url.href });
  await pool.query(`CREATE DATABASE ${name}`);
  onTestFinished(() => pool.query(`DROP DATABASE ${name} WITH (FORCE)`).then(() => pool.end()));
  return Object.assign(url, { pathname: name }).href;
}

test.skipIf(!hasHelm)(
  'the hook migrates, and the pods answer their probes, load a table and stop',
  async () => {
    const DATABASE_URL = await newDatabase();
    const { objects, all } = render({
      secrets: {
        DATABASE_URL,
        REDIS_URL: Object.assign(new URL(await labUrl('redis')), { pathname: '13' }).href,
        TIDEGATE_SECRET_KEYS: KEY,
        TIDEGATE_ADMIN_EMAIL: ADMIN.email,
        TIDEGATE_ADMIN_PASSWORD: ADMIN.password,
      },
      settings: { TIDEGATE_FILE_ROOTS: '/tmp' },
      workers: { dmz: {} },
    });
    const platform = new Platform({ DATABASE_URL });
    onTestFinished(() => platform.close());
    const launch = (workload, existing) => {
      const home = newFolder();
      const local = {
        TMPDIR: newFolder(),
        HOME: home,
        TIDEGATE_DATA: home,
        TIDEGATE_HOST: '127.0.0.1',
        TIDEGATE_PORT: '0',
      };
      const cleared = Object.fromEntries(Object.keys(platform.env).map((name) => [name, undefined]));
      const pod = platform.command(containerOf(workload).args, {
        ...cleared,
        ...environmentOf(workload, existing),
        ...local,
      });
      onTestFinished(() => void pod.child.kill('SIGKILL'));
      return pod;
    };

    const hook = await launch(all('Job')[0], objects.filter(isHook)).ended;
    expect(hook).toMatchObject({ code: 0, stdout: expect.stringContaining('Applied 20261231000000_platform') });
    const released = objects.filter((object) => !isHook(object));
    const pods = await Promise.all(
      all('Deployment').map(async (deployment) => {
        const pod = launch(deployment, released);
        const url = await until(
          () => /listening at (\S+)\n/.exec(pod.heard.stderr)?.[1],
          deployment.metadata.name,
          300,
        );
        const { startupProbe, readinessProbe, livenessProbe } = containerOf(deployment);
        for (const { httpGet } of [startupProbe, readinessProbe, livenessProbe])
          await expect
            .poll(() => fetch(url + httpGet.path).then((reply) => reply.json()), { timeout: 60_000 })
            .toEqual({ done: true });
        return { ...pod, url };
      }),
    );
    expect(await platform.sql(`SELECT pools FROM "Process" WHERE roles = '{worker}' ORDER BY 1`)).toEqual([
      { pools: ['default'] },
      { pools: ['dmz'] },
    ]);

    const admin = new Client(pods[0].url);
    await admin.post('/auth/sign-in', ADMIN);
    const table = await ordersTable();
    await writeDay(await addDatasources(admin), 'orders', '2026-01-01');
    await admin.post('tasks', { definition: dailyTask('orders', table) });
    await admin.load('orders', { date: '2026-01-01' });
    expect(await sql(`SELECT count() FROM ${table}`)).toEqual(['10']);

    for (const { child } of pods) child.kill('SIGTERM');
    for (const { ended } of pods)
      expect(await ended).toMatchObject({ code: 0, stdout: expect.not.stringContaining('"error"') });
  },
  600_000,
);
