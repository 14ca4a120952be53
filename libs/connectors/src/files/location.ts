import { userInfo } from 'node:os';
import { posix, resolve } from 'node:path';
import { TidegateError } from '@tidegate/job';
import type { WebHdfsOptions } from './webhdfs-sender.ts';

export interface Location {
  /** Absolute. */
  root: string;
  /** Neither is set for this machine's disk. */
  hdfs?: WebHdfsOptions;
  bucket?: string;
}

const PATH_FORMS = 'Write a local path, webhdfs://user@host:9870/path or s3://bucket/path.';

const badPath = (message: string, hint = PATH_FORMS): TidegateError => new TidegateError('bad_job', message, { hint });

/** `authority` is `user@h1:p1,h2:p2`. It is never quoted in an error, in case someone put a password in it. */
function hdfsAt(authority: string, tls: boolean, defaultUser?: string): WebHdfsOptions {
  const at = authority.lastIndexOf('@');
  const user = at < 0 ? (defaultUser ?? userInfo().username) : authority.slice(0, at);
  if (user.includes(':')) throw badPath('WebHDFS takes a user name, but no password.');
  const nameNodes = authority.slice(at + 1).split(',');
  if (!nameNodes.every((node) => /^([\w.-]+|\[[\da-f:]+\]):\d+$/i.test(node) && URL.canParse(`http://${node}`))) {
    throw badPath('Each NameNode needs a host and its HTTP port.');
  }
  return { nameNodes, user, tls };
}

/** Reads any form of path. As in Hadoop, nothing in it is unescaped. */
export function parseLocation(written: string, webhdfs: string | undefined): Location {
  const [, scheme, authority = '', path = ''] = /^([a-z][a-z\d+.-]*):\/\/([^/]*)(.*)$/is.exec(written) ?? [];
  const kind = scheme?.toLowerCase();
  const root = posix.resolve('/', path);
  if (webhdfs !== undefined && kind !== 'hdfs') {
    throw badPath('`webhdfs` applies only to an hdfs:// path.', 'Remove it, or begin the path with hdfs://.');
  }
  switch (kind) {
    case undefined:
      return { root: resolve(written) };
    case 'file':
      if (authority === '' || authority === 'localhost') return { root };
      throw badPath('A file:// path cannot name a host.', 'Write three slashes, as in file:///data/orders.');
    case 'webhdfs':
    case 'swebhdfs':
      return { hdfs: hdfsAt(authority, kind === 'swebhdfs'), root };
    case 'hdfs': {
      if (webhdfs === undefined) {
        throw badPath('An hdfs:// path is read over WebHDFS.', "Add the NameNodes' addresses: `webhdfs: host:9870`.");
      }
      const addresses = webhdfs.replace(/^s?webhdfs:\/\//, '').replace(/\/$/, '');
      return {
        hdfs: hdfsAt(addresses, webhdfs.startsWith('swebhdfs://'), /^(.+)@/.exec(authority)?.[1]),
        root,
      };
    }
    case 's3':
    case 's3a':
    case 's3n':
      if (/^[a-z\d][\w.-]{1,254}$/i.test(authority)) return { bucket: authority, root };
      throw badPath(
        'An S3 path begins with the name of a bucket, and holds no keys.',
        "Write s3://bucket/path, and put the keys in the connection's `access_key` and `password`.",
      );
    default:
      throw new TidegateError('unsupported', `Files cannot be read from ${kind}://.`, { hint: PATH_FORMS });
  }
}

export const hasWildcard = (name: string): boolean => /[*?[{]/.test(name);

/** Whether a path is relative and never climbs. Some versions of WebHDFS decode a path twice. */
export function staysBelowRoot(path: string): boolean {
  const decoded = path.replaceAll(/%2e/gi, '.').replaceAll(/%2f/gi, '/');
  return !/^\/|^[a-z][a-z\d+.-]*:\/|\0/i.test(path) && !decoded.split('/').includes('..');
}
