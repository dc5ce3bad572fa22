/**
 * Rows have no `xmax` here. But in an INSERT's RETURNING, `xmax = 0` is how applications ask whether
 * ON CONFLICT inserted the row or updated it, and that question has an answer.
 */
import type { Node } from '@pgsql/types';
import { not } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { findSource, type Scope } from './scope.ts';
import { names } from './syntax.ts';

/** Undefined for any other comparison. */
export function bindUpsertTest(
  operator: string,
  left: Node | undefined,
  right: Node | undefined,
  scope: Scope,
): Expression | undefined {
  const { wasUpdated } = scope;
  const path = left && 'ColumnRef' in left ? names(left.ColumnRef.fields) : [];
  if (!wasUpdated || path.at(-1) !== 'xmax' || !isZero(right)) return undefined;
  if (path.length > 1) findSource(scope, path.slice(0, -1));
  if (operator === '=') return not(wasUpdated);
  return operator === '<>' ? wasUpdated : undefined;
}

function isZero(node: Node | undefined): boolean {
  if (!node || !('A_Const' in node)) return false;
  const { ival, sval } = node.A_Const;
  return ival ? !ival.ival : sval?.sval === '0';
}
