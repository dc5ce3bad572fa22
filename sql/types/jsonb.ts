import type { Key } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { compareBytes } from './bytea.ts';
import { Decimal } from './decimal.ts';
import { checkLength, expectAtLeast } from './errors.ts';
import { encodeInteger } from './integer.ts';
import { checkJsonDepth, JsonScanner } from './json-scanner.ts';
import { packJsonb, unpackJsonb } from './jsonb-storage.ts';
import { isArray, isScalar, type Jsonb, jsonNull, makeObject, type Member } from './jsonb-value.ts';
import { numericOrdering } from './numeric.ts';
import { textOrdering } from './text.ts';
import type { SqlType } from './type.ts';
import { compareText, decodeUtf8 } from './unicode.ts';

function read(scanner: JsonScanner): Jsonb {
  if (scanner.next === '"') return scanner.string();
  if (scanner.next === '[') {
    const items: Jsonb[] = [];
    scanner.array(() => items.push(read(scanner)));
    return items;
  }
  if (scanner.next === '{') {
    const members: Member[] = [];
    scanner.object((key) => members.push([key, read(scanner)]));
    return makeObject(members);
  }
  const token = scanner.scalar();
  if (token === 'null') return jsonNull;
  return token === 'true' || token === 'false'
    ? token === 'true'
    : (Decimal.parse(token) as Decimal);
}

export function parseJsonb(text: string): Jsonb {
  const scanner = new JsonScanner(text);
  const value = read(scanner);
  scanner.finish();
  return value;
}

const escaped = /["\\\0-\x1f]/;

function quoteJson(text: string): string {
  return escaped.test(text) ? JSON.stringify(text) : `"${text}"`;
}

export function formatJsonb(value: Jsonb, pretty = false, depth = 1): string {
  if (isScalar(value)) return typeof value === 'string' ? quoteJson(value) : String(value);
  checkJsonDepth(depth);
  const indent = pretty ? `\n${'    '.repeat(depth)}` : '';
  const separator = `,${indent || ' '}`;
  // Joining makes one flat string. Appending would keep a node alive for every piece.
  const pieces: string[] = [];
  let length = 0;
  const add = (piece: string): void => {
    checkLength((length += piece.length + separator.length));
    pieces.push(piece);
  };
  if (isArray(value)) for (const item of value) add(formatJsonb(item, pretty, depth + 1));
  else
    for (const [key, item] of value)
      add(`${quoteJson(key)}: ${formatJsonb(item, pretty, depth + 1)}`);
  const text = (pieces.length > 0 ? indent : '') + pieces.join(separator) + indent.slice(0, -4);
  return isArray(value) ? `[${text}]` : `{${text}}`;
}

/** Null < string < number < boolean < array < object, and containers go by their size first. */
function encodeNested(value: Jsonb, depth: number): Key {
  if (typeof value === 'string') return `\x02${textOrdering.encodeKey(value)}`;
  if (value instanceof Decimal) return `\x03${numericOrdering.encodeKey(value)}`;
  if (typeof value === 'boolean') return value ? '\x05' : '\x04';
  if (isScalar(value)) return '\x01';
  checkJsonDepth(depth);
  let key = isArray(value)
    ? `\x06${encodeInteger(value.length)}`
    : `\x07${encodeInteger(value.size)}`;
  for (const [name, item] of value.entries()) {
    key +=
      (typeof name === 'string' ? textOrdering.encodeKey(name) : '') +
      encodeNested(item, depth + 1);
  }
  return key;
}

/** As in PostgreSQL, an empty array on its own sorts before everything. */
function encodeKey(value: Jsonb): Key {
  return isArray(value) && value.length === 0 ? '\0' : encodeNested(value, 1);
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
  ordering: {
    compare(left, right) {
      if (left instanceof Decimal && right instanceof Decimal) return left.compare(right);
      if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
      return compareBytes(encodeKey(left), encodeKey(right));
    },
    hashKey: encodeKey,
    encodeKey,
  },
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
