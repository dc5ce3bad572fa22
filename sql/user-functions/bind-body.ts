/** Binds the statements of a function's body, which see its parameters and give its result. */
import type { Node } from '@pgsql/types';
import { fieldsOf, recordOf } from '../binder/bind-record.ts';
import { bindStatement, type BoundStatement } from '../binder/bind-statement.ts';
import { coerce } from '../binder/coerce.ts';
import { constant, isNull } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import { type NamedColumn, rootScope, type Scope, type Source } from '../binder/scope.ts';
import type { StatementContext } from '../binder/statement-context.ts';
import { fieldValues } from '../binder/syntax.ts';
import type { FunctionDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { recordType, voidType } from '../types/builtin.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import type { CallTypes } from './bind-call.ts';
import { declaredName, inputsOf, rowFieldsOf } from './signature.ts';

/** The scope around one statement of the body. A column of the statement hides a parameter. */
export function bodyScope(
  statement: StatementContext,
  own: FunctionDescriptor,
  types: readonly SqlType[],
  node: Node,
  printsNumbers = false,
): Scope {
  const inputs = inputsOf(own);
  const prefix =
    fieldValues(node, ['fromClause']).length > 0 ? `${quoteIdentifier(own.name)}.` : '';
  statement.slots.declare(types);
  statement.parameters = inputs.map((input, at) => ({
    ...statement.slots.parameter(at + 1, undefined),
    fields: rowFieldsOf(statement.session, input),
    spelling: input.name && !printsNumbers ? prefix + quoteIdentifier(input.name) : `$${at + 1}`,
  }));
  const columns = statement.parameters.flatMap((expression, at): NamedColumn[] => {
    const { name } = inputs[at];
    return name ? [{ name, expression }] : [];
  });
  const rows = columns.flatMap((whole): Source[] => {
    const { name, expression } = whole;
    const isRow = expression.type.fields ?? expression.fields;
    return isRow ? [{ name, kind: 'other', columns: fieldsOf(expression), whole }] : [];
  });
  const labels = [own.name, own.formerName ?? []].flat();
  const sources = labels.map((name): Source => ({ name, kind: 'other', columns }));
  return { ...rootScope(statement), sources: [...sources, ...rows], columns };
}

export function resultMismatch(
  statement: Pick<StatementContext, 'session'>,
  own: FunctionDescriptor,
  detail: string,
): SqlError {
  const type = declaredName(statement.session, own.result);
  return new SqlError('42P13', `return type mismatch in function declared to return ${type}`, {
    detail,
  });
}

export const finalStatementRule =
  "Function's final statement must be SELECT or INSERT/UPDATE/DELETE RETURNING.";

/** The last statement of a function that returns something has its result as the only column. */
export function bindBodyStatement(
  statement: StatementContext,
  own: FunctionDescriptor,
  types: CallTypes,
  index: number,
): BoundStatement {
  const node = own.statements[index];
  const isResult = index === own.statements.length - 1 && types.returns !== voidType;
  const bound = bindStatement(node, statement, {
    scope: bodyScope(statement, own, types.inputs, node),
    reshape: isResult ? (columns) => [resultOf(statement, own, types, columns)] : undefined,
  });
  if (bound.resultColumns || !isResult) return bound;
  throw resultMismatch(statement, own, finalStatementRule);
}

function resultOf(
  statement: StatementContext,
  own: FunctionDescriptor,
  { returns, fields = returns.fields }: CallTypes,
  columns: readonly NamedColumn[],
): NamedColumn {
  const refuse = (detail: string): never => {
    throw resultMismatch(statement, own, detail);
  };
  const result = (expression: Expression): NamedColumn => ({ name: own.name, expression });
  if (columns.length === 0) refuse(finalStatementRule);
  const only = columns.length === 1 ? columns[0].expression : undefined;
  if (!fields && returns !== recordType) {
    const value = only ?? refuse('Final statement must return exactly one column.');
    return result(
      coerce(value, returns, noModifier, 'assignment') ??
        refuse(`Actual return type is ${value.type.displayName}.`),
    );
  }
  const isWhole =
    only && (only.type === returns || only.type === recordType) && only.type !== fields?.[0]?.type;
  if (!fields) return result(isWhole ? only : recordOf(columns));
  if (isWhole && returns.fields && only.type === returns) return result(only);
  const values = (isWhole ? fieldsOf(only) : columns).map(({ expression }) => expression);
  if (values.length !== fields.length)
    refuse(
      `Final statement returns too ${values.length < fields.length ? 'few' : 'many'} columns.`,
    );
  const args = fields.map(
    ({ type, modifier = noModifier }, at) =>
      coerce(values[at], type, modifier, 'assignment') ??
      refuse(
        `Final statement returns ${values[at].type.displayName} instead of ${type.displayName} at column ${at + 1}.`,
      ),
  );
  const row: Expression = {
    kind: 'record',
    type: returns,
    fields: returns.fields ? undefined : fields,
    args,
  };
  if (!isWhole || only.kind === 'record') return result(row);
  return result({ ...row, kind: 'case', args: [isNull(only), constant(returns, null), row] });
}
