import type {
  DeclaredColumn,
  Evolution,
  Json,
  LiveScope,
  Publication,
  RecordLimits,
  RunContext,
  Sink,
  SinkPlan,
  SourceDescription,
  Staging,
} from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { keyLimits, underRules } from '../../shared/declared-columns.ts';
import type { Session } from '../dialect.ts';
import type { SqlSinkConfig } from './config.ts';
import type { SinkDialect } from './dialect.ts';
import { evolutionOf } from './evolution.ts';
import { Link } from './link.ts';
import { type Load, planLoad } from './plan/load.ts';
import { newTable } from './plan/new-table.ts';
import { type PreSql, sortPreSql } from './plan/pre-sql.ts';
import { conditionOf } from './plan/scope.ts';
import { refuseBadSql, statementsOf } from './plan/user-sql.ts';
import { type Decision, isEmpty, refuseRows, searchKey } from './publish/decide.ts';
import { SqlPublication } from './publish/publication.ts';
import { overLive, runCheck } from './publish/queries.ts';
import { SqlStaging } from './publish/staging.ts';
import { createState } from './publish/state.ts';
import { keyAmong, namesOf, storedColumns, type Table } from './table.ts';
import { profileOf } from './values/profile.ts';
import { createCopy, discardWork } from './work-tables.ts';

export class SqlSink implements Sink {
  readonly identity: string;
  readonly label: string;
  readonly #link: Link;

  constructor(dialect: SinkDialect, config: SqlSinkConfig, context: RunContext) {
    this.#link = new Link(dialect, config, context);
    this.label = this.#link.label;
    this.identity = `${dialect.server(config.connection)}/${this.label}`;
  }

  async check(): Promise<void> {
    await this.#link.use((session) => session.rows('SELECT 1'));
  }

  async declaredColumns(): Promise<DeclaredColumn[] | undefined> {
    const [link, { dialect, target, config }] = [this.#link, this.#link];
    const table = config.by_position ? undefined : await link.use((session) => dialect.readTable(session, target));
    const { declaredColumnsOf } = await import('./plan/declared-columns.ts');
    return table && underRules(declaredColumnsOf(table), config.columns);
  }

  async recordLimits(): Promise<RecordLimits> {
    const [link, { dialect, target, config }] = [this.#link, this.#link];
    if (config.mode !== 'upsert' || config.by_position) return {};
    if (config.key) return keyLimits(config.key, config.columns);
    const table = await link.use((session) => dialect.readTable(session, target));
    const key = table && keyAmong(table, namesOf(storedColumns(table)));
    return { key: keyLimits(key, config.columns).key };
  }

  describe(source: SourceDescription): Promise<SinkPlan> {
    const link = this.#link;
    const preSql = sortPreSql(link);
    return link.use(async (session) => {
      const { table, creates } = await this.#table(session, source);
      const { load, plan } = await this.#plan(session, source, table, preSql, creates === undefined);
      // What `pre_sql` adds is not there yet.
      if (creates === undefined && preSql.setup.length === 0) await refuseBadSql(link, session, load);
      return { ...plan, creates };
    });
  }

  evolve(): Promise<Evolution | undefined> {
    return this.#link.config.by_position ? Promise.resolve(undefined) : evolutionOf(this.#link);
  }

  async begin(source: SourceDescription): Promise<{ plan: SinkPlan; handle: Json }> {
    const [link, { dialect }] = [this.#link, this.#link];
    const preSql = sortPreSql(link);
    await link.runAsWritten(preSql.setup, false);
    return link.use(async (session) => {
      const { table: found, creates } = await this.#table(session, source);
      if (creates !== undefined) {
        // A job that is refused leaves no table behind.
        await this.#plan(session, source, found, preSql, false);
        await link.change(session, creates);
      }
      if (!found.obstacle) await dialect.remember?.(session, found, creates !== undefined);
      const table = creates === undefined ? found : (await this.#table(session, source)).table;
      const { load, plan } = await this.#plan(session, source, table, preSql, true);
      await refuseRows(link, session);
      await discardWork(link, session, load.runId);
      await createCopy(link, session, load.runId, 'rows', load.columns, searchKey(load));
      await createState(link, session, load.runId);
      await refuseBadSql(link, session, load, true);
      return { plan: { ...plan, creates }, handle: load as unknown as Json };
    });
  }

  live(source: SourceDescription, scope?: string): Promise<LiveScope> {
    const link = this.#link;
    return link.use(async (session) => {
      const { table, creates } = await this.#table(session, source);
      if (creates !== undefined)
        throw new TidegateError('not_found', `${this.label} does not exist`, { hint: 'Run the job first.' });
      const { load, plan } = await this.#plan(session, source, table, sortPreSql(link), true);
      const own = scope ?? load.scope;
      if (own === null) {
        throw new TidegateError('unsupported', `the rows of this load cannot be told from others in ${this.label}`, {
          hint: 'Only an overwrite can be checked again. Its scope says which rows are its own.',
        });
      }
      const rows = `(SELECT * FROM ${link.sql()} WHERE ${conditionOf(own)}) live`;
      return {
        measures: plan.measures,
        maxRejected: 0,
        profile: () => link.use((other) => profileOf(link, other, load.columns, rows)),
        mergedRows: async () => undefined,
        query: (sql) => link.use((other) => runCheck(link, other, overLive(link, sql))),
      };
    });
  }

  staging(handle: Json): Staging {
    return new SqlStaging(this.#link, handle as unknown as Load);
  }

  publication(decision: Json): Publication {
    return new SqlPublication(this.#link, decision as unknown as Decision);
  }

  discard(runId: string): Promise<void> {
    return this.#link.useRegardless((session) => discardWork(this.#link, session, runId));
  }

  close(): Promise<void> {
    return this.#link.close();
  }

  /** The target, or the table that `creates` would make. */
  async #table(session: Session, source: SourceDescription): Promise<{ table: Table; creates?: string }> {
    const [link, { dialect, target }] = [this.#link, this.#link];
    const table = await dialect.readTable(session, target);
    return table ? { table } : newTable(link, source, await dialect.tableOptions(session));
  }

  async #plan(
    session: Session,
    source: SourceDescription,
    table: Table,
    preSql: PreSql,
    exists: boolean,
  ): Promise<{ load: Load; plan: SinkPlan }> {
    const link = this.#link;
    const bulkPath = await link.dialect.chooseBulkPath(session, link.config.load_data ?? true);
    const { load, plan } = await planLoad(link, source, table, preSql.deletions, bulkPath);
    const holdsNothing = load.key && (!exists || (await isEmpty(link, session)));
    return { load, plan: { ...plan, isEmpty: holdsNothing, statements: statementsOf(link, load, preSql) } };
  }
}
