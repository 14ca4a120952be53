import type { Route, SinkOptions, StepDefinition } from '@tidegate/job';
import type { DatasourceType, StepAccess } from './catalog.ts';
import type { RunContext } from './context.ts';
import type { Sink } from './sink.ts';
import type { Source } from './source.ts';
import type { Feed } from './stream.ts';
import type { Transform } from './transform.ts';

export interface SourceConnector<Config = unknown> extends StepDefinition<Config> {
  /** `infersColumns`: no server declares its columns, so their changes are no schema drift. */
  capabilities: { routes: readonly Route[]; queries: boolean; infersColumns?: boolean };
  /** Loads the driver, and connects no earlier than the first call. */
  open(config: Config, context: RunContext): Promise<Source>;
  /** Where it `isEndless`. The context lasts as long as the stream. `open` then serves only plans and previews. */
  follow?(config: Config, context: RunContext): Promise<Feed>;
  /** `queries` are those that sinks' `check_sql` runs on this source. `defined` are the names of `Source.define`. */
  access(config: Config, queries: readonly string[], defined?: readonly string[]): Promise<StepAccess>;
}

export interface SinkConnector<Config extends SinkOptions = SinkOptions> extends StepDefinition<Config> {
  capabilities: {
    modes: readonly SinkOptions['mode'][];
    /** The largest unit that readers see switch at once. */
    atomic: 'table' | 'partition' | 'nothing';
    /** It reads segments with DuckDB, so it is given no ORC. */
    needsParquet?: boolean;
    /** It makes a file of each segment, so `repartition` applies to it. */
    filePerSegment?: boolean;
    /** It has `transactions`, and so may hold later cursors than the journal. */
    keepsCursors?: boolean;
  };
  /** Loads the driver, and connects no earlier than the first call. */
  open(config: Config, context: RunContext): Promise<Sink>;
  access(config: Config): Promise<StepAccess>;
  /** Creates the database of its table, unless that exists. Returns whether it did. */
  createDatabase?(config: Config, context: RunContext): Promise<boolean>;
}

export interface Connectors {
  sources: readonly SourceConnector[];
  transforms: readonly Transform[];
  sinks: readonly SinkConnector[];
  datasources: readonly DatasourceType[];
}
