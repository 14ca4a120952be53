import { EVERY_ROW } from '@tidegate/engine/contract';
import { filterSchema, type Filter, type Scope } from '@tidegate/job';
import type { KuduColumn, Predicate } from '../../client/types.ts';
import type { Timestamps } from '../../column-types.ts';
import { predicatesOf } from '../../filter.ts';

/** With all that gives its texts a meaning, since a run with another job may have to read it. */
export interface PinnedScope {
  /** Empty for the whole table. */
  filter: Filter;
  timestamps: Timestamps;
  zone: string;
}

export const filterOf = (scope: Scope): Filter => (scope === 'all' ? {} : scope);

export const isWholeTable = ({ filter }: PinnedScope): boolean => Object.keys(filter).length === 0;

/** As a summary has it. */
export const scopeText = (scope: PinnedScope): string =>
  isWholeTable(scope) ? EVERY_ROW : JSON.stringify(scope.filter);

export const filterOfText = (text: string): Filter => (text === EVERY_ROW ? {} : filterSchema.parse(JSON.parse(text)));

/** None where there is no scope. */
export const scopePredicates = (columns: readonly KuduColumn[], scope: PinnedScope | null): Predicate[] =>
  scope ? predicatesOf(columns, scope.filter, { timestamps: scope.timestamps, zone: scope.zone, option: 'scope' }) : [];
