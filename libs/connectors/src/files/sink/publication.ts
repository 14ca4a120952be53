import { posix } from 'node:path';
import type { Publication } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { sideBySide } from '../../hive/sink/publish/side-by-side.ts';
import { canRename } from '../open-store.ts';
import { contentsOf, fingerprint } from './contents.ts';
import { type Decision, oldFolder, requireStaged, SUCCESS } from './decision.ts';
import { moverFor } from './movers.ts';
import { countRows, placedIn } from './reading.ts';
import { spellScope } from './scope.ts';
import { mark, type Site, siteId, workFolder } from './site.ts';
import { noSql } from './staging.ts';
import type { Target } from './target.ts';

/** Runs `check` before the first move only, since the moves take away what it looks for. */
async function beginMoves(target: Target, site: Site, name: string, check: () => Promise<void>): Promise<void> {
  if (!(await target.exists(workFolder(target, site, name)))) {
    await check();
    await mark(target, site, name);
  }
  await target.remove(target.below(SUCCESS));
}

/** Removes the folders above some paths that their leaving has emptied. */
async function prune(target: Target, names: readonly string[]): Promise<void> {
  const { store } = target;
  if (!canRename(store)) return;
  const folders = new Set<string>();
  for (const name of names)
    for (let above = posix.dirname(name); above !== '.'; above = posix.dirname(above)) folders.add(above);
  target.fence();
  for (const folder of [...folders].toSorted((a, b) => b.length - a.length))
    await store.removeIfEmpty(target.below(folder));
}

async function commit(target: Target, decision: Decision): Promise<void> {
  const { site, swaps, files } = decision;
  if (swaps.length === 0) return;
  await beginMoves(target, site, 'publishing', () => requireStaged(target, site, files, 'publish_uncertain'));
  const [mover, old] = [moverFor(target, site), oldFolder(target, decision)];
  for (const { removed, added } of swaps) {
    await sideBySide(removed, (name) => mover.takeIn(target.below(name), posix.join(old, name)));
    await sideBySide(added, ({ from, to }) => mover.putOut(workFolder(target, site, from), target.below(to)));
  }
  await prune(
    target,
    swaps.flatMap(({ removed }) => removed),
  );
  await target.putText(target.below(SUCCESS), '', site.permission);
}

/** `site` is that of the run which restores. */
async function restore(target: Target, decision: Decision, site: Site): Promise<void> {
  const { swaps, files } = decision;
  if (swaps.length === 0) return;
  const [mover, old] = [moverFor(target, site), oldFolder(target, decision)];
  await beginMoves(target, site, 'restoring', async () => {
    if (swaps.every(({ removed }) => removed.length === 0) || (await target.exists(old))) return;
    throw new TidegateError(
      'publish_uncertain',
      `${old} has been removed, and it held the old rows of ${target.label}`,
      {
        hint: 'The new rows stay. Load the right ones as an overwrite, and leave folders named _tidegate_… in place.',
      },
    );
  });
  const published = new Set(files.map(({ name }) => name));
  const withdrawn = (name: string): string => workFolder(target, site, 'withdrawn', name);
  for (const { removed, added } of swaps.toReversed()) {
    await sideBySide(added, ({ to }) => mover.takeIn(target.below(to), withdrawn(to)));
    await sideBySide(removed, (name) => mover.putOut(posix.join(old, name), target.below(name)));
    // What others have added to a published folder has left with it.
    for (const { to } of added.filter((move) => !published.has(move.to))) {
      const names = ((await target.store.list(withdrawn(to))) ?? []).map(({ path }) => `${to}/${posix.basename(path)}`);
      for (const name of names) if (!published.has(name)) await mover.putOut(withdrawn(name), target.below(name));
    }
  }
  await prune(
    target,
    swaps.flatMap(({ added }) => added.map(({ to }) => to)),
  );
  await target.remove(old);
  if (decision.old.wasMarked) await target.putText(target.below(SUCCESS), '', site.permission);
}

/** The names of a load's files are its own, so a later load in its scope shows as other files. */
async function examine(target: Target, decision: Decision): ReturnType<Publication['examine']> {
  const { keys, scope, files, old, reading } = decision;
  if (!scope) return { obstacle: 'it was a plain append' };
  const folder = oldFolder(target, decision);
  const kept = (await contentsOf(target, keys, [{}], folder)).files;
  if (fingerprint(kept) !== old.fingerprint) return { obstacle: 'the files that it replaced are gone or have changed' };
  if (fingerprint((await contentsOf(target, keys, scope)).files) !== fingerprint(files))
    return { obstacle: 'its scope no longer holds just the files that it published, as after a later load' };
  return { keptRows: await countRows(target, reading, placedIn(folder, kept)) };
}

export function filePublication(cancellable: Target, decision: Decision): Publication {
  const target = cancellable.steady();
  const { site, keys, scope, old, keptUntil, reading } = decision;
  return {
    summary: {
      scope: scope && spellScope(scope),
      replacedRows: old.rows,
      keptUntil: keptUntil === null ? null : new Date(keptUntil * 1000).toISOString(),
    },
    isObsolete: () => target.call(async () => !(await target.hasFolder())),
    commit: () => target.call(() => commit(target, decision)),
    query: noSql,
    restore: () => target.call(() => restore(target, decision, site)),
    // The replaced files are where they are kept already.
    finish: () => Promise.resolve(),
    examine: () => cancellable.call(() => examine(cancellable, decision)),
    rollBack: (runId) =>
      target.call(async () => {
        await restore(target, decision, { ...site, id: siteId(target, runId) });
        const { files } = await contentsOf(target, keys, scope ?? []);
        return { kept: old.rows, live: await countRows(target, reading, placedIn(target.folder, files)) };
      }),
  };
}
