/** Reads stored keys back, as far as their types' key encodings keep the values. */
import type { Key } from '../../engine/bytes.ts';
import type { IndexDescriptor, IndexKey, TableDescriptor } from '../catalog/descriptors.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { encodeKeyPart, notNull } from '../storage/keys.ts';
import { boolType, uuidType } from '../types/builtin.ts';
import { complement, encodeInteger, narrow } from '../types/integer.ts';
import type { FormatContext, SqlType, Value } from '../types/type.ts';

/** `(a, b)=(1, x)`. From the first part that cannot be read back, the bytes are in hexadecimal. */
export function readableKey(
  parts: Key,
  table: TableDescriptor | undefined,
  index: IndexDescriptor | undefined,
  format: FormatContext,
): string {
  if (parts === '') return '';
  if (!table || !index) return hexadecimal(parts);
  const shown: string[] = [];
  let rest = parts;
  for (const key of index.keys) {
    if (rest === '') break;
    const value = readPart(rest, key);
    if (value === undefined) {
      shown.push(hexadecimal(rest));
      break;
    }
    shown.push(value === null ? 'null' : key.expression.type.output(value, format));
    rest = rest.slice(encodeKeyPart(value, key).length);
  }
  const names = index.keys.slice(0, shown.length).map(({ expression }) =>
    // Printing an expression takes a session, and the status page has none.
    expression.kind === 'column' ? quoteIdentifier(table.columns[expression.id].name) : 'expr',
  );
  return `(${names.join(', ')})=(${shown.join(', ')})`;
}

/** A reading counts only if it encodes to the same bytes. */
function readPart(bytes: Key, key: IndexKey): Value | undefined {
  const body = key.descending ? complement(bytes.slice(1)) : bytes.slice(1);
  const value = bytes.startsWith(notNull) ? readValue(body, key.expression.type) : null;
  return value !== undefined && bytes.startsWith(encodeKeyPart(value, key)) ? value : undefined;
}

function readValue(bytes: Key, type: SqlType): Value | undefined {
  if (type.ordering?.encodeKey === encodeInteger) return readInteger(bytes);
  if (type.category === 'S') return Buffer.from(bytes.split('\0', 1)[0], 'latin1').toString();
  if (type === uuidType) return type.receive(Buffer.from(bytes.slice(0, 16), 'latin1'));
  if (type === boolType) return bytes[0] === boolType.ordering?.encodeKey(true);
  return undefined;
}

function readInteger(bytes: Key): Value {
  const first = bytes.charCodeAt(0);
  if (first >= 0x10 && first < 0xf0) return first - 0x10;
  const negative = first < 0x10;
  const digits = bytes.slice(1, 1 + (negative ? 0x10 - first : first - 0xef));
  const hex = Buffer.from(negative ? complement(digits) : digits, 'latin1').toString('hex');
  return narrow(BigInt(`0x0${hex}`) * (negative ? -1n : 1n));
}

function hexadecimal(bytes: Key): string {
  return `\\x${Buffer.from(bytes, 'latin1').toString('hex')}`;
}
