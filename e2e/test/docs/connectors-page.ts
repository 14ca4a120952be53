import type { Connectors } from '@tidegate/engine';
import type { StepDefinition } from '@tidegate/job';
import { code, defaultOf, fieldsOf, innerOf, table, valuesOf, writtenForm, type Schema } from './schema-table.ts';

/** Where each connector's behaviour is explained. */
const PAGES: Record<string, { source?: string; sink?: string }> = {
  hive: { source: 'hive-source.md', sink: 'hive-sink.md' },
  clickhouse: { source: 'clickhouse-source.md', sink: 'clickhouse-sink.md' },
  mysql: { source: 'databases.md', sink: 'database-sinks.md' },
  postgres: { source: 'databases.md', sink: 'database-sinks.md' },
  oracle: { source: 'oracle.md' },
  impala: { source: 'impala.md' },
  kudu: { source: 'kudu.md', sink: 'kudu-sink.md' },
  kafka: { source: 'kafka.md', sink: 'kafka-sink.md' },
  file: { source: 'file-source.md', sink: 'file-sink.md' },
  fakestream: { source: 'tail.md#fakestream' },
  socket: { source: 'tail.md#socket' },
  tail: { source: 'tail.md#tail' },
  fake: { source: 'test-steps.md#the-fake-source' },
  redis: { sink: 'redis.md' },
  stdout: { sink: 'test-steps.md#the-stdout-sink' },
  assert: { sink: 'test-steps.md#the-assert-sink' },
};

const HEAD = ['Option', 'Values', 'Default', 'Meaning'];
type Role = 'source' | 'sink';

const link = (type: string, role: Role | 'connection', text: string = role) => `[${text}](#${type}-${role})`;

/** The console labels these itself, so their schemas do not describe them. */
const PLAIN_MEANINGS: Record<string, string> = {
  connection: 'The server and the account.',
  host: "The server's name or address.",
  port: "The server's port.",
  user: 'The account.',
  password: "The account's password.",
  tls: "Connects with TLS, and checks the server's certificate and name.",
};
const FIRST = ['connection', 'table', 'path'];
/** Sinks that run no SQL share these with the others, and refuse them. */
const SQL_OPTIONS = ['pre_sql', 'post_sql', 'check_sql'];

/** The fields of an option are listed once. Later sections link to the one that has them. */
type Listed = Map<string, string>;

function optionRows(object: Schema, section: string, listed: Listed, prefix = ''): string[][] {
  const place = (name: string) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return fieldsOf(object)
    .toSorted(([one], [other]) => place(one) - place(other))
    .flatMap(([name, option]) => {
      const meaning = option.description ?? PLAIN_MEANINGS[name];
      if (!meaning) throw new Error(`give ${prefix}${name} of ${section} a .describe()`);
      const given = defaultOf(option, object.required?.includes(name) ?? false);
      const row = (values: string) => [code(prefix + name), values, given, meaning];
      const inner = innerOf(option);
      if (!inner || !fieldsOf(inner.object).some(([, field]) => field.description)) return [row(valuesOf(option))];
      const key = JSON.stringify([prefix, name, inner]);
      const earlier = listed.get(key);
      if (earlier) return [row(`as for [${earlier}](#${earlier.replace(' ', '-')})`)];
      listed.set(key, section);
      const fields = optionRows(inner.object, section, listed, prefix + name + inner.joint);
      return [row(inner.object === option ? 'object' : valuesOf(option)), ...fields];
    });
}

function stepSection(step: StepDefinition, role: Role, facts: string, { datasources }: Connectors, listed: Listed) {
  const page = PAGES[step.type]?.[role];
  if (!page) throw new Error(`name the page of the ${step.type} ${role} in PAGES`);
  const section = `${step.type} ${role}`;
  const form = writtenForm(step.schema);
  const datasource = datasources.find(({ type }) => type === (step.datasourceType ?? step.type));
  const options = fieldsOf(form)
    .filter(([name]) => !SQL_OPTIONS.includes(name) || step.sqlOptions.includes(name))
    .map(([name, option]) => [
      name,
      datasource && name === 'connection' ? { description: option.description } : option,
    ]);
  const rows = optionRows({ ...form, properties: Object.fromEntries(options) }, section, listed).map((row) =>
    datasource && row[0] === '`connection`' ? row.with(1, link(datasource.type, 'connection')) : row,
  );
  const tables = step.naming ? ' It also takes the options of [whole databases](whole-databases.md#options).' : '';
  return [`### ${section}`, `See [how it works](${page}). ${facts}${tables}`, table(HEAD, rows)];
}

export function connectorsPage(connectors: Connectors): string[] {
  const { sources, sinks, datasources } = connectors;
  const linkTo = (steps: readonly { type: string }[], type: string, role: Role | 'connection') =>
    steps.some((step) => step.type === type) ? link(type, role) : '';
  const overview = [...new Set([...sources, ...sinks].map(({ type }) => type))].map((type) => [
    code(type),
    linkTo(sources, type, 'source'),
    linkTo(sinks, type, 'sink'),
    linkTo(datasources, type, 'connection'),
  ]);
  const codes = (names: readonly string[]) => names.map(code).join(', ');
  const listed: Listed = new Map();
  return [
    table(['Type', 'Reads', 'Writes', 'Connects'], overview),
    '## Sources',
    ...sources.flatMap((step) =>
      stepSection(step, 'source', `Routes: ${codes(step.capabilities.routes)}.`, connectors, listed),
    ),
    '## Sinks',
    ...sinks.flatMap((step) =>
      stepSection(step, 'sink', `Modes: ${codes(step.capabilities.modes)}.`, connectors, listed),
    ),
    '## Connections',
    ...datasources.flatMap(({ type, schema }) => [
      `### ${type} connection`,
      table(HEAD, optionRows(writtenForm(schema), `${type} connection`, listed)),
    ]),
  ];
}
