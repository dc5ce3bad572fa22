import type { FuncCall, NamedArgExpr, Node } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { parameterNames } from '../functions/parameter-names.ts';
import { builtinName, locationOf } from './syntax.ts';

/** A call's arguments as they are written. Those with a name come last. */
export function namedArguments({ args = [] }: FuncCall): NamedArgExpr[] {
  const seen = new Set<string | undefined>();
  return args.map((node) => {
    const fields = { location: locationOf(node) };
    if (!('NamedArgExpr' in node)) {
      if (seen.size === 0) return { arg: node };
      throw new SqlError('42601', 'positional argument cannot follow named argument', fields);
    }
    const { name } = node.NamedArgExpr;
    if (seen.has(name))
      throw new SqlError('42601', `argument name "${name}" used more than once`, fields);
    seen.add(name);
    return node.NamedArgExpr;
  });
}

/** A call's arguments in the order of its parameters, with defaults for those not named. */
export function positionalArguments(call: FuncCall): Node[] {
  const { funcname, args = [], location } = call;
  const name = builtinName(funcname);
  const parameters = parameterNames.get(name);
  const firstNamed = args.findIndex((node) => 'NamedArgExpr' in node);
  if (!parameters || firstNamed < 0) return args;
  const named = new Map(
    namedArguments(call)
      .slice(firstNamed)
      .map((each) => [each.name, each.arg]),
  );
  const rest = parameters.slice(firstNamed).flatMap(([label, fallback]): Node[] => {
    const given = named.get(label);
    named.delete(label);
    if (given) return [given];
    return fallback === undefined ? [] : [{ A_Const: { sval: { sval: fallback } } }];
  });
  if (named.size === 0 && firstNamed + rest.length === parameters.length)
    return [...args.slice(0, firstNamed), ...rest];
  throw new SqlError('42883', `function ${name} with these argument names does not exist`, {
    hint: `Its parameters are ${parameters.map(([label]) => label).join(', ')}.`,
    location,
  });
}
