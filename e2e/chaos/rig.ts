import { randomBytes } from 'node:crypto';
import { cp, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  labUrl,
  startPrivateClickHouse,
  startPrivateServer,
  type PrivateClickHouse,
  type PrivateServer,
} from '@tidegate/lab';
import { Platform, type Client } from '../test/platform/platform.ts';
import { Disk } from './disk.ts';
import { Member } from './member.ts';
import { httpProxy } from './wire/http-proxy.ts';
import { Tap, type Proxy } from './wire/tap.ts';
import { tcpProxy } from './wire/tcp-proxy.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const STALL_SECONDS = 3;

export type Worker = Member & { disk: Disk; toPostgres: Proxy };

/** A platform and the servers that it uses, all of which may be broken. */
export interface Rig {
  platform: Platform;
  admin: Client;
  api: Member;
  scheduler: Member;
  workers: Worker[];
  postgres: PrivateServer;
  redis: PrivateServer;
  clickhouse: PrivateClickHouse;
  /** Undefined where the lab's shared Hive is used. */
  hive: PrivateServer | undefined;
  /** The servers' own addresses, and those by which workers reach them, past the tap. */
  urls: Record<'direct' | 'tapped', { clickhouse: string; hive: string }>;
  tap: Tap;
}

/** So that a build meanwhile changes nothing that runs. */
async function copyPackage(folder: string): Promise<string> {
  for (const part of ['dist', 'prisma/migrations', 'package.json'])
    await cp(join(ROOT, part), join(folder, part), { recursive: true });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  return join(folder, 'dist', 'tidegate.js');
}

const hostOf = (url: string): string => new URL(url).host;

/** Whatever has started is in `closers`, also if this fails. Call them last to first. */
export async function startRig(ownHive: boolean, closers: (() => unknown)[]): Promise<Rig> {
  const kept = async <T extends { stop(): unknown } | { close(): unknown }>(starting: Promise<T>): Promise<T> => {
    const started = await starting;
    closers.push(() => ('stop' in started ? started.stop() : started.close()));
    return started;
  };
  const starting = [
    kept(startPrivateServer('postgres')),
    kept(startPrivateServer('redis')),
    kept(startPrivateClickHouse()),
    ownHive ? kept(startPrivateServer('hive')) : labUrl('hive'),
  ] as const;
  await Promise.allSettled(starting);
  const [postgres, redis, clickhouse, ownOrShared] = await Promise.all(starting);
  const [hive, hiveUrl] = typeof ownOrShared === 'string' ? [undefined, ownOrShared] : [ownOrShared, ownOrShared.url];

  const tap = new Tap();
  const direct = { clickhouse: clickhouse.url, hive: hiveUrl };
  const nameNode = new URL(direct.hive).searchParams.get('webhdfs') ?? '';
  const toClickHouse = await kept(httpProxy('clickhouse', hostOf(direct.clickhouse), tap));
  const toHdfs = await kept(httpProxy('hdfs', nameNode, tap));
  const toHive = await kept(tcpProxy('hive', hostOf(direct.hive), tap));
  const tapped = {
    clickhouse: `http://default@${toClickHouse.host}`,
    hive: `hive://etl@${toHive.host}?webhdfs=${toHdfs.host}`,
  };

  const platform = new Platform({
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    TIDEGATE_SECRET_KEYS: randomBytes(32).toString('base64'),
    TIDEGATE_STALL_SECONDS: String(STALL_SECONDS),
    TIDEGATE_SPLITS: '2',
    TIDEGATE_FILE_ROOTS: undefined,
  });
  closers.push(() => platform.close());
  platform.program = await copyPackage(join(platform.home, 'package'));
  const member = (name: string, role: string, env?: Record<string, string>): Member => {
    const own = new Member(platform, name, role, { TIDEGATE_DATA: join(platform.home, `${name}-data`), ...env });
    closers.push(() => own.close());
    return own;
  };
  const workers: Worker[] = [];
  for (const name of ['worker1', 'worker2', 'worker3']) {
    const disk = await Disk.create(join(platform.home, name));
    closers.push(() => disk.remove());
    const toPostgres = await kept(tcpProxy('postgres', hostOf(postgres.url), tap));
    const env = { TMPDIR: disk.folder, DATABASE_URL: postgres.url.replace(hostOf(postgres.url), toPostgres.host) };
    workers.push(Object.assign(member(name, 'worker', env), { disk, toPostgres }));
  }
  const [api, scheduler] = [member('api', 'api'), member('scheduler', 'scheduler')];
  await api.start(0);
  await Promise.all([scheduler, ...workers].map((own) => own.start(0)));
  const admin = await platform.signIn(api);
  await admin.ok('PUT', '/tenants/default/quota', { maxRunning: 20 });

  const urls = { direct, tapped };
  return { platform, admin, api, scheduler, workers, postgres, redis, clickhouse, hive, urls, tap };
}
