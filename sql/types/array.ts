import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { parseArrayLiteral } from './array-input.ts';
import {
  checkDimensionCount,
  checkElementCount,
  type Dimension,
  elementBytes,
  elementCount,
  mapElements,
  SqlArray,
} from './array-value.ts';
import { exactly, expectAtLeast } from './errors.ts';
import { replaceCharacters } from './escaping.ts';
import { encodeInteger } from './integer.ts';
import { compareNullsLast, encodeNullsLast } from './ordering.ts';
import type { FormatContext, Modifier, Ordering, SqlType, Value } from './type.ts';

function quoteElement(text: string, delimiter: string): string {
  if (!/^$|^null$|[{}"\\ \t-\r]/i.test(text) && !text.includes(delimiter)) return text;
  return `"${replaceCharacters(text, /["\\]/g, (character) => `\\${character}`)}"`;
}

function output(array: SqlArray, element: SqlType, context: FormatContext): string {
  const { delimiter = ',' } = element;
  const body = array.nest(
    (value) => (value === null ? 'NULL' : quoteElement(element.output(value, context), delimiter)),
    (items) => `{${items.join(delimiter)}}`,
  );
  const plain = array.dimensions.every(({ lowerBound }) => lowerBound === 1);
  return plain ? body : `${array.formatBounds()}=${body}`;
}

/** Dimension count, NULL flag, element type, each length and lower bound, then sized elements. */
function receive(bytes: Buffer, element: SqlType, context?: FormatContext): SqlArray {
  let at = 0;
  const next = (): number => {
    expectAtLeast(bytes, (at += 4));
    return bytes.readInt32BE(at - 4);
  };
  const count = next();
  if (count < 0) throw new SqlError('22P03', `invalid number of dimensions: ${count}`);
  checkDimensionCount(count);
  if (next() >>> 1 !== 0) throw new SqlError('22P03', 'invalid array flags');
  const oid = next() >>> 0;
  if (oid !== element.oid) {
    throw new SqlError(
      '42804',
      `binary data has array element type ${oid} instead of expected ${element.oid} (${element.displayName})`,
    );
  }
  const dimensions: Dimension[] = [];
  while (dimensions.length < count) dimensions.push({ length: next() >>> 0, lowerBound: next() });
  const total = elementCount(dimensions);
  checkElementCount(total);
  const elements: Value[] = [];
  while (elements.length < total) {
    const length = next();
    if (length < -1 || at + length > bytes.length) {
      throw new SqlError('22P03', 'insufficient data left in message');
    }
    noteAllocation(elementBytes);
    elements.push(length < 0 ? null : element.receive(bytes.subarray(at, (at += length)), context));
  }
  exactly(bytes, at);
  return new SqlArray(elements, dimensions);
}

function send(
  { dimensions, elements }: SqlArray,
  element: SqlType,
  context?: FormatContext,
): Buffer {
  const parts = mapElements(elements, (value) =>
    value === null ? null : element.send(value, context),
  );
  const header = [dimensions.length, Number(parts.includes(null)), element.oid | 0];
  for (const { length, lowerBound } of dimensions) header.push(length, lowerBound);
  const size = parts.reduce((sum, part) => sum + 4 + (part?.length ?? 0), 4 * header.length);
  const bytes = Buffer.allocUnsafe(size);
  let at = 0;
  for (const field of header) at = bytes.writeInt32BE(field, at);
  for (const part of parts) {
    at = bytes.writeInt32BE(part?.length ?? -1, at);
    if (part) at += part.copy(bytes, at);
  }
  return bytes;
}

/** What tells apart two arrays with the same elements, most significant first. */
function shapeKey({ dimensions }: SqlArray): string {
  const lengths = dimensions.map(({ length }) => length);
  const lowerBounds = dimensions.map(({ lowerBound }) => lowerBound);
  return [dimensions.length, ...lengths, ...lowerBounds].map(encodeInteger).join('');
}

/** Element by element with NULL last, then the shorter first, then by shape. */
function arrayOrdering(element: Ordering): Ordering<SqlArray> {
  const encodeKey = (array: SqlArray): string => {
    const parts = mapElements(array.elements, (value) => encodeNullsLast(element, value));
    return `${parts.join('')}\0${shapeKey(array)}`;
  };
  return {
    compare(left, right) {
      const shared = Math.min(left.elements.length, right.elements.length);
      for (let i = 0; i < shared; i++) {
        const order = compareNullsLast(element, left.elements[i], right.elements[i]);
        if (order !== 0) return order;
      }
      const longer = left.elements.length - right.elements.length;
      if (longer !== 0) return longer;
      const [a, b] = [shapeKey(left), shapeKey(right)];
      return a === b ? 0 : a < b ? -1 : 1;
    },
    hashKey: encodeKey,
    encodeKey,
  };
}

function arrayModifier(element: Modifier): Modifier<SqlArray> {
  return {
    parse: (parts) => element.parse(parts),
    format: (modifier) => `${element.format(modifier)}[]`,
    apply: (array, modifier, explicit) =>
      array.map((value) => element.apply(value, modifier, explicit)),
  };
}

export function makeArrayType(element: SqlType, oid: number): SqlType<SqlArray> {
  return {
    oid,
    name: `_${element.name}`,
    displayName: `${element.displayName}[]`,
    category: element.category === 'P' ? 'P' : 'A',
    preferred: false,
    length: -1,
    element,
    input: (text, context) =>
      parseArrayLiteral(text, element.delimiter).map((item) =>
        element.input(item as string, context),
      ),
    output: (array, context) => output(array, element, context),
    receive: (bytes, context) => receive(bytes, element, context),
    send: (array, context) => send(array, element, context),
    ordering: element.ordering && arrayOrdering(element.ordering),
    modifier: element.modifier && arrayModifier(element.modifier),
  };
}
