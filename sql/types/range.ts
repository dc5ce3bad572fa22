/** The six built-in range types. */
import { SqlError } from '../errors.ts';
import { checkDate, dateType } from './date.ts';
import { exactly, expectAtLeast } from './errors.ts';
import { doubled, replaceCharacters } from './escaping.ts';
import {
  addExactly,
  checkInt4,
  checkInt8,
  type Int8,
  int4Type,
  int8Type,
  sendInt4,
} from './integer.ts';
import { numericType } from './numeric.ts';
import { orderingByKey } from './ordering.ts';
import { trimSpace } from './scanning.ts';
import { timestampType, timestamptzType } from './timestamp.ts';
import type { FormatContext, Ordering, SqlType, Value } from './type.ts';

/**
 * A place between the values of the subtype: just below `value` or just above it. With a NULL value it
 * is below or above them all. So every question about ranges is a comparison of edges.
 */
export interface Edge {
  readonly value: Value;
  readonly isAbove: boolean;
}

/** What lies between two edges, the first of them lower. The empty range has none. */
export type Range = Edges | readonly [];
export type Edges = readonly [lower: Edge, upper: Edge];

export function isFilled(range: Range): range is Edges {
  return range.length > 0;
}

export interface RangeType extends SqlType<Range> {
  readonly subtype: SqlType;
  compareEdges(left: Edge, right: Edge): number;
  /** Empty if the edges meet. */
  between(lower: Edge, upper: Edge): Range;
  /** `brackets` is as in `[)`. */
  fromBounds(lower: Value, upper: Value, brackets: string): Range;
}

export function bracketsOf([lower, upper]: Edges): string {
  return (
    (lower.value === null || lower.isAbove ? '(' : '[') +
    (upper.value !== null && upper.isAbove ? ']' : ')')
  );
}

const boundPattern = String.raw`((?:[^,)\]"\\]|\\.|"(?:[^"\\]|\\.)*")*)`;
const literalPattern = new RegExp(String.raw`^([[(])${boundPattern},${boundPattern}([\])])$`, 's');
/** Longer than any two bounds can be. It keeps the pattern's use of the stack small. */
const literalLengthMax = 2 ** 19;

function unquoted(bound: string): string {
  return bound.replaceAll(
    /\\(.)|"((?:[^"\\]|\\.|"")*)"/gs,
    (_, escaped?: string, inside = '') =>
      escaped ?? (inside as string).replaceAll(/[\\"](.)/gs, '$1'),
  );
}

function quoted(text: string): string {
  return /["\\()[\],\s]/.test(text) ? `"${replaceCharacters(text, /["\\]/g, doubled)}"` : text;
}

/** The first byte of the binary format. */
const flags = { empty: 1, lowerIncluded: 2, upperIncluded: 4, noLower: 8, noUpper: 16 };

function send(subtype: SqlType, range: Range): Buffer {
  if (range.length === 0) return Buffer.of(flags.empty);
  const [opening, closing] = bracketsOf(range);
  const flag =
    (range[0].value === null ? flags.noLower : opening === '[' ? flags.lowerIncluded : 0) |
    (range[1].value === null ? flags.noUpper : closing === ']' ? flags.upperIncluded : 0);
  const bounds = range.flatMap(({ value }) => (value === null ? [] : [subtype.send(value)]));
  return Buffer.concat([Buffer.of(flag), ...bounds.flatMap((one) => [sendInt4(one.length), one])]);
}

function receive(type: RangeType, bytes: Buffer): Range {
  expectAtLeast(bytes, 1);
  const [flag] = bytes;
  let at = 1;
  const [lower, upper] = [flags.noLower, flags.noUpper].map((absent) => {
    if (flag & (absent | flags.empty)) return null;
    expectAtLeast(bytes, at + 4);
    const start = at + 4;
    expectAtLeast(bytes, (at = start + bytes.readUInt32BE(at)));
    return type.subtype.receive(bytes.subarray(start, at));
  });
  exactly(bytes, at);
  const brackets =
    (flag & flags.lowerIncluded ? '[' : '(') + (flag & flags.upperIncluded ? ']' : ')');
  return flag & flags.empty ? [] : type.fromBounds(lower, upper, brackets);
}

function parse(type: RangeType, text: string, context: FormatContext): Range {
  const bare = trimSpace(text);
  if (bare.toLowerCase() === 'empty') return [];
  const parts = bare.length <= literalLengthMax && literalPattern.exec(bare);
  if (!parts) throw new SqlError('22P02', `malformed range literal: "${text}"`);
  const [lower, upper] = [parts[2], parts[3]].map((bound) =>
    bound === '' ? null : type.subtype.input(unquoted(bound), context),
  );
  return type.fromBounds(lower, upper, parts[1] + parts[4]);
}

/** With `check`, the subtype counts in steps of one, and ranges are kept in the form `[)`. */
function rangeType(
  name: string,
  oid: number,
  subtype: SqlType,
  check?: (value: Int8) => Int8,
): RangeType {
  const { compare, encodeKey } = subtype.ordering as Ordering;
  const rankOf = ({ value, isAbove }: Edge): number => (value !== null ? 1 : isAbove ? 2 : 0);
  const edgeKey = (edge: Edge): string =>
    `${rankOf(edge)}${edge.value === null ? '' : encodeKey(edge.value) + Number(edge.isAbove)}`;
  const canonical = (edge: Edge): Edge =>
    check && edge.isAbove && edge.value !== null && Number.isFinite(Number(edge.value))
      ? { value: check(addExactly(edge.value as Int8, 1)), isAbove: false }
      : edge;
  const type: RangeType = {
    oid,
    name,
    displayName: name,
    category: 'R',
    preferred: false,
    length: -1,
    subtype,
    compareEdges: (left, right) =>
      left.value === null || right.value === null
        ? rankOf(left) - rankOf(right)
        : compare(left.value, right.value) || Number(left.isAbove) - Number(right.isAbove),
    between: (lower, upper) => (type.compareEdges(lower, upper) < 0 ? [lower, upper] : []),
    fromBounds(lower, upper, [opening, closing]) {
      if (lower !== null && upper !== null && compare(lower, upper) > 0) {
        const message = 'range lower bound must be less than or equal to range upper bound';
        throw new SqlError('22000', message);
      }
      const range = type.between(
        { value: lower, isAbove: lower !== null && opening === '(' },
        { value: upper, isAbove: upper === null || closing === ']' },
      );
      return range.length === 0 ? range : type.between(canonical(range[0]), canonical(range[1]));
    },
    input: (text, context) => parse(type, text, context),
    output(range, context) {
      if (range.length === 0) return 'empty';
      const [opening, closing] = bracketsOf(range);
      const bounds = range.map(({ value }) =>
        value === null ? '' : quoted(subtype.output(value, context)),
      );
      return opening + bounds.join(',') + closing;
    },
    receive: (bytes) => receive(type, bytes),
    send: (range) => send(subtype, range),
    ordering: orderingByKey((range: Range) => range.map(edgeKey).join('') || '\0'),
  };
  return type;
}

export const rangeTypes: readonly RangeType[] = [
  rangeType('int4range', 3904, int4Type, checkInt4),
  rangeType('numrange', 3906, numericType),
  rangeType('tsrange', 3908, timestampType),
  rangeType('tstzrange', 3910, timestamptzType),
  rangeType('daterange', 3912, dateType, (days) => checkDate(days as number)),
  rangeType('int8range', 3926, int8Type, checkInt8),
];

export function isRangeType(type: SqlType): type is RangeType {
  return 'subtype' in type;
}
