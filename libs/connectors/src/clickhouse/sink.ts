import type {
  ComparableTable,
  DeclaredColumn,
  Evolution,
  Json,
  KeyRanges,
  LiveScope,
  Publication,
  RecordLimits,
  RunContext,
  Sink,
  SinkPlan,
  SourceDescription,
  Staging,
} from '@tidegate/engine/contract';
import { isUsageCode, sqlStatements, TidegateError } from '@tidegate/job';
import { discardEverywhere } from './cluster/discard.ts';
import {
  describeLayout,
  holdsRows,
  noteOneShardOnly,
  pinLayout,
  refuseUnguarded,
  type Layout,
} from './cluster/layout.ts';
import { planCreation } from './cluster/new-tables.ts';
import { locate, type Placement } from './cluster/placement.ts';
import { shardedLiveScope } from './cluster/sharded-live.ts';
import { ShardedPublication } from './cluster/sharded-publication.ts';
import { ShardedStaging, type ShardedLoad } from './cluster/sharded-staging.ts';
import { routingKey } from './cluster/sharding-key.ts';
import { comparableTable, withinRanges } from './compare/table.ts';
import { addressOf, hostsOf } from './connection.ts';
import type { ClickHouseSinkConfig } from './connector.ts';
import { evolutionOf } from './evolve/evolution.ts';
import { keyLimits } from '../shared/declared-columns.ts';
import { declaredColumnsOf } from './plan/declared-columns.ts';
import { declaredTable } from './plan/declared-table.ts';
import { planLoad, type Load, type LoadOutline } from './plan/load-plan.ts';
import { designTable } from './plan/new-table.ts';
import { checkQuery, sortPreSql } from './plan/pre-sql.ts';
import { isReplicated, type TableDefinition } from './plan/table.ts';
import { refuseBadSql, refuseForeignDeletions } from './plan/user-sql.ts';
import { previewStatements } from './publish/preview.ts';
import { Server } from './server/server.ts';
import { LENIENT_DDL } from './server/settings.ts';
import { label, tableNameOf } from './sql.ts';

interface Planned {
  load: Load;
  layout: Layout;
  plan: Omit<SinkPlan, 'statements'>;
}

export class ClickHouseSink implements Sink {
  readonly identity: string;
  readonly label: string;
  private readonly config: ClickHouseSinkConfig;
  private readonly context: RunContext;
  private readonly server: Server;
  private readonly outline: LoadOutline;
  private readonly postSql: string[];
  private isPrepared = false;

  constructor(config: ClickHouseSinkConfig, context: RunContext) {
    const { connection } = config;
    const target = tableNameOf(config.table, connection.database ?? 'default');
    const database = connection.database ?? target.database;
    const rejects = config.rejects && {
      table: tableNameOf(config.rejects.table, database),
      maxRows: config.rejects.max_rows,
    };
    this.outline = { target, database, rejects, preSql: sortPreSql(config.pre_sql, target, database) };
    this.postSql = config.post_sql.flatMap(({ sql }) => sqlStatements(sql));
    this.config = config;
    this.context = context;
    this.label = label(target);
    const hosts = hostsOf(connection).map((host) => host.replace(/^localhost:/, '127.0.0.1:'));
    this.identity = `${addressOf(connection, hosts.toSorted()[0] ?? '')}/${this.label}`;
    this.server = Server.connect(connection, context);
  }

  async check(): Promise<void> {
    await this.server.facts();
  }

  async declaredColumns(): Promise<DeclaredColumn[] | undefined> {
    const placement = await this.locate();
    return placement && declaredColumnsOf(this.server, placement, this.config);
  }

  async recordLimits(): Promise<RecordLimits> {
    const { mode, key, columns } = this.config;
    return mode === 'upsert' ? keyLimits(key, columns) : {};
  }

  async describe(source: SourceDescription): Promise<SinkPlan> {
    const { server, config, context, outline } = this;
    const { setup } = outline.preSql;
    const placement = await this.locate();
    const unplanned = (why: string): SinkPlan => ({
      columns: [],
      measures: [],
      replaces: false,
      incarnation: '',
      statements: setup,
      effect: [`The rest can be planned only once pre_sql has run: ${why}.`],
    });
    const preparing = placement ? [] : setup.filter((statement) => statement.includes(outline.target.name));
    const declared = await declaredTable(server, preparing, outline.target, outline.database);
    if (preparing.length > 0 && (!declared || declared.definition.engine === 'Distributed'))
      return unplanned(`${this.label} does not exist yet`);
    try {
      if (placement) return this.withStatements(await this.planOn(placement, source), source, []);
      const definition = declared?.definition ?? designTable(outline.target, source, config, context.timezone);
      const planned = await this.planMissing(definition, source);
      const creation = declared
        ? undefined
        : await planCreation(server, outline.target, planned.load, config, context.runId);
      const plan = this.withStatements(planned, source, creation?.statements ?? []);
      return {
        ...plan,
        // On a cluster it takes more than one statement, on more than one server.
        creates: declared?.ddl ?? (config.cluster === undefined ? creation?.statements[0] : undefined),
        effect: [`Creates ${creation?.created ?? this.label}.`, ...plan.effect],
      };
    } catch (error) {
      const isAltered = setup.some((statement) => /^alter/i.test(statement));
      if (isAltered && error instanceof TidegateError && isUsageCode(error.code))
        return unplanned(`for now, ${error.message}`);
      throw error;
    }
  }

  async evolve(): Promise<Evolution | undefined> {
    const placement = await this.locate();
    return placement && evolutionOf(this.server, placement, this.config, this.context, () => this.prepare());
  }

  async comparable(source: SourceDescription): Promise<ComparableTable | undefined> {
    const placement = await this.locate();
    if (!placement) return undefined;
    const { load, layout } = await this.planOn(placement, source);
    return comparableTable(this.server, load, layout);
  }

  async begin(source: SourceDescription, ranges?: KeyRanges): Promise<{ plan: SinkPlan; handle: Json }> {
    await this.prepare();
    const { load, layout, plan } = await this.planOn((await this.locate()) ?? (await this.create(source)), source);
    // The user's statements may hold secrets, so they are taken from the job again.
    const handle = { load: ranges ? withinRanges(load, ranges) : load, layout } as unknown as Json;
    await this.staging(handle).create();
    return { plan: { ...plan, statements: [] }, handle };
  }

  async live(source: SourceDescription, scope?: string): Promise<LiveScope> {
    if (this.config.mode === 'upsert') {
      throw new TidegateError('unsupported', `an upsert has no scope in ${this.label} to check again`, {
        hint: 'Its rows were checked before they were published. To check the whole table against a database, use `compare`.',
      });
    }
    const placement = await this.locate();
    if (!placement)
      throw new TidegateError('not_found', `${this.label} does not exist`, { hint: 'Run the job to load it.' });
    const { load, layout } = await this.planOn(placement, source);
    const predicate = scope ?? load.scope?.predicate;
    if (predicate === undefined) {
      throw new TidegateError('unsupported', `the rows of a plain append cannot be told from others in ${this.label}`, {
        hint: 'Only a load with a scope can be checked again. Use mode: overwrite.',
      });
    }
    return shardedLiveScope(this.server, load, layout, predicate, this.context.verify === 'full');
  }

  staging(handle: Json): Staging & Pick<ShardedStaging, 'create'> {
    const { server, outline, postSql, context } = this;
    const pinned = handle as unknown as Pick<ShardedLoad, 'load' | 'layout'>;
    return new ShardedStaging(server, { ...pinned, unguarded: outline.preSql.unguarded, postSql }, context);
  }

  publication(decision: Json): Publication {
    return new ShardedPublication(this.server, decision, this.context);
  }

  discard(runId: string): Promise<void> {
    return discardEverywhere(this.server.uncancellable(), { runId, target: this.outline.target }, this.config.cluster);
  }

  close(): Promise<void> {
    return this.server.close();
  }

  private async prepare(): Promise<void> {
    const { server, context, outline } = this;
    for (const statement of this.isPrepared ? [] : outline.preSql.setup) {
      context.fence?.();
      await server.run(statement, {
        asWritten: true,
        database: /^create\s+database/i.test(statement) ? undefined : outline.database,
      });
    }
    this.isPrepared = true;
  }

  private locate(): Promise<Placement | undefined> {
    return locate(this.server, this.outline.target, this.config.cluster);
  }

  private async planOn(placement: Placement, source: SourceDescription): Promise<Planned> {
    const { server, config, context, outline } = this;
    const { local, cluster } = placement;
    await refuseForeignDeletions(server, outline, local, cluster);
    const { layout: pinned, definition } = await pinLayout(server, placement);
    const first = server.node(pinned.writers[0].node);
    const { load, plan } = await planLoad(first, context, config, { ...outline, target: local }, definition, source);
    const layout = { ...pinned, key: await routingKey(server, placement, pinned, load, config) };
    if (placement.definition) await noteOneShardOnly(server, local, context);
    refuseUnguarded(layout, local, plan.replaces || load.key !== undefined, config.check_sql.length > 0);
    await refuseBadSql(server, load, layout, config, outline.preSql);
    // Replicas may differ in their table's UUID, and a failover must not forget an append.
    const incarnation = isReplicated(definition) ? (definition.engineClause.split(')')[0] ?? '') : plan.incarnation;
    const isEmpty = load.key && !(await holdsRows(server, layout, local));
    return {
      load: { ...load, heldRows: isEmpty === false },
      layout,
      plan: { ...plan, incarnation, isEmpty, effect: [...plan.effect, ...describeLayout(layout, definition)] },
    };
  }

  private async planMissing(definition: TableDefinition, source: SourceDescription): Promise<Planned> {
    const { server, config, context, outline } = this;
    await refuseForeignDeletions(server, outline, outline.target, config.cluster);
    const only = { node: '', shard: 1, weight: 1, isMirror: false, peers: [], feedsPeers: false, own: definition };
    const layout: Layout = { writers: [only], cluster: config.cluster, key: config.sharding_key };
    const { load, plan } = await planLoad(server, context, config, outline, definition, source);
    return { load, layout, plan: { ...plan, isEmpty: load.key && true } };
  }

  private withStatements({ load, layout, plan }: Planned, source: SourceDescription, creating: string[]): SinkPlan {
    const { setup, unguarded } = this.outline.preSql;
    const checks = this.config.check_sql.map((check) => checkQuery(typeof check === 'string' ? check : check.target));
    const loading = previewStatements(load, source, layout, unguarded);
    return { ...plan, statements: [...setup, ...creating, ...loading, ...checks, ...this.postSql] };
  }

  private async create(source: SourceDescription): Promise<Placement> {
    const { server, config, context, outline } = this;
    const definition = designTable(outline.target, source, config, context.timezone);
    // A job that would be refused leaves no table behind.
    const { load } = await this.planMissing(definition, source);
    const { statements, servers, created } = await planCreation(server, outline.target, load, config, context.runId);
    for (const node of servers)
      for (const statement of statements) await node.run(statement, { settings: LENIENT_DDL });
    context.note(`Created ${created}.`);
    const placement = await this.locate();
    if (placement) return placement;
    throw new TidegateError('target_changed', `${this.label} was dropped right after it was created`, {
      hint: 'Run the job again.',
    });
  }
}
