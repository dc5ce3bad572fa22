/**
 * Bulk inserts are long lists of rows of plain values, and reading those here is ten times faster
 * than the parser. All rows but the first are blanked out, so that every other location stays, and
 * are put back into the tree only if the parser has read that first row exactly as this file does.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Node, RawStmt } from '@pgsql/types';
import { utf8Length } from '../types/unicode.ts';
import { stringEnd, unquote } from './shape.ts';

export interface LiftedRows {
  /** The text with blanks in place of the rows. */
  readonly text: string;
  readonly blankCount: number;
  readonly first: Node;
  readonly others: readonly Node[];
}

const rowsMin = 16;
const int4Max = 2 ** 31 - 1;

const listStart = /\bvalues[ \t\r\n]*\(/i;
const rowSeparator = /[ \t\r\n]*,[ \t\r\n]*\(/y;
const plainWord = /-?\d+(?:\.\d+)?|\$[1-9]\d{0,4}|null|true|false|default/iy;

/** Undefined unless the text's first VALUES begins with many plain rows. */
export function liftRows(text: string): LiftedRows | undefined {
  const start = listStart.exec(text);
  if (!start) return undefined;
  const reader = new RowReader(text, start.index + start[0].length);
  const first = reader.row();
  if (!first) return undefined;
  const firstEnd = reader.at;
  const others: Node[] = [];
  let end = firstEnd;
  for (let row; reader.skip(rowSeparator) && (row = reader.row()); end = reader.at)
    others.push(row);
  if (others.length < rowsMin) return undefined;
  const blankCount = Buffer.byteLength(text.slice(firstEnd, end));
  const blanked = text.slice(0, firstEnd) + ' '.repeat(blankCount) + text.slice(end);
  return { text: blanked, blankCount, first, others };
}

/** False if the rows turn out not to be those of an INSERT, as inside a comment or a string. */
export function restoreRows(statements: readonly RawStmt[], rows: LiftedRows): boolean {
  for (const { stmt } of statements) {
    const source = stmt && 'InsertStmt' in stmt ? stmt.InsertStmt.selectStmt : undefined;
    const select = source && 'SelectStmt' in source ? source.SelectStmt : undefined;
    const [first, ...later] = select?.valuesLists ?? [];
    if (!select || !isDeepStrictEqual(first, rows.first)) continue;
    select.valuesLists = [first].concat(rows.others, later);
    return true;
  }
  return false;
}

class RowReader {
  at: number;
  readonly #text: string;
  /** Locations count bytes, so this is how far they have run ahead of `at`. */
  #extraBytes: number;

  constructor(text: string, at: number) {
    this.#text = text;
    this.at = at;
    this.#extraBytes = Buffer.byteLength(text.slice(0, at)) - at;
  }

  skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.#text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  /** Reads from after the opening parenthesis to after the closing one. */
  row(): Node | undefined {
    const items: Node[] = [];
    for (;;) {
      const item = this.#peek() === "'" ? this.#string() : this.#word();
      if (!item) return undefined;
      items.push(item);
      const mark = this.#peek();
      this.at++;
      if (mark !== ',') return mark === ')' ? { List: { items } } : undefined;
    }
  }

  #peek(): string {
    const text = this.#text;
    let next = text[this.at];
    while (next === ' ' || next === '\n' || next === '\t' || next === '\r') next = text[++this.at];
    return next;
  }

  #string(): Node | undefined {
    const location = this.at + this.#extraBytes;
    const end = stringEnd(this.#text, this.at + 1);
    if (end < 0) return undefined;
    const sval = unquote(this.#text, this.at, end);
    this.#extraBytes += utf8Length(sval) - sval.length;
    this.at = end;
    return { A_Const: { sval: { sval }, location } };
  }

  /** The parser's tree leaves out zeros and falsehoods, and has large integers as decimals. */
  #word(): Node | undefined {
    const start = this.at;
    if (!this.skip(plainWord)) return undefined;
    const word = this.#text.slice(start, this.at);
    const location = start + this.#extraBytes;
    switch (word[0].toLowerCase()) {
      case '$':
        return { ParamRef: { number: Number(word.slice(1)), location } };
      case 'n':
        return { A_Const: { isnull: true, location } };
      case 't':
        return { A_Const: { boolval: { boolval: true }, location } };
      case 'f':
        return { A_Const: { boolval: {}, location } };
      case 'd':
        return { SetToDefault: { location } };
      default:
    }
    const ival = Number(word);
    if (word.includes('.') || Math.abs(ival) > int4Max) {
      return { A_Const: { fval: { fval: word }, location } };
    }
    return { A_Const: { ival: ival === 0 ? {} : { ival }, location } };
  }
}
