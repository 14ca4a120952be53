import { namedHost } from './name-nodes.ts';
import type { Properties } from './properties.ts';

const METASTORE_PORT = '9083';

/** Each of a list of URIs, as `thrift://host:port`. */
export function metastoresIn(uris: string): string[] {
  return uris
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((uri) => uri.replace(/\/+$/, ''))
    .map((uri) => (/:\d+$/.test(uri) ? uri : `${uri}:${METASTORE_PORT}`));
}

/** What a connection needs to sign in to HiveServer2 with Kerberos, but for the account. */
export function kerberosOf(site: Properties): Record<string, unknown> {
  const principal = site.get('hive.server2.authentication.kerberos.principal');
  return { auth: 'kerberos', ...(principal && { principal }) };
}

/** The connection to HiveServer2, if the settings name its host. */
export function hiveServerOf(site: Properties): Record<string, unknown> | undefined {
  const setting = (name: string): string | undefined => site.get(`hive.server2.${name}`);
  const host = namedHost(setting('thrift.bind.host'));
  if (host === undefined) return undefined;
  const authentication = setting('authentication')?.toUpperCase();
  const isHttp = setting('transport.mode')?.toLowerCase() === 'http';
  const fields = {
    host,
    port: setting(isHttp ? 'thrift.http.port' : 'thrift.port'),
    transport: isHttp ? 'http' : undefined,
    http_path: isHttp ? setting('thrift.http.path') : undefined,
    auth: authentication === 'NOSASL' ? 'nosasl' : undefined,
    ...(authentication?.includes('KERBEROS') && kerberosOf(site)),
    tls: setting('use.SSL')?.toLowerCase() === 'true' || undefined,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}
