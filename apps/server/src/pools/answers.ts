import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { connectors } from '@tidegate/connectors';
import { answerCall } from '@tidegate/engine';
import { TidegateError } from '@tidegate/job';
import { Database } from '../database/database.ts';
import { Connections } from '../datasources/connections.ts';
import { Drafts } from '../tasks/drafts.ts';
import { failureOf } from '../worker/assignments.ts';
import { Waits } from '../worker/waits.ts';
import { poolOf } from './placement.ts';
import type { Answer, ConnectorQuestion, Question } from './questions.ts';
import { Vantages } from './vantages.ts';

interface Asked {
  tenantId: string;
  pool: string;
  /** Aborted once nobody waits for the answer. */
  signal: AbortSignal;
  fence(this: void): void;
}

/** What a worker does for a call to its pool. */
@Injectable()
export class Answers {
  constructor(
    private readonly database: Database,
    private readonly connections: Connections,
    private readonly vantages: Vantages,
    private readonly drafts: Drafts,
    private readonly waits: Waits,
  ) {}

  /** Throws only what the platform itself is to blame for. */
  async to(question: Question, asked: Asked): Promise<Answer> {
    const { tenantId, pool, signal } = asked;
    try {
      if (question.about === 'connector') return await this.callConnector(question, asked);
      if (question.about === 'input') return { value: await this.waits.missingInput(question.runId, pool, signal) };
      return { value: await this.drafts.lookFrom(pool, tenantId, question, signal) };
    } catch (error) {
      return { failure: failureOf(error) };
    }
  }

  /** The password, the address guard and the session cap are this worker's own. */
  private async callConnector(
    { datasource, request, patienceMs }: ConnectorQuestion,
    { tenantId, pool, signal, fence }: Asked,
  ): Promise<Answer> {
    const row =
      typeof datasource === 'string'
        ? await this.database.system.datasource.findUnique({ where: { id: datasource, tenantId } })
        : datasource;
    if (!row || poolOf(row) !== pool)
      throw new TidegateError('source_changed', `the datasource has just left the pool ${pool}`, {
        hint: 'Try again.',
      });
    const busy = new AbortController();
    const value = await answerCall(request, {
      connectors,
      fence,
      type: row.type,
      connection: this.connections.withPassword(row),
      limits: this.connections.limitsOf(row, { ms: patienceMs, giveUp: () => busy.abort() }),
      spool: this.vantages.spool,
      workRoot: tmpdir(),
      signal: AbortSignal.any([signal, busy.signal]),
    });
    return busy.signal.aborted ? { isBusy: true } : { value };
  }
}
