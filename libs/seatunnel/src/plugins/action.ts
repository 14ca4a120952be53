import { sqlTokens } from '@tidegate/job';
import type { Link, Node } from '../convert/flow.ts';
import type { Options } from '../convert/options.ts';
import { V1, type Context, type Plugin } from '../convert/plugin.ts';
import { read, REQUIRED, type Rules } from '../convert/rules.ts';
import { databaseIn, JDBC_SERVER, jdbcServer, lackedDatabase } from './jdbc-link.ts';
import { nameIn } from './sql/text.ts';
import { guardedIfPossible } from './table-sink.ts';

const MAX_STATEMENTS = 1000;
const PHASE: Rules = { actions: read('pre_sql', REQUIRED), errorSqlIgnored: read('pre_sql') };

const fieldsOf = (link: Link | undefined): Record<string, unknown> =>
  typeof link?.connection === 'object' ? link.connection : {};

function isSameServer(link: Link | undefined, other: Link): boolean {
  const [own, wanted] = [fieldsOf(link), fieldsOf(other)];
  const hosts = [
    own['host'],
    ...String(own['other_hosts'])
      .split(',')
      .map((host) => host.replace(/:\d+$/, '')),
  ];
  // A file does not name the server of its hive plugins.
  return (
    link?.type === other.type &&
    (other.type === 'hive' ||
      (hosts.includes(wanted['host']) && (own['other_hosts'] !== undefined || own['port'] === wanted['port'])))
  );
}

function statementsOf(options: Options, phase: string): string[] {
  return options.blocks(phase, PHASE).flatMap((block) => {
    if (block.flag('errorSqlIgnored')) block.note('errorSqlIgnored', 'A statement that fails now fails the run.');
    const value = block.value('actions');
    return value ? (value.kind === 'list' ? value.items : [value]).map((item) => block.textIn('actions', item)) : [];
  });
}

function convert(context: Context): Node {
  const { options, flow } = context;
  if (flow.isStream())
    options.refuse(
      options.has('before') ? 'before' : 'after',
      'in a stream, these statements would run with every batch',
      'Run those of before ahead of the launch. Those of after never ran in a stream.',
    );
  const { link } = jdbcServer(context);
  const database = databaseIn(link) ?? 'default';
  const [before, after] = [statementsOf(options, 'before'), statementsOf(options, 'after')];
  const onServer = (section: string): Node[] =>
    flow.live().filter((node) => node.section === section && isSameServer(node.link, link));
  const [first, ...others] = onServer('sinks');
  if (!first)
    return options.refuse(
      'url',
      'no output writes to this server',
      'Statements run only on the server of an output. Run these from your scheduler.',
    );
  if (before.length > 0 && onServer('sources').length > 0)
    options.refuse(
      'before',
      'an input reads this server, and these statements would run after it is read',
      "Move deletions to the output's pre_sql, and run the rest from your scheduler.",
    );

  const add = (option: string, sql: string, item: unknown): void => {
    const names = sqlTokens(sql).map(nameIn);
    const { step, link: own } =
      [first, ...others].find((sink) => names.includes(String(sink.step['table']).replaceAll(/^.*\.|`/g, ''))) ?? first;
    if ((fieldsOf(own)['database'] ?? 'default') !== database || fieldsOf(own)['schema'] !== fieldsOf(link)['schema']) {
      if (link.type === 'hive' || link.type === 'postgres' || step['pre_sql'] || step['post_sql'] || step['check_sql'])
        options.refuse(
          'url',
          "names another database than the output's",
          'Make them alike, and write other tables as database.table.',
        );
      fieldsOf(own)['database'] = databaseIn(link);
    }
    const earlier = [step[option] ?? []].flat();
    if (earlier.length >= MAX_STATEMENTS)
      options.refuse('url', `an output has more than ${MAX_STATEMENTS} statements`, 'Split the job.');
    step[option] = option === 'pre_sql' ? [item, ...earlier] : [...earlier, item];
  };
  for (const sql of before.toReversed()) add('pre_sql', sql, guardedIfPossible(sql));
  for (const sql of after) add('post_sql', sql, sql);
  if (fieldsOf(first.link)['user'] !== fieldsOf(link)['user'])
    options.note('url', "These statements run with the output's account.");
  return first;
}

export const action: Plugin = {
  section: 'action',
  names: 'jdbc',
  dialects: V1,
  becomes: '`pre_sql` and `post_sql` of the output on that server',
  options: { ...JDBC_SERVER, before: read('pre_sql'), after: read('post_sql') },
  lacks: lackedDatabase,
  convert,
};
