import { TidegateError } from '@tidegate/job';
import type { Predicate } from '../../client/types.ts';
import type { Link } from '../link.ts';
import { namesOf, type Stored } from '../plan/columns.ts';
import type { Intent } from '../plan/load.ts';
import { scopePredicates } from '../plan/scope.ts';
import { described, fieldsOf } from '../rows/cells.ts';
import { Desk } from '../rows/desk.ts';
import { LiveRows } from '../rows/live-rows.ts';
import { Shelf, type ShelvedFile } from '../rows/shelf.ts';
import { keyOutsideScope, refuseConflicts } from './refusals.ts';
import { nameTarget } from './target.ts';

/** Holds all that a later run needs, whatever its own job says. */
export interface Decision extends Intent {
  files: ShelvedFile[];
  rows: number;
  /** The rows in the scope, or else those that have staged keys, and the work table that holds them. */
  old: { columns: Stored[]; files: ShelvedFile[]; rows: number; shelf: 'rows' | 'old' };
  /** The second at which the copy of the replaced rows expires. Null if it is not kept. */
  expiry: number | null;
}

/** Whether a key can be inside the scope at one time, and outside it at another. */
export const canLeaveScope = ({ key }: Intent, predicates: readonly Predicate[]): boolean =>
  predicates.some(({ column }) => !namesOf(key).includes(column));

/** Makes the table `old`, and returns its columns. */
async function readOldRows(link: Link, desk: Desk, live: LiveRows, intent: Intent): Promise<Stored[]> {
  const { mode, key, scope } = intent;
  if (mode !== 'overwrite') {
    const columns = mode === 'append' ? key : intent.columns;
    await live.lookUp('old', columns, 'staged');
    return columns;
  }
  const columns = live.table.columns.map(({ name, type }) => ({ name, type }));
  const predicates = scopePredicates(live.table.columns, scope);
  await live.scan('old', columns, predicates);
  if (canLeaveScope(intent, predicates)) {
    await live.lookUp('outside', key, `staged ANTI JOIN old USING (${fieldsOf(key)})`);
    const row = await desk.first('SELECT * FROM outside');
    if (row) throw new TidegateError('outside_scope', ...keyOutsideScope(link, described(key, row)));
  }
  return columns;
}

export function decide(link: Link, intent: Intent): Promise<Decision> {
  const { config, context, label } = link;
  return link.use(async (client) => {
    const staging = await Shelf.open(client, link.workTable(intent.runId, 'rows'));
    const files = await staging.sealed();
    const paths = await staging.fetch(files, context.workFolder);
    const table = await nameTarget(link, client, intent);
    return Desk.use(context, async (desk) => {
      await desk.view('staged', intent.columns, paths);
      const columns = await readOldRows(link, desk, new LiveRows(table, desk, context), intent);
      await refuseConflicts(link, desk, table, intent);
      const rows = await desk.count('old');
      if (intent.ignoresExisting && rows > 0)
        context.note(`${rows} of the rows are passed over, since ${label} holds their keys already.`);

      const isKept = intent.scope !== null && config.keep_replaced > 0 && rows > 0;
      const old: Decision['old'] = { columns, files: [], rows, shelf: isKept ? 'old' : 'rows' };
      const name = link.workTable(intent.runId, old.shelf);
      context.fence?.();
      if (isKept) await Shelf.create(client, name, table, label);
      if (rows > 0) old.files.push(await (await Shelf.open(client, name)).put(await desk.save('old'), rows));
      return {
        ...intent,
        tableId: table.id,
        files,
        rows: await desk.count('staged'),
        old,
        expiry: isKept ? Math.floor(Date.now() / 1000) + config.keep_replaced : null,
      };
    });
  });
}
