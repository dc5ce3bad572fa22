/**
 * An enum value is a short sort key, not its label. Keys never change, so adding or renaming a label
 * touches no row, and values compare without the catalog. Labels are looked up through the session.
 */
import { SqlError } from '../errors.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { addArrayType, arrayOf } from '../types/registry.ts';
import type { FormatContext, Ordering, SqlType } from '../types/type.ts';
import { decodeUtf8 } from '../types/unicode.ts';

/** An enum's array type has the enum's id plus this. */
const arrayOidOffset = 2 ** 30;

const lowestDigit = 0x20;
const digitLimit = 0x7f;

/** The enum that a type is, or is an array of. */
export function enumIdOf(type: SqlType): number | undefined {
  const base = type.element ?? type;
  return base.category === 'E' ? base.oid : undefined;
}

export function enumIdOfOid(oid: number): number {
  return oid % arrayOidOffset;
}

/** Types are told apart by identity, so each enum has one type object for as long as it exists. */
export class EnumTypes {
  readonly #types = new Map<number, SqlType<string>>();

  /** `oid` is an enum's or its array type's. */
  get(oid: number): SqlType {
    const id = enumIdOfOid(oid);
    let type = this.#types.get(id);
    if (!type) {
      this.#types.set(id, (type = makeEnumType(id)));
      addArrayType(type, id + arrayOidOffset);
    }
    return oid === id ? type : arrayOf(type);
  }

  /** Sets the name that messages use. */
  name(id: number, name: string): void {
    const type = this.get(id);
    const displayName = quoteIdentifier(name);
    Object.assign(type, { name, displayName });
    Object.assign(arrayOf(type), { name: `_${name}`, displayName: `${displayName}[]` });
  }

  forget(id: number): void {
    this.#types.delete(id);
  }
}

function makeEnumType(oid: number): SqlType<string> {
  const input = (label: string, { types }: FormatContext): string => {
    const key = types?.enumKey(oid, label);
    if (key !== undefined) return key;
    throw new SqlError('22P02', `invalid input value for enum ${types?.nameOf(oid)}: "${label}"`);
  };
  const output = (key: string, { types }: FormatContext): string => {
    const label = types?.enumLabel(oid, key);
    if (label !== undefined) return label;
    // Another node has added the label, and used it, while this statement was running.
    throw new SqlError('40001', 'could not serialize access due to a concurrent change of an enum');
  };
  const ordering: Ordering<string> = {
    compare: (left, right) => (left === right ? 0 : left < right ? -1 : 1),
    hashKey: (key) => key,
    encodeKey: (key) => `${key}\0`,
  };
  return {
    oid,
    name: '',
    displayName: '',
    category: 'E',
    preferred: false,
    length: 4,
    input,
    output,
    receive: (bytes, context) => (context ? input(decodeUtf8(bytes), context) : bytes.toString()),
    send: (key, context) => Buffer.from(context ? output(key, context) : key),
    ordering,
  };
}

/** A key that sorts between the two. It never ends in the lowest digit, so there is always room. */
export function keyBetween(low = '', high?: string): string {
  let prefix = '';
  for (let bound = high, i = 0; ; i++) {
    const below = low.charCodeAt(i) || lowestDigit;
    const above = bound?.charCodeAt(i) ?? digitLimit;
    if (above - below > 1) {
      // Most labels are appended, and small steps keep their keys short.
      return prefix + String.fromCharCode(high === undefined ? below + 1 : (below + above) >> 1);
    }
    prefix += String.fromCharCode(below);
    if (above > below) bound = undefined;
  }
}
