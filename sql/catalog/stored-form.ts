/**
 * How catalog entries are stored. This is part of the on-disk format.
 *
 * The key is the keyspace prefix and the entry's id in four bytes. The value is a version byte and
 * the entry as JSON, with its fields named as in `descriptors.ts`. What JSON cannot hold is an
 * object with one field:
 *
 *   {"$type": oid}   {"$routine": key}   {"$integer": digits}   {"$value": [oid, base64]}
 *
 * The first mention of a composite type in an entry also has its `fields`, so that entries can be
 * read in any order. A value is kept in its type's binary format, which no setting affects.
 */
import { type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import type { Page, Reader } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { routineByKey, routineKey } from '../functions/registry.ts';
import type { Routine } from '../functions/routine.ts';
import { keyspacePrefix, keyspaceSpan } from '../storage/keys.ts';
import { typeByOid } from '../types/registry.ts';
import type { Field, SqlType, Value } from '../types/type.ts';
import { toUtf8 } from '../types/unicode.ts';
import type { Entry } from './entries.ts';
import type { OwnTypes } from './own-types.ts';

const entryKeyspace = 1;
export const counterKeyspace = 2;
export const changeKeyspace = 3;
export const firstUserKeyspace = 16;
/** Ids are shown as OIDs, so the built-in ones and the first of the user's are PostgreSQL's. */
export const firstUserId = 16384;

const formatVersion = '\x01';
const entriesPerPage = 1000;

export function idBytes(id: number): Key {
  return String.fromCharCode(id >>> 24, (id >>> 16) & 0xff, (id >>> 8) & 0xff, id & 0xff);
}

export function idAtEnd(key: Key): number {
  return Buffer.from(key.slice(-4), 'latin1').readUInt32BE();
}

export function entryKey({ id }: Pick<Entry, 'id'>): Key {
  return keyspacePrefix(entryKeyspace) + idBytes(id);
}

/** Every stored entry, by id. */
export function* readEntries(reader: Reader): Task<Map<number, Bytes>> {
  const stored = yield* readSpan(reader, keyspaceSpan(entryKeyspace));
  return new Map([...stored].map(([key, bytes]) => [idAtEnd(key), bytes]));
}

export function encodeEntry(entry: Entry): Bytes {
  return formatVersion + toUtf8(JSON.stringify(toPlain(entry, new Set())));
}

export function decodeEntry(bytes: Bytes, ownTypes: OwnTypes): Entry {
  if (bytes[0] !== formatVersion) {
    throw new Error(`a catalog entry has the unknown format version ${bytes.charCodeAt(0)}`);
  }
  const text = Buffer.from(bytes.slice(1), 'latin1').toString();
  return JSON.parse(text, (_, item: unknown) => fromPlain(item, ownTypes)) as Entry;
}

export function* readSpan(reader: Reader, span: Span): Task<Map<Key, Bytes>> {
  const found = new Map<Key, Bytes>();
  for (let rest: Span | undefined = span; rest;) {
    const page: Page = yield* reader.scan(rest, entriesPerPage, false);
    page.keys.forEach((key, i) => found.set(key, page.values[i]));
    rest = page.rest;
  }
  return found;
}

/** A column's `missing` and a constant's `value` are SQL values, of the `type` beside them. */
export function isValueField(item: object, name: string): item is { type: SqlType } {
  return (name === 'missing' || name === 'value') && 'type' in item;
}

function toPlain(item: unknown, described: Set<SqlType>): unknown {
  if (typeof item === 'bigint') return { $integer: String(item) };
  if (typeof item !== 'object' || item === null) return item;
  if (Array.isArray(item)) return item.map((each) => toPlain(each, described));
  if ('oid' in item) return typeToPlain(item as SqlType, described);
  // A value's type must be read before it.
  const plain: Record<string, unknown> =
    'type' in item ? { type: toPlain(item.type, described) } : {};
  for (const name in item) {
    const field = (item as Record<string, unknown>)[name];
    if (field === undefined || name === 'type') continue;
    if (isValueField(item, name)) plain[name] = valueToPlain(field as Value, item.type);
    else if (name === 'routine') plain[name] = { $routine: routineKey(field as Routine) };
    else plain[name] = toPlain(field, described);
  }
  return plain;
}

function typeToPlain(type: SqlType, described: Set<SqlType>): unknown {
  const base = type.element ?? type;
  if (!base.fields || described.has(base)) return { $type: type.oid };
  described.add(base);
  return { $type: type.oid, fields: toPlain(base.fields, described) };
}

function valueToPlain(value: Value, type: SqlType): unknown {
  return value === null ? null : { $value: [type.oid, type.send(value).toString('base64')] };
}

interface Tagged {
  readonly $type?: number;
  readonly fields?: readonly Field[];
  readonly $routine?: string;
  readonly $integer?: string;
  readonly $value?: [oid: number, base64: string];
}

function fromPlain(item: unknown, ownTypes: OwnTypes): unknown {
  if (typeof item !== 'object' || item === null) return item;
  const { $type, fields, $routine, $integer, $value } = item as Tagged;
  const typeOf = (oid: number): SqlType =>
    oid >= firstUserId ? ownTypes.get(oid, fields) : known(typeByOid(oid), `type ${oid}`);
  if ($type !== undefined) return typeOf($type);
  if ($routine !== undefined) return known(routineByKey($routine), `function ${$routine}`);
  if ($integer !== undefined) return BigInt($integer);
  if ($value === undefined) return item;
  const [oid, base64] = $value;
  return typeOf(oid).receive(Buffer.from(base64, 'base64'));
}

function known<T>(found: T | undefined, what: string): T {
  if (found === undefined) throw new Error(`the catalog uses ${what}, which this version lacks`);
  return found;
}
