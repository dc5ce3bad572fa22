import { enumIdOf, enumIdOfOid, type EnumTypes } from '../catalog/enum-types.ts';
import { regclassType } from '../catalog/regclass.ts';
import { isValueField } from '../catalog/stored-form.ts';
import type { SqlArray } from '../types/array-value.ts';
import { regtypeType } from '../types/regtype.ts';
import type { SqlType, Value } from '../types/type.ts';

const idFields = new Set([
  'id',
  'databaseId',
  'domainId',
  'schemaId',
  'tableId',
  'parentId',
  'parentIndexId',
]);

/** Whether the type's values are ids of catalog objects. */
export function holdsIds(type: SqlType): boolean {
  const base = type.element ?? type;
  return base === regclassType || base === regtypeType;
}

/** Copies descriptors and values, with new ids and keyspaces in place of the old. */
export class Renumbering {
  readonly ids = new Map<number, number>();
  readonly keyspaces = new Map<number, number>();
  readonly #enums: EnumTypes;

  constructor(enums: EnumTypes) {
    this.#enums = enums;
  }

  keyspace(old: number): number {
    return this.keyspaces.get(old) as number;
  }

  value(value: Value, type: SqlType): Value {
    if (value === null || !holdsIds(type)) return value;
    if (type.element) return (value as SqlArray).map((oid) => this.#oid(oid as number));
    return this.#oid(value as number);
  }

  copy<T>(item: T): T {
    if (typeof item !== 'object' || item === null) return item;
    if (Array.isArray(item)) return item.map((part: unknown) => this.copy(part)) as T;
    if ('oid' in item) {
      const type = item as unknown as SqlType;
      return enumIdOf(type) === undefined ? item : (this.#enums.get(this.#oid(type.oid)) as T);
    }
    // The id of a column reference is its position.
    const isColumn = 'kind' in item && item.kind === 'column';
    const copy = { ...item } as Record<string, unknown>;
    for (const name in copy) {
      const field = copy[name];
      if (field === undefined) continue;
      if (isValueField(item, name)) copy[name] = this.value(field as Value, item.type);
      else if (name === 'keyspace') copy[name] = this.keyspace(field as number);
      else if (idFields.has(name) && !isColumn) copy[name] = this.#oid(field as number);
      else if (name !== 'routine') copy[name] = this.copy(field);
    }
    return copy as T;
  }

  /** An array type's oid moves with its enum's. */
  #oid(oid: number): number {
    const id = enumIdOfOid(oid);
    return oid - id + (this.ids.get(id) ?? id);
  }
}
