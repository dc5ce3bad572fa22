import { namesObjects } from '../catalog/dependencies.ts';
import { ownTypeIdOf, ownTypeIdOfOid, type OwnTypes } from '../catalog/own-types.ts';
import { isValueField } from '../catalog/stored-form.ts';
import type { SqlArray } from '../types/array-value.ts';
import { SqlRecord } from '../types/record.ts';
import type { SqlType, Value } from '../types/type.ts';

const idFields = new Set([
  'id',
  'databaseId',
  'domainId',
  'relationId',
  'schemaId',
  'tableId',
  'parentId',
  'parentIndexId',
]);

/** Whether the type's values are ids of catalog objects. */
export function holdsIds(type: SqlType): boolean {
  const base = type.element ?? type;
  return namesObjects(base) || (base.fields ?? []).some((field) => holdsIds(field.type));
}

/** Copies descriptors and values, with new ids and keyspaces in place of the old. */
export class Renumbering {
  readonly ids = new Map<number, number>();
  readonly keyspaces = new Map<number, number>();
  readonly #ownTypes: OwnTypes;
  readonly #types = new Map<SqlType, SqlType>();

  constructor(ownTypes: OwnTypes) {
    this.#ownTypes = ownTypes;
  }

  keyspace(old: number): number {
    return this.keyspaces.get(old) as number;
  }

  value(value: Value, type: SqlType): Value {
    const { element, fields } = type;
    if (value === null || !(holdsIds(type) || (element ?? type).fields)) return value;
    if (element) return (value as SqlArray).map((each) => this.value(each, element));
    if (!fields) return this.#oid(value as number);
    const { names, types, values } = value as SqlRecord;
    return new SqlRecord(
      names,
      this.copy(types),
      values.map((each, at) => this.value(each, types[at])),
    );
  }

  copy<T>(item: T): T {
    if (typeof item !== 'object' || item === null) return item;
    if (Array.isArray(item)) return item.map((part: unknown) => this.copy(part)) as T;
    if ('oid' in item) {
      const type = item as unknown as SqlType;
      return ownTypeIdOf(type) === undefined ? item : (this.#type(type) as T);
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

  #type(type: SqlType): SqlType {
    const copy =
      this.#types.get(type) ??
      this.#ownTypes.get(this.#oid(type.oid), this.copy((type.element ?? type).fields));
    this.#types.set(type, copy);
    return copy;
  }

  /** An array type's oid moves with its element's. */
  #oid(oid: number): number {
    const id = ownTypeIdOfOid(oid);
    return oid - id + (this.ids.get(id) ?? id);
  }
}
