import { SqlError } from '../errors.ts';
import { checkDimensionCount, checkElementCount, type Dimension, SqlArray } from './array-value.ts';
import { isSpace } from './scanning.ts';

const mismatch = 'Multidimensional arrays must have sub-arrays with matching dimensions.';

/** Reads an array literal such as `[0:1]={a,"b c"}` into an array of its elements' texts. */
export function parseArrayLiteral(text: string): SqlArray {
  return new ArrayReader(text).read();
}

class ArrayReader {
  readonly #text: string;
  #at = 0;
  readonly #elements: (string | null)[] = [];
  readonly #lengths: number[] = [];
  /** The depth at which elements, rather than sub-arrays, were found. */
  #elementDepth: number | undefined;

  constructor(text: string) {
    this.#text = text;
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
      '{},\\'.includes(character)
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
      for (let next: string | undefined = ','; next !== '}'; length++) {
        if (next !== ',') this.#unexpected(next);
        this.#readItem(depth, length === 0);
        next = this.#peek();
        this.#at++;
      }
    }
    if ((this.#lengths[depth] ??= length) !== length) this.#fail(mismatch);
  }

  #readItem(depth: number, first: boolean): void {
    const next = this.#peek();
    if (next === undefined || next === ',' || next === '}') this.#unexpected(next);
    const nested = next === '{';
    if (!nested) this.#elementDepth ??= depth;
    if (nested === (this.#elementDepth === depth)) {
      if (first) this.#fail(mismatch);
      this.#unexpected(next);
    }
    if (nested) this.#readLevel(depth + 1);
    else
      checkElementCount(this.#elements.push(next === '"' ? this.#readQuoted() : this.#readBare()));
  }

  #readQuoted(): string {
    const start = ++this.#at;
    for (let next; (next = this.#text[this.#at]) !== '"'; this.#at += next === '\\' ? 2 : 1) {
      if (next === undefined) this.#unexpected(next);
    }
    return unescape(this.#text.slice(start, this.#at++));
  }

  #readBare(): string | null {
    const start = this.#at;
    let end = start;
    for (let next; (next = this.#text[this.#at]) !== ',' && next !== '}';) {
      if (next === undefined || next === '{' || next === '"') this.#unexpected(next);
      this.#at += next === '\\' ? 2 : 1;
      if (!isSpace(next.charCodeAt(0))) end = this.#at;
    }
    const word = this.#text.slice(start, end);
    return word.length === 4 && word.toUpperCase() === 'NULL' ? null : unescape(word);
  }
}

function unescape(text: string): string {
  return text.includes('\\') ? text.replace(/\\(.)/gs, '$1') : text;
}
