import { SqlError } from '../errors.ts';
import { textType, unknownType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { castsImplicitly } from './casts.ts';

/** The type that the others should be cast to, or the first two that are of different kinds. */
export function chooseCommonType(types: readonly SqlType[]): SqlType | [SqlType, SqlType] {
  let chosen: SqlType | undefined;
  for (const type of types) {
    if (type === unknownType || type === chosen) continue;
    if (!chosen) chosen = type;
    else if (type.category !== chosen.category) return [chosen, type];
    else if (!chosen.preferred && castsImplicitly(chosen, type) && !castsImplicitly(type, chosen)) {
      chosen = type;
    }
  }
  return chosen ?? textType;
}

/** The result type of a CASE, UNION, COALESCE or similar `construct`. */
export function commonType(
  types: readonly SqlType[],
  construct: string,
  location?: number,
): SqlType {
  const chosen = chooseCommonType(types);
  if (!Array.isArray(chosen)) return chosen;
  const names = chosen.map((type) => type.displayName).join(' and ');
  throw new SqlError('42804', `${construct} types ${names} cannot be matched`, { location });
}
