import { INPUT_TABLE, suggestName } from '@tidegate/job';
import { refuse } from '../position.ts';
import type { NativeStep, Section, StepConnection } from '../types.ts';
import type { Options } from './options.ts';

export type Link = Omit<StepConnection, 'section' | 'index'>;

export interface Node {
  section: Section;
  step: NativeStep;
  /** Unique, whatever the case. */
  name: string;
  /** The file calls it by that name. */
  isNamed: boolean;
  origin: Options;
  input: Node | undefined;
  /** The other steps that it reads, by their names. */
  reads: Node[];
  link: Link | undefined;
  /** The table that it reads, for 2.3's `${table_name}`. */
  table?: string;
  /** The same step for each further table of a `table_list`. */
  others?: Node[];
  /** Of a source: it makes the job a stream. */
  isEndless?: boolean;
}

const MAX_STEPS = 1000;

/** The steps of a job as they are added, and the names by which the file knows their rows. */
export class Flow {
  readonly nodes: Node[] = [];
  private readonly tables = new Map<string, Node>();

  add(section: Section, step: NativeStep, origin: Options, input?: Node, link?: Link): Node {
    if (this.nodes.length >= MAX_STEPS) refuse(origin.at, `the job has more than ${MAX_STEPS} steps`, 'Split it.');
    let name = `${step.type}_${this.nodes.length + 1}`;
    while (this.isTaken(name)) name += '_';
    const node: Node = { section, step, name, isNamed: false, origin, input, reads: [], link };
    this.nodes.push(node);
    return node;
  }

  isStream(): boolean {
    return this.nodes.some(({ isEndless }) => isEndless);
  }

  remove(steps: readonly Node[]): void {
    for (const step of steps) this.nodes.splice(this.nodes.indexOf(step), 1);
  }

  /** Gives a step's rows a name, in place of any others that had it. */
  register(table: string, node: Node): void {
    this.tables.set(table.toLowerCase(), node);
    const isRead = this.nodes.some(({ reads }) => reads.includes(node));
    if (node.isNamed || isRead || this.isTaken(table) || table.toLowerCase() === INPUT_TABLE) return;
    Object.assign(node, { name: table, isNamed: true });
  }

  find(table: string): Node | undefined {
    return this.tables.get(table.toLowerCase());
  }

  /** The rows that an option names. */
  named(options: Options, option: string, table: string): Node {
    return (
      this.find(table) ??
      options.refuse(option, `no earlier step gives the table "${table}"`, suggestName(table, [...this.tables.keys()]))
    );
  }

  /** The sinks, and the steps that their rows come from. */
  live(): Node[] {
    const live = new Set<Node | undefined>();
    for (const node of this.nodes.toReversed()) {
      if (node.section !== 'sinks' && !live.has(node)) continue;
      for (const needed of [node, node.input, ...node.reads]) live.add(needed);
    }
    return this.nodes.filter((node) => live.has(node));
  }

  private isTaken(name: string): boolean {
    return this.nodes.some((node) => node.name.toLowerCase() === name.toLowerCase());
  }
}
