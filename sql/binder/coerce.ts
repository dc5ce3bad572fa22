import { SqlError } from '../errors.ts';
import { findCast } from '../functions/casts.ts';
import { commonType } from '../functions/resolve.ts';
import type { CastContext } from '../functions/routine.ts';
import { recordType, textType, unknownType } from '../types/builtin.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import type { Expression } from './expression.ts';

/** The values of each `ROW(...)` before its literals became text, for a composite type to give them theirs. */
export const untypedRows = new WeakMap<Expression, readonly Expression[]>();

/** Undefined if the context allows no such cast. */
export function coerce(
  expression: Expression,
  type: SqlType,
  modifier: number,
  context: CastContext,
): Expression | undefined {
  if (expression.kind === 'record' && expression.type === recordType && type.fields)
    return rowAs(untypedRows.get(expression) ?? expression.args, type, context);
  const typed =
    expression.resolve && type !== unknownType ? expression.resolve(type, modifier) : expression;
  if (typed.type === type && (modifier === noModifier || modifier === typed.modifier)) return typed;
  if (typed.type !== type && !findCast(typed.type, type, context)) return undefined;
  const fields = type === recordType ? typed.type.fields : undefined;
  return { kind: 'cast', type, modifier, fields, explicit: context === 'explicit', args: [typed] };
}

function rowAs(values: readonly Expression[], type: SqlType, context: CastContext): Expression {
  const { fields = [] } = type;
  const refuse = (detail: string): never => {
    throw new SqlError('42846', `cannot cast type record to ${type.displayName}`, { detail });
  };
  if (values.length !== fields.length)
    refuse(`Input has too ${values.length < fields.length ? 'few' : 'many'} columns.`);
  const args = fields.map(
    (field, at) =>
      coerce(values[at], field.type, field.modifier ?? noModifier, context) ??
      refuse(
        `Cannot cast type ${values[at].type.displayName} to ${field.type.displayName} in column ${at + 1}.`,
      ),
  );
  return { kind: 'record', type, explicit: context === 'explicit', args };
}

export function castTo(
  expression: Expression,
  type: SqlType,
  modifier: number = noModifier,
  location?: number,
): Expression {
  const result = coerce(expression, type, modifier, 'explicit');
  if (result) return result;
  const message = `cannot cast type ${expression.type.displayName} to ${type.displayName}`;
  throw new SqlError('42846', message, { location });
}

/** Casts arguments to the parameters of the routine that was resolved for them. */
export function castArguments(
  args: readonly Expression[],
  types: readonly SqlType[],
): Expression[] {
  return args.map(
    (argument, index) =>
      coerce(argument, types[index], noModifier, 'implicit') ?? castTo(argument, types[index]),
  );
}

/** For a construct that takes one type only, as WHERE takes boolean. */
export function requireType(
  expression: Expression,
  type: SqlType,
  construct: string,
  location: number | undefined,
): Expression {
  const result = coerce(expression, type, noModifier, 'assignment');
  if (result) return result;
  const found = expression.type.displayName;
  const message = `argument of ${construct} must be type ${type.displayName}, not type ${found}`;
  throw new SqlError('42804', message, { location });
}

export interface AssignmentTarget {
  readonly type: SqlType;
  readonly modifier: number;
  readonly name?: string;
}

export function assign(
  expression: Expression,
  target: AssignmentTarget,
  location: number | undefined,
  what = 'expression',
): Expression {
  const result = coerce(expression, target.type, target.modifier, 'assignment');
  if (result) return result;
  throw new SqlError(
    '42804',
    `column "${target.name}" is of type ${target.type.displayName} ` +
      `but ${what} is of type ${expression.type.displayName}`,
    { hint: 'You will need to rewrite or cast the expression.', location },
  );
}

/** What nothing gave a type is text. */
export function settled(expression: Expression): Expression {
  return expression.resolve?.(textType) ?? expression;
}

export interface Unified {
  readonly type: SqlType;
  readonly modifier: number | undefined;
  readonly fields: Expression['fields'];
  readonly args: Expression[];
}

const holdsRecords = (type: SqlType): boolean => (type.element ?? type) === recordType;

/** The fields of a result that is made of its arguments' records, if those are all alike. */
export function sharedFields(type: SqlType, args: readonly Expression[]): Expression['fields'] {
  if (!holdsRecords(type)) return undefined;
  const [first, ...others] = args
    .filter((one) => holdsRecords(one.type) && (one.fields ?? one.kind !== 'constant'))
    .map((one) => one.fields);
  const alike = (fields: Expression['fields']): boolean =>
    fields?.length === first?.length &&
    (fields ?? []).every(
      ({ name, type: own }, at) => own === first?.[at].type && name === first[at].name,
    );
  return others.every(alike) ? first : undefined;
}

/** Casts the branches of CASE, UNION and the like to their common type. */
export function unify(
  expressions: readonly Expression[],
  construct: string,
  location: number | undefined,
): Unified {
  const types = expressions.map((expression) => expression.type);
  const type = commonType(types, construct, location);
  const args = expressions.map((expression) => {
    const result = coerce(expression, type, noModifier, 'implicit');
    if (result) return result;
    const from = expression.type.displayName;
    const message = `${construct} could not convert type ${from} to ${type.displayName}`;
    throw new SqlError('42846', message, { location });
  });
  const { modifier } = args[0];
  return {
    type,
    args,
    fields: sharedFields(type, args),
    modifier: args.every((a) => a.modifier === modifier) ? modifier : undefined,
  };
}

export function requireOrdering(
  type: SqlType,
  need: 'equality' | 'ordering',
  location?: number,
): void {
  if (type.ordering) return;
  const hint =
    need === 'ordering' ? 'Use an explicit ordering operator or modify the query.' : undefined;
  const message = `could not identify an ${need} operator for type ${type.displayName}`;
  throw new SqlError('42883', message, { hint, location });
}
