import { createHash } from 'node:crypto';
import type { RunContext } from '@tidegate/engine/contract';
import { isLongAbandoned, RUN_ID_PATTERN } from '@tidegate/job';
import { inSession } from '../../shared/limits.ts';
import { KuduClient } from '../client/client.ts';
import { identityOf } from '../connection.ts';
import type { KuduSinkConfig } from './config.ts';

/** Leaves room for the rest of a work table's name. */
const MAX_DATABASE_BYTES = 190;

/**
 * `rows` is staging, `old` the rows that an overwrite replaces, and `new` a missing target before it gets its name.
 * A number is the second at which a kept copy expires.
 */
export type WorkKind = 'rows' | 'old' | 'new' | number;

/** One target, and the way to it. */
export class Link {
  readonly config: KuduSinkConfig;
  readonly context: RunContext;
  readonly label: string;
  readonly identity: string;
  readonly #prefix: string;

  constructor(config: KuduSinkConfig, context: RunContext) {
    [this.config, this.context, this.label] = [config, context, config.table];
    this.identity = `${identityOf(config.connection)}/${config.table}`;
    // Rights, and the Hive Metastore, go by what comes before the dot.
    const database = config.table.slice(0, config.table.lastIndexOf('.') + 1);
    const hash = createHash('sha256').update(config.table).digest('hex').slice(0, 8);
    this.#prefix = `${Buffer.byteLength(database) <= MAX_DATABASE_BYTES ? database : ''}_tidegate_${hash}_`;
  }

  /** For publishing and cleaning up, which ignore cancellation. */
  regardless(): Link {
    return new Link(this.config, { ...this.context, signal: new AbortController().signal });
  }

  use<T>(work: (client: KuduClient) => Promise<T>): Promise<T> {
    const { limits, signal } = this.context;
    return inSession(limits, signal, async () => {
      const client = new KuduClient(this.config.connection, { limits, signal, failure: 'sink_failed' });
      try {
        return await work(client);
      } finally {
        client.close();
      }
    });
  }

  workTable(runId: string, kind: WorkKind): string {
    return `${this.#prefix}${runId}_${typeof kind === 'number' ? `kept_${kind}` : kind}`;
  }

  /** Whether this is a work table of that run or of an abandoned one, or a copy that has expired. */
  isSpent(name: string, runId: string): boolean {
    if (!name.startsWith(this.#prefix)) return false;
    const pattern = new RegExp(`^(${RUN_ID_PATTERN})_(?:rows|old|new|kept_(\\d+))$`);
    const [, owner, expiry] = pattern.exec(name.slice(this.#prefix.length)) ?? [];
    if (owner === undefined) return false;
    return expiry === undefined ? owner === runId || isLongAbandoned(owner) : Number(expiry) * 1000 <= Date.now();
  }
}
