/** Subscripts of arrays and `jsonb`, and assignment to what they or a field's name pick out. */
import type { A_Indices, Node, ResTarget } from '@pgsql/types';
import { SqlError, unsupported } from '../errors.ts';
import { resolveFunction } from '../functions/resolve.ts';
import type { Resolved, ScalarRoutine } from '../functions/routine.ts';
import {
  assignCoordinate,
  assignElement,
  assignMember,
  assignPair,
  assignSlice,
} from '../functions/assignment.ts';
import {
  hstoreType,
  int4Type,
  nameType,
  jsonbType,
  pointType,
  textType,
} from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { bindExpression } from './bind-expression.ts';
import { applyOperator } from './bind-operator.ts';
import { fieldsOf } from './bind-record.ts';
import { assign, type AssignmentTarget, castTo, coerce } from './coerce.ts';
import { constant, sizeOf } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import type { Scope } from './scope.ts';
import { bodies, locationOf, names } from './syntax.ts';

function elementOf(
  type: SqlType,
  steps: readonly A_Indices[],
  location: number | undefined,
): SqlType {
  const { element, part, displayName } = type;
  if (part && steps.some((step) => step.is_slice)) {
    throw new SqlError('0A000', 'slices of fixed-length arrays not implemented');
  }
  const found = element ?? part;
  if (found) return found;
  const message = `cannot subscript type ${displayName} because it does not support subscripting`;
  throw new SqlError('42804', message, { location });
}

function bindIndex(bound: Node | undefined, scope: Scope, omitted = 1): Expression {
  if (!bound) return constant(int4Type, omitted);
  const result = coerce(bindExpression(bound, scope), int4Type, noModifier, 'assignment');
  if (result) return result;
  throw new SqlError('42804', 'array subscript must have type integer', {
    location: locationOf(bound),
  });
}

function bindJsonbPath(steps: readonly A_Indices[], scope: Scope): Expression {
  const args = steps.map(({ is_slice, uidx }) => {
    const location = locationOf(uidx);
    if (is_slice)
      throw new SqlError('42804', 'jsonb subscript does not support slices', { location });
    const given = bindExpression(uidx, scope);
    const key =
      coerce(given, textType, noModifier, 'implicit') ??
      coerce(given, int4Type, noModifier, 'implicit');
    if (key) return castTo(key, textType);
    throw new SqlError('42804', `subscript type ${given.type.displayName} is not supported`, {
      hint: 'jsonb subscript must be coercible to either integer or text.',
      location,
    });
  });
  return { kind: 'array', type: arrayOf(textType), args };
}

function bindHstoreKey(
  [{ is_slice, uidx }, ...more]: readonly A_Indices[],
  scope: Scope,
): Expression {
  const location = locationOf(uidx);
  if (is_slice || more.length > 0)
    throw new SqlError('0A000', 'hstore allows only one subscript', { location });
  const key = coerce(bindExpression(uidx, scope), textType, noModifier, 'assignment');
  if (key) return key;
  throw new SqlError('42804', 'hstore subscript must have type text', { location });
}

export function bindSubscripts(
  array: Expression,
  steps: readonly A_Indices[],
  scope: Scope,
  location: number | undefined,
): Expression {
  if (array.type === nameType && steps.length === 1 && !steps[0].is_slice) {
    const callee = resolveFunction('name_subscript', [
      nameType,
      int4Type,
    ]) as Resolved<ScalarRoutine>;
    const args = [array, bindIndex(steps[0].uidx, scope)];
    return { kind: 'call', syntax: 'function', type: callee.returns, callee, args };
  }
  if (array.type === jsonbType)
    return applyOperator('#>', array, bindJsonbPath(steps, scope), location);
  if (array.type === hstoreType)
    return applyOperator('->', array, bindHstoreKey(steps, scope), location);
  const element = elementOf(array.type, steps, location);
  if (!steps.some((step) => step.is_slice)) {
    const args = [array, ...steps.map((step) => bindIndex(step.uidx, scope))];
    return {
      kind: 'subscript',
      type: element,
      modifier: array.modifier,
      fields: array.fields,
      args,
    };
  }
  const bounds = steps.flatMap((step) => [
    bindIndex(step.lidx, scope, step.is_slice ? -(2 ** 31) : 1),
    bindIndex(step.uidx, scope, 2 ** 31 - 1),
  ]);
  return {
    kind: 'slice',
    type: array.type,
    modifier: array.modifier,
    fields: array.fields,
    args: [array, ...bounds],
  };
}

/** A copy of `whole` with the part that `target` names replaced. No `value` stands for DEFAULT. */
export function assignPart(
  whole: Expression,
  column: AssignmentTarget,
  { indirection = [], location }: ResTarget,
  value: Expression | undefined,
  scope: Scope,
): Expression {
  const { type, modifier, name } = column;
  const firstField = indirection.findIndex((step) => !('A_Indices' in step));
  if (!value) {
    const part = firstField === 0 ? 'a subfield' : 'an array element';
    throw new SqlError('0A000', `cannot set ${part} to DEFAULT`, { location });
  }
  if (firstField === 0) return assignField(whole, column, { indirection, location }, value, scope);
  const steps = bodies(
    firstField < 0 ? indirection : indirection.slice(0, firstField),
    'A_Indices',
  );
  if (type === hstoreType && firstField < 0) {
    const args = [
      whole,
      bindHstoreKey(steps, scope),
      assign(value, { type: textType, modifier, name }, location),
    ];
    const callee = { routine: assignPair, parameters: assignPair.parameters, returns: type };
    return { kind: 'call', syntax: 'function', type, callee, args };
  }
  const element = type === jsonbType ? type : elementOf(type, steps, location);
  if (type.part && type !== pointType)
    throw unsupported(`assigning to a part of a ${type.name}`, location);
  const isSlice = type !== jsonbType && steps.some((step) => step.is_slice);
  if (isSlice && (steps.length > 1 || !steps[0].lidx || !steps[0].uidx)) {
    throw unsupported('assigning to a slice of several dimensions or without a bound', location);
  }
  const partType = isSlice ? type : element;
  const indexes = isSlice ? [steps[0].lidx, steps[0].uidx] : steps.map((step) => step.uidx);
  const place: Expression =
    type === jsonbType
      ? bindJsonbPath(steps, scope)
      : {
          kind: 'array',
          type: arrayOf(int4Type),
          args: indexes.map((index) => bindIndex(index, scope)),
        };
  const part =
    firstField < 0
      ? coerce(value, partType, modifier, 'assignment')
      : assignField(
          bindSubscripts(whole, steps, scope, location),
          { type: partType, modifier, name },
          { indirection: indirection.slice(firstField), location },
          value,
          scope,
        );
  if (!part) {
    const message = `subscripted assignment to "${name}" requires type ${partType.displayName} but expression is of type ${value.type.displayName}`;
    throw new SqlError('42804', message, {
      hint: 'You will need to rewrite or cast the expression.',
      location,
    });
  }
  const args = [whole, place, part];
  const routine =
    type === jsonbType
      ? assignMember
      : isSlice
        ? assignSlice
        : type.part
          ? assignCoordinate
          : assignElement;
  const callee = { routine, parameters: args.map((one) => one.type), returns: type };
  return { kind: 'call', syntax: 'function', type, callee, args };
}

function assignField(
  whole: Expression,
  { type, name: column }: AssignmentTarget,
  { indirection = [], location }: ResTarget,
  value: Expression,
  scope: Scope,
): Expression {
  const [step, ...rest] = indirection;
  if ('A_Star' in step)
    throw new SqlError('0A000', 'row expansion via "*" is not supported here', { location });
  const [name] = names([step]);
  const refuse = (code: string, reason: string): never => {
    throw new SqlError(
      code,
      `cannot assign to field "${name}" of column "${column}" because ${reason}`,
      { location },
    );
  };
  const fields =
    type.fields ?? refuse('42804', `its type ${type.displayName} is not a composite type`);
  const at = fields.findIndex((field) => field.name === name);
  if (at < 0) refuse('42703', `there is no such column in data type ${type.displayName}`);
  const target = { modifier: noModifier, ...fields[at] };
  const args = fieldsOf(whole).map(({ expression }) => expression);
  // Each assignment to a field of one array's elements repeats all those before it.
  scope.statement.spend(args.length * sizeOf(args[at]));
  const part =
    rest.length > 0
      ? assignPart(args[at], target, { indirection: rest, location }, value, scope)
      : coerce(value, target.type, target.modifier, 'assignment');
  if (part) return { kind: 'record', type, args: args.with(at, part) };
  const message = `subfield "${name}" is of type ${target.type.displayName} but expression is of type ${value.type.displayName}`;
  throw new SqlError('42804', message, {
    hint: 'You will need to rewrite or cast the expression.',
    location,
  });
}
