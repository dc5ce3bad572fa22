/** Writes records in the text and CSV formats. */
import { isSmallInteger } from '../session/client.ts';
import { replaceCharacters } from '../types/escaping.ts';
import type { FormatContext, Row, SqlType } from '../types/type.ts';
import type { CopyOptions } from './options.ts';

/** Gives the pieces of a line, which are valid until the next call. */
export type LineWriter = (row: Row) => readonly (string | number)[];

const controls: Readonly<Record<string, string>> = {
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
};

/** `types` and `forceQuote` have an entry for each column. */
export function lineWriter(
  options: CopyOptions,
  types: readonly SqlType[],
  forceQuote: readonly boolean[],
  format: FormatContext,
): LineWriter {
  const { delimiter, nullText, quote, escape } = options;
  const write = options.format === 'csv' ? csvField(options, forceQuote) : textField(options);
  const numbersArePlain = !/[-\d]/.test(delimiter + nullText + quote + escape);
  const pieces: (string | number)[] = [...types.flatMap(() => [delimiter, '']).slice(1), '\n'];
  return (row) => {
    for (let i = 0; i < types.length; i++) {
      const value = row[i];
      if (value === null) pieces[2 * i] = nullText;
      else if (numbersArePlain && !forceQuote[i] && isSmallInteger(types[i], value)) {
        pieces[2 * i] = value;
      } else pieces[2 * i] = write(types[i].output(value, format), i);
    }
    return pieces;
  };
}

type FieldWriter = (text: string, column: number) => string;

function textField({ delimiter }: CopyOptions): FieldWriter {
  const special = anyOf(`\\${delimiter}${Object.keys(controls).join('')}`);
  const needsEscape = new RegExp(special.source);
  const escape = (character: string): string => `\\${controls[character] ?? character}`;
  return (text) => (needsEscape.test(text) ? replaceCharacters(text, special, escape) : text);
}

function csvField(options: CopyOptions, forceQuote: readonly boolean[]): FieldWriter {
  const { delimiter, quote, escape, nullText } = options;
  const special = new RegExp(anyOf(`${delimiter}${quote}\r\n`).source);
  const escaped = anyOf(quote + escape);
  // Unquoted, this would be read back as the end-of-data marker.
  const marker = forceQuote.length === 1 ? '\\.' : undefined;
  return (text, column) =>
    forceQuote[column] || text === nullText || text === marker || special.test(text)
      ? quote + replaceCharacters(text, escaped, (character) => escape + character) + quote
      : text;
}

function anyOf(characters: string): RegExp {
  return new RegExp(`[${characters.replaceAll(/[\\\]^-]/g, '\\$&')}]`, 'g');
}
