/** Reading parts of `json` and `jsonb`. Each function is written once for both. */
import { jsonbType, jsonType, int4Type, textType } from '../types/builtin.ts';
import { invalidParameter } from '../types/errors.ts';
import { JsonScanner } from '../types/json-scanner.ts';
import { formatJsonb } from '../types/jsonb-output.ts';
import {
  isScalar,
  itemsOf,
  type Jsonb,
  type JsonbArray,
  type JsonbObject,
  type JsonKind,
  jsonNull,
  kindOf,
} from '../types/jsonb-value.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import { defineScalar, defineSet, defineTable, lazily, variadic } from './define.ts';

/** How to take apart one of the two types. `items`, `members` and `member` expect their kind. */
export interface Flavour<T extends Value = Value> {
  readonly type: SqlType<T>;
  kind(value: T): JsonKind;
  items(value: T): readonly T[];
  /** The same items, for those who want only their number or one of them. */
  list(value: T): { readonly length: number; at(index: number): T | undefined };
  members(value: T): Iterable<readonly [string, T]>;
  member(value: T, key: string): T | undefined;
  /** What `->>` gives: a string without its quotes, and NULL for null. */
  text(value: T): string | null;
}

const kindsByFirstCharacter: Record<string, JsonKind> = {
  '{': 'object',
  '[': 'array',
  '"': 'string',
  t: 'boolean',
  f: 'boolean',
  n: 'null',
};

function jsonMembers(text: string): [string, string][] {
  const scanner = new JsonScanner(text);
  const members: [string, string][] = [];
  scanner.object((key) => members.push([key, scanner.raw()]));
  return members;
}

export const jsonFlavour: Flavour<string> = {
  type: jsonType,
  kind: (text) => kindsByFirstCharacter[text.trimStart()[0]] ?? 'number',
  items(text) {
    const scanner = new JsonScanner(text);
    const items: string[] = [];
    scanner.array(() => items.push(scanner.raw()));
    return items;
  },
  list: (text) => jsonFlavour.items(text),
  members: jsonMembers,
  member: (text, key) => jsonMembers(text).findLast(([name]) => name === key)?.[1],
  text(text) {
    const kind = jsonFlavour.kind(text);
    return kind === 'null'
      ? null
      : kind === 'string'
        ? new JsonScanner(text).string()
        : text.trim();
  },
};

const jsonbFlavour: Flavour<Jsonb> = {
  type: jsonbType,
  kind: kindOf,
  items: (value) => itemsOf(value as JsonbArray),
  list: (value) => value as JsonbArray,
  members: (value) => value as JsonbObject,
  member: (value, key) => (value as JsonbObject).get(key),
  text: (value) =>
    value === jsonNull ? null : typeof value === 'string' ? value : formatJsonb(value),
};

export const flavours: readonly Flavour[] = [jsonFlavour, jsonbFlavour];

/** An element of a path, read as an array subscript. */
export function pathIndex(step: string): number | undefined {
  return /^\s*[+-]?\d+$/.test(step) && Math.abs(Number(step)) < 2 ** 31 ? Number(step) : undefined;
}

function memberOf(flavour: Flavour, value: Value, key: string): Value {
  return flavour.kind(value) === 'object' ? (flavour.member(value, key) ?? null) : null;
}

function itemOf(flavour: Flavour, value: Value, index: number | undefined): Value {
  return index !== undefined && flavour.kind(value) === 'array'
    ? (flavour.list(value).at(index) ?? null)
    : null;
}

function follow(flavour: Flavour, start: Value, path: readonly Value[]): Value {
  let value = start;
  for (const step of path as (string | null)[]) {
    if (value === null || step === null) return null;
    value =
      flavour.kind(value) === 'array'
        ? itemOf(flavour, value, pathIndex(step))
        : memberOf(flavour, value, step);
  }
  return value;
}

/** The messages for a value of the wrong kind: for a scalar, and for the other container. */
function refusals(name: string): [string, string] {
  if (name.endsWith('_length'))
    return ['cannot get array length of a scalar', 'cannot get array length of a non-array'];
  if (name.endsWith('_keys'))
    return [`cannot call ${name} on a scalar`, `cannot call ${name} on an array`];
  if (name.startsWith('jsonb_each'))
    return [`cannot call ${name} on a non-object`, `cannot call ${name} on a non-object`];
  if (name.startsWith('json_each'))
    return ['cannot deconstruct a scalar', 'cannot deconstruct an array as an object'];
  if (name.startsWith('jsonb'))
    return ['cannot extract elements from a scalar', 'cannot extract elements from an object'];
  return [`cannot call ${name} on a scalar`, `cannot call ${name} on a non-array`];
}

function expectKind(flavour: Flavour, value: Value, wanted: JsonKind, name: string): Value {
  const kind = flavour.kind(value);
  if (kind === wanted) return value;
  throw invalidParameter(refusals(name)[kind === 'array' || kind === 'object' ? 1 : 0]);
}

/** Defines the forms that give JSON or, with `asText`, those that give text. */
function defineExtraction(flavour: Flavour, asText: boolean): void {
  const { type } = flavour;
  const returns: SqlType = asText ? textType : type;
  const [arrow, suffix] = asText ? ['>>', '_text'] : ['>', ''];
  const finish = (value: Value): Value => (asText && value !== null ? flavour.text(value) : value);
  defineScalar(`-${arrow}`, [type, textType], returns, (_, value, key) =>
    finish(memberOf(flavour, value, key)),
  );
  // To this operator, a jsonb scalar is an array of itself.
  defineScalar(`-${arrow}`, [type, int4Type], returns, (_, value, index) =>
    finish(
      itemOf(flavour, type === jsonbType && isScalar(value as Jsonb) ? [value] : value, index),
    ),
  );
  defineScalar(`#${arrow}`, [type, arrayOf(textType)], returns, (_, value, path) =>
    finish(follow(flavour, value, path.elements)),
  );
  defineScalar(
    `${type.name}_extract_path${suffix}`,
    [type, textType],
    returns,
    (_, value, ...path) => finish(follow(flavour, value, path)),
    variadic,
  );
  const [each, elements] = [`${type.name}_each${suffix}`, `${type.name}_array_elements${suffix}`];
  defineTable(each, [type], { key: textType, value: returns }, (_, object) =>
    lazily(flavour.members(expectKind(flavour, object, 'object', each)), ([key, value]) => [
      key,
      finish(value),
    ]),
  );
  defineTable(elements, [type], { value: returns }, (_, array) =>
    lazily(flavour.items(expectKind(flavour, array, 'array', elements)), (item) => [finish(item)]),
  );
}

for (const flavour of flavours) {
  const { type } = flavour;
  const [keys, length] = [`${type.name}_object_keys`, `${type.name}_array_length`];
  defineExtraction(flavour, false);
  defineExtraction(flavour, true);
  defineScalar(`${type.name}_typeof`, [type], textType, (_, value) => flavour.kind(value));
  defineScalar(
    length,
    [type],
    int4Type,
    (_, array) => flavour.list(expectKind(flavour, array, 'array', length)).length,
  );
  defineSet(keys, [type], textType, (_, object) =>
    lazily(flavour.members(expectKind(flavour, object, 'object', keys)), ([key]) => key),
  );
}
