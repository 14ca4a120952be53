import { columnsToCreate, findByName, mapColumns, type SourceDescription } from '@tidegate/engine/contract';
import { TidegateError } from '@tidegate/job';
import { STRING } from '../../../hive/sink/values/types.ts';
import type { ColumnSpec, HashLevel, TableSpec, Value } from '../../client/types.ts';
import { kuduTypeName } from '../../column-types.ts';
import { predicatesOf } from '../../filter.ts';
import { fitsName, MAX_NAME_BYTES } from '../config.ts';
import type { Link } from '../link.ts';
import { kuduTypeOf, MAX_COLUMNS, namesOf, noTypeFor } from './columns.ts';
import { statedKey } from './key.ts';

/** Spreads writes over a few servers, and is still cheap for the small tables of a whole database. */
const DEFAULT_BUCKETS = 4;

function refuse(message: string, hint: string): never {
  throw new TidegateError('bad_job', message, { hint });
}

function columnsOf(link: Link, source: SourceDescription): { key: ColumnSpec[]; others: ColumnSpec[] } {
  const { config, label } = link;
  const targets = columnsToCreate(source.columns, config.columns);
  if (targets.length > MAX_COLUMNS) {
    const message = `${label} would have ${targets.length} columns, and Kudu takes ${MAX_COLUMNS}`;
    refuse(message, 'Leave some out under `columns`, or share them among several tables.');
  }
  const names =
    statedKey(link, source, targets) ??
    refuse(
      `${label} is missing, and Kudu needs a primary key to create it, but ${source.label} declares none`,
      'Name the columns that identify a row with `key` on the sink, or for one of several tables under `per_table`.',
    );
  const columns = mapColumns(source.columns, targets, config.columns, label).map(({ target: name, from }) => {
    const own = 'type' in from ? from.type : (findByName(source.columns, name)?.type ?? STRING);
    const type = kuduTypeOf(own);
    if (!type) throw noTypeFor('name' in from ? from.name : name, own);
    if (!fitsName(name))
      refuse(`the name "${name}" is longer than ${MAX_NAME_BYTES} bytes`, 'Give it a shorter one under `columns`.');
    return { name, type, isNullable: !names.includes(name) };
  });
  const key = names.flatMap((name) => columns.filter((column) => column.name === name));
  const unfit = key.find(({ type }) => ['bool', 'float', 'double'].includes(type.kind));
  if (unfit) {
    const hint = "Choose another key, or cast it to an integer or a decimal in the source's query or a transform.";
    refuse(`${unfit.name} is a ${unfit.type.kind}, which Kudu does not take in a key`, hint);
  }
  return { key, others: columns.filter(({ isNullable }) => isNullable) };
}

const keyColumns = (option: string, names: readonly string[], key: readonly ColumnSpec[]): ColumnSpec[] =>
  names.map(
    (name) =>
      findByName(key, name) ??
      refuse(
        `${option}: ${name} is not in the key [${namesOf(key).join(', ')}]`,
        'Kudu partitions only by columns of the key. Add it to `key`, or name another.',
      ),
  );

function hashOf({ config: { hash, range } }: Link, key: readonly ColumnSpec[]): HashLevel[] {
  const levels = (hash ?? (range ? [] : [{ buckets: DEFAULT_BUCKETS }])).map(({ columns, buckets }) => ({
    columns: namesOf(columns ? keyColumns('hash', columns, key) : key),
    buckets,
  }));
  const twice = levels.flatMap(({ columns }) => columns).find((name, at, all) => all.indexOf(name) !== at);
  if (twice !== undefined) refuse(`hash: ${twice} is hashed twice`, 'Give each level its own `columns`.');
  return levels;
}

function rangeOf({ config: { range, timestamps }, context }: Link, key: readonly ColumnSpec[]): TableSpec['range'] {
  if (!range) return undefined;
  const columns = keyColumns('range', range.columns, key).map((column) => ({ ...column, isKey: true }));
  const valuesOf = (texts: readonly string[]): Value[] =>
    texts.map((text, at) => {
      const column =
        columns[at] ??
        refuse(`range: [${texts.join(', ')}] has more values than the range has columns`, 'Give one for each column.');
      const reading = { timestamps, zone: context.timezone, option: 'range' };
      const [equal] = predicatesOf([column], { [column.name]: text }, reading);
      const value = equal && 'oneOf' in equal ? equal.oneOf[0] : undefined;
      return value ?? refuse(`range: ${column.name} cannot hold "${text}"`, `Write a ${kuduTypeName(column.type)}.`);
    });
  return {
    columns: namesOf(columns),
    ranges: range.partitions?.map(({ from, to }) => ({ from: from && valuesOf(from), to: to && valuesOf(to) })),
    splits: range.splits?.map(valuesOf),
  };
}

/** For people, close to how Impala would say it. */
function statementOf({ config }: Link, { name, columns, key, hash = [], range, replicas }: TableSpec): string {
  const lines = columns.map((own) => `${own.name} ${kuduTypeName(own.type)} ${own.isNullable ? 'NULL' : 'NOT NULL'}`);
  const bound = (texts: string[] | undefined): string => (texts ? `(${texts.join(', ')})` : 'unbounded');
  const ranges = [
    ...(config.range?.partitions ?? []).map(({ from, to }) => `${bound(from)} <= VALUES < ${bound(to)}`),
    ...(config.range?.splits ?? []).map((texts) => `SPLIT AT ${bound(texts)}`),
  ];
  const levels = [
    ...hash.map((level) => `HASH (${level.columns.join(', ')}) PARTITIONS ${level.buckets}`),
    ...(range ? [`RANGE (${range.columns.join(', ')}) (${ranges.join(', ')})`] : []),
  ];
  return [
    `CREATE TABLE ${name} (\n  ${[...lines, `PRIMARY KEY (${key.join(', ')})`].join(',\n  ')}\n)`,
    ...(levels.length > 0 ? [`PARTITION BY ${levels.join(', ')}`] : []),
    ...(replicas === undefined ? [] : [`REPLICAS ${replicas}`]),
  ].join('\n');
}

/** The table that is created for a source. */
export function newTable(link: Link, source: SourceDescription): { spec: TableSpec; creates: string } {
  const { key, others } = columnsOf(link, source);
  const spec = {
    name: link.label,
    columns: [...key, ...others],
    key: namesOf(key),
    hash: hashOf(link, key),
    range: rangeOf(link, key),
    replicas: link.config.replicas,
  };
  return { spec, creates: statementOf(link, spec) };
}
