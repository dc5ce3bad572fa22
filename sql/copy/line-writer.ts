/** Writes records in the text and CSV formats. */
import { replaceCharacters } from '../types/escaping.ts';
import type { CopyOptions } from './options.ts';

export type LineWriter = (fields: readonly (string | null)[]) => string;

const controls: Readonly<Record<string, string>> = {
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
};

/** `forceQuote` has an entry for each column. */
export function lineWriter(options: CopyOptions, forceQuote: readonly boolean[]): LineWriter {
  const { delimiter, nullText } = options;
  const write = options.format === 'csv' ? csvField(options, forceQuote) : textField(options);
  return (fields) => {
    let line = '';
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i];
      if (i > 0) line += delimiter;
      line += field === null ? nullText : write(field, i);
    }
    return `${line}\n`;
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
