import { connectors } from '@tidegate/connectors';
import { readConnections, readJob } from '@tidegate/job';
import { isTaskOnlyOption } from '@tidegate/job/task';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { fixedWidthSource } from '../../../examples/connector/connector.ts';
import { blocksOf, PAGES } from './markdown.ts';
import { filesOf, read } from './repository.ts';

const definitions = { ...connectors, sources: [...connectors.sources, fixedWidthSource] };
const examples = readConnections(read('examples/connections.yaml'), 'connections.yaml');
/** The names that pages give their datasources. */
const connections = {
  ...examples,
  warehouse: examples.hive,
  reports: examples.clickhouse,
  shop: examples.mysql,
  bus: examples.kafka,
};

const jobs = [
  ...filesOf('examples/*.yaml').map((page) => ({ page, language: 'yaml', text: read(page) })),
  ...PAGES.flatMap(blocksOf),
].filter(({ language, text }) => language === 'yaml' && /^sources:/m.test(text) && /^sinks:/m.test(text));

test.each(jobs)('the job in $page is valid', ({ page, text }) => {
  const options = Object.entries(parse(text)).filter(([name]) => !isTaskOnlyOption(name));
  const input = {
    text: stringify(Object.fromEntries(options)),
    fileName: page,
    connections,
    parameters: text.includes('${dt}') ? { dt: '2026-01-01' } : {},
    environment: Object.fromEntries(
      ['CLICKHOUSE', 'MYSQL', 'ORACLE', 'KAFKA', 'REDIS'].map((name) => [`${name}_PASSWORD`, 'secret']),
    ),
  };
  expect(readJob(input, definitions).sinks).not.toEqual([]);
});
