import type { Node } from '../convert/flow.ts';
import type { Options } from '../convert/options.ts';
import { ON_SPARK, V23, type Context, type Plugin } from '../convert/plugin.ts';
import { noEffect, read, refused, REQUIRED, same, TUNING, type Rules } from '../convert/rules.ts';
import { HAS_SCHEMA, hiveTypeOf, jsonOf, schemaOf } from './schema.ts';
import { FAKE_STREAM, fakeStream } from './streams.ts';

const GREETED = ['garyelephant', 'rickyhuo', 'kid-xiong'];
const ROW: Rules = { kind: read('rows', { values: same('insert') }), fields: read('rows', REQUIRED) };
const RULE_NAMES = { min: 'min', max: 'max', length: 'length', size: 'size', template: 'choices' };

function typeRules(options: Options): Record<string, Record<string, unknown>> | undefined {
  const types: Record<string, Record<string, unknown>> = {};
  for (const type of 'string bytes tinyint smallint int bigint float double array map'.split(' ')) {
    for (const [suffix, option] of Object.entries(RULE_NAMES)) {
      const name = `${type}.${suffix}`;
      if (options.has(name))
        (types[hiveTypeOf(type)] ??= {})[option] = suffix === 'template' ? options.list(name) : options.text(name);
    }
  }
  return Object.keys(types).length > 0 ? types : undefined;
}

function fakeSource(context: Context): Node {
  const { options, settings } = context;
  const { types: schema, table } = schemaOf(options) ?? options.missing('schema');
  const readers = Number(options.fixed('parallelism') ?? settings.parallelism() ?? 1);
  const rows = options.blocks('rows', ROW).map((row) => {
    row.text('kind');
    return jsonOf(row, 'fields', row.value('fields') ?? row.missing('fields'));
  });
  const [types, written = '5'] = [typeRules(options), options.text('row.num')];
  if (rows.length > 0 && readers > 1) options.note('rows', 'These rows come once, whatever the parallelism.');
  const count = readers === 1 ? written : String(readers * Number(options.fix('row.num', written)));
  return Object.assign(context.source({ type: 'fake', schema, ...(rows.length > 0 ? { rows } : { count, types }) }), {
    table,
  });
}

export const fakePlugins: Plugin[] = [
  {
    section: 'sources',
    names: 'fake fake2',
    dialects: ON_SPARK,
    becomes: '`fake`, with the same three rows. With `content` or `rate` it is `fakestream`, as it was in 2018',
    options: FAKE_STREAM,
    convert: (context) =>
      context.options.has('content') || context.options.has('rate')
        ? fakeStream(context)
        : context.source({
            type: 'fake',
            schema: { raw_message: 'string' },
            rows: GREETED.map((name) => [`Hello ${name}`]),
          }),
  },
  {
    section: 'sources',
    names: 'FakeSource',
    dialects: V23,
    becomes: '`fake`',
    options: {
      ...HAS_SCHEMA,
      rows: read('rows', { how: '`rows`, all of the kind `INSERT`.' }),
      'row.num': read('count'),
      parallelism: read('count'),
      'date.* time.* tables_configs': refused('List the values under rows.'),
      '*.min *.max *.length *.size *.template': read('types'),
      '*.fake.mode': noEffect('A template is used wherever there is one.'),
      'split.num split.read-interval': TUNING,
    },
    convert: fakeSource,
  },
];
