import { nearestName } from '@tidegate/job';
import { missingSystemOf, pluginFor, pluginNames } from '../plugins/index.ts';
import { giveJdbcTypes } from '../plugins/jdbc-types.ts';
import { errorOf, refuse, type Fault } from '../position.ts';
import type { ConvertOptions, Dialect, NativeStep } from '../types.ts';
import { Flow, type Node } from './flow.ts';
import { Options, type Block, type Reading } from './options.ts';
import { keysOf, PARTS, type Outline, type Part } from './outline.ts';
import type { Context, Plugin } from './plugin.ts';
import { noEffect, read, type Rules } from './rules.ts';
import type { Settings } from './settings.ts';

const MAX_PLUGINS = 300;
const [RESULT, SOURCE] = ['result_table_name', 'source_table_name'];
const SEE_TABLE = 'docs/seatunnel-plugins.md lists what this release converts.';

/** The options that every plugin of a section takes. */
export function commonRules(dialect: Dialect, part: Part): Rules {
  const isLate = dialect === '2.3';
  const result = isLate ? `plugin_output ${RESULT}` : part === 'sources' ? `table_name ${RESULT}` : RESULT;
  return {
    [result]: part === 'sinks' ? noEffect('Nothing reads a sink.') : read('name'),
    [isLate ? `plugin_input ${SOURCE}` : SOURCE]:
      part === 'sources' ? noEffect('A source reads no step.') : read('from'),
    ...(isLate && { parallelism: noEffect('Tidegate splits the work itself.') }),
  };
}

function faultOf(dialect: Dialect, part: Part, block: Block): Fault[] {
  const { name, at } = block;
  const plugin = pluginFor(dialect, part, name);
  const system = plugin ? plugin.lacks?.(block) : missingSystemOf(dialect, part, name);
  if (plugin && system === undefined) return [];
  const what = `the ${keysOf(dialect)[part]} plugin ${name.slice(0, 200)}`;
  if (system !== undefined)
    return [{ at, message: `${what} (${system}) is missing from this release`, hint: SEE_TABLE }];
  const nearest = nearestName(name.slice(0, 100), pluginNames(dialect, part));
  return [
    { at, message: `${what} is missing from this release`, hint: nearest ? `Did you mean "${nearest}"?` : SEE_TABLE },
  ];
}

/** Names every plugin that is missing, before any other fault: mending those would be in vain. */
export function refuseMissing(outline: Outline, dialect: Dialect): void {
  const surplus = PARTS.flatMap((part) => outline[part])[MAX_PLUGINS];
  if (surplus) refuse(surplus.at, `the file has more than ${MAX_PLUGINS} plugins`, 'Split it into several jobs.');
  const faults = PARTS.flatMap((part) => outline[part].flatMap((block) => faultOf(dialect, part, block)));
  if (faults.length > 0) throw errorOf(faults, 'unsupported');
}

function refuseSharedTable(options: Options, { section, step, others = [] }: Node): void {
  const targetOf = ({ table, path }: NativeStep): unknown => table ?? path;
  const targets = [step, ...others.map((other) => other.step)].map(targetOf).filter(Boolean);
  if (section === 'sinks' && new Set(targets).size < targets.length)
    options.refuse(
      step['table'] ? 'table' : 'path',
      'several tables of the table_list would go to one target',
      'Put ${table_name} in its name, or read them in one query with UNION ALL.',
    );
}

/** Converts the plugins in their order, and keeps track of the table that each reads. */
export function wire(
  outline: Outline,
  reading: Reading,
  settings: Settings,
  { resolver = {}, include }: ConvertOptions,
): Flow {
  const { dialect } = reading;
  const flow = new Flow();
  /** The stream or else the first source, and then each transform's result. */
  let current: Node | undefined;
  const isLine = outline.sources.length === 1 && outline.transforms.length <= 1 && outline.sinks.length === 1;

  function inputOf(options: Options): Node {
    const [table, second] = options.list(SOURCE)?.map((name) => options.fix(SOURCE, name)) ?? [];
    if (second !== undefined) options.refuse(SOURCE, 'a step reads one table', 'Repeat the step for each of them.');
    if (table === undefined && dialect === '2.3' && outline.sources.length > 1) options.missing(SOURCE);
    if (table === undefined) return current ?? options.missing(SOURCE);
    if (!current || flow.find(table) || dialect !== '2.3' || !isLine) return flow.named(options, SOURCE, table);
    options.note(SOURCE, `No step gives the table ${table}, so the step before is read, as it was.`);
    return current;
  }

  function convertBlock(part: Part, block: Block, plugin: Plugin): void {
    const options = new Options(block, { ...commonRules(dialect, part), ...plugin.options }, reading);
    const contextFor = (input: () => Node): Context => ({
      dialect,
      options,
      settings,
      resolver,
      flow,
      readFile: (name) => include?.(name, block.at.fileName)?.text,
      input,
      source: (step, link) => flow.add('sources', step, options, undefined, link),
      transform: (step, from = input()) => flow.add('transforms', step, options, from),
      sink: (step, link, from = input()) => flow.add('sinks', step, options, from, link),
    });
    const wasStream = flow.isStream();
    let given: Node | undefined;
    const node = plugin.convert(contextFor(() => (given = inputOf(options))));
    if (given?.others && part !== 'action')
      node.others = given.others.map((other) => plugin.convert(contextFor(() => other)));
    refuseSharedTable(options, node);
    // SQL names its tables itself.
    options.skip(SOURCE);
    const table = part === 'sources' || part === 'transforms' ? options.fixed(RESULT) : undefined;
    if (table !== undefined && flow.find(table))
      options.refuse(RESULT, `"${table}" is used twice`, 'Rename one of the tables.');
    if (table !== undefined) flow.register(table, node);
    const isFirstStream = dialect === '1.x' && part === 'sources' && !wasStream && flow.isStream();
    if (part === 'transforms' || !current || isFirstStream) current = node;
    options.finish();
  }

  for (const part of PARTS) {
    for (const block of outline[part]) {
      const plugin = pluginFor(dialect, part, block.name);
      if (plugin) convertBlock(part, block, plugin);
    }
  }
  giveJdbcTypes(flow, dialect);
  return flow;
}
