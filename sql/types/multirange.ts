/** The six built-in multirange types. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { checkElementCount, elementBytes, mapElements } from './array-value.ts';
import { exactly, expectAtLeast } from './errors.ts';
import { sendInt4 } from './integer.ts';
import { orderingByKey } from './ordering.ts';
import { type Edges, isFilled, type Range, type RangeType, rangeTypes } from './range.ts';
import { isSpace } from './scanning.ts';
import type { FormatContext, Ordering, SqlType } from './type.ts';

/** Ascending, with a gap between each range and the next. */
export type Multirange = readonly Edges[];

export interface MultirangeType extends SqlType<Multirange> {
  readonly rangeType: RangeType;
  readonly arrayOid: number;
}

export function unite({ compareEdges: order }: RangeType, ranges: readonly Range[]): Multirange {
  checkElementCount(ranges.length);
  noteAllocation(elementBytes * ranges.length);
  const united: Edges[] = [];
  for (const range of ranges.filter(isFilled).toSorted((one, other) => order(one[0], other[0]))) {
    const last = united.at(-1);
    if (!last || order(last[1], range[0]) < 0) united.push(range);
    else if (order(last[1], range[1]) <= 0) united[united.length - 1] = [last[0], range[1]];
  }
  return united;
}

function parse(type: RangeType, text: string, context: FormatContext): Multirange {
  let at = 0;
  const fail = (): never => {
    throw new SqlError('22P02', `malformed multirange literal: "${text}"`);
  };
  const take = (wanted: string): boolean => {
    while (isSpace(text.charCodeAt(at))) at++;
    if (text.slice(at, at + wanted.length).toLowerCase() !== wanted) return false;
    at += wanted.length;
    return true;
  };
  const range = (): Range => {
    if (take('empty')) return [];
    const start = at;
    if (!take('[') && !take('(')) fail();
    for (let isQuoted = false; isQuoted || (text[at] !== ']' && text[at] !== ')'); at++) {
      if (at >= text.length) fail();
      if (text[at] === '\\') at++;
      else if (text[at] === '"') isQuoted = !isQuoted;
    }
    noteAllocation(4 * elementBytes);
    return type.input(text.slice(start, ++at), context);
  };
  const ranges: Range[] = [];
  if (!take('{')) fail();
  if (!take('}')) {
    do ranges.push(range());
    while (take(','));
    if (!take('}')) fail();
  }
  return take('') && at === text.length ? unite(type, ranges) : fail();
}

/** The count, then each range with its length. */
function receive(type: RangeType, bytes: Buffer): Multirange {
  expectAtLeast(bytes, 4);
  const ranges: Range[] = [];
  let at = 4;
  while (ranges.length < bytes.readUInt32BE()) {
    const start = at + 4;
    expectAtLeast(bytes, start);
    expectAtLeast(bytes, (at = start + bytes.readUInt32BE(at)));
    noteAllocation(4 * elementBytes);
    ranges.push(type.receive(bytes.subarray(start, at)));
  }
  exactly(bytes, at);
  return unite(type, ranges);
}

/** Of each type and of its array, in the order of `rangeTypes`. */
const oids = [
  [4451, 6150],
  [4532, 6151],
  [4533, 6152],
  [4534, 6153],
  [4535, 6155],
  [4536, 6157],
];

export const multirangeTypes = rangeTypes.map((rangeType, at): MultirangeType => {
  const name = rangeType.name.replace('range', 'multirange');
  const { encodeKey } = rangeType.ordering as Ordering<Range>;
  return {
    oid: oids[at][0],
    arrayOid: oids[at][1],
    name,
    displayName: name,
    category: 'R',
    preferred: false,
    length: -1,
    rangeType,
    input: (text, context) => parse(rangeType, text, context),
    output: (ranges, context) =>
      `{${mapElements(ranges, (range) => rangeType.output(range, context)).join()}}`,
    receive: (bytes) => receive(rangeType, bytes),
    send(ranges) {
      const parts = mapElements(ranges, (range) => rangeType.send(range));
      return Buffer.concat([
        sendInt4(parts.length),
        ...parts.flatMap((part) => [sendInt4(part.length), part]),
      ]);
    },
    ordering: orderingByKey((ranges: Multirange) => `${mapElements(ranges, encodeKey).join('')}\0`),
  };
});

export function isMultirangeType(type: SqlType): type is MultirangeType {
  return 'rangeType' in type;
}

/** The smallest range that holds them all. */
export function spanOf(ranges: Multirange): Range {
  return ranges.length === 0 ? [] : [ranges[0][0], ranges[ranges.length - 1][1]];
}
