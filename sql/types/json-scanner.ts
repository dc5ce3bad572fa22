/** JSON syntax, with PostgreSQL's errors. Numbers stay text, so that no digit is lost. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { noteWork } from '../overrun.ts';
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

const quote = 0x22;
const comma = 0x2c;
const minus = 0x2d;
const point = 0x2e;
const zero = 0x30;
const colon = 0x3a;
const backslash = 0x5c;
const openBracket = 0x5b;
const openBrace = 0x7b;
/** From an opening bracket or brace to its closing one. */
export const closingDistance = 2;
const endOfInput = -1;
/** No number this short is out of range. */
const plainNumberLengthMax = 1000;

function isWhitespace(code: number): boolean {
  return code === 0x20 || code === 0x0a || code === 0x09 || code === 0x0d;
}

function isDigit(code: number): boolean {
  return code >= zero && code <= zero + 9;
}

/** One of `{}[],:`. */
function isPunctuation(code: number): boolean {
  return (code | 0x20) === 0x7b || (code | 0x20) === 0x7d || code === comma || code === colon;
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
  #code = endOfInput;
  #isPlain = false;
  #depth = 0;
  #values = 0;

  constructor(text: string) {
    noteWork(text.length);
    this.#text = text;
    this.#advance();
  }

  /** The first character of the next token. */
  get next(): string | undefined {
    return this.#text[this.#start];
  }

  /** The same as a code unit. */
  get code(): number {
    return this.#code;
  }

  get tokenStart(): number {
    return this.#start;
  }

  get tokenEnd(): number {
    return this.#end;
  }

  /** Whether the next token is a string without escapes, or a number that prints as it is written. */
  get isPlain(): boolean {
    return this.#isPlain;
  }

  /** Takes a string, number, `true`, `false` or `null`, as it is written. */
  scalar(): string {
    const token = this.#token;
    this.skipScalar();
    return token;
  }

  skipScalar(): void {
    if (this.#code === endOfInput || isPunctuation(this.#code)) this.#unexpected('JSON value');
    this.#advance();
  }

  /** Takes a string and decodes it. */
  string(): string {
    const value = this.#isPlain
      ? this.#text.slice(this.#start + 1, this.#end - 1)
      : (JSON.parse(this.#token) as string);
    if (!this.#isPlain) {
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
    for (let more = this.open(); more; more = this.proceed(openBracket)) item();
  }

  /** Takes an object. `member` must take one value. */
  object(member: (key: string) => void): void {
    for (
      let more = this.open(), first = true;
      more;
      more = this.proceed(openBrace), first = false
    ) {
      this.expectKey(first);
      const key = this.string();
      this.skipColon();
      member(key);
    }
  }

  /** Takes the start of an array or an object. Tells whether an item follows, or else takes the end. */
  open(): boolean {
    checkJsonDepth(++this.#depth);
    const closing = this.#code + closingDistance;
    this.#advance();
    return this.#code === closing ? this.#close() : this.#count();
  }

  /** The same after each item. */
  proceed(opening: number): boolean {
    const closing = opening + closingDistance;
    if (this.#code === closing) return this.#close();
    if (this.#code !== comma) this.#unexpected(`"," or "${String.fromCharCode(closing)}"`);
    this.#advance();
    return this.#count();
  }

  expectKey(isFirst: boolean): void {
    if (this.#code !== quote) this.#unexpected(isFirst ? 'string or "}"' : 'string');
  }

  skipColon(): void {
    if (this.#code !== colon) this.#unexpected('":"');
    this.#advance();
  }

  /** Takes any value, as it is written. */
  raw(): string {
    const start = this.#start;
    this.#skip();
    return this.#text.slice(start, this.#previousEnd);
  }

  #skip(): void {
    const opening = this.#code;
    if (opening !== openBracket && opening !== openBrace) return this.skipScalar();
    for (let more = this.open(), first = true; more; more = this.proceed(opening), first = false) {
      if (opening === openBrace) {
        this.expectKey(first);
        this.#advance();
        this.skipColon();
      }
      this.#skip();
    }
  }

  finish(): void {
    if (this.next !== undefined) this.#unexpected('end of input');
  }

  get #token(): string {
    return this.#text.slice(this.#start, this.#end);
  }

  #close(): false {
    this.#advance();
    this.#depth--;
    return false;
  }

  #count(): true {
    if (++this.#values % 64 !== 1) return true;
    checkJsonSize(this.#values);
    noteAllocation(64 * 32);
    return true;
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.#end;
    const found = pattern.test(this.#text);
    if (found) this.#end = pattern.lastIndex;
    return found;
  }

  #advance(): void {
    let at = (this.#previousEnd = this.#end);
    while (isWhitespace(this.#codeAt(at))) at++;
    const code = (this.#code = this.#codeAt(at));
    this.#start = this.#end = at;
    if (isPunctuation(code)) this.#end++;
    else if (code === quote) this.#scanString();
    else if (code !== endOfInput) this.#scanWord();
  }

  #codeAt(at: number): number {
    return at < this.#text.length ? this.#text.charCodeAt(at) : endOfInput;
  }

  #scanWord(): void {
    this.#isPlain = this.#scanPlainNumber();
    if (this.#isPlain || this.#match(numberOrWord)) return;
    this.#match(invalidToken);
    this.#end = Math.max(this.#end, this.#start + 1);
    this.#fail(`Token "${this.#token}" is invalid.`);
  }

  #scanPlainNumber(): boolean {
    const first = this.#start + Number(this.#code === minus);
    let at = this.#codeAt(first) === zero ? first + 1 : this.#digitsEnd(first);
    if (at === first) return false;
    if (this.#codeAt(at) === point && isDigit(this.#codeAt(at + 1))) at = this.#digitsEnd(at + 1);
    const after = this.#codeAt(at);
    if (!isPunctuation(after) && !isWhitespace(after) && after !== endOfInput) return false;
    const mayBeZero = this.#codeAt(first) === zero && this.#codeAt(at - 1) === zero;
    if ((this.#code === minus && mayBeZero) || at - first > plainNumberLengthMax) return false;
    this.#end = at;
    return true;
  }

  #digitsEnd(start: number): number {
    let at = start;
    while (isDigit(this.#codeAt(at))) at++;
    return at;
  }

  #scanString(): void {
    let at = this.#end + 1;
    let code = this.#codeAt(at);
    while (code >= 0x20 && code !== quote && code !== backslash) code = this.#codeAt(++at);
    this.#isPlain = code === quote;
    if (this.#isPlain) {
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
