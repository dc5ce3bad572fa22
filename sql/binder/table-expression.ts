import type { Node } from '@pgsql/types';
import type { ColumnDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { boolType } from '../types/builtin.ts';
import { notImmediate } from '../user-functions/call.ts';
import { isExpression } from '../user-functions/signature.ts';
import { bindCondition, bindExpression } from './bind-expression.ts';
import { assign, settled, type AssignmentTarget } from './coerce.ts';
import { isImmutable, ownCallsIn, rewrite } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { namesOf, noNames, rootScope, type NamedColumn, type Scope } from './scope.ts';
import { StatementContext } from './statement-context.ts';

const conditionNames = {
  'check constraints': 'CHECK',
  'index predicates': 'WHERE',
  'COPY FROM WHERE conditions': 'WHERE',
} as const;

type Clause =
  | keyof typeof conditionNames
  | 'DEFAULT expressions'
  | 'column generation expressions'
  | 'index expressions'
  | 'EXECUTE parameters'
  | 'transform expressions';

interface TableShape {
  readonly name: string;
  readonly columns: readonly Pick<ColumnDescriptor, 'name' | 'type' | 'modifier' | 'dropped'>[];
}

/** For an expression that is evaluated where nothing can wait. */
export function requireImmediate({ catalog }: Session, expression: Expression): void {
  for (const { own } of ownCallsIn([expression])) {
    const called = catalog.findFunction(own?.id ?? 0);
    if (called && !isExpression(called)) throw notImmediate(called);
  }
}

/** Binds an expression over one row of a table. Its column ids are positions in that row. */
export function bindTableExpression(
  session: Session,
  node: Node,
  table: TableShape | undefined,
  clause: Clause,
  target?: AssignmentTarget,
): Expression {
  const statement = new StatementContext(session);
  const columns = (table?.columns ?? []).flatMap((column): NamedColumn[] => {
    const expression = statement.newColumn(column);
    return column.dropped ? [] : [{ name: column.name, expression }];
  });
  const scope: Scope = {
    ...rootScope(statement),
    ...(table ? namesOf({ name: table.name, kind: 'other', columns }) : noNames),
    clause,
    refuseSubqueries: clause.slice(0, -1),
  };
  const checked = (bound: Expression): Expression => {
    if (/^index|generation/.test(clause) && isImmutable(bound)) requireImmediate(session, bound);
    return bound;
  };
  if (clause in conditionNames && (target?.type ?? boolType) === boolType) {
    return checked(
      bindCondition(node, scope, conditionNames[clause as keyof typeof conditionNames]),
    );
  }
  const value =
    clause === 'DEFAULT expressions' ? bindDefault(node, scope) : bindExpression(node, scope);
  const what = clause === 'transform expressions' ? 'expression' : 'default expression';
  const result = target ? assign(value, target, undefined, what) : settled(value);
  return checked(rewrite(result, (part) => part.resolve && settled(part)));
}

function bindDefault(node: Node, scope: Scope): Expression {
  try {
    return bindExpression(node, scope);
  } catch (error) {
    if (!(error instanceof SqlError && error.code === '42703')) throw error;
    throw new SqlError('0A000', 'cannot use column reference in DEFAULT expression', error.fields);
  }
}
