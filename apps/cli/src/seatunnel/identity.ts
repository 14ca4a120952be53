import { createHash } from 'node:crypto';
import { tmpdir } from 'node:os';
import { parse, resolve } from 'node:path';
import { replacePasswords, secretsIn, textsIn } from '@tidegate/job';
import type { Conversion, NativeStep, StepConnection } from '@tidegate/seatunnel';
import { isFloorOfRollingFilter, momentsIn, undated } from './moments.ts';

/** In a file's name or folder: what differs from run to run, such as a process id or a UUID. */
const RUN_MARK = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{8,}|\d{3,}/gi;
/** DolphinScheduler's names, those of mktemp, and pipes. */
const NAMELESS = /^(?:seatunnel_\d[\d_]*|tmp(?:\.\w{6,}|\w{8})?|stdin|\d+)$/;
/** As mktemp fills job-XXXXXX.conf. */
const RANDOM_END = /[._-](?=[a-z]*[A-Z\d])[a-zA-Z\d]{6,10}$/;
const MAX_NAME_LENGTH = 45;

/** What makes two launches the same job, and the same load. No password has a part in it. */
export interface Identity {
  name: string;
  /** What it writes, to tell it from another job with that name. */
  target: string;
  /** A launch that shares one of these is the same job. */
  keys: string[];
  /** The variables that steps use. */
  variables: Record<string, string>;
  /** The same for a repeat of a load. Undefined if only its input tells it from the next load. */
  load: string | undefined;
  /** The day that it seems to load. */
  date: string | undefined;
}

const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);
const masked = (text: string): string => replacePasswords(text, () => '***');
/** A repeat may be started in another queue, or by another account. */
const effectOf = ({ connection: _connection, webhdfs: _webhdfs, queue: _queue, ...step }: NativeStep): object => step;

/** The same query gives other rows on another server or in another database. Hive's host is this machine's choice. */
function addressOf({ type, connection, metastoreUri }: StepConnection): unknown[] {
  const { host, port, database, endpoint, root, descriptor, schema, brokers, masters } =
    typeof connection === 'object' ? connection : {};
  const server = host ?? descriptor ?? brokers ?? masters;
  return type === 'hive' ? [metastoreUri, database] : [server, port, database, endpoint, root ?? schema];
}

/** Without what a scheduler names anew for each run, such as DolphinScheduler's `PROJECT/WORKFLOW_3/12/34`. */
function lastingFolder(folder: string): string {
  const temporary = [tmpdir(), '/tmp'].find((root) => folder.startsWith(`${root}/`));
  const below = temporary === undefined ? folder : folder.slice(temporary.length).replace(/^\/[^/]+/, '$TMPDIR');
  return undated(below.replaceAll(/\/\d{3,}(?:\/[\d_]+)+(?=\/|$)/g, '/')).replaceAll(RUN_MARK, '');
}

function nameOf(text: string): string {
  const words = text.match(/[\p{L}\p{M}\p{Nd}]+[._-]?/gu) ?? [];
  const name = words.map((word) => word.replace(/(?<![._-])$/, '-')).join('');
  return Array.from(name)
    .slice(0, MAX_NAME_LENGTH)
    .join('')
    .replace(/[._-]$/, '');
}

export function identityOf(
  { job, parameters, connections }: Conversion,
  fileName: string,
  givenName?: string,
): Identity {
  const effects = [job.sources, job.transforms ?? [], job.sinks].map((list) => list.map(effectOf));
  const steps = JSON.stringify(effects, (_, value: unknown) => (typeof value === 'string' ? masked(value) : value));
  const secrets = secretsIn([connections, effects]);
  const variables = Object.fromEntries(
    Object.entries(parameters)
      .filter(([, value]) => !secrets.includes(value))
      .map(([name, value]) => [name, masked(value)] as const)
      .toSorted(([a], [b]) => (a < b ? -1 : 1)),
  );

  const targets = job.sinks.map(({ type, table, path, topic }) =>
    undated([table, path, topic].find((to) => typeof to === 'string') ?? type),
  );
  const target =
    nameOf(
      targets[0]
        ?.split('/')
        .filter((part) => nameOf(part) && !part.includes('='))
        .at(-1) ?? '',
    ) || 'job';
  const { name: stem, base, dir } = parse(resolve(fileName));
  const isTemporary = dir === '/tmp' || dir === tmpdir();
  const chosen = isTemporary ? stem.replace(RANDOM_END, '') : stem;
  const lasting = NAMELESS.test(stem) ? '' : undated(chosen).replaceAll(RUN_MARK, '');
  const name = nameOf(givenName ?? lasting) || target;

  // A file that was written for one run has its dates in its text.
  const isWrittenForRun = lasting !== stem || isTemporary;
  const options = textsIn(effects).map(masked);
  const moment = momentsIn((isWrittenForRun ? options : Object.values(variables)).join('\n')).find(
    (candidate) => !isFloorOfRollingFilter(candidate, options),
  );
  const origin = isWrittenForRun ? [steps] : [lastingFolder(dir), base, variables];
  const addresses = connections.filter(({ section }) => section === 'sources').map(addressOf);
  return {
    name,
    target,
    keys: givenName === undefined ? [digest(name, targets), digest(undated(steps))] : [digest(givenName)],
    variables,
    load: moment && digest(name, origin, addresses),
    date: moment?.day,
  };
}
