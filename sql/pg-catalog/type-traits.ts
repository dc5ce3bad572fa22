/** What PostgreSQL's catalogs say about a type, beyond what its registry entry does. */
import { classType, optionalClasses } from '../catalog/index-methods.ts';
import { nameType, numericType, uuidType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { byteCollationId, collationIds, defaultCollationId } from './builtin-objects.ts';

const firstOperatorClassId = 10_000;
const firstOptionalClassId = 9_900;

export function collationOf(type: SqlType, declared?: string): number {
  if (declared !== undefined) return collationIds.get(declared) ?? 0;
  const base = type.element ?? type;
  if (base === nameType) return byteCollationId;
  return base.category === 'S' ? defaultCollationId : 0;
}

/** How PostgreSQL would store it. Tools show these, and `pg_dump` compares them. */
export function layoutOf(type: SqlType): { byValue: boolean; align: string; storage: string } {
  const { length } = type.element ?? type;
  const narrow = length === 1 || type === nameType || type === uuidType;
  const wide = length >= 8 && (type.element ?? type) !== uuidType && type.element !== nameType;
  return {
    byValue: type.length > 0 && type.length <= 8,
    align: narrow && !type.element ? 'c' : type.length === 2 ? 's' : wide ? 'd' : 'i',
    storage: type.length !== -1 ? 'p' : type === numericType || type.category === 'I' ? 'm' : 'x',
  };
}

/** The type's default class. */
export function operatorClassOf(type: SqlType): { id: number; name: string; typeId: number } {
  const shared = classType(type);
  return { id: firstOperatorClassId + shared.oid, name: `${shared.name}_ops`, typeId: shared.oid };
}

export function optionalClassId(name: string): number {
  return firstOptionalClassId + optionalClasses.findIndex((each) => each.name === name);
}
