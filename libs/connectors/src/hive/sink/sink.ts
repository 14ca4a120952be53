import type {
  DeclaredColumn,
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
import { type Filter, isUsageCode, sqlStatements, TidegateError } from '@tidegate/job';
import { PARQUET_TIME_DIGITS, underRules } from '../../shared/declared-columns.ts';
import type { Table } from '../catalog/table.ts';
import type { HiveSinkConfig } from '../config.ts';
import { addressOf } from '../connection.ts';
import { defaultDatabase, withoutSecrets } from '../init-sql.ts';
import { quoteName, quoteTable, type TableName } from '../sql-text.ts';
import type { Place } from '../storage.ts';
import { evolutionOf } from './evolution.ts';
import { Link } from './link.ts';
import { declaredColumnsOf } from './plan/declared-columns.ts';
import { labelOf, type Load, planLoad } from './plan/load.ts';
import { designTable } from './plan/new-table.ts';
import { type PreSql, sortPreSql } from './plan/pre-sql.ts';
import { previewStatements } from './plan/preview.ts';
import { predicateOf, writtenScope } from './plan/scope.ts';
import { incarnationOf, shapeOf, structureOf } from './plan/shape.ts';
import { decisionSchema } from './publish/decision.ts';
import { HivePublication } from './publish/publication.ts';
import { discardReading, measureTable } from './publish/read-back.ts';
import { dropScratchTables, openSite, parentFor, reach, removeFolders, siteId } from './publish/site.ts';
import { HiveStaging } from './publish/staging.ts';
import { checkQuery } from './publish/statements.ts';
import { findTable, refuseBadCheck, refuseRows, runCheck } from './publish/tables.ts';
import { targetOf } from './target.ts';

export class HiveSink implements Sink {
  readonly identity: string;
  readonly label: string;
  /** Columns that go by position cannot be told by their names. */
  readonly evolve?: Sink['evolve'];
  readonly #link: Link;
  readonly #target: Required<TableName>;
  readonly #preSql: PreSql;
  readonly #postSql: string[];
  readonly #checks: string[];
  readonly #filters: Filter[] | null;
  /** Where this run's folder lies, once it has begun here. */
  #parent?: Place;
  #isPrepared = false;

  constructor(config: HiveSinkConfig, context: RunContext) {
    this.#target = targetOf(config);
    this.#preSql = sortPreSql(config.pre_sql, this.#target, defaultDatabase(config));
    this.#postSql = config.post_sql.flatMap(({ sql }) => sqlStatements(sql));
    this.#checks = config.check_sql.map((check) => (typeof check === 'string' ? check : check.target));
    this.#filters = writtenScope(config, this.#preSql.deletions);
    this.#link = new Link(config, this.#preSql.settings, context);
    if (!config.by_position)
      this.evolve = () => this.#link.call(() => evolutionOf(this.#link, this.#target, () => this.#prepare()));
    this.label = labelOf(this.#target);
    this.identity = `hive://${addressOf(config.connection).replace(/^localhost:/, '127.0.0.1:')}/${this.label}`;
  }

  check(): Promise<void> {
    return this.#link.call(async () => {
      if ((await this.#link.server.dialect()) === 'hive') return;
      throw new TidegateError('unsupported', `${this.label} cannot be loaded through Spark's Thrift Server`, {
        hint: 'Connect to a HiveServer2 on the same metastore.',
      });
    });
  }

  declaredColumns(): Promise<DeclaredColumn[] | undefined> {
    const link = this.#link;
    return link.call(async () => {
      const table = link.config.by_position ? undefined : await findTable(link, this.#target);
      return table && underRules(declaredColumnsOf(await shapeOf(table)), link.config.columns);
    });
  }

  recordLimits(): Promise<RecordLimits> {
    return Promise.resolve({ timeDigits: PARQUET_TIME_DIGITS });
  }

  describe(source: SourceDescription): Promise<SinkPlan> {
    return this.#link.call(async () => {
      const { settings, setup } = this.#preSql;
      const preparing = [...settings.map(withoutSecrets), ...setup];
      const unplanned = (why: string): SinkPlan => ({
        columns: [],
        measures: [],
        replaces: false,
        incarnation: '',
        statements: preparing,
        effect: [`The rest can be planned only once pre_sql has run: ${why}.`],
      });
      const table = await findTable(this.#link, this.#target);
      if (!table && setup.some((sql) => sql.toLowerCase().includes(this.#target.table)))
        return unplanned(`${this.label} does not exist yet`);
      try {
        const { load, plan, ddl } = await this.#plan(source, table);
        const checks = this.#checks.map((check) => checkQuery(check, quoteTable(this.#target)));
        return {
          ...plan,
          incarnation: table ? incarnationOf(table.description) : '',
          statements: [
            ...preparing,
            ...(ddl ? [ddl] : []),
            ...this.#preSql.unguarded,
            ...previewStatements(load),
            ...checks,
            ...this.#postSql,
          ],
          creates: ddl,
          effect: [
            ...(ddl ? [`Creates ${this.label}.`] : []),
            ...plan.effect,
            ...(this.#preSql.unguarded.length > 0 ? ['The unguarded pre_sql cannot be undone.'] : []),
          ],
        };
      } catch (error) {
        const mayPass =
          error instanceof TidegateError && isUsageCode(error.code) && setup.some((sql) => /^alter/i.test(sql));
        if (mayPass) return unplanned(`for now, ${error.message}`);
        throw error;
      }
    });
  }

  begin(source: SourceDescription): Promise<{ plan: SinkPlan; handle: Json }> {
    const link = this.#link;
    return link.call(async () => {
      await this.#prepare();
      const table = (await findTable(link, this.#target)) ?? (await this.#create(source));
      const { load, plan } = await this.#plan(source, table);
      await refuseRows(link, this.#target);
      const site = await openSite(link, table, load.shape.isTransactional);
      this.#parent = site.parent;
      const incarnation = incarnationOf(table.description);
      const handle: Load = { ...load, site, incarnation, structure: structureOf(table.description) };
      return { plan: { ...plan, incarnation, statements: [] }, handle: handle as unknown as Json };
    });
  }

  live(source: SourceDescription, scope?: string): Promise<LiveScope> {
    const link = this.#link;
    return link.call(async () => {
      const found = await findTable(link, this.#target);
      if (!found)
        throw new TidegateError('not_found', `${this.label} does not exist`, { hint: 'Run the job to load it.' });
      const { load, plan } = await this.#plan(source, found);
      const predicate = scope ?? (load.scope && predicateOf(load.scope, load.shape.keys));
      if (predicate === null) {
        throw new TidegateError(
          'unsupported',
          `the rows of a plain append cannot be told from others in ${this.label}`,
          {
            hint: 'Only a load with a scope can be checked again. Use mode: overwrite.',
          },
        );
      }
      const table = quoteTable(this.#target);
      const reading = { scratch: this.#scratchOf(link.context.runId), table, predicate, columns: load.columns };
      return {
        measures: plan.measures,
        maxRejected: 0,
        profile: () => link.call(() => measureTable(link, reading)),
        mergedRows: () => Promise.resolve(undefined),
        query: (sql) => link.call(() => runCheck(link, sql, table)),
      };
    });
  }

  staging(handle: Json): Staging {
    return new HiveStaging(this.#link, handle as unknown as Load, {
      unguarded: this.#preSql.unguarded,
      postSql: this.#postSql,
    });
  }

  publication(decision: Json): Publication {
    return new HivePublication(this.#link, decisionSchema.parse(decision));
  }

  discard(runId: string): Promise<void> {
    const link = this.#link;
    const { id, database } = this.#scratchOf(runId);
    return link.steadily(async () => {
      const hadTables = await dropScratchTables(link, database, id);
      // A run that could not reach a folder has written nothing there.
      const parent =
        this.#parent ??
        (await parentFor(link, await findTable(link, this.#target)).catch((error: unknown) => {
          if (error instanceof TidegateError && error.code === 'unsupported') return undefined;
          throw error;
        }));
      if (parent) await removeFolders(link, parent, id);
      // A reading cleans up after itself, unless its process dies.
      const ranHere = runId === link.context.runId && this.#parent !== undefined;
      if (hadTables && !ranHere) await discardReading(link, { id, database });
    });
  }

  close(): Promise<void> {
    return this.#link.server.close();
  }

  async #prepare(): Promise<void> {
    if (!this.#isPrepared) for (const statement of this.#preSql.setup) await this.#link.change(statement);
    this.#isPrepared = true;
  }

  #scratchOf(runId: string): { id: string; database: string } {
    return { id: siteId(runId, this.#target), database: this.#target.database };
  }

  async #plan(
    source: SourceDescription,
    table: Table | undefined,
  ): Promise<Awaited<ReturnType<typeof planLoad>> & { ddl?: string }> {
    const link = this.#link;
    const { shape, ddl } = table
      ? { shape: await shapeOf(table), ddl: undefined }
      : designTable(this.#target, source.columns, link.config, this.#filters);
    const planned = await planLoad(link, this.#target, shape, this.#filters, source);
    if (table) {
      await parentFor(link, table);
      for (const check of this.#checks) await refuseBadCheck(link, check, quoteTable(this.#target));
    }
    return { ...planned, ddl };
  }

  async #create(source: SourceDescription): Promise<Table> {
    // A job that would be refused leaves no table behind.
    const { ddl = '' } = await this.#plan(source, undefined);
    const [[, , location] = []] = await this.#link.server.lookUp(
      `DESCRIBE DATABASE ${quoteName(this.#target.database)}`,
    );
    if (location) await reach(this.#link, location, `The folder of ${this.#target.database}`);
    await this.#link.alter(ddl);
    this.#link.context.note(`Created ${this.label}.`);
    const created = await findTable(this.#link, this.#target);
    if (created) return created;
    throw new TidegateError('target_changed', `${this.label} was dropped right after it was created`, {
      hint: 'Run the job again.',
    });
  }
}
