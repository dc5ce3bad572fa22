/** JSON syntax, with PostgreSQL's errors. Numbers stay text, so that no digit is lost. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { piecesMax } from './errors.ts';

const depthMax = 1000;
const excerptLength = 50;

export function checkJsonDepth(depth: number): void {
  if (depth <= depthMax) return;
  throw new SqlError('54001', 'stack depth limit exceeded', {
    detail: `JSON values nest at most ${depthMax} levels deep.`,
  });
}

export function checkJsonSize(values: number): void {
  if (values <= piecesMax) return;
  throw new SqlError('54000', `number of JSON elements exceeds the maximum allowed (${piecesMax})`);
}

const [quote, backslash] = [0x22, 0x5c];

/** One of `{}[],:`. */
function isPunctuation(code: number): boolean {
  return (code | 0x20) === 0x7b || (code | 0x20) === 0x7d || code === 0x2c || code === 0x3a;
}

const stringPiece = /[^"\\\0-\x1f]+|\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const numberOrWord =
  /(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)(?![\w\x80-\uffff]|(?<=(?<![\d.eE+-])-?\d+)\.)/y;
const invalidToken = /-?(?:\d+(?:\.\d*)?(?:[eE][+-]?)?)?[\w\x80-\uffff]*/y;

/** Reads JSON one token ahead. Callers drive it, and so decide what is built. */
export class JsonScanner {
  readonly #text: string;
  #start = 0;
  #end = 0;
  #previousEnd = 0;
  /** Whether the next token is a string with escapes. */
  #escaped = false;
  #depth = 0;
  #values = 0;

  constructor(text: string) {
    this.#text = text;
    this.#advance();
  }

  /** The first character of the next token. */
  get next(): string | undefined {
    return this.#text[this.#start];
  }

  /** Takes a string, number, `true`, `false` or `null`, as it is written. */
  scalar(): string {
    if (this.next === undefined || isPunctuation(this.#text.charCodeAt(this.#start)))
      this.#unexpected('JSON value');
    const token = this.#token;
    this.#advance();
    return token;
  }

  /** Takes a string and decodes it. */
  string(): string {
    const value = this.#escaped
      ? (JSON.parse(this.#token) as string)
      : this.#text.slice(this.#start + 1, this.#end - 1);
    if (this.#escaped) {
      if (value.includes('\0'))
        this.#fail(
          '\\u0000 cannot be converted to text.',
          '22P05',
          'unsupported Unicode escape sequence',
        );
      if (/\p{Surrogate}/u.test(value))
        this.#fail('Unicode low surrogate must follow a high surrogate.');
    }
    this.#advance();
    return value;
  }

  /** Takes an array. `item` must take one value. */
  array(item: () => void): void {
    this.#container(']', item);
  }

  /** Takes an object. `member` must take one value. */
  object(member: (key: string) => void, decodeKeys = true): void {
    this.#container('}', (first) => {
      if (this.next !== '"') this.#unexpected(first ? 'string or "}"' : 'string');
      const key = decodeKeys ? this.string() : this.scalar();
      if ((this.next as string) !== ':') this.#unexpected('":"');
      this.#advance();
      member(key);
    });
  }

  /** Takes any value, as it is written. */
  raw(): string {
    const start = this.#start;
    this.#skip();
    return this.#text.slice(start, this.#previousEnd);
  }

  readonly #skip = (): void => {
    const { next } = this;
    if (next === '[') this.array(this.#skip);
    else if (next === '{') this.object(this.#skip, false);
    else this.scalar();
  };

  finish(): void {
    if (this.next !== undefined) this.#unexpected('end of input');
  }

  get #token(): string {
    return this.#text.slice(this.#start, this.#end);
  }

  #container(close: string, item: (first: boolean) => void): void {
    checkJsonDepth(++this.#depth);
    this.#advance();
    for (let first = true; this.next !== close; first = false) {
      if (!first) {
        if (this.next !== ',') this.#unexpected(`"," or "${close}"`);
        this.#advance();
      }
      checkJsonSize(++this.#values);
      if (this.#values % 64 === 0) noteAllocation(64 * 64);
      item(first);
    }
    this.#advance();
    this.#depth--;
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.#end;
    const found = pattern.test(this.#text);
    if (found) this.#end = pattern.lastIndex;
    return found;
  }

  #advance(): void {
    this.#previousEnd = this.#end;
    const text = this.#text;
    let at = this.#end;
    let code = 0;
    for (; at < text.length; at++) {
      code = text.charCodeAt(at);
      if (code !== 0x20 && code !== 0x0a && code !== 0x09 && code !== 0x0d) break;
    }
    this.#start = this.#end = at;
    if (at === text.length) return;
    if (isPunctuation(code)) this.#end++;
    else if (code === quote) this.#scanString();
    else if (!this.#match(numberOrWord)) {
      this.#match(invalidToken);
      this.#end = Math.max(this.#end, this.#start + 1);
      this.#fail(`Token "${this.#token}" is invalid.`);
    }
  }

  #scanString(): void {
    const text = this.#text;
    let at = this.#end + 1;
    let code = text.charCodeAt(at);
    while (code >= 0x20 && code !== quote && code !== backslash) code = text.charCodeAt(++at);
    this.#escaped = code !== quote;
    if (!this.#escaped) {
      this.#end = at + 1;
      return;
    }
    for (this.#end++; this.#match(stringPiece););
    const next = this.#text[this.#end];
    if (next === '"') {
      this.#end++;
      return;
    }
    if (next !== undefined && next !== '\\') {
      this.#fail(
        `Character with value 0x${next.charCodeAt(0).toString(16).padStart(2, '0')} must be escaped.`,
      );
    }
    if (this.#match(/\\u[\da-fA-F]{0,3}[^\da-fA-F]/uy))
      this.#fail('"\\u" must be followed by four hexadecimal digits.');
    const escapeStart = this.#end;
    if (this.#match(/\\[^u]/uy))
      this.#fail(`Escape sequence "${this.#text.slice(escapeStart, this.#end)}" is invalid.`);
    this.#end = this.#text.length;
    this.#fail(`Token "${this.#token}" is invalid.`);
  }

  #unexpected(expected: string): never {
    this.#fail(
      this.next === undefined
        ? 'The input string ended unexpectedly.'
        : `Expected ${expected}, but found "${this.#token}".`,
    );
  }

  #fail(detail: string, code = '22P02', message = 'invalid input syntax for type json'): never {
    const read = this.#text.slice(0, this.#end);
    let [lineNumber, lineStart] = [1, 0];
    for (let at; (at = read.indexOf('\n', lineStart)) >= 0; lineStart = at + 1) lineNumber++;
    const line = read.slice(lineStart);
    const excerpt = line.length > excerptLength + 2 ? `...${line.slice(1 - excerptLength)}` : line;
    const more =
      this.next !== undefined && /[^\r\n]/.test(this.#text[this.#end] ?? '') ? '...' : '';
    throw new SqlError(code, message, {
      detail,
      where: `JSON data, line ${lineNumber}: ${excerpt}${more}`,
    });
  }
}
