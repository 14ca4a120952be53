import { userInfo } from 'node:os';
import { connectors } from '@tidegate/connectors';
import { TidegateError } from '@tidegate/job';
import type { Connection, Resolver, Site } from '@tidegate/seatunnel';
import * as z from 'zod';
import { badUsage } from '../input.ts';
import type { ConnectionsFile } from './connections-file.ts';
import { hiveServerOf, kerberosOf, metastoresIn } from './hive-server.ts';
import { defaultAuthority, namedHost, nameNodesOf, withRpcPort, type NameNodes } from './name-nodes.ts';
import type { Environment, Properties } from './properties.ts';
import { readSite } from './site-files.ts';

const hiveFieldsSchema = z.looseObject({
  user: z.string().optional(),
  webhdfs: z.array(z.string()).optional(),
  webhdfs_tls: z.boolean().optional(),
  tls: z.boolean().optional(),
});
type HiveFields = z.output<typeof hiveFieldsSchema>;
type Hdfs = NameNodes & { user?: string | undefined };

const HDFS_ENTRY = /^(?:(s?)webhdfs:\/\/)?(?:([^:@/]+)@)?((?:[^\s,@/]+:\d+(?:\s*,\s*|\/?$))+)$/;

/** Nothing on this machine names a server. */
class Unnamed extends TidegateError {
  constructor(what: string, site: Properties, hint: string) {
    const read = site.files.length > 0 ? `read ${site.files.join(', ')}` : 'found no core-site.xml or hive-site.xml';
    super('bad_usage', `nothing names ${what} (${read})`, { hint });
  }
}

const overlap = (a: string[], b: string[]): boolean => a.some((uri) => b.includes(uri));

/** Tells the servers that a SeaTunnel file leaves out. What nothing names is an error that says what to add. */
export class Cluster implements Resolver {
  private readonly connections: ConnectionsFile;
  private readonly environment: Environment;
  /** The metastore that the default Hive server has been taken for. */
  private assumed: string[] | undefined;

  constructor(connections: ConnectionsFile, environment: Environment) {
    this.connections = connections;
    this.environment = environment;
  }

  hive(metastoreUri: string | undefined, own?: Site): Connection {
    const site = readSite(this.environment, own);
    const wanted = metastoresIn(metastoreUri ?? '');
    const listed = metastoresIn(site.get('hive.metastore.uris') ?? '');
    const isListed = wanted.length === 0 || listed.length === 0 || overlap(wanted, listed);
    const named = this.hiveEntry((key) => overlap(metastoresIn(key), wanted.length > 0 ? wanted : listed));
    const fields = named ?? this.hiveEntry((key) => key === 'hive') ?? (isListed ? hiveServerOf(site) : undefined);
    // One server cannot stand for two metastores.
    if (!named && wanted.length > 0) this.assumed ??= wanted;
    if (!fields || (!named && wanted.length > 0 && !overlap(wanted, this.assumed ?? []))) {
      const line = `Add the line "${wanted[0] ?? 'hive'}: hive://USER@HOST:10000" to ${this.connections.path}`;
      const other = isListed && !fields ? ', or set hive.server2.thrift.bind.host in $HIVE_CONF_DIR/hive-site.xml' : '';
      const what = wanted[0] ? `the Hive server of the metastore ${wanted[0]}` : 'the Hive server (HiveServer2)';
      throw new Unnamed(what, site, `${line}${other}.`);
    }
    const authority = defaultAuthority(site);
    // The machine's default HDFS may not be that of another metastore's tables.
    const hdfs = fields['webhdfs'] || !isListed ? undefined : this.hdfsAt(authority, site, true);
    const isTls = hdfs?.tls === Boolean(fields['tls']) ? undefined : hdfs?.tls;
    const files = hdfs && { webhdfs: hdfs.addresses, ...(isTls === undefined ? {} : { webhdfs_tls: isTls }) };
    const account = fields['kerberos_principal'] ? undefined : own?.kerberos;
    // A server with a password signs in by that, and leaves the keytab to HDFS.
    const signIn =
      account && !fields['password'] && !fields['principal'] && fields['auth'] !== 'nosasl' && kerberosOf(site);
    return { ...fields, user: fields['user'] ?? this.user(own), ...files, ...account, ...signIn };
  }

  webhdfs(written: string | undefined, own?: Site): string {
    const site = readSite(this.environment, own);
    const usual = defaultAuthority(site);
    const authority = written ?? usual;
    const isDefault = authority === undefined || (usual !== undefined && withRpcPort(usual) === withRpcPort(authority));
    const hdfs = this.hdfsAt(authority, site, isDefault) ?? this.hdfsOfHive(authority, isDefault);
    if (hdfs)
      return `${hdfs.tls ? 'swebhdfs://' : ''}${own?.user ?? hdfs.user ?? this.user()}@${hdfs.addresses.join(',')}`;
    const key = authority === undefined ? 'hdfs' : `hdfs://${authority}`;
    const settings =
      authority === undefined ? 'core-site.xml sets fs.defaultFS to hdfs://NAME' : 'hdfs-site.xml has them';
    throw new Unnamed(
      authority === undefined ? 'the default HDFS' : `the HTTP addresses of the NameNodes of ${key}`,
      site,
      `Add the line "${key}: HOST:9870" to ${this.connections.path}, or set HADOOP_CONF_DIR to a folder whose ${settings}.`,
    );
  }

  server(type: string, address: string): Record<string, unknown> | undefined {
    const entry = this.connections.find((key) => key === address);
    return entry === undefined ? undefined : this.parsed(type, entry, `the entry ${address}`, 'docs/launchers.md');
  }

  /** Leaves unanswered what nothing names, for a job that gets its connections later. */
  asFarAsKnown(): Resolver {
    function known<T>(ask: () => T): T | undefined {
      try {
        return ask();
      } catch (error) {
        if (error instanceof Unnamed) return undefined;
        throw error;
      }
    }
    return {
      hive: (metastoreUri, own) => known(() => this.hive(metastoreUri, own)),
      webhdfs: (authority, own) => known(() => this.webhdfs(authority, own)),
      server: (type, address) => this.server(type, address),
    };
  }

  private user(own?: Site): string {
    return own?.user ?? (this.environment['HADOOP_USER_NAME'] || userInfo().username);
  }

  private hiveEntry(fits: (key: string) => boolean): HiveFields | undefined {
    const entry = this.connections.find(fits);
    if (entry === undefined) return undefined;
    return hiveFieldsSchema.parse(this.parsed('hive', entry, 'the Hive entry', 'docs/hive-source.md'));
  }

  private parsed(type: string, entry: unknown, what: string, page: string): Record<string, unknown> {
    const result = connectors.datasources.find((kind) => kind.type === type)?.schema.safeParse(entry);
    if (result?.success) return z.looseObject({}).parse(result.data);
    const problems = result?.error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw badUsage(`${this.connections.path}: ${what}: ${problems?.join('; ')}`, `See ${page}.`);
  }

  private hdfsEntry(fits: (key: string) => boolean): Hdfs | undefined {
    const entry = this.connections.find(fits);
    if (entry === undefined) return undefined;
    const [, secure, user, addresses] = HDFS_ENTRY.exec(typeof entry === 'string' ? entry : '') ?? [];
    if (addresses) return { addresses: addresses.split(/[\s,/]+/).filter(Boolean), tls: secure === 's', user };
    throw badUsage(
      `${this.connections.path}: an HDFS entry is not a list of NameNodes`,
      'Write their HTTP addresses, as in nn1:9870,nn2:9870 or etl@nn1:9870.',
    );
  }

  private hdfsAt(authority: string | undefined, site: Properties, isDefault: boolean): Hdfs | undefined {
    const isIt = (key: string): boolean =>
      authority !== undefined && withRpcPort(/^hdfs:\/\/([^/]+)/i.exec(key)?.[1] ?? '') === withRpcPort(authority);
    const usual = this.hdfsEntry((key) => key === 'hdfs');
    return (
      this.hdfsEntry(isIt) ??
      (isDefault ? usual : undefined) ??
      (authority === undefined ? undefined : (nameNodesOf(site, authority) ?? ifOn(usual, authority)))
    );
  }

  private hdfsOfHive(authority: string | undefined, isDefault: boolean): Hdfs | undefined {
    const { webhdfs, webhdfs_tls, tls = false, user, hdfs_name } = this.hiveEntry((key) => key === 'hive') ?? {};
    const hdfs = webhdfs && { addresses: webhdfs, tls: webhdfs_tls ?? tls, user };
    return isDefault || hdfs_name === authority ? hdfs : ifOn(hdfs, authority);
  }
}

/** A path that names a NameNode's host means that NameNode. */
function ifOn(hdfs: Hdfs | undefined, authority: string | undefined): Hdfs | undefined {
  return hdfs?.addresses.some((address) => namedHost(address) === namedHost(authority)) ? hdfs : undefined;
}
