/** Chooses among overloads by the rules of PostgreSQL's manual, chapter "Type Conversion". */
import { SqlError, unsupported } from '../errors.ts';
import { unknownType } from '../types/builtin.ts';
import type { SqlType, TypeCategory } from '../types/type.ts';
import { extensionOfRoutine, withoutExtensionSchema } from './extension-members.ts';
import { bindArguments, type Bindings, concreteType } from './polymorphism.ts';
import { isPostgresFunctionName, isMissingOverload } from './postgres-names.ts';
import { routinesNamed } from './registry.ts';
import type { Resolved, Routine, ScalarRoutine } from './routine.ts';

export { commonType } from './common-type.ts';

type Types = readonly SqlType[];

export interface Candidate {
  readonly routine: Routine;
  /** One for each argument: a variadic parameter is repeated. */
  readonly parameters: Types;
  /** It is a function of the user's. */
  readonly isOwn?: boolean;
  /** Another takes the same types, once defaults are left out. */
  readonly isAmbiguous?: boolean;
}

function candidatesFor(name: string, count: number): Candidate[] {
  const candidates: Candidate[] = [];
  for (const routine of routinesNamed(name)) {
    const { parameters } = routine;
    if (parameters.length === count) candidates.push({ routine, parameters });
    else if (routine.variadic && count > parameters.length) {
      const last = parameters.length - 1;
      candidates.push({
        routine,
        parameters: Array.from({ length: count }, (_, i) => parameters[Math.min(i, last)]),
      });
    }
  }
  return candidates;
}

function exactMatch(candidates: Candidate[], args: Types): Candidate | undefined {
  return candidates.find(({ parameters }) => parameters.every((type, i) => type === args[i]));
}

/** The candidates for which `suits` holds at the most arguments of known type. */
function keepBest(
  candidates: Candidate[],
  args: Types,
  suits: (parameter: SqlType, arg: SqlType) => boolean,
): Candidate[] {
  const scores = candidates.map(
    ({ parameters }) =>
      args.filter((arg, i) => arg !== unknownType && suits(parameters[i], arg)).length,
  );
  const best = Math.max(...scores);
  return candidates.filter((_, i) => scores[i] === best);
}

/** A literal is taken for a string if any candidate wants one, else for what all of them want. */
function categoryForLiteral(wanted: Types): TypeCategory | undefined {
  if (wanted.some((type) => type.category === 'S')) return 'S';
  return wanted.every((type) => type.category === wanted[0].category)
    ? wanted[0].category
    : undefined;
}

function narrowByLiterals(candidates: Candidate[], args: Types): Candidate[] {
  let kept = candidates;
  for (const [i, arg] of args.entries()) {
    if (arg !== unknownType) continue;
    const wanted = candidates.map(({ parameters }) => parameters[i]);
    const category = categoryForLiteral(wanted);
    if (!category) return candidates;
    const preferred = wanted.some((type) => type.category === category && type.preferred);
    kept = kept.filter(
      ({ parameters }) =>
        parameters[i].category === category && (parameters[i].preferred || !preferred),
    );
  }
  return kept.length > 0 ? kept : candidates;
}

/** None if nothing fits, and several if the call is ambiguous. */
function bestMatches(all: Candidate[], args: Types): Candidate[] {
  const exact = exactMatch(all, args);
  if (exact) return [exact];
  let candidates = all.filter(({ parameters }) => bindArguments(parameters, args));
  if (candidates.length <= 1) return candidates;
  candidates = keepBest(candidates, args, (parameter, arg) => parameter === arg);
  candidates = keepBest(
    candidates,
    args,
    (parameter, arg) =>
      parameter === arg || (parameter.preferred && parameter.category === arg.category),
  );
  candidates = narrowByLiterals(candidates, args);
  const known = new Set(args.filter((arg) => arg !== unknownType));
  if (candidates.length === 1 || known.size !== 1) return candidates;
  // As a last resort, literals are taken for the one type that the other arguments have.
  const [only] = known;
  const assumed = args.map(() => only);
  const fitting = candidates.filter(({ parameters }) => bindArguments(parameters, assumed));
  return fitting.length === 1 ? fitting : candidates;
}

function instantiate({ routine, parameters }: Candidate, args: Types): Resolved {
  const bindings = bindArguments(parameters, args) as Bindings;
  return {
    routine,
    parameters: parameters.map((type, i) => concreteType(type, bindings, args[i])),
    returns: concreteType(routine.returns, bindings),
  };
}

const addCasts = 'You might need to add explicit type casts.';

function routineName(written: string): string {
  return withoutExtensionSchema(written, (name) => routinesNamed(name).some(extensionOfRoutine));
}

/** A built-in function hides one of the user's that takes the same types. If none does, it may be `chosen`. */
export function resolveFunction(
  written: string,
  args: Types,
  location?: number,
  own?: { readonly candidates: readonly Candidate[]; readonly onlyOwn: boolean },
): Resolved & { chosen?: Candidate } {
  const name = routineName(written);
  const isUsable = ({ routine }: Candidate): boolean => !own || !(own.onlyOwn || routine.isAbsent);
  const builtIn = candidatesFor(name, args.length).filter(isUsable);
  const others = own?.candidates.filter(({ parameters }) => !exactMatch(builtIn, parameters)) ?? [];
  const matches = bestMatches([...builtIn, ...others], args);
  const isAbsent = matches.length === 1 && matches[0].routine.isAbsent;
  if (matches.length === 1 && !isAbsent && !matches[0].isAmbiguous) {
    const [chosen] = matches;
    return chosen.isOwn ? { ...instantiate(chosen, args), chosen } : instantiate(chosen, args);
  }
  const call = `function ${name}(${args.map((type) => type.displayName).join(', ')})`;
  if (matches.length > 0 && !isAbsent) {
    const hint = `Could not choose a best candidate function. ${addCasts}`;
    throw new SqlError('42725', `${call} is not unique`, { hint, location });
  }
  const known = routinesNamed(name).length > 0;
  if (
    isAbsent ||
    (known ? isMissingOverload(name, args.length) : !own && isPostgresFunctionName(name))
  ) {
    throw unsupported(call, location);
  }
  const hint = `No function matches the given name and argument types. ${addCasts}`;
  throw new SqlError('42883', `${call} does not exist`, { hint, location });
}

export function resolveOperator(
  written: string,
  left: SqlType | undefined,
  right: SqlType,
  location?: number,
): Resolved<ScalarRoutine> {
  const name = routineName(written);
  const args = left ? [left, right] : [right];
  const candidates = candidatesFor(name, args.length);
  // A literal is first taken to have the type of the other operand.
  const assumed =
    left === unknownType ? [right, right] : left && right === unknownType ? [left, left] : args;
  const exact = exactMatch(candidates, assumed);
  const matches = exact ? [exact] : bestMatches(candidates, args);
  const isAbsent = matches.length === 1 && matches[0].routine.isAbsent;
  if (matches.length === 1 && !isAbsent)
    return instantiate(matches[0], args) as Resolved<ScalarRoutine>;
  const call = `${left ? `${left.displayName} ` : ''}${name} ${right.displayName}`;
  if (matches.length > 1) {
    const hint = `Could not choose a best candidate operator. ${addCasts}`;
    throw new SqlError('42725', `operator is not unique: ${call}`, { hint, location });
  }
  if (isAbsent || isMissingOverload(name, args.length))
    throw unsupported(`operator ${call}`, location);
  const hint = left
    ? `No operator matches the given name and argument types. ${addCasts}`
    : 'No operator matches the given name and argument type. You might need to add an explicit type cast.';
  throw new SqlError('42883', `operator does not exist: ${call}`, { hint, location });
}
