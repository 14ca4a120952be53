import type { Link } from '../convert/flow.ts';
import { startsOpen, timeParameter } from '../convert/open-text.ts';
import type { Block, Options } from '../convert/options.ts';
import { writtenIn, type Context } from '../convert/plugin.ts';
import { text } from '../convert/rules.ts';
import { siteOf } from './hive-link.ts';
import { noteUnplaced } from './kerberos.ts';

const URL_PARTS = /^([a-z][a-z\d+.-]+):(?:\/\/([^/]*))?(\/.*)?$/is;
const SCHEMES = /^(file|hdfs|s?webhdfs|s3[an]?)$/i;
const S3_KEYS =
  'The keys of S3 go in spark.hadoop.fs.s3a.access.key and secret.key, or from 2.3 on in access_key and secret_key.';

export interface Placed {
  /** The step's `connection`, `path` and `webhdfs`. */
  where: Record<string, unknown>;
  link: Link;
}

export function lackedFileSystem(block: Block): string | undefined {
  const scheme = URL_PARTS.exec(writtenIn(block, 'fs.defaultFS') ?? writtenIn(block, 'path') ?? '')?.[1];
  return scheme === undefined || SCHEMES.test(scheme) ? undefined : `${scheme}://`;
}

/** `root` is what a path without a scheme lies in, such as `hdfs://`. */
export function placeOf(context: Context, written: string, root: string, s3 = context.settings.s3): Placed {
  const { options, resolver, settings } = context;
  const known = startsOpen(written) ? options.fix('path', written) : written;
  if (!URL_PARTS.test(known) && !known.startsWith('/') && root.startsWith('hdfs'))
    options.refuse('path', 'a path on HDFS must start with /', 'Write the whole path.');
  const isLocal = root === 'file://' && !URL_PARTS.test(known);
  const url = URL_PARTS.test(known) ? known : `${root.replace(/(?<!\/)\/$/, '')}/${known.replace(/^\/+/, '')}`;
  const [, scheme = '', host, path = '/'] = URL_PARTS.exec(url) ?? [];
  const authority = host ? options.fix('path', host) : undefined;
  const site = siteOf(options, settings.site);
  if (!SCHEMES.test(scheme))
    options.refuse('path', 'this file system is not supported', 'Use the local disk, hdfs:// or s3a://.');
  if (scheme === 'file') {
    if (authority !== undefined && authority !== 'localhost')
      options.refuse('path', 'a file:// path cannot name a host', 'Write three slashes.');
    const local = isLocal ? known : path;
    return { where: { path: local }, link: { type: 'file', place: { system: 'local', path: local } } };
  }
  // Hadoop 2 took s3a://KEY:SECRET@bucket, where the secret may hold a slash.
  if (scheme.startsWith('s3') ? /[:@]/.test(authority ?? '') : /:.*@/.test(authority ?? ''))
    options.refuse('path', 'a password cannot stand in a path', `Remove it. ${S3_KEYS}`);
  if (scheme.startsWith('s3')) {
    if (typeof s3['endpoint'] === 'string' && s3['endpoint'].includes('@'))
      options.refuse('path', 'an account cannot stand in the S3 endpoint', `Remove it. ${S3_KEYS}`);
    const connection = {
      root: `s3://${authority ?? options.refuse('path', 'names no bucket', 'Write s3a://bucket/path.')}`,
      ...s3,
    };
    return {
      where: { connection, path: path.replace(/^\/+/, '') || '.' },
      link: { type: 'file', connection, place: { system: 's3', authority, path } },
    };
  }
  const cluster = authority ?? (scheme === 'hdfs' ? settings.hdfsAuthority : undefined);
  const webhdfs = scheme === 'hdfs' ? resolver.webhdfs?.(cluster, site) : undefined;
  const start = `${scheme}://${cluster ?? ''}`;
  const connection = scheme !== 'hdfs' || webhdfs ? { root: `${start}/`, webhdfs, ...site.kerberos } : undefined;
  if (!connection) noteUnplaced(options, site.kerberos);
  return {
    // Only a connection can hold an account.
    where:
      site.kerberos && connection
        ? { connection, path: path.replace(/^\/+/, '') || '.' }
        : { path: start + path, webhdfs },
    link: { type: 'file', connection, place: { system: 'hdfs', authority: cluster, path } },
  };
}

/** The file source names these as the remedy for what looks like a title or a total. */
export const OWN_LINES = {
  header_lines: text('header_lines', { how: "Tidegate's own: lines to skip at the start of each file." }),
  footer_lines: text('footer_lines', { how: "Tidegate's own: lines to skip at its end." }),
};

/** A delimiter may be written with a backslash: \t, \001, \u0001 or \|. */
export const unescaped = (delimiter: string): string =>
  delimiter.replaceAll(
    /\\(?:t|0([0-7]{1,3})|u([\da-fA-F]{4})|(\W))/g,
    (_, octal?: string, hex?: string, mark?: string) =>
      mark ?? String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? '9', 16)),
  );

/** For a delimiter that the original took as a regular expression. */
export function plainDelimiter(options: Options, name: string): string | undefined {
  const written = options.text(name);
  if (written && written.length > 1 && /\\[^\W0tu]|(?<!\\)[[(*+?{]/.test(written))
    options.refuse(name, 'a pattern cannot be a delimiter', 'Read whole lines, and cut them with a split step.');
  return written && unescaped(written);
}

/** The clock in a Java date pattern, as a parameter. Digits are quoted, or they would be an offset. */
export function clockText(options: Options, option: string, pattern: string): string {
  const [, start = '', rest = ''] = /^([^A-Za-z']*)(.*)$/s.exec(options.fix(option, pattern)) ?? [];
  if (!/^(yy|MM|dd|HH)/.test(rest) || /[[\]]/.test(rest))
    options.refuse(option, 'this pattern is not supported', 'Start it with yyyy, MM, dd or HH.');
  return (
    start + timeParameter(rest.replaceAll(/('[^']*')|[\d+]+/g, (digits, quoted?: string) => quoted ?? `'${digits}'`))
  );
}

/** Without one of its names, a sink's path is that of another folder, which an overwrite would clear. */
function refuseEmptyFolder(options: Options): void {
  const empty = options.emptyVariableIn('path');
  if (empty !== undefined && /\/$|[^:/]\/\//.test(options.required('path')))
    options.refuse('path', `\${${empty}} is empty, so the files would go to another folder`, 'Give it a value.');
}

/** A sink's mode, where `save` is `append`, `overwrite`, `error` or `ignore`. */
export function fileMode(options: Options, save: string | undefined): Record<string, unknown> {
  refuseEmptyFolder(options);
  const allow_empty = options.flag('allow_empty');
  if (save === 'append') return { mode: 'append' };
  if (save === 'overwrite') return { mode: 'overwrite', scope: 'all', allow_empty };
  return { mode: 'overwrite', scope: 'all', if_exists: save === 'ignore' ? 'skip' : 'fail', allow_empty: true };
}
