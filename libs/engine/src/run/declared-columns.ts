import { allFinished, type DeclaredColumn } from '../contract/index.ts';
import type { Target } from './workspace.ts';

/** Those of the one table that takes a source's rows as they are. */
export async function declaredColumnsFor(
  source: string,
  targets: readonly Target[],
): Promise<DeclaredColumn[] | undefined> {
  const sinks = targets.filter(({ from }) => from === source).map(({ sink }) => sink);
  const answers = await allFinished(sinks.map(async (sink) => sink.declaredColumns?.()));
  const [only, other] = answers.filter((columns) => columns !== undefined);
  return other ? undefined : only;
}
