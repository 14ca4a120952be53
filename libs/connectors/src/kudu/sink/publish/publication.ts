import { PublicationRefused, type Json, type Publication } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import type { KuduClient } from '../../client/client.ts';
import type { Link } from '../link.ts';
import { scopePredicates, scopeText } from '../plan/scope.ts';
import { Desk } from '../rows/desk.ts';
import { countRows, LiveRows } from '../rows/live-rows.ts';
import { Shelf } from '../rows/shelf.ts';
import type { Decision } from './decide.ts';
import { examine } from './examine.ts';
import { Moves } from './moves.ts';
import { noSql } from './staging.ts';
import { openTarget } from './target.ts';

export class KuduPublication implements Publication {
  readonly summary: Publication['summary'];
  readonly query = noSql;
  readonly #link: Link;
  readonly #decision: Decision;

  constructor(link: Link, decision: Decision) {
    [this.#link, this.#decision] = [link.regardless(), decision];
    const { scope, mode, old, expiry } = decision;
    this.summary = {
      scope: scope && scopeText(scope),
      isUpsert: mode === 'upsert' || undefined,
      replacedRows: mode === 'append' ? 0 : old.rows,
      keptUntil: expiry === null ? null : new Date(expiry * 1000).toISOString(),
    };
  }

  isObsolete(): Promise<boolean> {
    return this.#link.use(async (client) => (await client.findTable(this.#link.label))?.id !== this.#decision.tableId);
  }

  commit(repeated: boolean): Promise<void> {
    return this.#move((moves) => moves.commit(repeated)).catch((error: unknown) => {
      throw error instanceof PublicationRefused ? error : this.#givenUp('could not be loaded', error);
    });
  }

  async readBack(): Promise<{ name: string; expected: number; found: number }> {
    return { name: 'rows read back', ...(await this.#move((moves) => moves.readBack())) };
  }

  restore(): Promise<void> {
    return this.#move((moves) => moves.restore()).catch((error: unknown) => {
      throw this.#givenUp('could not be restored', error);
    });
  }

  async finish(): Promise<void> {
    const [link, { runId, expiry }] = [this.#link, this.#decision];
    if (expiry === null) return;
    link.context.fence?.();
    await link.use((client) => client.renameTable(link.workTable(runId, 'old'), link.workTable(runId, expiry)));
  }

  examine(later: Json[]): ReturnType<Publication['examine']> {
    return this.#link.use((client) => examine(this.#link, client, this.#decision, later as unknown as Decision[]));
  }

  /** To put the same copy back twice does no harm. The copy is given away last. */
  rollBack(runId: string): ReturnType<Publication['rollBack']> {
    const [link, decision, { old, expiry, scope }] = [this.#link, this.#decision, this.#decision];
    const [kept, given] = [link.workTable(decision.runId, expiry ?? 0), link.workTable(runId, 'old')];
    const rollingBack = link.use(async (client) => {
      const isKept = (await client.findTable(kept)) !== undefined;
      await this.#withMoves(client, isKept ? kept : given, (moves) => moves.rollBack());
      const table = await client.openTable(link.label);
      const live = await countRows(table, scopePredicates(table.columns, scope));
      link.context.fence?.();
      if (isKept) await client.renameTable(kept, given);
      return { kept: old.rows, live };
    });
    return rollingBack.catch((error: unknown) => {
      throw this.#givenUp('could not be rolled back', error);
    });
  }

  #move<T>(work: (moves: Moves) => Promise<T>): Promise<T> {
    const [link, { runId, columns, files, old }] = [this.#link, this.#decision];
    return link.use(async (client) => {
      const paths = await (
        await Shelf.open(client, link.workTable(runId, 'rows'))
      ).fetch(files, link.context.workFolder);
      return this.#withMoves(client, link.workTable(runId, old.shelf), async (moves, desk) => {
        await desk.view('staged', columns, paths);
        return work(moves);
      });
    });
  }

  async #withMoves<T>(client: KuduClient, shelf: string, work: (moves: Moves, desk: Desk) => Promise<T>): Promise<T> {
    const [link, decision, { context }, { old }] = [this.#link, this.#decision, this.#link, this.#decision];
    const table = await openTarget(link, client, decision, [...decision.columns, ...old.columns]);
    const paths = old.rows === 0 ? [] : await (await Shelf.open(client, shelf)).fetch(old.files, context.workFolder);
    return Desk.use(context, async (desk) => {
      await desk.view('old', old.columns, paths);
      return work(new Moves(link, desk, new LiveRows(table, desk, context), decision), desk);
    });
  }

  /** What no later run could do either is said once, so that it does not block the table for good. */
  #givenUp(failure: string, cause: unknown): unknown {
    const isLasting = cause instanceof TidegateError && /^(not_found|target_changed|bad_data)$/.test(cause.code);
    if (!isLasting || cause.transient) return cause;
    return new TidegateError('publish_uncertain', `${this.#link.label} ${failure}: ${cause.message}`, {
      hint: `It may hold a mix of its old rows and those of run ${this.#decision.runId}. Load them again as an overwrite or an upsert.`,
      cause,
    });
  }
}
