import { posix } from 'node:path';
import type { StepConnection } from '@tidegate/seatunnel';
import * as z from 'zod';
import type { Datasource } from '../database/generated/client.ts';
import { badRequest } from '../http/errors.ts';
import type { Perimeter } from '../secrets/perimeter.ts';
import { hostsIn, storedForm, type Need } from './needs.ts';

const text = z.string().optional();
const rootSchema = z.looseObject({
  root: z.string(),
  webhdfs: text,
  endpoint: text,
  access_key: text,
  kerberos_principal: text,
});

interface Root {
  system: 'local' | 'hdfs' | 's3';
  /** The NAME in `hdfs://NAME/`, or the bucket. */
  name: string;
  /** The NameNodes' HTTP addresses, or the endpoint. */
  servers: string[];
  account: string;
  folder: string;
}

function rootOf(connection: unknown): Root {
  const { root, webhdfs, endpoint = '', access_key = '', kerberos_principal } = rootSchema.parse(connection);
  const [, scheme = 'file', authority = '', path = root] = /^(\w+):\/\/([^/]*)(.*)$/s.exec(root) ?? [];
  const folder = posix.resolve('/', path);
  if (/^file$/i.test(scheme)) return { system: 'local', name: '', servers: [], account: '', folder };
  if (/^s3/i.test(scheme))
    return { system: 's3', name: authority, servers: [endpoint.replace(/\/$/, '')], account: access_key, folder };
  const [, account = '', nodes = ''] = /^(?:\w+:\/\/)?(?:(.*)@)?([^/]*)/.exec(webhdfs ?? authority) ?? [];
  const name = webhdfs === undefined ? '' : authority.toLowerCase();
  return {
    system: 'hdfs',
    name,
    servers: nodes.toLowerCase().split(','),
    account: kerberos_principal ?? account,
    folder,
  };
}

/** The path as a step of that datasource writes it. Undefined if it lies outside its root. */
export function pathBelow(connection: unknown, path: string): string | undefined {
  const below = posix.relative(rootOf(connection).folder, posix.resolve('/', path));
  return below.split('/')[0] === '..' ? undefined : below || '.';
}

export function fileNeed(
  { connection: written }: StepConnection,
  place: NonNullable<StepConnection['place']>,
  perimeter: Perimeter,
): Need {
  const { system, authority, path } = place;
  if (!path.startsWith('/'))
    throw badRequest(`the path ${path} is relative to where the job was started`, 'Write the whole path in the file.');
  const localRoot = system === 'local' ? perimeter.rootOf(posix.resolve('/', path)) : undefined;
  const given = system === 'local' ? localRoot : written;
  const [connection, isComplete] = given === undefined ? [] : storedForm('file', given);
  const wanted = connection && rootOf(connection);
  const isSamePlace = ({ name, servers, account }: Root): boolean => {
    if (system === 'local') return true;
    if (wanted)
      return (
        account === wanted.account &&
        servers.some((server) => wanted.servers.includes(server)) &&
        (system === 'hdfs' || name === wanted.name)
      );
    return (
      authority === undefined ||
      name === authority.toLowerCase() ||
      hostsIn(servers.join()).includes(hostsIn(authority)[0] ?? '')
    );
  };
  const depthOf = (row: Datasource): number => rootOf(row.connection).folder.length;
  const account = wanted?.account ? `${wanted.account}@` : '';
  const server = wanted?.servers.join(',');
  return {
    key: {
      local: `file://${localRoot ?? path}`,
      hdfs: wanted ? `webhdfs://${account}${server}` : authority === undefined ? 'hdfs' : `hdfs://${authority}`,
      s3: `s3://${account}${authority}${server ? ` at ${server}` : ''}`,
    }[system],
    type: 'file',
    connection: isComplete ? connection : undefined,
    isOfKind: (stored) => stored.type === 'file' && rootOf(stored.connection).system === system,
    matchesIn(rows) {
      const there = rows.filter((row) => isSamePlace(rootOf(row.connection)));
      // With several file systems, nothing tells which one a bare path means.
      const isDoubtful =
        !wanted && new Set(there.map((row) => rootOf(row.connection).servers.toSorted().join())).size > 1;
      const holding = there.filter((row) => pathBelow(row.connection, path) !== undefined);
      return isDoubtful ? [] : holding.toSorted((a, b) => depthOf(b) - depthOf(a));
    },
  };
}
