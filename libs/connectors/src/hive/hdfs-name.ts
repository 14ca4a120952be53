import { lookup } from 'node:dns/promises';
import { webHdfsSender, type WebHdfsOptions } from '../files/webhdfs-sender.ts';
import { isGuardRefusal } from '../shared/limits.ts';
import { hostnameOf } from './connection.ts';

const DEFAULT_RPC_PORT = '8020';
const ANSWER_MS = 20_000;

/**
 * The NAME in `hdfs://NAME/` of the cluster behind WebHDFS: its nameservice, or its NameNode's RPC address. A NameNode
 * states it in each redirect to a DataNode, which is not followed here. Undefined if none says.
 */
export async function askHdfsName(options: WebHdfsOptions, signal: AbortSignal): Promise<string | undefined> {
  const { toNameNode } = webHdfsSender({ ...options, idleMs: ANSWER_MS });
  const answered = new AbortController();
  const call = { path: '/', query: { op: 'GETFILECHECKSUM' }, signal: AbortSignal.any([signal, answered.signal]) };
  async function ask(nameNode: string): Promise<string> {
    const response = await toNameNode(nameNode, { method: 'GET', ...call });
    response.destroy();
    const name = URL.parse(response.headers.location ?? '')?.searchParams.get('namenoderpcaddress');
    if (!name) throw new Error('no redirect');
    return name;
  }
  const name = await Promise.any(options.nameNodes.map(ask)).catch(({ errors }: AggregateError) => {
    const refusal = (errors as unknown[]).find(isGuardRefusal);
    if (refusal) throw refusal;
    return undefined;
  });
  answered.abort();
  return name;
}

/** Whether two names in `hdfs://NAME/` certainly lead to the same NameNode. */
export async function isSameHdfs(a: string, b: string): Promise<boolean> {
  if (a.toLowerCase() === b.toLowerCase()) return true;
  const [x, y] = [a, b].map((name) => URL.parse(`hdfs://${name}`));
  // Two names without a port may be nameservices, which DNS knows nothing of.
  if (!x || !y || !(x.port || y.port) || (x.port || DEFAULT_RPC_PORT) !== (y.port || DEFAULT_RPC_PORT)) return false;
  const addresses = await Promise.all(
    [x, y].map(({ hostname }) =>
      lookup(hostnameOf(hostname), { all: true }).then(
        (found) => found.map(({ address }) => address),
        () => [hostname],
      ),
    ),
  );
  return addresses[0]?.some((address) => addresses[1]?.includes(address)) ?? false;
}
