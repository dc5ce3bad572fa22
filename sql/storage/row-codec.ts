/**
 * How a row is stored. This is part of the on-disk format.
 *
 * A row is its values in column order, with no header. It ends early if columns were added after
 * it was written. Each value starts with a tag that gives its JavaScript shape, so that a reader
 * can skip it without knowing its type. Numbers are little-endian.
 *
 *   00        NULL, which is also written for a dropped column
 *   01, 02    false, true
 *   03, 04    a signed integer of 2 or 4 bytes
 *   05        a double
 *   06        a 2-byte count of trailing blanks, then the string without them as another value
 *   07        a bigint: a 4-byte length, then decimal digits
 *   08, 09    a Latin-1 or a UTF-8 string: a 4-byte length, then the bytes
 *   0a        anything else: a 4-byte length, then the type's binary wire format
 *   0b        a finite numeric: a 2-byte scale, then its units as another value
 *   0c        what a type packs into a string, as another value
 *   0d        an array: a 4-byte length, then as values the number of dimensions, each one's
 *             length and lower bound, and the elements
 *   10 to 7f  the integers 0 to 111
 *   80 to ff  a Latin-1 string of 0 to 127 bytes, which follow
 *
 * A string is Latin-1 if all its characters allow it, as a `bytea` value's do, and is then read
 * as a plain substring.
 *
 * A row is put together in a shared buffer. Concatenation would give a rope that is several times
 * larger and that pins the query or COPY chunk from which its strings were cut.
 */
import type { Bytes } from '../../engine/bytes.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { largeValueBytes, noteAllocation } from '../memory.ts';
import { type Dimension, SqlArray } from '../types/array-value.ts';
import { Decimal } from '../types/decimal.ts';
import type { Int8 } from '../types/integer.ts';
import type { Row, SqlType, Value } from '../types/type.ts';

const nullTag = 0x00;
const falseTag = 0x01;
const trueTag = 0x02;
const int16Tag = 0x03;
const int32Tag = 0x04;
const doubleTag = 0x05;
const paddedTag = 0x06;
const bigintTag = 0x07;
const latin1Tag = 0x08;
const utf8Tag = 0x09;
const sentTag = 0x0a;
const decimalTag = 0x0b;
const packedTag = 0x0c;
const arrayTag = 0x0d;
const tinyIntegerTag = 0x10;
const shortLatin1Tag = 0x80;

const tinyIntegerMax = shortLatin1Tag - tinyIntegerTag - 1;
const shortLatin1Max = 0xff - shortLatin1Tag;
/** Holds the longest value, and leaves room in a JavaScript string for what the log adds. */
const rowBytesMax = 384 * 2 ** 20;
const sizedHeaderBytes = 5;
/** Room for any value of fixed size, or for the headers of a value that holds another. */
const fixedBytesMax = 9;
const paddingMin = 4;
const paddingMax = 0xffff;
/** Up to here, copying in JavaScript is faster than a call into Node. */
const copyLoopMax = 40;

const beyondLatin1 = /[\u0100-\uffff]/;
const blank = 0x20;
const blanks = Array.from({ length: 256 }, (_, count) => Buffer.alloc(count, blank).toString());

const sharedBuffer = Buffer.allocUnsafeSlow(1 << 16);
/** `sharedBuffer`, except while a larger row is being encoded. */
let buffer = sharedBuffer;
const double = new DataView(new ArrayBuffer(8));

/** What encoding needs to know of a table. */
export interface RowShape {
  readonly columns: readonly { readonly type: SqlType; readonly dropped?: boolean }[];
}

export function encodeRow(table: RowShape, row: Row): Bytes {
  const { columns } = table;
  let end = 0;
  for (let position = 0; position < columns.length; position++) {
    const column = columns[position];
    end = writeValue(column.dropped ? null : row[position], column.type, end);
  }
  const filled = buffer;
  buffer = sharedBuffer;
  if (end >= largeValueBytes) admitRow(end);
  return filled.toString('latin1', 0, end);
}

function admitRow(size: number): void {
  if (size > rowBytesMax) {
    throw new SqlError('54000', `row is too big: size ${size}, maximum size ${rowBytesMax}`);
  }
  noteAllocation(size);
}

function writeValue(value: Value, type: SqlType, at: number): number {
  reserve(at, fixedBytesMax);
  if (typeof value === 'number') return writeNumber(value, at);
  if (typeof value === 'string') return writeString(value, at);
  if (typeof value === 'bigint') return writeText(bigintTag, value.toString(), at);
  if (value !== null && typeof value === 'object') return writeObject(value, type, at);
  buffer[at] = value === null ? nullTag : value ? trueTag : falseTag;
  return at + 1;
}

function writeObject(value: object, type: SqlType, at: number): number {
  if (value instanceof Decimal) {
    writeHeader(decimalTag, value.scale, at);
    return writeValue(value.units, type, at + 3);
  }
  if (type.element && value instanceof SqlArray) return writeArray(value, type.element, at);
  if (!type.packing) return writeSent(type.send(value), at);
  buffer[at] = packedTag;
  return writeValue(type.packing.pack(value), type, at + 1);
}

function writeArray({ dimensions, elements }: SqlArray, element: SqlType, start: number): number {
  let at = writeNumber(dimensions.length, start + sizedHeaderBytes);
  for (const { length, lowerBound } of dimensions) {
    at = writeValue(lowerBound, element, writeValue(length, element, at));
  }
  for (const value of elements) at = writeValue(value, element, at);
  writeHeader(arrayTag, at - start - sizedHeaderBytes, start);
  return at;
}

function reserve(used: number, more: number): void {
  if (used + more <= buffer.length) return;
  const larger = Buffer.allocUnsafeSlow(2 * used + more + fixedBytesMax);
  buffer.copy(larger, 0, 0, used);
  buffer = larger;
}

function writeNumber(value: number, at: number): number {
  if ((value | 0) !== value || Object.is(value, -0)) {
    buffer[at] = doubleTag;
    return buffer.writeDoubleLE(value, at + 1);
  }
  if (value >= 0 && value <= tinyIntegerMax) {
    buffer[at] = tinyIntegerTag + value;
    return at + 1;
  }
  const narrow = (value << 16) >> 16 === value;
  writeHeader(narrow ? int16Tag : int32Tag, value, at);
  return at + (narrow ? 3 : 5);
}

/** Writes a tag and four bytes, of which a caller may keep only the lower two. */
function writeHeader(tag: number, value: number, at: number): void {
  buffer[at] = tag;
  buffer[at + 1] = value;
  buffer[at + 2] = value >> 8;
  buffer[at + 3] = value >> 16;
  buffer[at + 4] = value >> 24;
}

function writeString(value: string, start: number): number {
  let at = start;
  let length = value.length;
  const padding = countPadding(value);
  if (padding >= paddingMin) {
    writeHeader(paddedTag, padding, at);
    at += 3;
    length -= padding;
  }
  if (length <= shortLatin1Max && copyLatin1(value, length, at + 1)) {
    buffer[at] = shortLatin1Tag + length;
    return at + 1 + length;
  }
  return writeText(beyondLatin1.test(value) ? utf8Tag : latin1Tag, value.slice(0, length), at);
}

function countPadding(value: string): number {
  const { length } = value;
  if (length < paddingMin || value.charCodeAt(length - 1) !== blank) return 0;
  if (length < blanks.length && value === blanks[length]) return length;
  const limit = Math.min(length, paddingMax);
  let count = 1;
  while (count < limit && value.charCodeAt(length - 1 - count) === blank) count++;
  return count;
}

/** Copies the start of `value` and tells whether each character fitted in a byte. */
function copyLatin1(value: string, length: number, at: number): boolean {
  reserve(at, length);
  const target = buffer;
  if (length > copyLoopMax) {
    target.write(value, at, length, 'latin1');
    return !beyondLatin1.test(value);
  }
  let seen = 0;
  for (let i = 0; i < length; i++) {
    const code = value.charCodeAt(i);
    target[at + i] = code;
    seen |= code;
  }
  return seen <= 0xff;
}

function writeText(tag: number, text: string, at: number): number {
  const encoding = tag === utf8Tag ? 'utf8' : 'latin1';
  const size = Buffer.byteLength(text, encoding);
  reserve(at, sizedHeaderBytes + size);
  writeHeader(tag, size, at);
  buffer.write(text, at + sizedHeaderBytes, size, encoding);
  return at + sizedHeaderBytes + size;
}

function writeSent(sent: Buffer, at: number): number {
  reserve(at, sizedHeaderBytes + sent.length);
  writeHeader(sentTag, sent.length, at);
  buffer.set(sent, at + sizedHeaderBytes);
  return at + sizedHeaderBytes + sent.length;
}

/** Where the value that `readValue` gave last ends, which saves reading its header twice. */
let valueEnd = 0;

/**
 * Decodes the columns at `positions`, which must ascend, into a row at `indexes`. Other columns are
 * skipped, not decoded.
 */
export function rowFiller(
  table: TableDescriptor,
  positions: readonly number[],
  indexes: readonly number[] = positions.map((_, index) => index),
): (bytes: Bytes, row: Row) => void {
  const types = positions.map((position) => table.columns[position].type);
  const missing = positions.map((position) => table.columns[position].missing);
  const gaps = positions.map((position, n) => position - (positions[n - 1] ?? -1) - 1);
  return (bytes, row) => {
    const size = bytes.length;
    if (size >= largeValueBytes) noteAllocation(size);
    let at = 0;
    for (let n = 0; n < gaps.length; n++) {
      for (let gap = gaps[n]; gap > 0 && at < size; gap--) at = skipValue(bytes, at);
      if (at < size) {
        row[indexes[n]] = readValue(bytes, at, types[n]);
        at = valueEnd;
      } else row[indexes[n]] = missing[n];
    }
  };
}

/**
 * Has the processor fetch rows that are about to be decoded. These loads do not wait for each other,
 * as those of decoding would.
 */
export function prefetchRows(rows: readonly Bytes[], from: number, to: number): void {
  let sum = 0;
  for (let at = from; at < to; at++) sum += rows[at].length;
  // Any store keeps the loads from being optimised away.
  valueEnd = sum;
}

/** Gives full-width rows, with NULL for dropped columns and for any that `wanted` leaves out. */
export function wholeRowDecoder(
  table: TableDescriptor,
  wanted?: ReadonlySet<number>,
): (bytes: Bytes) => Row {
  const { columns } = table;
  const isRead = columns.map((column, at) => !column.dropped && (wanted?.has(at) ?? true));
  const last = isRead.lastIndexOf(true);
  const absent: Row = columns.map((column, at) => (isRead[at] ? column.missing : null));
  return (bytes) => {
    if (bytes.length >= largeValueBytes) noteAllocation(bytes.length);
    const row = absent.slice();
    for (let position = 0, at = 0; position <= last && at < bytes.length; position++) {
      if (isRead[position]) row[position] = readValue(bytes, at, columns[position].type);
      at = isRead[position] ? valueEnd : skipValue(bytes, at);
    }
    return row;
  };
}

/** Decodes rows of one shape that were joined end to end. */
export function decodeRows({ columns }: RowShape, bytes: Bytes): Row[] {
  const rows: Row[] = [];
  for (let at = 0; at < bytes.length;) {
    const row: Row = [];
    for (const { type } of columns) {
      row.push(readValue(bytes, at, type));
      at = valueEnd;
    }
    rows.push(row);
  }
  return rows;
}

function skipValue(bytes: Bytes, at: number): number {
  const tag = bytes.charCodeAt(at);
  if (tag >= shortLatin1Tag) return at + 1 + tag - shortLatin1Tag;
  if (tag >= tinyIntegerTag || tag <= trueTag) return at + 1;
  if (tag === int16Tag) return at + 3;
  if (tag === int32Tag) return at + 5;
  if (tag === doubleTag) return at + 9;
  if (tag === paddedTag || tag === decimalTag) return skipValue(bytes, at + 3);
  if (tag === packedTag) return skipValue(bytes, at + 1);
  return at + sizedHeaderBytes + readInt32(bytes, at + 1);
}

/** Small enough to be inlined, so it holds only the commonest cases. */
function readValue(bytes: Bytes, at: number, type: SqlType): Value {
  const tag = bytes.charCodeAt(at);
  if (tag >= shortLatin1Tag) return bytes.slice(at + 1, (valueEnd = at + 1 + tag - shortLatin1Tag));
  if (tag >= tinyIntegerTag) {
    valueEnd = at + 1;
    return tag - tinyIntegerTag;
  }
  if (tag === int16Tag || tag === int32Tag) {
    const low = readUint16(bytes, at + 1);
    valueEnd = at + (tag === int16Tag ? 3 : 5);
    return tag === int16Tag ? (low << 16) >> 16 : low | (readUint16(bytes, at + 3) << 16);
  }
  const value = readOther(tag, bytes, at, type);
  valueEnd = skipValue(bytes, at);
  return value;
}

function readOther(tag: number, bytes: Bytes, at: number, type: SqlType): Value {
  switch (tag) {
    case nullTag:
      return null;
    case falseTag:
      return false;
    case trueTag:
      return true;
    case doubleTag:
      double.setInt32(0, readInt32(bytes, at + 1), true);
      double.setInt32(4, readInt32(bytes, at + 5), true);
      return double.getFloat64(0, true);
    case paddedTag: {
      const count = readUint16(bytes, at + 1);
      const padding = count < blanks.length ? blanks[count] : ' '.repeat(count);
      return (readValue(bytes, at + 3, type) as string) + padding;
    }
    case decimalTag:
      return new Decimal(readValue(bytes, at + 3, type) as Int8, readUint16(bytes, at + 1));
    case packedTag:
      return type.packing?.unpack(readValue(bytes, at + 1, type) as string) as Value;
    case arrayTag:
      return readArray(bytes, at, type.element as SqlType);
    default:
      return readSized(tag, bytes.slice(at + sizedHeaderBytes, skipValue(bytes, at)), type);
  }
}

function readArray(bytes: Bytes, start: number, element: SqlType): SqlArray {
  const end = skipValue(bytes, start);
  let at = start + sizedHeaderBytes;
  const dimensions: Dimension[] = [];
  for (let left = bytes.charCodeAt(at++) - tinyIntegerTag; left > 0; left--) {
    const length = readValue(bytes, at, element) as number;
    dimensions.push({ length, lowerBound: readValue(bytes, valueEnd, element) as number });
    at = valueEnd;
  }
  const elements: Value[] = [];
  for (; at < end; at = valueEnd) elements.push(readValue(bytes, at, element));
  return new SqlArray(elements, dimensions);
}

function readSized(tag: number, payload: Bytes, type: SqlType): Value {
  if (tag === latin1Tag) return payload;
  if (tag === bigintTag) return BigInt(payload);
  const size = payload.length;
  const copy = size <= sharedBuffer.length ? sharedBuffer : Buffer.allocUnsafeSlow(size);
  copy.write(payload, 0, size, 'latin1');
  if (tag === utf8Tag) return copy.toString('utf8', 0, size);
  if (tag === sentTag) return type.receive(copy.subarray(0, size));
  throw new Error(`stored row has the unknown tag ${tag}`);
}

function readUint16(bytes: Bytes, at: number): number {
  return bytes.charCodeAt(at) | (bytes.charCodeAt(at + 1) << 8);
}

function readInt32(bytes: Bytes, at: number): number {
  return readUint16(bytes, at) | (readUint16(bytes, at + 2) << 16);
}
