import type { MissingPlugin, Plugin } from '../convert/plugin.ts';
import { namesOf } from '../convert/rules.ts';
import type { Dialect } from '../types.ts';
import { action } from './action.ts';
import { clickHousePlugins } from './clickhouse.ts';
import { columnFilters } from './column-filters.ts';
import { fakePlugins } from './fake.ts';
import { hiveSinks } from './hive-sinks.ts';
import { hiveSources } from './hive-sources.ts';
import { jdbcSinks } from './jdbc-sinks.ts';
import { jdbcSources } from './jdbc-sources.ts';
import { kafkaSinks } from './kafka-sinks.ts';
import { kafkaSources } from './kafka-sources.ts';
import { kuduPlugins } from './kudu.ts';
import { lateFileSink } from './late-file-sink.ts';
import { lateFileSource } from './late-file-source.ts';
import { lateTransforms } from './late-transforms.ts';
import { MISSING } from './missing.ts';
import { parsingFilters } from './parsing-filters.ts';
import { redisPlugins } from './redis.ts';
import { rowFilters } from './row-filters.ts';
import { sparkFilePlugins } from './spark-files.ts';
import { sqlPlugins } from './sql.ts';
import { streamSources } from './streams.ts';
import { testSinks } from './test-sinks.ts';

/** To add a plugin, list it here, and take its name out of `MISSING`. */
export const PLUGINS: readonly Plugin[] = [
  ...hiveSources,
  ...hiveSinks,
  ...clickHousePlugins,
  ...jdbcSources,
  ...jdbcSinks,
  ...redisPlugins,
  ...kafkaSources,
  ...kafkaSinks,
  ...kuduPlugins,
  ...streamSources,
  ...sparkFilePlugins,
  lateFileSource,
  lateFileSink,
  ...fakePlugins,
  ...sqlPlugins,
  ...columnFilters,
  ...parsingFilters,
  ...rowFilters,
  ...lateTransforms,
  ...testSinks,
  action,
];

type Section = Plugin['section'];

const keyOf = (dialect: Dialect, section: Section, name: string): string =>
  `${dialect} ${section} ${name.toLowerCase()}`;

function indexOf<T extends Plugin | MissingPlugin>(all: readonly T[]): Map<string, T> {
  const keysOf = ({ dialects, section, names }: T): string[] =>
    dialects.flatMap((dialect) => namesOf(names).map((name) => keyOf(dialect, section, name)));
  return new Map(all.flatMap((plugin) => keysOf(plugin).map((key) => [key, plugin])));
}

const [present, missing] = [indexOf(PLUGINS), indexOf(MISSING)];

export const pluginFor = (dialect: Dialect, section: Section, name: string): Plugin | undefined =>
  present.get(keyOf(dialect, section, name));

export const pluginNames = (dialect: Dialect, section: Section): string[] =>
  PLUGINS.filter((plugin) => plugin.section === section && plugin.dialects.includes(dialect)).flatMap(({ names }) =>
    namesOf(names),
  );

export function missingSystemOf(dialect: Dialect, section: Section, name: string): string | undefined {
  return name.includes('.') ? 'a Java class' : missing.get(keyOf(dialect, section, name))?.system;
}
