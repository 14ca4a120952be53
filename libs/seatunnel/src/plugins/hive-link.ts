import type { Link } from '../convert/flow.ts';
import type { Options } from '../convert/options.ts';
import type { Context } from '../convert/plugin.ts';
import { read, type Rules } from '../convert/rules.ts';
import type { Site } from '../types.ts';
import { KERBEROS, noteUnplaced, ownAccount } from './kerberos.ts';

const FINDS_SERVERS = { how: 'Helps to find the servers.' };

/** 2.3's options for a step on Hadoop. */
export const HADOOP: Rules = {
  hdfs_site_path: read('connection', FINDS_SERVERS),
  remote_user: read('connection', { how: 'The account.' }),
  ...KERBEROS,
};

export const METASTORE: Rules = {
  metastore_uri: read('connection', { how: 'Picks the Hive server.' }),
  hive_site_path: read('connection', FINDS_SERVERS),
  'hive.hadoop.conf': read('connection', FINDS_SERVERS),
  'hive.hadoop.conf-path': read('connection', FINDS_SERVERS),
  ...HADOOP,
};

export function siteOf(options: Options, shared: Site): Site {
  const own = options
    .pairs('hive.hadoop.conf')
    .map(([key, value]) => [key, options.fix('hive.hadoop.conf', value)] as const);
  return {
    folder: options.fixed('hive.hadoop.conf-path'),
    files: ['hdfs_site_path', 'hive_site_path'].flatMap((name) => options.fixed(name) ?? []),
    properties: { ...shared.properties, ...Object.fromEntries(own) },
    user: options.fixed('remote_user'),
    kerberos: ownAccount(options) ?? shared.kerberos,
  };
}

export function hiveLink({ options, settings, resolver }: Context): Link {
  const metastoreUri = options.fixed('metastore_uri') ?? settings.metastoreUri;
  const site = siteOf(options, settings.site);
  const connection = resolver.hive?.(metastoreUri, site);
  if (!connection) noteUnplaced(options, site.kerberos);
  return { type: 'hive', connection, metastoreUri };
}
