import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { exactly, invalidParameter } from './errors.ts';
import { lengthWithoutTrailing } from './scanning.ts';
import type { Modifier, Ordering, SqlType } from './type.ts';
import { characterCount, characterOffset, compareText, decodeUtf8, toUtf8 } from './unicode.ts';

/** Text holds no zero byte, so one ends its key. */
export const textOrdering: Ordering<string> = {
  compare: compareText,
  hashKey: (value) => value,
  encodeKey: (value) => `${toUtf8(value)}\0`,
};

export function trimPadding(value: string): string {
  return value.slice(0, lengthWithoutTrailing(value, 32));
}

export const textFormats = {
  input: (text: string): string => text,
  output: (value: string): string => value,
  receive: decodeUtf8,
  send: (value: string): Buffer => Buffer.from(value),
};

const declaredLengthMax = 10485760;
/** PostgreSQL adds the size of a length header to the declared length. */
const header = 4;

function lengthModifier(name: string, displayName: string, pads: boolean): Modifier<string> {
  const format = (modifier: number): string => `${displayName}(${modifier - header})`;
  // Short values are mostly the same few, such as '' in a filler column.
  let last = { value: '', modifier: header, padded: '' };
  return {
    parse(parts) {
      if (parts.length !== 1) throw invalidParameter('invalid type modifier');
      if (parts[0] < 1) throw invalidParameter(`length for type ${name} must be at least 1`);
      if (parts[0] > declaredLengthMax) {
        throw invalidParameter(`length for type ${name} cannot exceed ${declaredLengthMax}`);
      }
      return parts[0] + header;
    },
    format,
    apply(value, modifier, explicit) {
      const length = modifier - header;
      if (!pads && value.length <= length) return value;
      if (value === last.value && modifier === last.modifier) return last.padded;
      const missing = length - characterCount(value);
      if (missing === 0 || (missing > 0 && !pads)) return value;
      if (missing > 0) {
        last = { value, modifier, padded: value + ' '.repeat(missing) };
        return last.padded;
      }
      const end = characterOffset(value, length);
      if (explicit || lengthWithoutTrailing(value, 32) <= end) return value.slice(0, end);
      throw new SqlError('22001', `value too long for type ${format(modifier)}`);
    },
  };
}

export const textType: SqlType<string> = {
  oid: 25,
  name: 'text',
  displayName: 'text',
  category: 'S',
  preferred: true,
  length: -1,
  ...textFormats,
  ordering: textOrdering,
};

export const varcharType: SqlType<string> = {
  ...textType,
  oid: 1043,
  name: 'varchar',
  displayName: 'character varying',
  preferred: false,
  modifier: lengthModifier('varchar', 'character varying', false),
};

/** Most values differ in a character that cannot be padding, and then nothing needs trimming. */
function comparePadded(left: string, right: string): number {
  const shared = Math.min(left.length, right.length, 16);
  for (let at = 0; at < shared; at++) {
    const one = left.charCodeAt(at);
    const other = right.charCodeAt(at);
    if (one === other) continue;
    if (one > 32 && other > 32 && one < 0xd800) return one - other;
    break;
  }
  return compareText(trimPadding(left), trimPadding(right));
}

/** Values keep their padding, and comparisons ignore it. */
export const bpcharType: SqlType<string> = {
  ...textType,
  oid: 1042,
  name: 'bpchar',
  displayName: 'character',
  preferred: false,
  ordering: {
    compare: comparePadded,
    hashKey: trimPadding,
    encodeKey: (value) => textOrdering.encodeKey(trimPadding(value)),
  },
  modifier: lengthModifier('char', 'character', true),
};

const nameBytesMax = 63;

/** Cuts a name to its limit in bytes, between characters. */
export function truncateName(text: string): string {
  if (text.length * 3 <= nameBytesMax) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(nameBytesMax)).read);
}

export const nameType: SqlType<string> = {
  ...textType,
  oid: 19,
  name: 'name',
  displayName: 'name',
  preferred: false,
  length: 64,
  input: truncateName,
  receive(bytes) {
    if (bytes.length <= nameBytesMax) return decodeUtf8(bytes);
    throw new SqlError('42622', 'identifier too long', {
      detail: 'Identifier must be less than 64 characters.',
    });
  },
};

export function charOfByte(byte: number): Bytes {
  return byte === 0 ? '' : String.fromCharCode(byte & 255);
}

/** One byte; zero is the empty string. */
export const charType: SqlType<Bytes> = {
  oid: 18,
  name: 'char',
  displayName: '"char"',
  category: 'Z',
  preferred: false,
  length: 1,
  input: (text) =>
    /^\\[0-3][0-7]{2}$/.test(text)
      ? charOfByte(parseInt(text.slice(1), 8))
      : toUtf8(text).slice(0, 1),
  output: (value) => (value < '\x80' ? value : `\\${value.charCodeAt(0).toString(8)}`),
  receive: (bytes) => charOfByte(exactly(bytes, 1)[0]),
  send: (value) => Buffer.from(value || '\0', 'latin1'),
  ordering: { ...textOrdering, encodeKey: (value) => value || '\0' },
};
