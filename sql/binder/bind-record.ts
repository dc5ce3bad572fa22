/** Rows as values: ROW(...), whole-row references and field selection. */
import type { Node } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { int4Type, recordType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { bindExpression } from './bind-expression.ts';
import { settled, untypedRows } from './coerce.ts';
import { constant, isNull } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { findSource, useColumn, type NamedColumn, type Scope, type Source } from './scope.ts';
import { locationOf, names } from './syntax.ts';

export function recordOf(columns: readonly NamedColumn[]): Expression {
  const args = columns.map((column) => settled(column.expression));
  const fields = columns.map(({ name }, at) => ({
    name,
    type: args[at].type,
    modifier: args[at].modifier,
  }));
  return { kind: 'record', type: recordType, fields, args };
}

export function rowValues(nodes: readonly Node[], scope: Scope): Expression[] {
  const values: Expression[] = [];
  for (const node of nodes) {
    const all = expandStar(node, scope);
    if (all) values.push(...all.map((column) => column.expression));
    else values.push(bindExpression(node, scope));
  }
  return values;
}

export function bindRow(nodes: readonly Node[], scope: Scope): Expression {
  const values = rowValues(nodes, scope);
  const row = recordOf(values.map((expression, at) => ({ name: `f${at + 1}`, expression })));
  untypedRows.set(row, values);
  return row;
}

/** For a place that has a type. If that is composite, even the parameters in `ROW(...)` take theirs from it. */
export function bindValueFor(
  node: Node | undefined,
  type: SqlType | undefined,
  scope: Scope,
): Expression {
  const fields = type?.fields;
  if (!fields || !node || !('RowExpr' in node)) return bindExpression(node, scope);
  const args: Expression[] = [];
  for (const part of node.RowExpr.args ?? []) {
    const all = expandStar(part, scope)?.map(({ expression }) => expression);
    args.push(...(all ?? [bindValueFor(part, fields[args.length]?.type, scope)]));
  }
  return { kind: 'record', type: recordType, args };
}

/** Where an outer join found no row, the whole row is NULL, not a row of NULLs. */
export function wholeRow(source: Source, scope: Scope, location?: number): Expression {
  const whole = source.scalar ? source.columns[0] : source.whole;
  if (whole) return useColumn(scope, whole, location);
  const row = recordOf(
    source.columns.map((one) => ({ ...one, expression: useColumn(scope, one, location) })),
  );
  if (!source.nullable || !source.presence) return row;
  const args = [isNull(source.presence), constant(recordType, null), row];
  return { kind: 'case', type: recordType, fields: row.fields, args };
}

export function fieldsOf(record: Expression, location?: number): NamedColumn[] {
  const fields = record.type === recordType ? record.fields : record.type.fields;
  if (!fields) {
    const message =
      record.type === recordType
        ? 'record type has not been registered'
        : `type ${record.type.displayName} is not composite`;
    throw new SqlError('42809', message, { location });
  }
  return fields.map(({ name, type, modifier }, at) => ({
    name,
    expression:
      record.kind === 'record'
        ? record.args[at]
        : { kind: 'field', type, modifier, args: [record, constant(int4Type, at)] },
  }));
}

export function selectField(record: Expression, name: string, location?: number): Expression {
  const { type } = record;
  if (type !== recordType && !type.fields) {
    const message = `column notation .${name} applied to type ${type.displayName}, which is not a composite type`;
    throw new SqlError('42809', message, { location });
  }
  const field = fieldsOf(record, location).find((column) => column.name === name);
  if (field) return field.expression;
  const message = type.fields
    ? `column "${name}" not found in data type ${type.displayName}`
    : `could not identify column "${name}" in record data type`;
  throw new SqlError('42703', message, { location });
}

/** The columns that `*`, `t.*` or `(value).*` stands for; undefined for any other node. */
export function expandStar(node: Node | undefined, scope: Scope): NamedColumn[] | undefined {
  if (!node || !('A_Indirection' in node || 'ColumnRef' in node)) return undefined;
  const location = locationOf(node);
  if ('A_Indirection' in node) {
    const { arg, indirection = [] } = node.A_Indirection;
    if (!('A_Star' in indirection[indirection.length - 1])) return undefined;
    const steps = indirection.slice(0, -1);
    const value = steps.length > 0 ? { A_Indirection: { arg, indirection: steps } } : arg;
    return fieldsOf(bindExpression(value, scope), location);
  }
  const fields = node.ColumnRef.fields ?? [];
  if (!fields.some((field) => 'A_Star' in field)) return undefined;
  if (fields.length === 1 && scope.sources.length === 0) {
    throw new SqlError('42601', 'SELECT * with no tables specified is not valid', { location });
  }
  const { columns } =
    fields.length > 1 ? findSource(scope, names(fields).slice(0, -1), location) : scope;
  return columns.map((column) => ({ ...column, expression: useColumn(scope, column, location) }));
}
