import type { Feed, RunContext, Source } from '@tidegate/engine/contract';
import { KafkaClient } from '../client/client.ts';
import type { KafkaSourceConfig } from './config.ts';
import { Planner } from './planner.ts';
import { Selection } from './selection.ts';
import { KafkaSource, type Shared } from './source.ts';

const share = (config: KafkaSourceConfig, context: RunContext): Shared => ({
  selection: new Selection(config),
  client: KafkaClient.open(config.connection, context, 'source_failed'),
  sizes: new Map(),
});

export function openKafkaSource(config: KafkaSourceConfig, context: RunContext): Source {
  const shared = share(config, context);
  return new KafkaSource(config, context, shared, () => shared.client.close());
}

export function followKafka(config: KafkaSourceConfig, context: RunContext): Feed {
  const shared = share(config, context);
  const planner = new Planner(shared.client, config, shared.selection, context, shared.sizes);
  return {
    backlog: (after) => planner.backlog(after),
    open: (batch) => Promise.resolve(new KafkaSource(config, batch, shared, () => undefined)),
    close: () => Promise.resolve(shared.client.close()),
  };
}
