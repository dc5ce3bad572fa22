/** A `jsonb` value in memory. */
import { Decimal } from './decimal.ts';
import { compareText, utf8Length } from './unicode.ts';

/** JSON's null, which is a value and not SQL's NULL. */
export const jsonNull = { json: 'null', toString: (): string => 'null' } as const;

export type JsonbArray = readonly Jsonb[] | LazyArray;
/** In the order that `makeObject` gives. */
export interface JsonbObject extends Iterable<[string, Jsonb]> {
  readonly size: number;
  get(key: string): Jsonb | undefined;
  entries(): Iterable<[string, Jsonb]>;
  values(): Iterable<Jsonb>;
}
export type Jsonb = typeof jsonNull | boolean | string | Decimal | JsonbArray | JsonbObject;

export type JsonKind = 'null' | 'string' | 'number' | 'boolean' | 'array' | 'object';

/** An object that is read from where it is stored. Any other is a `Map`. */
export abstract class LazyObject implements JsonbObject {
  abstract get size(): number;

  abstract get(key: string): Jsonb | undefined;

  abstract entries(): Iterable<[string, Jsonb]>;

  values(): Iterable<Jsonb> {
    return Array.from(this, (member) => member[1]);
  }

  [Symbol.iterator](): Iterator<[string, Jsonb]> {
    return this.entries()[Symbol.iterator]();
  }
}

/** An array that is decoded only when all its items are wanted. */
export abstract class LazyArray {
  #items: readonly Jsonb[] | undefined;

  abstract get length(): number;

  abstract at(index: number): Jsonb | undefined;

  protected abstract decode(): Jsonb[];

  get items(): readonly Jsonb[] {
    return (this.#items ??= this.decode());
  }

  values(): IterableIterator<Jsonb> {
    return this.items.values();
  }

  [Symbol.iterator](): Iterator<Jsonb> {
    return this.values();
  }
}

export function itemsOf(array: JsonbArray): readonly Jsonb[] {
  return array instanceof LazyArray ? array.items : array;
}

export function isArray(value: Jsonb | undefined): value is JsonbArray {
  return value instanceof LazyArray || Array.isArray(value);
}

export function isObject(value: Jsonb | undefined): value is JsonbObject {
  return value instanceof LazyObject || value instanceof Map;
}

export function isScalar(value: Jsonb): value is Exclude<Jsonb, JsonbArray | JsonbObject> {
  return !isArray(value) && !isObject(value);
}

export function kindOf(value: Jsonb): JsonKind {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'boolean';
  if (value instanceof Decimal) return 'number';
  return isArray(value) ? 'array' : isObject(value) ? 'object' : 'null';
}

export type Member = readonly [string, Jsonb];

function compareKeys(left: string, right: string): number {
  return utf8Length(left) - utf8Length(right) || compareText(left, right);
}

function isInOrder(members: readonly Member[]): boolean {
  for (let at = 1; at < members.length; at++) {
    if (compareKeys(members[at - 1][0], members[at][0]) > 0) return false;
  }
  return true;
}

/** A copy in which `key` has this value. */
export function withKey(object: JsonbObject, key: string, value: Jsonb): JsonbObject {
  if (object.get(key) !== undefined) return new Map(object).set(key, value);
  const members: Member[] = [...object];
  const before = members.findLastIndex((member) => compareKeys(member[0], key) < 0);
  members.splice(before + 1, 0, [key, value]);
  return new Map(members);
}

/** Shorter keys come first, and the last of a repeated key wins. */
export function makeObject(members: readonly Member[]): JsonbObject {
  if (isInOrder(members)) return new Map(members);
  const sized = members.map((member) => ({ member, size: utf8Length(member[0]) }));
  sized.sort((a, b) => a.size - b.size || compareText(a.member[0], b.member[0]));
  const object = new Map<string, Jsonb>();
  for (const { member } of sized) object.set(member[0], member[1]);
  return object;
}
