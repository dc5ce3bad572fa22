/** The type objects of enums and composite types, which the registry does not hold. */
import { quoteIdentifier } from '../identifiers.ts';
import { makeCompositeType } from '../types/composite.ts';
import { addArrayType, arrayOf } from '../types/registry.ts';
import type { Field, SqlType } from '../types/type.ts';
import { makeEnumType } from './enum-types.ts';

/** A type's array type has the type's id plus this. */
export const arrayOidOffset = 2 ** 30;

/** The enum or composite type that a type is, or is an array of. */
export function ownTypeIdOf(type: SqlType): number | undefined {
  const base = type.element ?? type;
  return base.category === 'E' || base.fields ? base.oid : undefined;
}

export function ownTypeIdOfOid(oid: number): number {
  return oid % arrayOidOffset;
}

/** Types are told apart by identity, so each has one type object for as long as it exists. */
export class OwnTypes {
  readonly #types = new Map<number, SqlType>();

  /** `oid` is the type's or its array type's. A composite type's first use gives its `fields`. */
  get(oid: number, fields?: readonly Field[]): SqlType {
    const id = ownTypeIdOfOid(oid);
    let type = this.#types.get(id);
    if (!type) {
      this.#types.set(id, (type = fields ? makeCompositeType(id, fields) : makeEnumType(id)));
      addArrayType(type, id + arrayOidOffset);
    }
    return oid === id ? type : arrayOf(type);
  }

  /** Sets the name that messages use. */
  name({ id, name, fields }: { id: number; name: string; fields?: readonly Field[] }): void {
    const type = this.get(id, fields);
    const displayName = quoteIdentifier(name);
    Object.assign(type, { name, displayName });
    Object.assign(arrayOf(type), { name: `_${name}`, displayName: `${displayName}[]` });
  }

  forget(id: number): void {
    this.#types.delete(id);
  }
}
