import type { Feed, RunContext, Source } from '@tidegate/engine/contract';
import { KafkaClient } from '../client/client.ts';
import { identityOf } from '../connection.ts';
import { type KafkaSourceConfig, startText } from './config.ts';
import { heldBackNote, lastingAmong } from './open-transactions.ts';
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

/** Only `latest` moves on while a first batch fails, and would pass over what comes meanwhile. */
function originOf({ connection, start, fallback, group }: KafkaSourceConfig, planner: Planner): Feed['origin'] {
  const text = startText(start);
  if (fallback !== 'latest' && !/\blatest\b/.test(text)) return undefined;
  const name = JSON.stringify([identityOf(connection), text, fallback, text === 'group' && group]);
  return { name, find: () => planner.origin() };
}

export function followKafka(config: KafkaSourceConfig, context: RunContext): Feed {
  const shared = share(config, context);
  const planner = new Planner(shared.client, config, shared.selection, context, shared.sizes);
  const lasting = lastingAmong(() => planner.openTransactions());
  return {
    origin: originOf(config, planner),
    async backlog(after) {
      const held = await lasting(performance.now());
      if (held.length > 0) context.note(heldBackNote(held));
      return planner.backlog(after);
    },
    open: (batch) => Promise.resolve(new KafkaSource(config, batch, shared, () => undefined)),
    close: () => Promise.resolve(shared.client.close()),
  };
}
