import type { Node } from '../convert/flow.ts';
import type { Options } from '../convert/options.ts';
import { ON_SPARK, V23, type Context, type Plugin } from '../convert/plugin.ts';
import { read, refused, REQUIRED, same, TUNING, type Rules } from '../convert/rules.ts';
import { TRIGGER } from '../convert/stream.ts';
import { hiveTypeOf, jsonOf } from './schema.ts';
import { STRUCTURED_OUTPUT } from './streams.ts';

const MAX_SHOWN = 10_000;

const RULES: Rules = {
  row_rules: read('rules'),
  field_rules: read('rules'),
  'catalog_table_rule table-names tables_configs': refused('Check types with field_type.'),
};
const ROW_RULE: Rules = {
  rule_type: read('rules', { ...REQUIRED, values: { min_row: 'min_rows', max_row: 'max_rows' } }),
  rule_value: read('rules', REQUIRED),
};
const FIELD_RULE: Rules = {
  field_name: read('rules', REQUIRED),
  field_type: read('rules'),
  field_value: read('rules'),
};
const VALUE_RULE: Rules = {
  rule_type: read('rules', { values: { ...same('not_null min max min_length max_length'), null: 'all_null' } }),
  rule_value: read('rules'),
  equals_to: read('rules'),
};

function valueRule(rule: Options): Record<string, unknown> {
  const [kind, equals] = [rule.text('rule_type'), rule.value('equals_to')];
  const limit = kind === undefined ? {} : { [kind]: kind.endsWith('null') || rule.required('rule_value') };
  return { ...limit, equals: equals && jsonOf(rule, 'equals_to', equals) };
}

function assert(context: Context): Node {
  const blocks = context.options.blocks('rules', RULES);
  const limits: Record<string, string> = {};
  for (const rule of blocks.flatMap((block) => block.blocks('row_rules', ROW_RULE))) {
    const kind = rule.required('rule_type');
    if (kind in limits) rule.refuse('rule_type', 'is given twice', 'Keep the stricter rule.');
    limits[kind] = rule.required('rule_value');
  }
  const rules = blocks
    .flatMap((block) => block.blocks('field_rules', FIELD_RULE))
    .flatMap((field) => {
      const [column, type] = [field.text('field_name'), field.text('field_type')];
      const [first, ...others] = field.blocks('field_value', VALUE_RULE).map(valueRule);
      return [{ column, type: type && hiveTypeOf(type), ...first }, ...others.map((rule) => ({ column, ...rule }))];
    });
  return context.sink({ type: 'assert', ...limits, rules });
}

export const testSinks: Plugin[] = [
  {
    section: 'sinks',
    names: 'stdout Console',
    dialects: ON_SPARK,
    becomes: '`stdout`',
    options: {
      limit: read('limit', { how: '`limit`, of at most 10,000 rows.' }),
      'serializer format': read('format', { values: { plain: 'table', ...same('json schema') } }),
      ...STRUCTURED_OUTPUT,
    },
    convert(context) {
      const { options } = context;
      options.skip(TRIGGER);
      const limit = options.text('limit');
      const isCut = limit === '-1' || Number(limit) > MAX_SHOWN;
      if (isCut) options.note('limit', 'At most 10,000 rows are shown.');
      return context.sink({ type: 'stdout', limit: isCut ? MAX_SHOWN : limit, format: options.text('format') });
    },
  },
  {
    section: 'sinks',
    names: 'Console',
    dialects: V23,
    becomes: '`stdout`, which shows the first 100 rows',
    options: { 'log.print.data': read('limit'), 'log.print.delay.ms': TUNING },
    convert: (context) =>
      context.sink({ type: 'stdout', limit: context.options.flag('log.print.data') === false ? 0 : undefined }),
  },
  {
    section: 'sinks',
    names: 'Assert',
    dialects: V23,
    becomes: '`assert`',
    options: {
      rules: read('rules', {
        ...REQUIRED,
        how: '`row_rules` and `field_rules`. Rules for catalogs and several tables are refused.',
      }),
    },
    convert: assert,
  },
];
