import { connectors } from '@tidegate/connectors';
import { defaultInterval, readTaskJob, readTaskSettings } from '@tidegate/job/task';

const NOW = new Date('2026-03-10T02:00:00Z');
/** They are only parsed. */
const URLS = {
  mysql: 'mysql://u@h/shop',
  postgres: 'postgres://u@h/shop',
  oracle: 'oracle://u:p@h/shop',
  clickhouse: 'http://h',
  hive: 'hive://h?webhdfs=h:1',
  redis: 'redis://h',
  kafka: 'kafka://h',
  kudu: 'kudu://h',
  impala: 'impala://h',
  file: { root: '/lake' },
};

/** The job of a task whose datasources are named after their types. */
export function jobOf(text: string) {
  const datasources = new Map(Object.entries(URLS).map(([type, connection]) => [type, { type, connection }]));
  const interval = defaultInterval(readTaskSettings(text), NOW);
  return readTaskJob({ text, interval, scheduledAt: NOW, datasources }, connectors);
}
