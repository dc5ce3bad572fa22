/** Resolves a call among the built-in functions and the user's, and binds it if one of those wins. */
import type { FuncCall } from '@pgsql/types';
import { bindExpression } from '../binder/bind-expression.ts';
import { namedArguments } from '../binder/call-arguments.ts';
import { castArguments } from '../binder/coerce.ts';
import type { Expression } from '../binder/expression.ts';
import type { Scope } from '../binder/scope.ts';
import { builtinName, names } from '../binder/syntax.ts';
import type { Frozen } from '../binder/views.ts';
import type { FunctionDescriptor } from '../catalog/descriptors.ts';
import { systemSchemas } from '../ddl/names.ts';
import { SqlError, unsupported } from '../errors.ts';
import { extensionSchema } from '../functions/extension-members.ts';
import {
  bindArguments,
  type Bindings,
  concreteType,
  elementOf,
} from '../functions/polymorphism.ts';
import { routinesNamed } from '../functions/registry.ts';
import { type Candidate, resolveFunction } from '../functions/resolve.ts';
import type { OutputColumn, Resolved } from '../functions/routine.ts';
import type { Session } from '../session/session.ts';
import { recordType } from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType } from '../types/type.ts';
import { callRoutines } from './call.ts';
import { inputsOf, outputsOf, rowFieldsOf } from './signature.ts';

export type FrozenCall = Frozen<FuncCall, { readonly id: number }>;

interface OwnCandidate extends Candidate {
  readonly declared: FunctionDescriptor;
  /** For each argument, its place among the inputs. */
  readonly positions: readonly number[];
  /** The arguments of a VARIADIC parameter are given one by one. */
  readonly spreads: boolean;
}

/** Those that the name could stand for, in the order of the search path. */
export function ownFunctionsFor(
  node: FrozenCall,
  { catalog, searchPath }: Session,
): FunctionDescriptor[] {
  if (node.frozen) return [catalog.findFunction(node.frozen.id) ?? []].flat();
  // A stored query has no locations, and no function made after it may take over one of its calls.
  if (node.location === undefined) return [];
  const path = names(node.funcname);
  if (path.length > 2) return [];
  const schema = path.at(-2);
  if (
    schema &&
    !catalog.findSchema(schema) &&
    ![...systemSchemas, extensionSchema].includes(schema)
  )
    throw new SqlError('3F000', `schema "${schema}" does not exist`, { location: node.location });
  return catalog.findFunctions({ schema, name: path[path.length - 1] }, searchPath);
}

function candidateOf(
  declared: FunctionDescriptor,
  labels: readonly (string | undefined)[],
  givesArray: boolean,
): OwnCandidate | undefined {
  const inputs = inputsOf(declared);
  const last = inputs.length - 1;
  const spreads = inputs[last]?.mode === 'variadic' && !givesArray && labels.length > last;
  if (spreads && labels.some(Boolean)) return undefined;
  const positions = labels.map((label, at) =>
    label ? inputs.findIndex(({ name }) => name === label) : spreads ? Math.min(at, last) : at,
  );
  const fits =
    positions.every(
      (position, at) => inputs[position] && (spreads || positions.indexOf(position) === at),
    ) && inputs.every((input, at) => input.default || positions.includes(at));
  if (!fits) return undefined;
  const parameters = positions.map((at) =>
    spreads && at === last ? elementOf(inputs[at].type) : inputs[at].type,
  );
  return {
    routine: callRoutines.value[declared.volatility],
    isOwn: true,
    parameters,
    declared,
    positions,
    spreads,
  };
}

/** Whether a built-in function has the name, and none of the user's takes such a list of arguments. */
export function isForBuiltIn(node: FuncCall, functions: readonly FunctionDescriptor[]): boolean {
  const labels = namedArguments(node).map(({ name }) => name);
  const fits = (each: FunctionDescriptor): unknown =>
    candidateOf(each, labels, node.func_variadic ?? false);
  return routinesNamed(builtinName(node.funcname)).length > 0 && !functions.some(fits);
}

/** Of those that take the same types, the first schema's wins, and then one that spreads nothing. */
function withoutHidden(candidates: readonly OwnCandidate[]): OwnCandidate[] {
  const rivals = new Map<string, OwnCandidate[]>();
  for (const candidate of candidates) {
    const key = candidate.parameters.map(({ oid }) => oid).join();
    rivals.set(key, [...(rivals.get(key) ?? []), candidate]);
  }
  return [...rivals.values()].flatMap((group) => {
    const near = group.filter(({ declared }) => declared.schemaId === group[0].declared.schemaId);
    const plain = near.filter(({ spreads }) => !spreads);
    const [first, second] = plain.length > 0 ? plain : near;
    return second ? { ...first, isAmbiguous: true } : first;
  });
}

/** A parameter of a table's row type takes only such a row, or NULL. */
function takesRows(
  { declared, positions }: OwnCandidate,
  given: readonly Expression[],
  session: Session,
): boolean {
  return given.every((value, at) => {
    const wanted = rowFieldsOf(session, inputsOf(declared)[positions[at]]);
    if (!wanted || value.resolve) return true;
    return (
      value.fields?.length === wanted.length &&
      value.fields.every(({ type }, i) => type === wanted[i].type)
    );
  });
}

/** The types of one call, with the polymorphic ones made concrete. */
export interface CallTypes {
  readonly inputs: readonly SqlType[];
  readonly returns: SqlType;
  /** For a result of type `record`, if they are declared. */
  readonly fields: readonly OutputColumn[] | undefined;
}

/** `given` has the types of the arguments, by input. */
export function callTypes(
  session: Session,
  own: FunctionDescriptor,
  given: readonly (SqlType | undefined)[],
): CallTypes {
  const declared = inputsOf(own).map(({ type }) => type);
  const inputs = declared.map((type, at) => given[at] ?? type);
  const bindings = bindArguments(declared, inputs) as Bindings;
  const outputs = outputsOf(own).map(({ name, type }, at) => ({
    name: name ?? `column${at + 1}`,
    type: concreteType(type, bindings),
  }));
  const fields = outputs.length > 1 ? outputs : rowFieldsOf(session, own.result);
  return { inputs, returns: concreteType(own.result.type, bindings), fields };
}

/** In FROM, a function of the user's is always a source of rows, if only of one. */
export function resolveAmongOwn(
  node: FrozenCall,
  functions: readonly FunctionDescriptor[],
  scope: Scope,
  inFrom: boolean,
): { callee: Resolved; args: Expression[] } {
  const { session, recorder, needs } = scope.statement;
  const written = namedArguments(node);
  const labels = written.map(({ name }) => name);
  const given = written.map(({ arg }) => bindExpression(arg, scope));
  const candidates = withoutHidden(
    functions
      .flatMap((each) => candidateOf(each, labels, node.func_variadic ?? false) ?? [])
      .filter((each) => takesRows(each, given, session)),
  );
  const onlyOwn = node.frozen !== undefined || node.func_variadic || labels.some(Boolean);
  const { chosen, ...resolved } = resolveFunction(
    builtinName(node.funcname),
    given.map(({ type }) => type),
    node.location,
    { candidates, onlyOwn },
  );
  let args = castArguments(given, resolved.parameters);
  if (!chosen) return { callee: resolved, args };

  const { declared, spreads } = chosen as OwnCandidate;
  let { positions } = chosen as OwnCandidate;
  if (spreads) {
    const last = positions[positions.length - 1];
    const array = {
      kind: 'array',
      type: arrayOf(args[last].type),
      args: args.slice(last),
    } as const;
    [args, positions] = [[...args.slice(0, last), array], positions.slice(0, last + 1)];
  }
  const usesRowType = [declared.result, ...declared.parameters].some(
    ({ relationId }) => relationId,
  );
  // What the catalog keeps would have to follow the table's changes.
  if (usesRowType && (recorder || scope.refuseSubqueries))
    throw unsupported("a function over a table's row type in a definition", node.location);
  needs.addCall(declared);
  recorder?.call(node, declared.id);
  const parameters = args.map(({ type }) => type);
  const types = inputsOf(declared).map((_, at) => parameters[positions.indexOf(at)]);
  const { returns, fields } = callTypes(session, declared, types);
  const [output] = outputsOf(declared);
  const isNamed = inFrom && !fields && output?.name && !returns.fields && returns !== recordType;
  const firstNamed = labels.findIndex(Boolean);
  const callee = {
    routine: callRoutines[declared.returnsSet || inFrom ? 'rows' : 'value'][declared.volatility],
    parameters,
    returns,
    columns: isNamed ? [{ name: output.name, type: returns }] : fields,
    own: {
      id: declared.id,
      name: declared.name,
      positions,
      firstNamed: firstNamed < 0 ? undefined : firstNamed,
    },
  };
  return { callee, args };
}
