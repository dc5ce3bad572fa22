import type { Key } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { Decimal } from './decimal.ts';
import { expectAtLeast } from './errors.ts';
import { encodeInteger } from './integer.ts';
import { checkJsonDepth } from './json-scanner.ts';
import { parseJsonb } from './jsonb-input.ts';
import { formatJsonb } from './jsonb-output.ts';
import { isStoredAlike, packJsonb, unpackJsonb } from './jsonb-storage.ts';
import {
  isArray,
  isObject,
  isScalar,
  itemsOf,
  type Jsonb,
  type JsonbArray,
  type JsonbObject,
} from './jsonb-value.ts';
import { numericOrdering } from './numeric.ts';
import { textOrdering } from './text.ts';
import { TextBuilder } from './text-builder.ts';
import type { SqlType } from './type.ts';
import { compareText, decodeUtf8 } from './unicode.ts';

/** Null < string < number < boolean < array < object. Containers then go by their size. */
function rankOf(value: Jsonb): number {
  if (typeof value === 'string') return 2;
  if (value instanceof Decimal) return 3;
  if (typeof value === 'boolean') return value ? 5 : 4;
  return isArray(value) ? 6 : isObject(value) ? 7 : 1;
}

function sizeOf(container: JsonbArray | JsonbObject): number {
  return isArray(container) ? container.length : container.size;
}

/** An object's are its keys and values in turn. */
function partsOf(container: JsonbArray | JsonbObject): readonly Jsonb[] {
  if (isArray(container)) return itemsOf(container);
  const parts: Jsonb[] = [];
  for (const [key, value] of container) parts.push(key, value);
  return parts;
}

function compareNested(left: Jsonb, right: Jsonb, depth: number): number {
  const byRank = rankOf(left) - rankOf(right);
  if (byRank !== 0) return byRank;
  if (typeof left === 'string') return compareText(left, right as string);
  if (left instanceof Decimal) return left.compare(right as Decimal);
  if (isScalar(left) || isScalar(right) || isStoredAlike(left, right)) return 0;
  checkJsonDepth(depth);
  let order = sizeOf(left) - sizeOf(right);
  if (order !== 0) return order;
  const [ones, others] = [partsOf(left), partsOf(right)];
  for (let at = 0; order === 0 && at < ones.length; at++) {
    order = compareNested(ones[at], others[at], depth + 1);
  }
  return order;
}

function appendKey(key: TextBuilder, value: Jsonb, depth: number): void {
  key.appendUnit(rankOf(value));
  if (typeof value === 'string') return key.append(textOrdering.encodeKey(value));
  if (value instanceof Decimal) return key.append(numericOrdering.encodeKey(value));
  if (isScalar(value)) return;
  checkJsonDepth(depth);
  key.append(encodeInteger(sizeOf(value)));
  if (isArray(value)) for (const item of value) appendKey(key, item, depth + 1);
  else {
    for (const [name, item] of value) {
      key.append(textOrdering.encodeKey(name));
      appendKey(key, item, depth + 1);
    }
  }
}

/** As in PostgreSQL, an empty array on its own sorts before everything. */
function sortsFirst(value: Jsonb): boolean {
  return isArray(value) && value.length === 0;
}

function compare(left: Jsonb, right: Jsonb): number {
  return Number(sortsFirst(right)) - Number(sortsFirst(left)) || compareNested(left, right, 1);
}

function encodeKey(value: Jsonb): Key {
  if (sortsFirst(value)) return '\0';
  const key = new TextBuilder();
  appendKey(key, value, 1);
  return key.finish();
}

const binaryVersion = '\x01';

export const jsonbType: SqlType<Jsonb> = {
  oid: 3802,
  name: 'jsonb',
  displayName: 'jsonb',
  category: 'U',
  preferred: false,
  length: -1,
  input: parseJsonb,
  output: (value) => formatJsonb(value),
  receive: (bytes, context) =>
    context ? parseJsonb(versionedText(bytes, 'jsonb')) : unpackJsonb(bytes.toString()),
  send: (value, context) =>
    context ? versionedBytes(formatJsonb(value)) : Buffer.from(packJsonb(value)),
  packing: { pack: packJsonb, unpack: unpackJsonb },
  ordering: { compare, hashKey: encodeKey, encodeKey },
};

/** The binary form of `jsonb` and `jsonpath` is a version byte and then their text. */
export function versionedBytes(text: string): Buffer {
  return Buffer.from(binaryVersion + text);
}

export function versionedText(bytes: Buffer, typeName: string): string {
  expectAtLeast(bytes, 1);
  if (bytes[0] === binaryVersion.charCodeAt(0)) return decodeUtf8(bytes.subarray(1));
  throw new SqlError('22P03', `unsupported ${typeName} version number ${bytes[0]}`);
}
