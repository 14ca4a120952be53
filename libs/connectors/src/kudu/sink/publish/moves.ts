// What a decision does to the target, over the rows named `staged` and `old`. Each move is safe to repeat.
import { PublicationRefused } from '@tidegate/engine/contract';
import type { Operation, Predicate } from '../../client/types.ts';
import type { Link } from '../link.ts';
import { namesOf, type Stored } from '../plan/columns.ts';
import { scopePredicates } from '../plan/scope.ts';
import { conditionOf, described, fieldsOf, literalOf, sameValues } from '../rows/cells.ts';
import type { Desk } from '../rows/desk.ts';
import type { LiveRows } from '../rows/live-rows.ts';
import { canLeaveScope, type Decision } from './decide.ts';
import { keyOutsideScope } from './refusals.ts';

export class Moves {
  readonly #link: Link;
  readonly #desk: Desk;
  readonly #live: LiveRows;
  readonly #decision: Decision;
  readonly #predicates: Predicate[];
  /** The fields of the key. */
  readonly #key: string;

  constructor(link: Link, desk: Desk, live: LiveRows, decision: Decision) {
    [this.#link, this.#desk, this.#live, this.#decision] = [link, desk, live, decision];
    this.#predicates = scopePredicates(live.table.columns, decision.scope);
    this.#key = fieldsOf(decision.key);
  }

  async commit(repeated: boolean): Promise<void> {
    const { mode, key, columns } = this.#decision;
    if (mode === 'append') return this.#insert();
    if (mode === 'upsert') return this.#upsert(columns, `SELECT ${fieldsOf(columns)} FROM staged`);
    // Time may have passed since the decision, in which others have moved rows out of the scope.
    const canLeave = canLeaveScope(this.#decision, this.#predicates);
    if (repeated && canLeave) await this.#refuseKeysOutsideScope();
    // A row that is replaced keeps nothing of its old values.
    const others = this.#live.table.columns.filter(
      ({ name, isImmutable }) =>
        !isImmutable && !namesOf(columns).includes(name) && namesOf(this.#decision.old.columns).includes(name),
    );
    const values = [fieldsOf(columns), ...others.map((column) => literalOf(column.default, column.type))];
    await this.#upsert([...columns, ...others], `SELECT ${values.join(', ')} FROM staged`);
    const gone = canLeave ? await this.#goneAndStillInScope() : this.#gone;
    await this.#live.write('delete', key, `SELECT ${this.#key} FROM ${gone}`, 'not_found');
  }

  /** How many keys were to be written or deleted, and how many of them are as they should be. */
  async readBack(): Promise<{ expected: number; found: number }> {
    const [desk, { scope, columns }] = [this.#desk, this.#decision];
    await (scope ? this.#live.scan('live', columns, this.#predicates) : this.#live.lookUp('live', columns, 'staged'));
    const [differing, left] = [this.#differing, `${this.#gone} SEMI JOIN live USING (${this.#key})`];
    const expected = (await desk.count(this.#written)) + (await desk.count(this.#gone));
    const wrong = (await desk.count(differing)) + (await desk.count(left));
    const sample = wrong === 0 ? undefined : ((await this.#firstKey(differing)) ?? (await this.#firstKey(left)));
    // A note would show the key to those who may not see rows.
    if (sample) this.#link.context.print?.(`In ${this.#link.label}, the row with ${sample} is not as it was loaded.`);
    return { expected, found: expected - wrong };
  }

  async restore(): Promise<void> {
    const { mode, key, columns, old } = this.#decision;
    if (mode !== 'append') {
      await this.#live.lookUp('live', old.columns, this.#touched);
      return this.#putBack();
    }
    // A row with other values is somebody else's.
    await this.#live.lookUp('live', columns, this.#written);
    const own = `SELECT ${this.#key} FROM live SEMI JOIN staged ON ${sameValues(columns, 'live', 'staged')}`;
    await this.#live.write('delete', key, own, 'not_found');
    const left = await this.#firstKey(`live ANTI JOIN staged ON ${sameValues(columns, 'live', 'staged')}`);
    if (left === undefined) return;
    this.#link.context.note(
      `In ${this.#link.label}, the row with ${left} holds other values than the run wrote, and is left, as is any other such row.`,
    );
  }

  /** Makes the scope hold exactly `old`, but for keys that now lie outside it. Needs no `staged`. */
  async rollBack(): Promise<void> {
    const { columns } = this.#decision.old;
    await this.#live.scan('inside', columns, this.#predicates);
    await this.#live.lookUp('outside', columns, `old ANTI JOIN inside USING (${this.#key})`);
    await this.#desk.run('CREATE VIEW live AS FROM inside UNION ALL FROM outside');
    await this.#putBack();
  }

  get #written(): string {
    const passed = this.#decision.ignoresExisting ? `ANTI JOIN old USING (${this.#key})` : '';
    return `(SELECT staged.* FROM staged ${passed}) written`;
  }

  /** None unless it is an overwrite. */
  get #gone(): string {
    return `(SELECT ${this.#key} FROM old ANTI JOIN staged USING (${this.#key})) gone`;
  }

  get #touched(): string {
    return `(SELECT ${this.#key} FROM staged UNION SELECT ${this.#key} FROM old) touched`;
  }

  /** The written rows that `live` lacks, or holds with other values. */
  get #differing(): string {
    return `${this.#written} ANTI JOIN live ON ${sameValues(this.#decision.columns, 'written', 'live')}`;
  }

  async #firstKey(from: string): Promise<string | undefined> {
    const row = await this.#desk.first(`SELECT ${this.#key} FROM ${from}`);
    return row && described(this.#decision.key, row);
  }

  async #insert(): Promise<void> {
    const { columns } = this.#decision;
    const select = `SELECT ${fieldsOf(columns)} FROM ${this.#written}`;
    if ((await this.#live.write('insert', columns, select, 'already_present')) === 0) return;
    // No key was there at the decision, so each is from an earlier try, or from somebody else.
    await this.#live.lookUp('live', columns, this.#written);
    const taken = await this.#firstKey(this.#differing);
    if (taken === undefined) return;
    throw new PublicationRefused('bad_data', `${this.#link.label} refused the row with ${taken}: key already present`, {
      hint: "Somebody else has added it meanwhile. The run's own rows were removed. Run the job again, or use mode: upsert.",
    });
  }

  async #upsert(columns: readonly Stored[], select: string): Promise<void> {
    // Kudu refuses an immutable cell even where it stays the same, which the decision has made sure of.
    const operation: Operation = this.#live.table.columns.some((own) => own.isImmutable) ? 'upsert_ignore' : 'upsert';
    await this.#live.write(operation, columns, select);
  }

  /** The key, and the columns that the scope names. */
  get #placing(): Stored[] {
    const { key, columns } = this.#decision;
    const named = new Set([...namesOf(key), ...this.#predicates.map(({ column }) => column)]);
    return columns.filter(({ name }) => named.has(name));
  }

  async #refuseKeysOutsideScope(): Promise<void> {
    await this.#live.lookUp('taken', this.#placing, 'staged');
    const taken = await this.#firstKey(`taken WHERE NOT ${conditionOf(this.#predicates, this.#placing, 'taken')}`);
    if (taken !== undefined) throw new PublicationRefused('outside_scope', ...keyOutsideScope(this.#link, taken));
  }

  /** Asked at the last moment, since Kudu has no conditional delete. */
  async #goneAndStillInScope(): Promise<string> {
    await this.#live.lookUp('doomed', this.#placing, this.#gone);
    return `doomed WHERE ${conditionOf(this.#predicates, this.#placing, 'doomed')}`;
  }

  /** Turns the rows of `live` into those of `old`, and leaves alone what lies outside the scope. */
  async #putBack(): Promise<void> {
    const [key, { columns }] = [this.#key, this.#decision.old];
    const isInside = conditionOf(this.#predicates, columns, 'live');
    const changed = `(SELECT old.* FROM old ANTI JOIN live ON ${sameValues(columns, 'old', 'live')})`;
    const outside = `(FROM live WHERE NOT ${isInside})`;
    await this.#upsert(columns, `SELECT ${fieldsOf(columns)} FROM ${changed} ANTI JOIN ${outside} USING (${key})`);
    const added = `SELECT ${key} FROM live ANTI JOIN old USING (${key}) WHERE ${isInside}`;
    await this.#live.write('delete', this.#decision.key, added, 'not_found');
  }
}
