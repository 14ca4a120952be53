import type { Run } from '@tidegate/client';
import { labUrl } from '@tidegate/lab';
import { startPlatform, type Client, type Platform } from '../test/platform/platform.ts';

/** Runs `work` against a new `tidegate serve` with default settings, and the datasources hive, clickhouse and files. */
export async function withServer<T>(
  folder: string,
  work: (admin: Client, platform: Platform) => Promise<T>,
): Promise<T> {
  const { platform, admin } = await startPlatform({ TIDEGATE_STALL_SECONDS: '', TIDEGATE_SPLITS: '' });
  try {
    for (const type of ['hive', 'clickhouse'])
      await admin.post('datasources', { name: type, type, connection: await labUrl(type) });
    await admin.post('datasources', { name: 'files', type: 'file', connection: folder });
    return await work(admin, platform);
  } finally {
    await platform.close();
  }
}

/** From the trigger's request to the reply that says the rows are published. */
export async function load(admin: Client, task: string, date: string): Promise<Run> {
  return (await admin.post(`tasks/${task}/runs`, { date, wait: 600 })) as Run;
}

export function dailyTask(name: string, from: string, to: string): object {
  const day = { dt: '${dt}' };
  const check_sql = "select count() from ${table} where dt = '${dt}'";
  return {
    name,
    sources: [{ type: 'hive', connection: 'hive', table: from, partition: day }],
    sinks: [{ type: 'clickhouse', connection: 'clickhouse', table: to, mode: 'overwrite', scope: day, check_sql }],
  };
}
