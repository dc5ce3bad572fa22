/** What PostgreSQL's catalogs say about a type, beyond what its registry entry does. */
import { nameType, numericType, uuidType, varcharType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { byteCollationId, defaultCollationId } from './builtin-objects.ts';

const firstOperatorClassId = 10_000;

export function collationOf(type: SqlType): number {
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
    storage: type.length !== -1 ? 'p' : type === numericType ? 'm' : 'x',
  };
}

/** Every type has one way to be indexed. */
export function operatorClassOf(type: SqlType): { id: number; name: string; typeId: number } {
  const shared =
    (type.element && { name: 'array', oid: 2277 }) ??
    (type.category === 'E' ? { name: 'enum', oid: 3500 } : undefined) ??
    (type === varcharType ? { name: 'text', oid: 25 } : type);
  return { id: firstOperatorClassId + shared.oid, name: `${shared.name}_ops`, typeId: shared.oid };
}
