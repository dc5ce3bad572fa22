/** A `jsonb` value in memory. */
import { Decimal } from './decimal.ts';
import { compareText } from './unicode.ts';

/** JSON's null, which is a value and not SQL's NULL. */
export const jsonNull = { json: 'null', toString: (): string => 'null' } as const;

export type JsonbArray = readonly Jsonb[];
/** In the order that `makeObject` gives. */
export type JsonbObject = ReadonlyMap<string, Jsonb>;
export type Jsonb = typeof jsonNull | boolean | string | Decimal | JsonbArray | JsonbObject;

export type JsonKind = 'null' | 'string' | 'number' | 'boolean' | 'array' | 'object';

export function isArray(value: Jsonb | undefined): value is JsonbArray {
  return Array.isArray(value);
}

export function isObject(value: Jsonb | undefined): value is JsonbObject {
  return value instanceof Map;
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

function compareMembers([left]: Member, [right]: Member): number {
  return Buffer.byteLength(left) - Buffer.byteLength(right) || compareText(left, right);
}

/** Shorter keys come first, and the last of a repeated key wins. */
export function makeObject(members: readonly Member[]): JsonbObject {
  return new Map(members.toSorted(compareMembers));
}
