import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from '../command.ts';
import type { StartContext } from '../definition.ts';
import { writeFiles } from '../files.ts';
import { accepts, freePort, LOOPBACK } from '../ports.ts';
import { type HadoopSettings, hadoopSite } from '../xml.ts';
import { hiveCommand, METASTORE, METASTORE_SETTINGS } from './hive-software.ts';

const LOGGING = `appender.console.type=Console
appender.console.name=console
appender.console.layout.type=PatternLayout
rootLogger.level=WARN
rootLogger.appenderRef.console.ref=console
`;

const HIVE_SETTINGS: HadoopSettings = {
  ...METASTORE_SETTINGS,
  'hive.server2.thrift.bind.host': LOOPBACK,
  'hive.server2.authentication': 'NONE',
  'hive.server2.enable.doAs': false,
  'hive.server2.max.start.attempts': 1,
  'hive.execution.engine': 'tez',
  'hive.tez.container.size': 256,
  'hive.support.concurrency': true,
  'hive.txn.manager': 'org.apache.hadoop.hive.ql.lockmgr.DbTxnManager',
  // Services that tests do not use, and that cost start-up time or another port.
  'hive.server2.webui.port': 0,
  'hive.server2.tez.initialize.default.sessions': false,
  'hive.server2.materializedviews.registry.impl': 'DUMMY',
  'hive.materializedview.rewriting': false,
  'hive.async.log.enabled': false,
  'hive.query.results.cache.enabled': false,
  'hive.scheduled.queries.executor.enabled': false,
  'hive.tez.exec.inplace.progress': false,
  'hive.notification.event.poll.interval': '0s',
};

const TEZ_IN_PROCESS: HadoopSettings = {
  'tez.local.mode': true,
  'tez.local.mode.without.network': true,
  'tez.ignore.lib.uris': true,
  'tez.runtime.optimize.local.fetch': true,
  'tez.runtime.io.sort.mb': 16,
  'tez.am.tez-ui.webservice.enable': false,
};

/** Prepares a HiveServer2 with its own metastore and a local warehouse, and returns the command that runs it. */
export async function configureHive(
  { instance, home }: StartContext,
  settings: HadoopSettings,
  core: HadoopSettings = {},
): Promise<Command> {
  await mkdir(instance.path('tmp'));
  await cp(join(home, METASTORE), instance.path(METASTORE), { recursive: true });
  await writeFiles(instance.path('conf'), {
    'hive-log4j2.properties': LOGGING,
    'core-site.xml': hadoopSite({ 'fs.defaultFS': 'file:///', 'hadoop.tmp.dir': instance.path('tmp'), ...core }),
    'tez-site.xml': hadoopSite({ ...TEZ_IN_PROCESS, 'tez.staging-dir': instance.path('tmp', 'tez') }),
    'hive-site.xml': hadoopSite({
      ...HIVE_SETTINGS,
      'hive.metastore.warehouse.dir': instance.path('managed'),
      'hive.metastore.warehouse.external.dir': instance.path('warehouse'),
      'hive.exec.scratchdir': instance.path('tmp', 'scratch'),
      'hive.exec.local.scratchdir': instance.path('tmp', 'local'),
      'hive.user.install.directory': instance.path('tmp', 'install'),
      ...settings,
    }),
  });
  return hiveCommand(home, instance.folder, 'org.apache.hive.service.server.HiveServer2');
}

/** Starts a HiveServer2 with the binary transport, and returns its `host:port`. */
export async function startHive(context: StartContext, settings: HadoopSettings): Promise<string> {
  const port = await freePort();
  const command = await configureHive(context, { 'hive.server2.thrift.port': port, ...settings });
  await context.instance.spawn('server', command);
  await context.instance.waitUntil(() => accepts(port));
  return `${LOOPBACK}:${port}`;
}
