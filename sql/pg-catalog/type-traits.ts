/** What PostgreSQL's catalogs say about a type, beyond what its registry entry does. */
import type { IndexMethod } from '../catalog/descriptors.ts';
import { classType, namedClasses, ownDefaultClass } from '../catalog/index-methods.ts';
import { nameType, numericType, uuidType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { byteCollationId, collationIds, defaultCollationId } from './builtin-objects.ts';

const firstOperatorClassId = 10_000;
const firstNamedClassId = 9_900;

export function collationOf(type: SqlType, declared?: string): number {
  if (declared !== undefined) return collationIds.get(declared) ?? 0;
  const base = type.element ?? type;
  if (base === nameType) return byteCollationId;
  return base.category === 'S' ? defaultCollationId : 0;
}

/** How PostgreSQL would store it. Tools show these, and `pg_dump` compares them. */
export function layoutOf(type: SqlType): { byValue: boolean; align: string; storage: string } {
  const { length, category, name } = type.element ?? type;
  const narrow = length === 1 || type === nameType || type === uuidType;
  const wide =
    category === 'G' ||
    /^(?:int8|ts|tstz)(?:multi)?range$/.test(name) ||
    (length >= 8 && !['uuid', 'name', 'macaddr8'].includes(name));
  return {
    byValue: type.length > 0 && type.length <= 8 && !name.startsWith('macaddr'),
    align: narrow && !type.element ? 'c' : type.length === 2 ? 's' : wide ? 'd' : 'i',
    storage:
      type.length !== -1 || type.name === 'tsquery'
        ? 'p'
        : type === numericType || type.category === 'I'
          ? 'm'
          : 'x',
  };
}

/** The type's default class. */
export function operatorClassOf(
  type: SqlType,
  method: IndexMethod = 'btree',
): { id: number; name: string; typeId: number } {
  const shared = classType(type);
  const own = ownDefaultClass(type, method);
  if (own) return { id: namedClassId(own, method), name: own, typeId: shared.oid };
  return { id: firstOperatorClassId + shared.oid, name: `${shared.name}_ops`, typeId: shared.oid };
}

export function namedClassId(name: string, method: IndexMethod = 'btree'): number {
  return (
    firstNamedClassId +
    namedClasses.findIndex((each) => each.name === name && each.method === method)
  );
}
