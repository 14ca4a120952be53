import { TidegateError, typeName, type Column, type Job, type LogicalType } from '@tidegate/job';
import {
  duckName,
  type CompiledStep,
  type NamedQuery,
  type PickedColumn,
  type SourceDescription,
  type TextRows,
  type Transform,
} from '../contract/index.ts';
import { connectorOf, type Workspace } from '../run/workspace.ts';
import { upstreamOf, type ChainNode, type Output, type SourceNode } from './chain.ts';
import { allOf, pickColumns } from './picks.ts';

export type JobStep = Job['transforms'][number];

export interface Compiling {
  /** Looks at a source whose tables are defined. */
  describe(node: Pick<SourceNode, 'sourceAt' | 'queries' | 'sent'>, nodes: readonly ChainNode[]): Promise<Described>;
  survey(nodes: readonly ChainNode[], sql: string, tables: readonly string[]): Promise<TextRows>;
}

export interface Described {
  description: SourceDescription;
  /** See `Source.asQuery`. */
  asQuery?: { session: string; sql: string };
}

/** What a later step must know of an earlier one. */
interface Known extends Pick<Output, 'files'>, Pick<Described, 'asQuery'> {
  node: ChainNode;
  /** Set while its columns are still a source's own. */
  picked?: { source: SourceNode; picks: PickedColumn[] };
}

/** A column that is unsupported in part cannot be read at all. */
function asWhole(column: Column): Column {
  const isClosed = (type: LogicalType): boolean => {
    if (type.kind === 'array') return isClosed(type.element);
    if (type.kind === 'map') return isClosed(type.key) || isClosed(type.value);
    return type.kind === 'struct' ? type.fields.some((field) => isClosed(field.type)) : type.kind === 'unsupported';
  };
  return isClosed(column.type) ? { ...column, type: { kind: 'unsupported', name: typeName(column.type) } } : column;
}

/** Turns steps into nodes, one at a time, each after those that it reads. */
export class Compiler {
  readonly nodes: ChainNode[] = [];
  readonly descriptions = new Map<string, SourceDescription>();
  readonly known = new Map<string, Known>();
  private readonly workspace: Workspace;
  private readonly compiling: Compiling;

  constructor(workspace: Workspace, compiling: Compiling) {
    this.workspace = workspace;
    this.compiling = compiling;
  }

  get(name: string | undefined): Known {
    const known = this.known.get(name ?? '');
    if (!known) throw new Error(`the job has no step ${name}`);
    return known;
  }

  async addSource(
    name: string,
    sourceAt: number,
    queries: NamedQuery[] = [],
    sent: SourceNode['sent'] = [],
  ): Promise<void> {
    const { description, asQuery } = await this.compiling.describe({ sourceAt, queries, sent }, this.nodes);
    const { route } = description;
    const columns = description.columns.map(asWhole);
    const node: SourceNode = {
      kind: 'source',
      table: this.nextTable(),
      columns,
      reads: sent.map(({ table }) => table),
      sourceAt,
      label: this.workspace.job.sources.length > 1 ? `${description.label} (${name})` : description.label,
      queries,
      sent,
      // On the other routes the segments are the source's own Parquet files, of which it states only the rows.
      isMeasured: route === 'columnar' || route === 'rows',
    };
    this.descriptions.set(node.table, description);
    this.nodes.push(node);
    const isPinned = sent.length === 0;
    this.known.set(name, { node, ...(isPinned && { asQuery, picked: { source: node, picks: allOf(columns) } }) });
  }

  async addTransform(step: JobStep): Promise<void> {
    const tables = Object.entries(step.tables).map(([alias, name]) => ({ alias, ...this.get(name) }));
    if (step.sourceAt !== undefined) return this.addOnServer(step.name, step.sourceAt, tables);
    const transform: Transform = connectorOf(this.workspace.connectors.transforms, step.type);
    const [input] = tables;
    if (!input) throw new Error('a transform reads at least one step');
    if ('pick' in transform) return this.addPicks(step.name, input, transform.pick(step.config, input.node.columns));

    const { context, startedAt } = this.workspace;
    const compiled = await transform.compile(step.config, {
      tables: new Map(tables.map(({ alias, node }) => [alias, { sql: node.table, columns: node.columns }])),
      timezone: context.timezone,
      now: startedAt,
      survey: (sql) =>
        this.survey(
          sql,
          tables.map(({ node }) => node.table),
        ),
      note: (text) => context.note(text),
    });
    const before = compiled.needsAllRows ? undefined : tables.find(({ node }) => compiled.reads.includes(node.table));
    this.known.set(step.name, { node: this.addSql(step.name, compiled), files: compiled.files ?? before?.files });
  }

  /** From its `start`, a log holds other records than the window does, or none. A window alone may be empty. */
  private async survey(sql: string, tables: readonly string[]): Promise<TextRows> {
    const log = upstreamOf(this.nodes, tables)
      .map(({ table }) => this.descriptions.get(table))
      .find((description) => description?.tracking?.cursor?.isPosition);
    if (!log) return this.compiling.survey(this.nodes, sql, tables);
    throw new TidegateError(
      'bad_job',
      `it tells its columns from the rows, but ${log.label} gives only a batch of them`,
      {
        hint: "Name the columns: give `json` a `schema` or a `sample` (SeaTunnel's `schema_file`), and `kv` its `keys` or `into`.",
      },
    );
  }

  private async addOnServer(name: string, sourceAt: number, tables: (Known & { alias: string })[]): Promise<void> {
    const { session } = await this.workspace.sources.get(sourceAt);
    const queries = tables.flatMap(({ alias, asQuery }) =>
      asQuery && asQuery.session === session ? [{ name: alias, sql: asQuery.sql }] : [],
    );
    const others = tables.filter(({ alias }) => !queries.some((query) => query.name === alias));
    return this.addSource(
      name,
      sourceAt,
      queries,
      others.map(({ alias, node }) => ({ name: alias, table: node.table })),
    );
  }

  private addPicks(name: string, { node: input, picked, files }: Known, picks: PickedColumn[]): void {
    const list = picks.map((pick) => `${duckName(pick.from)} AS ${duckName(pick.name)}`);
    const columns = pickColumns(input.columns, picks);
    const sql = `SELECT ${list.join(', ')} FROM ${input.table}`;
    const node = this.addSql(name, { sql, columns, reads: [input.table], needsAllRows: false });
    const fromSource = (pick: PickedColumn): PickedColumn[] =>
      (picked?.picks ?? []).filter((earlier) => earlier.name === pick.from).map(({ from }) => ({ ...pick, from }));
    this.known.set(name, { node, files, picked: picked && { ...picked, picks: picks.flatMap(fromSource) } });
  }

  private addSql(
    name: string,
    { sql, columns, reads, needsAllRows, rowByRowIn, isVolatile = false }: CompiledStep,
  ): ChainNode {
    if (columns.length === 0) throw new TidegateError('bad_job', 'it leaves no column', { hint: 'Keep at least one.' });
    const table = this.nextTable();
    const node: ChainNode = {
      kind: 'sql',
      table,
      name,
      sql,
      columns,
      reads,
      needsAllRows: needsAllRows || reads.length !== 1,
      rowByRowIn,
      isVolatile,
    };
    this.nodes.push(node);
    return node;
  }

  private nextTable(): string {
    return duckName(`tidegate step ${this.nodes.length + 1}`);
  }
}
