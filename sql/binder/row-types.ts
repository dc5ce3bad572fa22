/** A table's or view's name as a type. Its values are records whose fields are its columns. */
import type { TableDescriptor, ViewDescriptor } from '../catalog/descriptors.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { recordType, unknownType } from '../types/builtin.ts';
import { findType } from '../types/registry.ts';
import { noModifier } from '../types/type.ts';
import { fieldsOf, recordOf } from './bind-record.ts';
import { castTo } from './coerce.ts';
import { constant } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import type { Scope } from './scope.ts';
import { builtinName, names } from './syntax.ts';
import type { FrozenTypeName } from './views.ts';

export function relationNamedBy(
  typeName: FrozenTypeName,
  { catalog, searchPath }: Session,
): TableDescriptor | ViewDescriptor | undefined {
  if (typeName.frozen || findType(builtinName(typeName.names))) return undefined;
  const path = names(typeName.names);
  const name = { schema: path.at(-2), name: path[path.length - 1] };
  if (path.length > 2 || catalog.findType(name, searchPath)) return undefined;
  const relation = catalog.findRelation(name, searchPath);
  return relation?.kind === 'table' || relation?.kind === 'view' ? relation : undefined;
}

/** `NULL::t` and `ROW(...)::t`. */
export function castToRowType(
  value: Expression,
  relation: TableDescriptor | ViewDescriptor,
  scope: Scope,
  location?: number,
): Expression {
  // What the catalog keeps would have to follow the relation's changes.
  if (scope.statement.recorder || scope.refuseSubqueries) {
    throw unsupported(`the row type of "${relation.name}" in a definition`, location);
  }
  const fields = relation.columns
    .filter((column) => !('dropped' in column && column.dropped))
    .map(({ name, type, modifier }) => ({ name, type, modifier }));
  if (value.kind === 'constant' && value.value === null)
    return { ...constant(recordType, null), fields };
  if (value.type === unknownType || (value.type === recordType && value.kind !== 'record')) {
    throw unsupported(`casting anything but NULL or ROW(...) to "${relation.name}"`, location);
  }
  const given = value.kind === 'record' ? fieldsOf(value) : undefined;
  if (given?.length !== fields.length) {
    const detail =
      given && `Input has too ${given.length < fields.length ? 'few' : 'many'} columns.`;
    const message = `cannot cast type ${value.type.displayName} to ${relation.name}`;
    throw new SqlError('42846', message, { detail, location });
  }
  return recordOf(
    fields.map(({ name, type, modifier = noModifier }, at) => ({
      name,
      expression: castTo(given[at].expression, type, modifier, location),
    })),
  );
}
