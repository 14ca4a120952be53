import { TidegateError } from '@tidegate/job';
import { outputOf, upstreamOf, type ChainNode } from '../chain/chain.ts';
import type { CompiledChain } from '../chain/compile.ts';
import type { Target, Workspace } from '../run/workspace.ts';
import { followedBy } from './saved-cursor.ts';

const ADVICE = {
  cursor: {
    gives: 'gives only its changes',
    toReplace: 'Use mode: upsert with no pre_sql that deletes rows, or remove `incremental`.',
    toGather: "Join, group or sort in the source's query, or remove `incremental`.",
  },
  position: {
    gives: 'gives only its new records',
    toReplace: 'Let every sink overwrite, which reads from `start` each time, or let none replace rows.',
    toGather: 'Let every sink overwrite, which reads from `start` each time, or group and sort in the target.',
  },
  stream: {
    gives: 'gives one batch of a stream at a time',
    toReplace: 'Use mode: append or upsert, with no pre_sql that deletes rows.',
    toGather:
      'A stream works row by row, and may look rows up in a source that ends. Group, sort or remove duplicates in the target.',
  },
};

/** A window holds only some of the rows, which nothing may take for all of them. */
export function refuseWindowAsWhole(
  { job }: Pick<Workspace, 'job'>,
  chain: CompiledChain,
  { from, sink }: Target,
  replaces: boolean,
): void {
  const followed = followedBy(chain, from);
  const [first] = followed;
  if (!first && job.stream) {
    throw new TidegateError('bad_job', `the rows of ${sink.label} do not come from the endless source`, {
      hint: 'Read that source in the query, or load this sink in a job of its own.',
    });
  }
  if (!first || (sink.keepsNothing && !job.stream)) return;
  const { gives, toReplace, toGather } = ADVICE[job.stream ? 'stream' : first.isPosition ? 'position' : 'cursor'];
  if (replaces && !sink.keepsNothing)
    throw new TidegateError('bad_job', `${first.label} ${gives}, which cannot replace ${sink.label}`, {
      hint: toReplace,
    });
  const isFed = (table: string): boolean =>
    upstreamOf(chain.nodes, [table]).some((node) => followed.some((own) => own.table === node.table));
  const needsAll = (node: ChainNode): boolean => {
    const [fed, other] = node.reads.filter(isFed);
    if (fed === undefined) return false;
    // Nothing tells what a server's SQL does with the rows that are sent there.
    if (node.kind === 'source') return first.isPosition === true;
    // A record in a log never changes, so it may be joined once with a table as that is then.
    const isLookUp = first.isPosition && other === undefined && node.rowByRowIn?.includes(fed);
    return node.needsAllRows && !isLookUp;
  };
  const node = upstreamOf(chain.nodes, [outputOf(chain, from).table]).find(needsAll);
  if (!node) return;
  const name = node.kind === 'sql' ? node.name : node.label;
  throw new TidegateError('bad_job', `${name} needs all rows, but ${first.label} ${gives}`, { hint: toGather });
}
