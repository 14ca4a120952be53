import type { Path } from './document.ts';
import { INPUT_TABLE, type Mention, type RawStep } from './job.ts';
import { REJECTS } from './stream.ts';
import { suggestName } from './suggest.ts';

interface Node {
  name: string;
  path: Path;
  /** The steps that its rows may come from, itself included. */
  lineage: Set<Node>;
}

export type Refuse = (path: Path, message: string, hint: string) => never;

const isSource = ({ path }: Node): boolean => path[0] === 'sources';

/** Works out which step reads which. Sources are added first, then transforms, then sinks. */
export class Wiring {
  private readonly nodes: Node[] = [];
  private readonly read = new Set<Node>();
  private readonly rejecting = new Set<string>();
  private readonly refuse: Refuse;

  constructor(refuse: Refuse) {
    this.refuse = refuse;
  }

  addSource(step: RawStep, at: number, hasRejects = false): string {
    const path = ['sources', at];
    if (step.from !== undefined) this.refuse([...path, 'from'], 'a source reads no other step', 'Remove it.');
    const name = this.add(step.name ?? `source${at + 1}`, path, []);
    if (hasRejects) this.rejecting.add(name);
    return name;
  }

  /** `mentioned` are the names by which it may read other steps. */
  addTransform(
    step: RawStep,
    at: number,
    mentioned: Mention[] = [INPUT_TABLE],
  ): { name: string; tables: Record<string, string> } {
    const path = ['transforms', at];
    this.rejectingSourceOf(step, [...path, 'from']);
    const tables = mentioned.flatMap((mention): [string, Node][] => {
      const { alias, step: wanted } = typeof mention === 'string' ? { alias: mention, step: mention } : mention;
      const isInput = wanted.toLowerCase() === INPUT_TABLE;
      const node = isInput ? this.inputOf(step, path) : this.namedInAnyCase(wanted.toLowerCase(), path);
      if (!node && typeof mention !== 'string')
        this.refuse(
          path,
          `no earlier step is named "${wanted}"`,
          suggestName(
            wanted,
            this.nodes.map(({ name }) => name),
          ),
        );
      return node ? [[alias.toLowerCase(), node]] : [];
    });
    const name = step.name ?? `transform${at + 1}`;
    if (name.toLowerCase() === INPUT_TABLE)
      this.refuse([...path, 'name'], `"${name}" always means the step before`, 'Choose another name.');
    // A step that reads nothing still runs in the flow of the one before it.
    const before = tables.length > 0 ? tables : [[INPUT_TABLE, this.inputOf(step, path)] as [string, Node]];
    this.add(
      name,
      path,
      before.map(([, node]) => node),
    );
    return { name, tables: Object.fromEntries(before.map(([alias, node]) => [alias, node.name])) };
  }

  addSink(step: RawStep, at: number): { from: string; sources: string[]; readsRejects?: boolean } {
    const rejecting = this.rejectingSourceOf(step, ['sinks', at, 'from']);
    if (rejecting !== undefined) {
      let from = `${rejecting}.${REJECTS}`;
      while (this.has(from)) from += '_';
      return { from, sources: [rejecting], readsRejects: true };
    }
    const { name, lineage } = this.inputOf(step, ['sinks', at]);
    for (const node of lineage) this.read.add(node);
    const sources = this.nodes.filter((node) => isSource(node) && lineage.has(node));
    return { from: name, sources: sources.map((source) => source.name) };
  }

  /** The places, among the sources, of those that a step's rows may come from. */
  sourcesOf(name: string): number[] {
    const lineage = this.nodes.find((node) => node.name === name)?.lineage;
    return this.nodes.flatMap((node, at) => (isSource(node) && lineage?.has(node) ? [at] : []));
  }

  refuseUnread(): void {
    const unread = this.nodes.findLast((node) => !this.read.has(node));
    if (!unread) return;
    const kind = isSource(unread) ? 'source' : 'step';
    this.refuse(unread.path, `no sink reads this ${kind}`, 'Remove it, or name it in the `from` of a sink.');
  }

  private has(name: string): boolean {
    return this.nodes.some((node) => node.name === name);
  }

  /** The source whose rejects a step asks for, if it does. */
  private rejectingSourceOf({ from }: RawStep, path: Path): string | undefined {
    if (from === undefined || this.has(from)) return undefined;
    const named = this.nodes.filter((node) => isSource(node) && [REJECTS, `${node.name}.${REJECTS}`].includes(from));
    if (named.length === 0) return undefined;
    if (path[0] !== 'sinks') this.refuse(path, 'only a sink can read rejects', 'Name a source or an earlier step.');
    const names = named.map(({ name }) => name).filter((name) => this.rejecting.has(name));
    if (names.length === 0)
      this.refuse(path, 'the source has no rejects', 'Only sources of records have them, such as kafka and tail.');
    const choices = names.map((name) => `${name}.${REJECTS}`).join(', ');
    if (names.length > 1) this.refuse(path, 'several sources have rejects', `Choose from: ${choices}.`);
    return names[0];
  }

  private add(name: string, path: Path, inputs: readonly Node[]): string {
    if (this.has(name))
      this.refuse(
        [...path, 'name'],
        `"${name}" is used twice`,
        `Rename one ${path[0] === 'sources' ? 'source' : 'step'}.`,
      );
    const node: Node = { name, path, lineage: new Set(inputs.flatMap(({ lineage }) => [...lineage])) };
    node.lineage.add(node);
    this.nodes.push(node);
    return name;
  }

  private namedInAnyCase(name: string, path: Path): Node | undefined {
    const [node, twin] = this.nodes.filter((candidate) => candidate.name.toLowerCase() === name);
    if (node && twin)
      this.refuse(path, `"${node.name}" and "${twin.name}" are one name to this step`, 'Rename one of them.');
    return node;
  }

  private inputOf({ from }: RawStep, stepPath: Path): Node {
    const path = [...stepPath, 'from'];
    const names = this.nodes.map(({ name }) => name);
    const last = this.nodes.at(-1);
    if (from === undefined) {
      if (last && (names.length === 1 || !isSource(last))) return last;
      return this.refuse(path, 'is required when there are several sources', `Choose from: ${names.join(', ')}.`);
    }
    const kind = last && isSource(last) ? 'source' : 'earlier step';
    return (
      this.nodes.find(({ name }) => name === from) ??
      this.refuse(path, `no ${kind} is named "${from}"`, suggestName(from, names))
    );
  }
}
