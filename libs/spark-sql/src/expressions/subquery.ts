import { cast } from '../casts/cast.ts';
import { commonType } from '../casts/coercion.ts';
import { mistake, unsupported } from '../errors.ts';
import type { Expression } from '../syntax/ast.ts';
import type { Value } from '../values/value.ts';
import { condition, sortable } from './comparison.ts';
import { type Scope, usable } from './scope.ts';

function filtersIn(test: Expression): Expression[] {
  if (test.kind === 'logic') return test.items.flatMap(filtersIn);
  if (test.kind !== 'unary' || test.operator !== 'not' || test.of.kind !== 'subquery') return [test];
  if (test.of.of?.kind === 'tuple') throw unsupported('NOT IN with several columns and a subquery', 'Use NOT EXISTS.');
  return [test.of];
}

/** The scope for a condition in which NULL counts as false. */
export const filtering = (test: Expression, scope: Scope): Scope => ({ ...scope, filters: new Set(filtersIn(test)) });

/** A scalar subquery, EXISTS, or IN with `operands` on its left. */
export function subquery(expression: Expression & { kind: 'subquery' }, operands: Value[], scope: Scope): Value {
  const { translation, ctes } = scope;
  const { session } = translation;
  const { sql, columns } = translation.reads.combine(true, () =>
    translation.query(expression.query, { translation, ctes, columns: [], outer: scope }),
  );
  if (expression.isExists) return condition(`EXISTS (SELECT 1 FROM ${sql})`);
  const values = columns.map((column) => usable(column.value));
  const [first] = values;
  const expected = Math.max(operands.length, 1);
  if (!first || values.length !== expected) {
    throw mistake(`A subquery gives ${values.length} columns in place of ${expected}.`, 'Change its select list.');
  }
  if (operands.length === 0) return { sql: `(SELECT ${first.sql} FROM ${sql})`, type: first.type };
  const pairs = operands.map((operand, index) => {
    const pair = [operand, values[index] ?? first];
    const type = commonType(
      pair.map((own) => own.type),
      'IN',
    );
    return pair.map((own) => sortable(cast(own, type, session)));
  });
  // Elsewhere Spark gives false or NULL for an unknown answer, depending on its plan.
  if (!scope.filters?.has(expression))
    throw unsupported('IN with a subquery, other than as a condition of WHERE, HAVING, ON, WHEN or if,', 'Use EXISTS.');
  if (pairs.length === 1) return condition(`${pairs[0]?.[0]} IN (SELECT ${pairs[0]?.[1]} FROM ${sql})`);
  return condition(`EXISTS (SELECT 1 FROM ${sql} WHERE ${pairs.map((pair) => pair.join(' = ')).join(' AND ')})`);
}
