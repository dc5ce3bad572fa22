/**
 * Polymorphic parameters come in two families. All `anyelement`, `anynonarray`, `anyenum` and
 * `anyarray` arguments must agree on one element type; the `anycompatible` ones are cast to a
 * common one.
 */
import { SqlError } from '../errors.ts';
import {
  anyArrayType,
  anyCompatibleArrayType,
  anyCompatibleType,
  anyElementType,
  anyEnumType,
  anyNonArrayType,
  anyType,
  recordType,
  textType,
  unknownType,
} from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType } from '../types/type.ts';
import { castsImplicitly } from './casts.ts';
import { chooseCommonType } from './common-type.ts';

const exactFamily = new Set<SqlType>([anyElementType, anyNonArrayType, anyEnumType, anyArrayType]);
const compatibleFamily = new Set<SqlType>([anyCompatibleType, anyCompatibleArrayType]);

export function isPolymorphic(type: SqlType): boolean {
  return exactFamily.has(type) || compatibleFamily.has(type);
}

/** What an array, also a polymorphic one, is made of. Any other type is given back. */
export function elementOf(type: SqlType): SqlType {
  if (type === anyArrayType) return anyElementType;
  return type === anyCompatibleArrayType ? anyCompatibleType : (type.element ?? type);
}

/** What each family stands for at one call. */
export interface Bindings {
  readonly exact: SqlType | undefined;
  readonly compatible: SqlType;
}

/** Undefined if the arguments cannot be passed to these parameters. */
export function bindArguments(
  parameters: readonly SqlType[],
  args: readonly SqlType[],
): Bindings | undefined {
  let exact: SqlType | undefined;
  const compatibles: SqlType[] = [];
  for (const [i, parameter] of parameters.entries()) {
    const arg = args[i];
    if (arg === unknownType || parameter === anyType || (arg === recordType && parameter.fields))
      continue;
    const wantsArray = parameter === anyArrayType || parameter === anyCompatibleArrayType;
    const element = wantsArray ? arg.element : arg;
    if (!element) return undefined;
    if (compatibleFamily.has(parameter)) compatibles.push(element);
    else if (exactFamily.has(parameter)) {
      if ((exact ??= element) !== element) return undefined;
    } else if (!castsImplicitly(arg, parameter)) return undefined;
  }
  if (exact?.element && parameters.includes(anyNonArrayType)) return undefined;
  if (exact?.category !== 'E' && parameters.includes(anyEnumType)) return undefined;
  const compatible = chooseCommonType(compatibles);
  if (Array.isArray(compatible)) return undefined;
  return compatibles.every((type) => castsImplicitly(type, compatible))
    ? { exact, compatible }
    : undefined;
}

/** The concrete type of a parameter that is passed `arg`, or of a result. */
export function concreteType(declared: SqlType, bindings: Bindings, arg?: SqlType): SqlType {
  if (declared === anyType) return arg && arg !== unknownType ? arg : textType;
  if (declared === anyCompatibleType) return bindings.compatible;
  if (declared === anyCompatibleArrayType) return arrayOf(bindings.compatible);
  if (!exactFamily.has(declared)) return declared;
  if (!bindings.exact) {
    throw new SqlError(
      '42804',
      'could not determine polymorphic type because input has type unknown',
    );
  }
  return declared === anyArrayType ? arrayOf(bindings.exact) : bindings.exact;
}
