/** What the text of a `tsvector` and of a `tsquery` have in common. */
import { SqlError } from '../errors.ts';
import { doubled, replaceCharacters } from './escaping.ts';
import { TextBuilder } from './text-builder.ts';
import { utf8Length } from './unicode.ts';

export const lexemeBytesMax = 2047;
/** Of all the lexemes in one value. */
export const valueBytesMax = 2 ** 20 - 1;
/** By rising weight. */
export const weightLetters = 'DCBA';

/** As the C library has it, which leaves out the blanks that forbid a line break. */
export const blank = /[ \t-\r\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]/;

export function quoteLexeme(word: string): string {
  return `'${replaceCharacters(word, /['\\]/g, doubled)}'`;
}

export function checkLexeme(word: string): string {
  const bytes = utf8Length(word);
  if (bytes <= lexemeBytesMax) return word;
  throw new SqlError('54000', `word is too long (${bytes} bytes, max ${lexemeBytesMax} bytes)`);
}

export class LexemeReader {
  readonly text: string;
  readonly #typeName: string;
  at = 0;

  constructor(text: string, typeName: string) {
    this.text = text;
    this.#typeName = typeName;
  }

  fail(problem = 'syntax error'): never {
    throw new SqlError('42601', `${problem} in ${this.#typeName}: "${this.text}"`);
  }

  /** Skips white space. */
  peek(): string | undefined {
    while (blank.test(this.text.charAt(this.at))) this.at++;
    return this.text[this.at];
  }

  /** Takes what a sticky pattern matches here. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text);
    this.at += found?.[0].length ?? 0;
    return found;
  }

  /** Unless it is quoted, it ends at white space or one of `enders`, after its first character. */
  lexeme(enders: string): string {
    const { text } = this;
    const isQuoted = text[this.at] === "'";
    const start = isQuoted ? ++this.at : this.at;
    const word = new TextBuilder();
    for (; ; this.at++) {
      const next = text.at(this.at);
      if (isQuoted) {
        if (next === undefined) this.fail();
        if (next === "'" && text[++this.at] !== "'") break;
      } else if (next === undefined || blank.test(next)) break;
      else if (this.at > start && enders.includes(next)) break;
      if (next === '\\' && ++this.at === text.length) {
        throw new SqlError('42601', `there is no escaped character: "${text}"`);
      }
      word.appendUnit(text.charCodeAt(this.at));
    }
    return word.finish() || this.fail();
  }
}
