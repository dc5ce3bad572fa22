import type { JoinExpr } from '@pgsql/types';
import { noteRead } from '../access/needs.ts';
import { SqlError, unsupported } from '../errors.ts';
import { bindCondition } from './bind-expression.ts';
import { aliased, beside, bindItem, type From, type FromContext } from './bind-from.ts';
import { applyOperator } from './bind-operator.ts';
import { unify } from './coerce.ts';
import { and } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { definedColumns, freeColumns } from './relation-tools.ts';
import { lockOnNullableSide } from './row-locking.ts';
import { innerScope, namesOf, type NamedColumn, type Names, type Source } from './scope.ts';
import { names, rejectUnknown } from './syntax.ts';

export function bindJoin(node: JoinExpr, context: FromContext): From {
  const { larg, rarg, jointype, quals, alias } = node;
  const handled = [
    'larg',
    'rarg',
    'jointype',
    'quals',
    'alias',
    'usingClause',
    'isNatural',
    'join_using_alias',
  ];
  rejectUnknown(node, handled, 'JOIN');
  if (!larg || !rarg) throw unsupported('a join with one side');
  const left = bindItem(larg, context);
  const right = bindItem(rarg, { ...context, lateral: beside(context.lateral, left) });
  const leftMissing = jointype === 'JOIN_RIGHT' || jointype === 'JOIN_FULL';
  const rightMissing = jointype === 'JOIN_LEFT' || jointype === 'JOIN_FULL';
  if (
    leftMissing &&
    freeColumns(right.relation).some((id) => definedColumns(left.relation).has(id))
  ) {
    throw new SqlError('42P10', 'invalid reference to FROM-clause entry', {
      detail: 'The combining JOIN type must be INNER or LEFT for a LATERAL reference.',
    });
  }
  const scope = innerScope(context.outer, beside(left, right), 'JOIN conditions');
  const { columns, condition } = quals
    ? { columns: scope.columns, condition: bindCondition(quals, scope, 'JOIN/ON') }
    : mergeColumns(node, left, right);
  scope.statement.recorder?.reads(condition);

  const [kept, other] = jointype === 'JOIN_RIGHT' ? [right, left] : [left, right];
  const type =
    leftMissing && rightMissing ? 'full' : leftMissing || rightMissing ? 'left' : 'inner';
  const relation = {
    kind: 'join',
    type,
    left: kept.relation,
    right: other.relation,
    condition,
  } as const;
  for (const { lockedWithin } of [
    leftMissing ? left.marks : [],
    rightMissing ? right.marks : [],
  ].flat()) {
    if (lockedWithin) throw lockOnNullableSide(lockedWithin);
  }
  const sourcesOf = (side: From, missing: boolean): Source[] =>
    side.sources.map((source) => (missing ? { ...source, nullable: true } : source));
  // A layout labels columns, and a merged one has no other name behind an alias.
  const asColumn = (column: NamedColumn): NamedColumn =>
    context.bound && column.expression.kind !== 'column'
      ? { ...column, expression: scope.statement.newColumn(column.expression) }
      : column;
  const visible = alias
    ? namesOf(aliased({ name: '', kind: 'subquery', columns: columns.map(asColumn) }, alias))
    : { columns, sources: [...sourcesOf(left, leftMissing), ...sourcesOf(right, rightMissing)] };
  const from = { ...visible, relation, marks: [...left.marks, ...right.marks] };
  if (!node.join_using_alias || alias) return from;
  const merged = columns.slice(0, node.usingClause?.length);
  const using = aliased({ name: '', kind: 'other', columns: merged }, node.join_using_alias);
  return { ...from, ...beside(from, { sources: [using], columns: [] }) };
}

export function sharedNames(node: JoinExpr, left: Names, right: Names): string[] {
  if (!node.isNatural) return names(node.usingClause);
  return left.columns
    .map(({ name }) => name)
    .filter((name) => right.columns.some((c) => c.name === name));
}

/** USING and NATURAL: each shared column appears once, before the others. */
export function mergeColumns(
  node: JoinExpr,
  left: Names,
  right: Names,
): { columns: NamedColumn[]; condition: Expression } {
  const shared = sharedNames(node, left, right);
  const conditions: Expression[] = [];
  const merged = shared.map((name, index): NamedColumn => {
    if (shared.indexOf(name) < index) {
      throw new SqlError('42701', `column name "${name}" appears more than once in USING clause`);
    }
    const pair = [sharedColumn(left, name, 'left'), sharedColumn(right, name, 'right')];
    pair.forEach(noteRead);
    const unified = unify([pair[0].expression, pair[1].expression], 'JOIN/USING', undefined);
    conditions.push(applyOperator('=', pair[0].expression, pair[1].expression));
    if (node.jointype === 'JOIN_FULL')
      return { name, expression: { kind: 'coalesce', ...unified } };
    const side = node.jointype === 'JOIN_RIGHT' ? 1 : 0;
    return { ...pair[side], expression: unified.args[side] };
  });
  const others = [...left.columns, ...right.columns].filter(({ name }) => !shared.includes(name));
  return { columns: [...merged, ...others], condition: and(conditions) };
}

function sharedColumn({ columns }: Names, name: string, side: string): NamedColumn {
  const found = columns.filter((column) => column.name === name);
  if (found.length === 1) return found[0];
  throw found.length === 0
    ? new SqlError(
        '42703',
        `column "${name}" specified in USING clause does not exist in ${side} table`,
      )
    : new SqlError('42702', `common column name "${name}" appears more than once in ${side} table`);
}
