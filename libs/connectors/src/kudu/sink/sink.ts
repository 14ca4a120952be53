import type {
  DeclaredColumn,
  Evolution,
  Json,
  LiveScope,
  Profile,
  Publication,
  RecordLimits,
  RunContext,
  Sink,
  SinkPlan,
  SourceDescription,
  Staging,
} from '@tidegate/engine/contract';
import { profileSegment } from '@tidegate/engine/measuring';
import { TidegateError } from '@tidegate/job';
import { keyLimits } from '../../shared/declared-columns.ts';
import type { KuduClient } from '../client/client.ts';
import type { KuduTable } from '../client/table.ts';
import type { KuduSinkConfig } from './config.ts';
import { evolutionOf } from './evolution.ts';
import { Link } from './link.ts';
import { declaredColumnsOf } from './plan/declared-columns.ts';
import { planLoad, type Load } from './plan/load.ts';
import { newTable } from './plan/new-table.ts';
import { filterOfText, scopePredicates } from './plan/scope.ts';
import type { Decision } from './publish/decide.ts';
import { KuduPublication } from './publish/publication.ts';
import { KuduStaging, noSql } from './publish/staging.ts';
import { openTarget } from './publish/target.ts';
import { Desk } from './rows/desk.ts';
import { holdsRows, LiveRows } from './rows/live-rows.ts';
import { heldMeasures, segmentOf } from './rows/segments.ts';
import { Shelf } from './rows/shelf.ts';

const TIME_DIGITS = 6;

export class KuduSink implements Sink {
  readonly identity: string;
  readonly label: string;
  readonly #link: Link;

  constructor(config: KuduSinkConfig, context: RunContext) {
    this.#link = new Link(config, context);
    [this.identity, this.label] = [this.#link.identity, this.#link.label];
  }

  async check(): Promise<void> {
    await this.#link.use((client) => client.check());
  }

  async declaredColumns(): Promise<DeclaredColumn[] | undefined> {
    return this.#link.use(async (client) => {
      const table = await client.findTable(this.label);
      return table && declaredColumnsOf(table, this.#link.config);
    });
  }

  async recordLimits(): Promise<RecordLimits> {
    const { mode, key, columns } = this.#link.config;
    const table = mode === 'upsert' ? await this.#link.use((client) => client.findTable(this.label)) : undefined;
    return { timeDigits: TIME_DIGITS, ...(mode === 'upsert' && keyLimits(table?.key ?? key, columns)) };
  }

  describe(source: SourceDescription): Promise<SinkPlan> {
    return this.#link.use(async (client) => {
      const table = await client.findTable(this.label);
      if (table) return (await this.#plan(source, table)).plan;
      const { spec, creates } = newTable(this.#link, source);
      const { plan } = await planLoad(this.#link, source, spec);
      return { ...plan, creates, isEmpty: plan.key && true };
    });
  }

  evolve(): Promise<Evolution | undefined> {
    return evolutionOf(this.#link);
  }

  begin(source: SourceDescription): Promise<{ plan: SinkPlan; handle: Json }> {
    const link = this.#link;
    return link.use(async (client) => {
      const found = await client.findTable(this.label);
      const { table, creates } = found ? { table: found, creates: undefined } : await this.#create(client, source);
      const { load, plan } = await this.#plan(source, table);
      await Shelf.create(client, link.workTable(load.runId, 'rows'), table, this.label);
      for (const statement of plan.statements) link.context.statement('kudu', statement);
      return { plan: { ...plan, creates }, handle: load as unknown as Json };
    });
  }

  live(source: SourceDescription, scope?: string): Promise<LiveScope> {
    const [link, { context, config }] = [this.#link, this.#link];
    return link.use(async (client) => {
      const table =
        (await client.findTable(this.label)) ?? (await client.findTable(link.workTable(context.runId, 'new')));
      if (!table) throw new TidegateError('not_found', `${this.label} does not exist`, { hint: 'Run the job first.' });
      const { load, plan } = await planLoad(link, source, table);
      const { timestamps } = config;
      const own =
        scope === undefined ? load.scope : { filter: filterOfText(scope), timestamps, zone: context.timezone };
      if (own === null) {
        throw new TidegateError('unsupported', `the rows of this load cannot be told from others in ${this.label}`, {
          hint: 'Only an overwrite can be checked again. Its scope says which rows are its own.',
        });
      }
      return {
        measures: plan.measures,
        maxRejected: 0,
        profile: () => this.#profile({ ...load, scope: own }),
        mergedRows: async () => undefined,
        query: noSql,
      };
    });
  }

  staging(handle: Json): Staging {
    return new KuduStaging(this.#link, handle as unknown as Load);
  }

  publication(decision: Json): Publication {
    return new KuduPublication(this.#link, decision as unknown as Decision);
  }

  discard(runId: string): Promise<void> {
    const link = this.#link.regardless();
    return link.use(async (client) => {
      for (const name of await client.listTables()) if (link.isSpent(name, runId)) await client.deleteTable(name);
    });
  }

  async close(): Promise<void> {
    // Each step closes its own client.
  }

  /** A key cannot be changed, so the table gets its name only once the rows have shown that they fit it. */
  async #create(client: KuduClient, source: SourceDescription): Promise<{ table: KuduTable; creates: string }> {
    const link = this.#link;
    const [{ spec, creates }, name] = [newTable(link, source), link.workTable(link.context.runId, 'new')];
    await planLoad(link, source, spec);
    link.context.statement('kudu', creates);
    await client.createTable({ ...spec, name });
    return { table: await client.openTable(name), creates };
  }

  async #plan(source: SourceDescription, table: KuduTable): Promise<{ load: Load; plan: SinkPlan }> {
    const { load, plan } = await planLoad(this.#link, source, table);
    return { load, plan: { ...plan, isEmpty: plan.key && !(await holdsRows(table)) } };
  }

  #profile(load: Load): Promise<Profile> {
    const [link, { context }, measures] = [this.#link, this.#link, heldMeasures(load)];
    return link.use(async (client) => {
      const table = await openTarget(link, client, load);
      return Desk.use(context, async (desk) => {
        await new LiveRows(table, desk, context).scan('live', load.columns, scopePredicates(table.columns, load.scope));
        const segment = segmentOf(load, await desk.save('live'), await desk.count('live'));
        return profileSegment(segment, measures, measures, context);
      });
    });
  }
}
