// What one process may ask of the workers of a pool. All of it is plain JSON, and holds no password in the clear.
import type { Json } from '@tidegate/engine';
import type { Datasource } from '../database/generated/client.ts';
import type { Failure } from '../runs/run-view.ts';
import type { PlanQuestion, RowsQuestion } from '../tasks/drafts.ts';

/** A datasource that is not saved. Its password is sealed like that of one that is. */
export type Unsaved = Pick<Datasource, 'id' | 'type' | 'connection' | 'secret' | 'keytab' | 'maxSessions' | 'pool'>;

export interface ConnectorQuestion {
  about: 'connector';
  /** The id of one that is saved. */
  datasource: string | Unsaved;
  request: Json;
  /** How long to wait for a session before answering that the datasource is busy. */
  patienceMs?: number | undefined;
}

export type Question = ConnectorQuestion | PlanQuestion | RowsQuestion | { about: 'input'; runId: string };

export type Answer<T = unknown> = { value?: T } | { failure: Failure } | { isBusy: true };

/**
 * Each kind has places of its own on a worker, apart from those of its lanes. A `look` or a lane may wait for a `read`
 * or an `ask`, and those wait for no other call, so two pools cannot block each other.
 */
export const CALL_KINDS = ['look', 'read', 'ask'] as const;
export type CallKind = (typeof CALL_KINDS)[number];
