import type { FuncCall, Node } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { parameterNames } from '../functions/parameter-names.ts';
import { builtinName, locationOf } from './syntax.ts';

/** A call's arguments in the order of its parameters, with defaults for those not named. */
export function positionalArguments({ funcname, args = [], location }: FuncCall): Node[] {
  const name = builtinName(funcname);
  const parameters = parameterNames.get(name);
  const firstNamed = args.findIndex((node) => 'NamedArgExpr' in node);
  if (!parameters || firstNamed < 0) return args;
  const named = new Map<string | undefined, Node | undefined>();
  for (const node of args.slice(firstNamed)) {
    const fields = { location: locationOf(node) };
    if (!('NamedArgExpr' in node)) {
      throw new SqlError('42601', 'positional argument cannot follow named argument', fields);
    }
    const { name: label, arg } = node.NamedArgExpr;
    if (named.has(label))
      throw new SqlError('42601', `argument name "${label}" used more than once`, fields);
    named.set(label, arg);
  }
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
