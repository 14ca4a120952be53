import { Injectable } from '@nestjs/common';
import { openSpool } from '@tidegate/connectors';
import { isReadCall, type Json, type Limits, type Relay, type Spool, type StepOptions } from '@tidegate/engine';
import { TidegateError } from '@tidegate/job';
import type { Datasource } from '../database/generated/client.ts';
import { Connections, type Patience } from '../datasources/connections.ts';
import { Settings } from '../settings.ts';
import { Calls, type Call } from './calls.ts';
import { poolNamed, poolOf, type Placed } from './placement.ts';

/** Lets the only worker of a pool restart under a run. */
export const RESTART_MS = 30_000;
/** A split takes a session for each of its reads, and giving up after the first would throw that one's work away. */
const LATER_PATIENCE_MS = 120_000;

export interface Manner extends Pick<Call, 'graceMs' | 'note'> {
  patienceWith?: (name: string) => Patience | undefined;
}

/** Closes every datasource outside these pools, whatever would ask for it. */
export function onlyIn(
  pools: readonly string[],
  datasources: readonly Placed[],
  limitsOf: (name: string) => Limits,
): (name: string) => Limits {
  return (name) => {
    const pool = poolNamed(name, datasources);
    if (pools.includes(pool)) return limitsOf(name);
    const refuse = (): never => {
      throw new TidegateError('access_denied', `the datasource ${name} is in the pool ${pool}, and out of reach here`, {
        hint: 'Keep all the datasources that a task writes to in one pool.',
      });
    };
    return { ...limitsOf(name), checkAddress: refuse, checkPath: refuse };
  };
}

/** How a step that runs in one pool gets at datasources: at that pool's by itself, and at others' through their workers. */
@Injectable()
export class Vantages {
  readonly spool: Spool | undefined;

  constructor(
    { env }: Settings,
    private readonly connections: Connections,
    private readonly calls: Calls,
  ) {
    this.spool = env.TIDEGATE_SPOOL && openSpool(env.TIDEGATE_SPOOL);
  }

  /** The password of another pool's datasource stays sealed. */
  connectionIn(pool: string, row: Datasource): unknown {
    return poolOf(row) === pool ? this.connections.withPassword(row) : row.connection;
  }

  optionsIn(
    pool: string,
    datasources: readonly Datasource[],
    manner: Manner = {},
  ): Pick<StepOptions, 'limitsOf' | 'relayOf'> {
    const far = datasources.filter((row) => poolOf(row) !== pool);
    const relays = new Map(far.map((row) => [row.name, this.relayTo(row, manner)]));
    return {
      limitsOf: onlyIn([pool], datasources, this.connections.limitsByName(datasources, manner.patienceWith)),
      relayOf: (name) => relays.get(name),
    };
  }

  private relayTo(row: Datasource, { graceMs, note, patienceWith }: Manner): Relay {
    const [{ id, tenantId }, pool, patience] = [row, poolOf(row), patienceWith?.(row.name)];
    let patienceMs = patience?.ms;
    return {
      pool,
      spool: this.spool,
      call: async (request, signal) => {
        const question = { about: 'connector', datasource: id, request, patienceMs } as const;
        const reply = await this.calls.ask<Json>({ tenantId, pool, signal, graceMs, note }, question, patience?.giveUp);
        if (patienceMs !== undefined && isReadCall(request)) patienceMs = LATER_PATIENCE_MS;
        return reply;
      },
    };
  }
}
