import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import {
  checkDimensionCount,
  checkElementCount,
  type Dimension,
  elementBytes,
  SqlArray,
} from './array-value.ts';
import { isSpace } from './scanning.ts';
import { TextBuilder } from './text-builder.ts';

const quote = 0x22;
const backslash = 0x5c;
const openBrace = 0x7b;
const closeBrace = 0x7d;
const mismatch = 'Multidimensional arrays must have sub-arrays with matching dimensions.';

/** Reads an array literal such as `[0:1]={a,"b c"}` into an array of its elements' texts. */
export function parseArrayLiteral(text: string, delimiter = ','): SqlArray {
  return new ArrayReader(text, delimiter).read();
}

class ArrayReader {
  readonly #text: string;
  readonly #delimiter: string;
  #at = 0;
  readonly #elements: (string | null)[] = [];
  readonly #lengths: number[] = [];
  /** The depth at which elements, rather than sub-arrays, were found. */
  #elementDepth: number | undefined;

  constructor(text: string, delimiter: string) {
    this.#text = text;
    this.#delimiter = delimiter;
  }

  read(): SqlArray {
    const declared = this.#readBounds();
    if (this.#peek() !== '{') {
      this.#fail(
        declared.length > 0
          ? 'Array contents must start with "{".'
          : 'Array value must start with "{" or dimension information.',
      );
    }
    this.#readLevel(0);
    if (this.#peek() !== undefined) this.#fail('Junk after closing right brace.');
    const found = this.#lengths.map((length) => ({ length, lowerBound: 1 }));
    if (declared.length === 0) return new SqlArray(this.#elements, found);
    if (
      declared.length !== found.length ||
      declared.some((one, i) => one.length !== found[i].length)
    ) {
      this.#fail('Specified array dimensions do not match array contents.');
    }
    return new SqlArray(this.#elements, declared);
  }

  #fail(detail: string): never {
    throw new SqlError('22P02', `malformed array literal: "${this.#text}"`, { detail });
  }

  #unexpected(character: string | undefined): never {
    if (character === undefined) this.#fail('Unexpected end of input.');
    this.#fail(
      `{}\\${this.#delimiter}`.includes(character)
        ? `Unexpected "${character}" character.`
        : 'Unexpected array element.',
    );
  }

  /** Skips white space. */
  #peek(): string | undefined {
    while (isSpace(this.#text.charCodeAt(this.#at))) this.#at++;
    return this.#text[this.#at];
  }

  #readBounds(): Dimension[] {
    const dimensions: Dimension[] = [];
    const bound = /\[([+-]?\d+)?(:([+-]?\d+)?)?(\])?/y;
    while (this.#peek() === '[') {
      checkDimensionCount(dimensions.length + 1);
      bound.lastIndex = this.#at;
      const [all, first, colon, second, close] = bound.exec(this.#text) as RegExpExecArray;
      if (!first) this.#fail('"[" must introduce explicitly-specified array dimensions.');
      if (colon && !second) this.#fail('Missing array dimension value.');
      if (!close) this.#fail('Missing "]" after array dimensions.');
      const lowerBound = colon ? Number(first) | 0 : 1;
      const length = (Number(second ?? first) | 0) - lowerBound + 1;
      if (length < 1) throw new SqlError('2202E', 'upper bound cannot be less than lower bound');
      dimensions.push({ length, lowerBound });
      this.#at += all.length;
    }
    if (dimensions.length > 0) {
      if (this.#peek() !== '=') this.#fail('Missing "=" after array dimensions.');
      this.#at++;
    }
    return dimensions;
  }

  #readLevel(depth: number): void {
    checkDimensionCount(depth + 1);
    this.#at++;
    let length = 0;
    if (this.#peek() === '}') {
      if (depth > 0) this.#unexpected('}');
      this.#at++;
    } else {
      for (let next: string | undefined = this.#delimiter; next !== '}'; length++) {
        if (next !== this.#delimiter) this.#unexpected(next);
        this.#readItem(depth, length === 0);
        next = this.#peek();
        this.#at++;
      }
    }
    if ((this.#lengths[depth] ??= length) !== length) this.#fail(mismatch);
  }

  #readItem(depth: number, first: boolean): void {
    const next = this.#peek();
    if (next === undefined || next === this.#delimiter || next === '}') this.#unexpected(next);
    const nested = next === '{';
    if (!nested) this.#elementDepth ??= depth;
    if (nested === (this.#elementDepth === depth)) {
      if (first) this.#fail(mismatch);
      this.#unexpected(next);
    }
    if (nested) return this.#readLevel(depth + 1);
    checkElementCount(this.#elements.push(next === '"' ? this.#readQuoted() : this.#readBare()));
    noteAllocation(elementBytes);
  }

  #readQuoted(): string {
    const text = this.#text;
    const start = this.#at + 1;
    let at = start;
    let hasEscapes = false;
    for (let code; (code = text.charCodeAt(at)) !== quote; at += code === backslash ? 2 : 1) {
      if (at >= text.length) this.#unexpected(undefined);
      hasEscapes ||= code === backslash;
    }
    this.#at = at + 1;
    return hasEscapes ? unescape(text, start, at) : text.slice(start, at);
  }

  #readBare(): string | null {
    const text = this.#text;
    const start = this.#at;
    const delimiter = this.#delimiter.charCodeAt(0);
    let [at, end] = [start, start];
    let hasEscapes = false;
    for (let code; (code = text.charCodeAt(at)) !== delimiter && code !== closeBrace;) {
      if (at >= text.length || code === openBrace || code === quote) this.#unexpected(text[at]);
      hasEscapes ||= code === backslash;
      at += code === backslash ? 2 : 1;
      if (!isSpace(code)) end = at;
    }
    this.#at = at;
    if (hasEscapes) return unescape(text, start, end);
    const word = text.slice(start, end);
    return word.length === 4 && /null/i.test(word) ? null : word;
  }
}

function unescape(text: string, start: number, end: number): string {
  const plain = new TextBuilder();
  for (let at = start; at < end; at++) {
    if (text.charCodeAt(at) === backslash) at++;
    plain.appendUnit(text.charCodeAt(at));
  }
  return plain.finish();
}
