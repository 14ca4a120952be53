import { tmpdir } from 'node:os';
import { Injectable } from '@nestjs/common';
import { connectors } from '@tidegate/connectors';
import { Database } from '../database/database.ts';
import type { Datasource } from '../database/generated/client.ts';
import { Calls } from '../pools/calls.ts';
import { DEFAULT_POOL } from '../pools/names.ts';
import { homePool, usedBy } from '../pools/placement.ts';
import { Vantages } from '../pools/vantages.ts';
import { planDraft, type PlanAim } from './plan-draft.ts';
import { rowsOfDraft, type RowsAim } from './rows-of-draft.ts';
import { definitionOf, jobOf, type Definition, type Occasion } from './task-job.ts';
import type { Plan, RowPreview } from './tasks.schemas.ts';

/** A definition and its occasion, as plain JSON. */
interface Draft extends Omit<Definition, 'settings'>, Pick<Occasion, 'given'> {
  instants: Record<'start' | 'end' | 'scheduledAt', number>;
}
export type PlanQuestion = { about: 'plan'; draft: Draft } & PlanAim;
export type RowsQuestion = { about: 'rows'; draft: Draft } & RowsAim;

/** What a request has settled, and has held to the caller's grants. */
export interface Admitted {
  tenantId: string;
  definition: Definition;
  occasion: Occasion;
  datasources: Datasource[];
}

function draftOf({ definition: { text, part }, occasion: { interval, scheduledAt, given } }: Admitted): Draft {
  const [start, end] = [interval.start.getTime(), interval.end.getTime()];
  return { text, part, given, instants: { start, end, scheduledAt: scheduledAt.getTime() } };
}

/** Plans and previews task files: here, or on a worker of their pool if any of their datasources names one. */
@Injectable()
export class Drafts {
  constructor(
    private readonly database: Database,
    private readonly calls: Calls,
    private readonly vantages: Vantages,
  ) {}

  plan(admitted: Admitted, aim: PlanAim, signal: AbortSignal): Promise<Plan> {
    return this.route(admitted, { about: 'plan', draft: draftOf(admitted), ...aim }, signal);
  }

  rows(admitted: Admitted, aim: RowsAim, signal: AbortSignal): Promise<RowPreview> {
    return this.route(admitted, { about: 'rows', draft: draftOf(admitted), ...aim }, signal);
  }

  async lookFrom(
    pool: string,
    tenantId: string,
    question: PlanQuestion | RowsQuestion,
    signal: AbortSignal,
  ): Promise<Plan | RowPreview> {
    const { text, part, given, instants } = question.draft;
    const interval = { start: new Date(instants.start), end: new Date(instants.end) };
    const occasion = { interval, given, scheduledAt: new Date(instants.scheduledAt) };
    const definition = definitionOf(text, part);
    const where = { tenantId, name: { in: definition.settings.datasources } };
    const datasources = await this.database.system.datasource.findMany({ where });
    const job = jobOf(definition, occasion, datasources, (row) => this.vantages.connectionIn(pool, row));
    const options = { connectors, workRoot: tmpdir(), signal, ...this.vantages.optionsIn(pool, datasources) };
    return question.about === 'plan' ? planDraft(job, question, options) : rowsOfDraft(job, question, options);
  }

  private route<T>(
    { tenantId, definition: { settings }, datasources }: Admitted,
    question: PlanQuestion | RowsQuestion,
    signal: AbortSignal,
  ): Promise<T> {
    return usedBy(settings, datasources).some(({ pool }) => pool !== null)
      ? this.calls.ask({ tenantId, pool: homePool(settings, datasources), signal }, question)
      : (this.lookFrom(DEFAULT_POOL, tenantId, question, signal) as Promise<T>);
  }
}
