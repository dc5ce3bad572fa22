/** ALTER COLUMN TYPE, and what it does to the expressions and keys that use the column. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { applyOperator, equalityForm, quantify } from '../binder/bind-operator.ts';
import { castArguments, castTo, coerce, requireType, unify } from '../binder/coerce.ts';
import type { Call, ColumnReference, Expression } from '../binder/expression.ts';
import {
  argumentsOf,
  isImmutable,
  ownCallOf,
  referencedColumns,
  withoutImplicitCasts,
} from '../binder/expression-tools.ts';
import {
  allIndexes,
  type ColumnDescriptor,
  type FunctionDescriptor,
  type IndexDescriptor,
  withIndexes,
} from '../catalog/descriptors.ts';
import { asPrinted } from '../catalog/deparse.ts';
import { domainCastBy } from '../catalog/domains.ts';
import { kindOf, type RelationEntry, usesOf } from '../catalog/entries.ts';
import { RelationNames } from '../catalog/relation-names.ts';
import { SqlError, unsupported } from '../errors.ts';
import { resolveFunction } from '../functions/resolve.ts';
import { isRowTest } from '../functions/row-tests.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { lockTable } from '../session/table-locks.ts';
import { boolType, textType, varcharType } from '../types/builtin.ts';
import { formatType } from '../types/registry.ts';
import { noModifier } from '../types/type.ts';
import { functionSignature } from '../user-functions/signature.ts';
import { identitySequence, requireIdentityType, requireStorable } from './columns.ts';
import type { ColumnType, SetType } from './definitions.ts';
import { columnExpression, indexable, indexUses, requireImmutable } from './indexes.ts';
import { requireColumn } from './lookup.ts';
import { changeSequence } from './sequences.ts';
import type { TableChange } from './table-change.ts';

export function* changeType(change: TableChange, action: SetType): Task<void> {
  const { session, table, before } = change;
  const { type, modifier } = action;
  const position = requireColumn(table, action.column);
  const column = table.columns[position];
  const stored = before.columns[position];
  if (column.type !== stored.type || column.modifier !== stored.modifier) {
    throw new SqlError('0A000', `cannot alter type of column "${column.name}" twice`);
  }
  requireStorable(column.name, type);
  requireNoReaders(change, position);
  const sequence = identitySequence(session, column);
  if (sequence) {
    requireIdentityType(type);
    yield* changeSequence(session, sequence.id, { type });
  }

  const source = action.using?.(before) ?? columnExpression(before, position);
  const converted = coerce(source, type, modifier, 'assignment');
  if (!converted) throw cannotCast(action);
  const sameValues = source.kind === 'column' && source.id === position && widens(column, action);
  if (!sameValues) change.transforms.set(position, converted);
  change.updateColumn(position, {
    type,
    modifier,
    collation: action.collation,
    domainId: action.domainId,
    default: convertDefault(column, action),
    generated: column.generated && convertGenerator(column, column.generated, action),
    missing: sameValues ? column.missing : null,
  });
  rebindUses(change, { kind: 'column', id: position, type, modifier }, sameValues);
  if (!sameValues) yield* recheckForeignKeys(change, position);
}

/** Views and generated columns were bound for the present type. */
function requireNoReaders({ session, table }: TableChange, position: number): void {
  const { name } = table.columns[position];
  const generated = table.columns.find(
    (other) => other.generated && referencedColumns(other.generated).has(position),
  );
  if (generated) {
    throw new SqlError('0A000', 'cannot alter type of a column used by a generated column', {
      detail: `Column "${name}" is used by generated column "${generated.name}".`,
    });
  }
  for (const view of session.catalog.mentioning<RelationEntry | FunctionDescriptor>(table.id)) {
    if (!usesOf(view).some(({ id, columns }) => id === table.id && columns.includes(position)))
      continue;
    if (view.kind === 'function') {
      throw new SqlError('0A000', 'cannot alter type of a column used by a function or procedure', {
        detail: `function ${functionSignature(session, view)} depends on column "${name}"`,
      });
    }
    const viewName = new RelationNames(session).nameOf(view.id);
    throw new SqlError('0A000', 'cannot alter type of a column used by a view or rule', {
      detail: `rule _RETURN on ${kindOf(view)} ${viewName} depends on column "${name}"`,
    });
  }
}

function convertGenerator(
  { name }: ColumnDescriptor,
  generator: Expression,
  to: ColumnType,
): Expression {
  const converted = coerce(withoutImplicitCasts(generator), to.type, to.modifier, 'assignment');
  if (converted && isImmutable(converted)) return converted;
  throw new SqlError(
    '42804',
    `generation expression for column "${name}" cannot be cast automatically to type ${to.type.displayName}`,
  );
}

/** Whether every stored value is already one of the new type, so that no row needs rewriting. */
function widens(from: ColumnType, to: ColumnType): boolean {
  if (to.domainId !== undefined && to.domainId !== from.domainId) return false;
  const bothText = [from, to].every(({ type }) => type === textType || type === varcharType);
  if (from.type !== to.type && !bothText) return false;
  if (to.modifier === noModifier || to.modifier === from.modifier) return true;
  return bothText && from.modifier !== noModifier && to.modifier > from.modifier;
}

function cannotCast({ column, type, modifier, using }: SetType): SqlError {
  const subject = `${using ? 'result of USING clause for ' : ''}column "${column}"`;
  const hint = using
    ? 'You might need to add an explicit cast.'
    : `You might need to specify "USING ${quoteIdentifier(column)}::${formatType(type, modifier)}".`;
  const message = `${subject} cannot be cast automatically to type ${type.displayName}`;
  return new SqlError('42804', message, { hint });
}

function convertDefault(column: ColumnDescriptor, to: ColumnType): Expression | undefined {
  if (!column.default) return undefined;
  const written = withoutImplicitCasts(column.default);
  if (written.kind === 'constant' && written.value === null) return undefined;
  const converted = coerce(written, to.type, to.modifier, 'assignment');
  if (converted) return converted;
  throw new SqlError(
    '42804',
    `default for column "${column.name}" cannot be cast automatically to type ${to.type.displayName}`,
  );
}

function rebindUses(change: TableChange, column: ColumnReference, sameValues: boolean): void {
  const { table } = change;
  const condition = (expression: Expression, construct: string): Expression =>
    requireType(rebind(expression, column), boolType, construct, undefined);
  const checks = table.checks.map((check) => {
    if (!referencedColumns(check.condition).has(column.id)) return check;
    if (!sameValues && !check.notValid) change.checksToVerify.add(check.name);
    return { ...check, condition: condition(check.condition, 'CHECK') };
  });
  const indexes = allIndexes(table).map((index): IndexDescriptor => {
    if (!indexUses(index, column.id)) return index;
    const keys = index.keys.map((key) =>
      indexable({ ...key, expression: rebind(key.expression, column) }, index.method),
    );
    const predicate = index.predicate && condition(index.predicate, 'WHERE');
    if (predicate) requireImmutable(predicate, 'predicate');
    return { ...index, keys, predicate };
  });
  change.update(() => withIndexes({ ...table, checks }, indexes));
}

function* recheckForeignKeys(change: TableChange, position: number): Task<void> {
  const { session, table } = change;
  const affected = (): typeof table.foreignKeys => [
    ...table.foreignKeys.filter((key) => key.columns.includes(position)),
    ...session.catalog.referencesTo(table.id).filter((key) => key.parentColumns.includes(position)),
  ];
  for (const { tableId, parentId } of affected()) {
    yield* lockTable(session, tableId === table.id ? parentId : tableId, LockMode.accessExclusive);
  }
  change.foreignKeysToVerify.push(...affected());
}

/**
 * Resolves operators, functions and implicit casts anew, as if the expression were printed and bound
 * again. An argument's cast is printed, and so stays: `n / 2` over a numeric still divides numerics.
 */
function rebind(expression: Expression, column: ColumnReference): Expression {
  if (!referencedColumns(expression).has(column.id)) return expression;
  const args = argumentsOf(expression).map((part) =>
    rebind(
      expression.kind === 'cast'
        ? withoutImplicitCasts(part)
        : asWritten(asPrinted(part, expression)),
      column,
    ),
  );
  const [first, second] = args;
  if (domainCastBy(expression) || ownCallOf(expression) || isRowTest(expression))
    return keepingTypes(expression, args);
  switch (expression.kind) {
    case 'column':
      return column;
    case 'cast':
      return castTo(first, expression.type, expression.modifier);
    case 'call':
      return rebindCall(expression, args);
    case 'any':
    case 'all':
      return quantify(expression.kind, expression.operator.routine.name, first, second, undefined);
    case 'distinct':
      return equalityForm('distinct', first, second, undefined);
    case 'nullIf': {
      const form = equalityForm('nullIf', first, second, undefined);
      return { ...form, type: form.args[0].type };
    }
    case 'isNull':
      return { ...expression, args };
    case 'and':
    case 'or':
    case 'not':
      return { ...expression, args: args.map((part) => asCondition(part, expression.kind)) };
    case 'coalesce':
    case 'greatest':
    case 'least':
      return { ...expression, ...unify(args, expression.kind.toUpperCase(), undefined) };
    case 'case':
      return rebindCase(args);
    default:
      return keepingTypes(expression, args);
  }
}

function asWritten(expression: Expression): Expression {
  return expression.kind === 'cast' ? { ...expression, explicit: true } : expression;
}

function rebindCall(call: Call, args: Expression[]): Expression {
  const { syntax, keywords } = call;
  const { name } = call.callee.routine;
  if (syntax === 'operator') return applyOperator(name, args.at(-2), args[args.length - 1]);
  const { routine, ...signature } = resolveFunction(
    name,
    args.map(({ type }) => type),
  );
  if (routine.kind !== 'scalar' && routine.kind !== 'blocking') throw cannotRebind();
  const callee = { ...signature, routine };
  const cast = castArguments(args, callee.parameters);
  return { kind: 'call', syntax, keywords, type: callee.returns, callee, args: cast };
}

function rebindCase(parts: Expression[]): Expression {
  const isResult = (_: Expression, i: number): boolean => i % 2 === 1 || i === parts.length - 1;
  const { type, modifier, args: results } = unify(parts.filter(isResult), 'CASE', undefined);
  const args = parts.map((part, i) =>
    isResult(part, i) ? results[i >> 1] : asCondition(part, 'CASE/WHEN'),
  );
  return { kind: 'case', type, modifier, args };
}

/** Array syntax stays as it is, if its arguments still convert to the types that they had. */
function keepingTypes(expression: Expression, parts: Expression[]): Expression {
  const args = argumentsOf(expression).map(({ type }, i) => {
    const converted = coerce(parts[i], type, noModifier, 'implicit');
    if (!converted) throw cannotRebind();
    return converted;
  });
  return { ...expression, args } as Expression;
}

function asCondition(expression: Expression, construct: string): Expression {
  return requireType(expression, boolType, construct.toUpperCase(), undefined);
}

function cannotRebind(): SqlError {
  return unsupported('this change of type under a check or index that uses the column');
}
