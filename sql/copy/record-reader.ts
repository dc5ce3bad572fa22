/** Splits the text and CSV formats into records and fields. */
import { SqlError } from '../errors.ts';
import { decodeUtf8, toUtf8 } from '../types/unicode.ts';
import type { CopyOptions } from './options.ts';

const newline = 0x0a;
const carriageReturn = 0x0d;
const backslash = 0x5c;
/** What a scan gives in place of a position when the record goes on past the text. */
const incomplete = -1;

const endMarker = /\\\.(?:\r|\n|$)/y;

export function badFormat(message: string, hint?: string): SqlError {
  return new SqlError('22P04', message, { hint });
}

export abstract class RecordReader {
  /** The last record read. The array is used again for the next one. */
  readonly fields: (string | null)[] = [];
  fieldCount = 0;
  /** The line on which the last record ends, from one. */
  line = 0;
  /** Where the last record lies in `text`. The end is negative until it is known. */
  start = 0;
  end = incomplete;
  text = '';
  /** Whether the end-of-data marker has been read. */
  ended = false;
  protected readonly delimiter: number;
  protected readonly nullText: string;
  /** Whether no more text will follow. */
  protected final = false;
  /** Line breaks inside the last record. */
  protected innerLines = 0;
  /** The first line's ending, which all others must have too. */
  protected ending: string | undefined;
  #next = 0;

  constructor(options: CopyOptions) {
    this.delimiter = options.delimiter.charCodeAt(0);
    this.nullText = options.nullText;
  }

  /** The length of the unfinished record that is waiting for more text. */
  get pendingLength(): number {
    return this.text.length - this.#next;
  }

  append(text: string, final: boolean): void {
    this.text = [this.text.slice(this.#next), text].join('');
    this.final = final;
    this.#next = 0;
  }

  /** False when there is no whole record left. */
  read(): boolean {
    const { text } = this;
    const start = this.#next;
    this.end = incomplete;
    if (this.ended || start === text.length) return false;
    if (text.charCodeAt(start) === backslash) {
      // Three characters tell the marker from data.
      if (!this.final && text.length - start < 3) return false;
      endMarker.lastIndex = start;
      this.ended = endMarker.test(text);
      if (this.ended) return false;
    }
    this.line++;
    this.start = start;
    this.fieldCount = 0;
    this.innerLines = 0;
    const end = this.scan(text, start);
    const next = end === incomplete ? end : this.#skipEnding(end);
    if (next === incomplete) {
      this.line--;
      return false;
    }
    this.line += this.innerLines;
    this.end = end;
    this.#next = next;
    return true;
  }

  /** Reads fields up to a line ending or the end of the text, and gives that position. */
  protected abstract scan(text: string, start: number): number;

  protected abstract strayBreak(name: string, escape: string): SqlError;

  #skipEnding(at: number): number {
    const { text } = this;
    if (at === text.length) return this.final ? at : incomplete;
    let found = '\n';
    if (text.charCodeAt(at) === carriageReturn) {
      if (at + 1 === text.length && !this.final) return incomplete;
      found = text.charCodeAt(at + 1) === newline && this.ending !== '\r' ? '\r\n' : '\r';
    }
    if (found === (this.ending ??= found)) return at + found.length;
    throw found === '\n'
      ? this.strayBreak('newline', 'n')
      : this.strayBreak('carriage return', 'r');
  }
}

export class TextReader extends RecordReader {
  protected scan(text: string, start: number): number {
    const { delimiter, fields } = this;
    const { length } = text;
    for (let at = start; ; at++) {
      const fieldStart = at;
      let escaped = false;
      let code = 0;
      for (; at < length; at++) {
        code = text.charCodeAt(at);
        if (code === delimiter || code === newline || code === carriageReturn) break;
        if (code === backslash) {
          escaped = true;
          at++;
        }
      }
      if (at >= length && !this.final) return incomplete;
      const raw = text.slice(fieldStart, at);
      fields[this.fieldCount++] = raw === this.nullText ? null : escaped ? unescape(raw) : raw;
      if (at >= length) return length;
      if (code !== delimiter) return at;
    }
  }

  protected strayBreak(name: string, escape: string): SqlError {
    return badFormat(`literal ${name} found in data`, `Use "\\${escape}" to represent ${name}.`);
  }
}

const controls: Readonly<Record<string, string>> = {
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Octal and hexadecimal escapes stand for bytes, so a field that has them is decoded again. */
function unescape(raw: string): string {
  const hasBytes = /\\[0-7x]/.test(raw);
  const plain = (hasBytes ? toUtf8(raw) : raw).replace(
    /\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|([^]|$))/g,
    (_, octal?: string, hex?: string, other = '') => {
      if (octal) return String.fromCharCode(parseInt(octal, 8) & 0xff);
      if (hex) return String.fromCharCode(parseInt(hex, 16));
      if (other === '.') throw badFormat('end-of-copy marker corrupt');
      return controls[other] ?? other;
    },
  );
  return hasBytes ? decodeUtf8(Buffer.from(plain, 'latin1')) : plain;
}

export class CsvReader extends RecordReader {
  readonly #quote: number;
  readonly #escape: number;
  #quotedText = '';

  constructor(options: CopyOptions) {
    super(options);
    this.#quote = options.quote.charCodeAt(0);
    this.#escape = options.escape.charCodeAt(0);
  }

  /** Quotes may open and close anywhere in a field. Only an unquoted field can be NULL. */
  protected scan(text: string, start: number): number {
    const { delimiter, fields } = this;
    const { length } = text;
    const quote = this.#quote;
    for (let at = start; ; at++) {
      let value = '';
      let from = at;
      let quoted = false;
      let code = 0;
      for (; at < length; at++) {
        code = text.charCodeAt(at);
        if (code === delimiter || code === newline || code === carriageReturn) break;
        if (code !== quote) continue;
        value += text.slice(from, at);
        at = this.#scanQuoted(text, at + 1);
        if (at === incomplete) return incomplete;
        value += this.#quotedText;
        from = at + 1;
        quoted = true;
      }
      value += text.slice(from, at);
      fields[this.fieldCount++] = !quoted && value === this.nullText ? null : value;
      if (at === length || code !== delimiter) return at;
    }
  }

  protected strayBreak(name: string): SqlError {
    return badFormat(
      `unquoted ${name} found in data`,
      `Use quoted CSV field to represent ${name}.`,
    );
  }

  /** Gives the position of the closing quote, and leaves what it encloses in `#quotedText`. */
  #scanQuoted(text: string, start: number): number {
    const quote = this.#quote;
    const escape = this.#escape;
    const lineBreak = this.ending === '\r' ? carriageReturn : newline;
    let value = '';
    let from = start;
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const next = code === escape && at + 1 < text.length ? text.charCodeAt(at + 1) : 0;
      if (next === quote || next === escape) {
        value += text.slice(from, at);
        from = ++at;
      } else if (code === quote) {
        this.#quotedText = value + text.slice(from, at);
        return at;
      } else if (code === lineBreak) {
        this.innerLines++;
      }
    }
    if (!this.final) return incomplete;
    this.line += this.innerLines;
    this.end = text.length;
    throw badFormat('unterminated CSV quoted field');
  }
}
