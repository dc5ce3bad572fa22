/** The text and binary formats of the seven geometric types. None of them has an order. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { checkElementCount, elementBytes, mapElements } from './array-value.ts';
import { checkLength, exactly, expectAtLeast, invalidInput } from './errors.ts';
import { float8Type } from './float.ts';
import { sendInt4 } from './integer.ts';
import {
  type Box,
  boxAround,
  type Circle,
  isNear,
  isSamePoint,
  type Line,
  lineThrough,
  type Path,
  type Point,
  type Polygon,
  type Segment,
} from './plane.ts';
import { isSpace } from './scanning.ts';
import type { FormatContext, SqlType, Value } from './type.ts';

const numberPattern = /[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)/iy;

class ShapeReader {
  readonly #text: string;
  readonly #typeName: string;
  readonly #context: FormatContext;
  #at = 0;

  constructor(text: string, typeName: string, context: FormatContext) {
    this.#text = text;
    this.#typeName = typeName;
    this.#context = context;
  }

  fail(): never {
    throw invalidInput(this.#typeName, this.#text);
  }

  /** Skips white space. */
  peek(): string | undefined {
    while (isSpace(this.#text.charCodeAt(this.#at))) this.#at++;
    return this.#text[this.#at];
  }

  take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.#at++;
    return true;
  }

  expect(...choices: string[]): void {
    if (!choices.some((character) => this.take(character))) this.fail();
  }

  /** Takes a parenthesis that opens more than one point: it is doubled or, if allowed, the only one. */
  takeOuter(mayBeAlone: boolean): boolean {
    const start = this.#at;
    if (!this.take('(')) return false;
    if (this.peek() === '(' || (mayBeAlone && !this.#text.includes('(', this.#at))) return true;
    this.#at = start;
    return false;
  }

  number(): number {
    this.peek();
    numberPattern.lastIndex = this.#at;
    const [digits] = numberPattern.exec(this.#text) ?? this.fail();
    this.#at += digits.length;
    return float8Type.input(digits, this.#context);
  }

  point(): Point {
    const isEnclosed = this.take('(');
    const x = this.number();
    this.expect(',');
    const y = this.number();
    if (isEnclosed) this.expect(')');
    return [x, y];
  }

  /** Without a `count`, as many as there are. Square brackets mark a path as open. */
  points(mayBeOpen: boolean, count?: number): Path {
    const isClosed = !(mayBeOpen && this.take('['));
    const isEnclosed = !isClosed || this.takeOuter(true);
    const points: Point[] = [];
    let hasComma;
    do {
      checkElementCount(points.push(this.point()));
      noteAllocation(elementBytes);
      hasComma = this.take(',');
    } while (count ? points.length < count : hasComma);
    if (isEnclosed) this.expect(')', isClosed ? ')' : ']');
    return { points, isClosed };
  }
}

function printPoints(points: readonly Point[], context: FormatContext): string {
  let length = 0;
  return mapElements(points, (point) => {
    const text = `(${printNumbers(point, context)})`;
    checkLength((length += text.length));
    return text;
  }).join(',');
}

function printNumbers(numbers: readonly number[], context: FormatContext): string {
  return numbers.map((number) => float8Type.output(number, context)).join(',');
}

function sendNumbers(numbers: readonly number[]): Buffer {
  const bytes = Buffer.allocUnsafe(8 * numbers.length);
  numbers.forEach((number, at) => bytes.writeDoubleBE(number, 8 * at));
  return bytes;
}

function receiveTriple(bytes: Buffer): Line {
  return [exactly(bytes, 24).readDoubleBE(), bytes.readDoubleBE(8), bytes.readDoubleBE(16)];
}

function receivePoints(bytes: Buffer, count: number): Point[] {
  exactly(bytes, 16 * count);
  checkElementCount(count);
  noteAllocation(elementBytes * count);
  return Array.from({ length: count }, (_, at) => [
    bytes.readDoubleBE(16 * at),
    bytes.readDoubleBE(16 * at + 8),
  ]);
}

function sendCounted(points: readonly Point[]): Buffer {
  return Buffer.concat([sendInt4(points.length), sendNumbers(points.flat())]);
}

function receiveCounted(bytes: Buffer, typeName: string): Point[] {
  expectAtLeast(bytes, 4);
  const count = bytes.readInt32BE();
  if (count > 0) return receivePoints(bytes.subarray(4), count);
  throw new SqlError('22P03', `invalid number of points in external "${typeName}" value`);
}

type Formats<T extends Value> = Pick<
  SqlType<T>,
  'output' | 'receive' | 'send' | 'part' | 'delimiter'
> & { read(reader: ShapeReader): T };

function shapeType<T extends Value>(
  name: string,
  oid: number,
  length: number,
  { read, ...formats }: Formats<T>,
): SqlType<T> {
  return {
    oid,
    name,
    displayName: name,
    category: 'G',
    preferred: false,
    length,
    input(text, context) {
      const reader = new ShapeReader(text, name, context);
      const value = read(reader);
      return reader.peek() === undefined ? value : reader.fail();
    },
    ...formats,
  };
}

export const pointType = shapeType<Point>('point', 600, 16, {
  part: float8Type,
  read: (reader) => reader.point(),
  output: (point, context) => `(${printNumbers(point, context)})`,
  receive: (bytes) => receivePoints(bytes, 1)[0],
  send: sendNumbers,
});

const asSegment = ([start, end]: readonly Point[]): Segment => [start, end];

export const lsegType = shapeType<Segment>('lseg', 601, 32, {
  part: pointType,
  read: (reader) => asSegment(reader.points(true, 2).points),
  output: (ends, context) => `[${printPoints(ends, context)}]`,
  receive: (bytes) => asSegment(receivePoints(bytes, 2)),
  send: (ends) => sendNumbers(ends.flat()),
});

export const boxType = shapeType<Box>('box', 603, 32, {
  part: pointType,
  delimiter: ';',
  read: (reader) => boxAround(reader.points(false, 2).points),
  output: printPoints,
  receive: (bytes) => boxAround(receivePoints(bytes, 2)),
  send: lsegType.send,
});

export function lineBetween([one, other]: readonly Point[], failure: string): Line {
  if (!isSamePoint(one, other)) return lineThrough(one, other);
  throw new SqlError(failure, 'invalid line specification: must be two distinct points');
}

function checkLine(line: Line, failure: string): Line {
  if (!isNear(line[0], 0) || !isNear(line[1], 0)) return line;
  throw new SqlError(failure, 'invalid line specification: A and B cannot both be zero');
}

export const lineType = shapeType<Line>('line', 628, 24, {
  part: float8Type,
  read(reader) {
    if (!reader.take('{')) return lineBetween(reader.points(true, 2).points, '22P02');
    const [a, b, c] = [',', ',', '}'].map((after) => {
      const number = reader.number();
      reader.expect(after);
      return number;
    });
    return checkLine([a, b, c], '22P02');
  },
  output: (line, context) => `{${printNumbers(line, context)}}`,
  receive: (bytes) => checkLine(receiveTriple(bytes), '22P03'),
  send: sendNumbers,
});

export const pathType = shapeType<Path>('path', 602, -1, {
  read: (reader) => reader.points(true),
  output: ({ points, isClosed }, context) =>
    isClosed ? `(${printPoints(points, context)})` : `[${printPoints(points, context)}]`,
  receive: (bytes) => ({
    points: receiveCounted(bytes.subarray(1), 'path'),
    isClosed: bytes[0] !== 0,
  }),
  send: ({ points, isClosed }) => Buffer.concat([Buffer.of(Number(isClosed)), sendCounted(points)]),
});

export const polygonType = shapeType<Polygon>('polygon', 604, -1, {
  read: (reader) => reader.points(false).points,
  output: (points, context) => `(${printPoints(points, context)})`,
  receive: (bytes) => receiveCounted(bytes, 'polygon'),
  send: sendCounted,
});

export const circleType = shapeType<Circle>('circle', 718, 24, {
  read(reader) {
    const isEnclosed = reader.take('<') || reader.takeOuter(false);
    const center = reader.point();
    reader.take(',');
    const radius = reader.number();
    if (isEnclosed) reader.expect('>', ')');
    return radius < 0 ? reader.fail() : { center, radius };
  },
  output: ({ center, radius }, context) =>
    `<(${printNumbers(center, context)}),${float8Type.output(radius, context)}>`,
  receive(bytes, context) {
    const [x, y, radius] = receiveTriple(bytes);
    // `circle(point, -1)` makes a circle that can be stored, though it cannot be sent in.
    if (!context || !(radius < 0)) return { center: [x, y], radius };
    throw new SqlError('22P03', 'invalid radius in external "circle" value');
  },
  send: ({ center, radius }) => sendNumbers([...center, radius]),
});
