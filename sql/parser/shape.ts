/**
 * Splits a statement into its literals and the text around them, far faster than parsing it.
 * Statements of one shape have the same parse tree apart from those literals, and each literal has
 * the same type. This is no lexer for all of SQL: on a rare spelling it gives up, and the whole
 * text is then the shape. The binder trusts a literal only where the real parser agrees with it.
 */
export interface Shape {
  readonly key: string;
  /** A number's digits, without a sign, or a string's content. */
  readonly literals: readonly string[];
}

const quote = 0x27;
const doubleQuote = 0x22;
const dollar = 0x24;
const dot = 0x2e;
const minus = 0x2d;
const slash = 0x2f;
const star = 0x2a;
const ampersand = 0x26;

const decimalPattern = /\d*\.?\d*(?:[eE][-+]?\d+)?/y;
const lineEndPattern = /[\n\r]/g;
const commentMarkPattern = /\/\*|\*\//g;

/** `offsets`, if given, receives where each literal starts. */
export function shapeOf(text: string, offsets?: number[]): Shape {
  const literals: string[] = [];
  let key = '';
  let copied = 0;
  let at = 0;
  while (at < text.length) {
    const start = at;
    const code = text.charCodeAt(at++);
    if (isLetter(code)) {
      while (at < text.length && isWordPart(text.charCodeAt(at))) at++;
      // A prefix such as E or U& changes how the quoted text after it is read.
      if (at - start === 1 && at < text.length) {
        const next = text.charCodeAt(at);
        if (next === quote || next === ampersand) return { key: text, literals: [] };
      }
    } else if (code === quote || isDigit(code) || (code === dot && isDigit(text.charCodeAt(at)))) {
      at = code === quote ? stringEnd(text, at) : numberEnd(text, start);
      if (at < 0) return { key: text, literals: [] };
      const literal = code === quote ? unquote(text, start, at) : text.slice(start, at);
      key += text.slice(copied, start) + (code === quote ? '\0s' : numberMark(literal));
      copied = at;
      literals.push(literal);
      offsets?.push(start);
    } else if (code === doubleQuote || code === dollar || code === minus || code === slash) {
      at = skipOpaque(text, code, at);
      if (at < 0) return { key: text, literals: [] };
    }
  }
  return { key: copied === 0 ? text : key + text.slice(copied), literals };
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

function isLetter(code: number): boolean {
  const lower = code | 0x20;
  return (lower >= 0x61 && lower <= 0x7a) || code === 0x5f || code >= 0x80;
}

function isWordPart(code: number): boolean {
  return isLetter(code) || isDigit(code) || code === dollar;
}

export function stringEnd(text: string, from: number): number {
  let end = text.indexOf("'", from);
  while (end >= 0 && text.startsWith("'", end + 1)) end = text.indexOf("'", end + 2);
  return end < 0 ? -1 : end + 1;
}

export function unquote(text: string, start: number, end: number): string {
  return text.slice(start + 1, end - 1).replaceAll("''", "'");
}

function numberEnd(text: string, start: number): number {
  let end = start;
  while (end < text.length && isDigit(text.charCodeAt(end))) end++;
  if (end === text.length) return end;
  const next = text.charCodeAt(end);
  if (next !== dot && !isWordPart(next)) return end;
  decimalPattern.lastIndex = start;
  decimalPattern.test(text);
  end = decimalPattern.lastIndex;
  return isWordPart(text.charCodeAt(end)) || text.charCodeAt(end) === dot ? -1 : end;
}

/** Equal marks mean equal types, with or without a minus sign before the digits. */
function numberMark(digits: string): string {
  for (let at = 0; at < digits.length; at++) if (!isDigit(digits.charCodeAt(at))) return '\0n';
  if (digits.length <= 9) return '\0i';
  const value = Number(digits);
  if (value < 2 ** 31) return '\0i';
  return value > 2 ** 31 && digits.length <= 18 ? '\0l' : `\0=${digits}`;
}

/** Steps over a quoted name, a parameter or a comment. Negative where the shape is unknown. */
function skipOpaque(text: string, code: number, at: number): number {
  const next = text.charCodeAt(at);
  if (code === doubleQuote) return text.indexOf('"', at) + 1 || -1;
  if (code === dollar) return isDigit(next) ? numberEnd(text, at) : -1;
  if (code === minus && next === minus) {
    lineEndPattern.lastIndex = at;
    return lineEndPattern.test(text) ? lineEndPattern.lastIndex : text.length;
  }
  if (code !== slash || next !== star) return at;
  commentMarkPattern.lastIndex = at + 1;
  for (let depth = 1; depth > 0;) {
    const mark = commentMarkPattern.exec(text);
    if (!mark) return -1;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return commentMarkPattern.lastIndex;
}
