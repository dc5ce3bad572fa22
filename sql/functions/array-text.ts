/** Joining an array into text, and splitting text into an array. */
import { noteAllocation } from '../memory.ts';
import { checkElementCount, mapElements, SqlArray } from '../types/array-value.ts';
import { anyArrayType, textType } from '../types/builtin.ts';
import { checkLength, piecewise } from '../types/errors.ts';
import { arrayOf } from '../types/registry.ts';
import { search } from '../types/search.ts';
import type { FormatContext, SqlType, Value } from '../types/type.ts';
import { defineGeneric, defineScalar, defineSet, nullable, stable } from './define.ts';

export function joinTexts(texts: readonly string[], delimiter: string): string {
  checkLength(texts.reduce((length, text) => length + text.length + delimiter.length, 0));
  return texts.join(delimiter);
}

function join(
  type: SqlType,
  format: FormatContext,
  array: SqlArray,
  delimiter: string,
  nullText: string | null,
): string {
  const texts = mapElements(array.elements, (value) =>
    value === null ? nullText : type.output(value, format),
  );
  return joinTexts(
    texts.filter((text) => text !== null),
    delimiter,
  );
}

defineGeneric(
  'array_to_string',
  [anyArrayType, textType],
  textType,
  (signature) =>
    ({ format }, array, delimiter) =>
      join(signature.parameters[0].element as SqlType, format, array, delimiter, null),
  stable,
);
defineGeneric(
  'array_to_string',
  [anyArrayType, textType, textType],
  textType,
  (signature) =>
    ({ format }, array, delimiter, nullText) =>
      array && delimiter !== null
        ? join(signature.parameters[0].element as SqlType, format, array, delimiter, nullText)
        : null,
  { ...stable, ...nullable },
);

export function splitText(text: string, delimiter: string): string[] {
  if (delimiter === '') return [text];
  const parts: string[] = [];
  let start = 0;
  for (let at; (at = search(text, delimiter, start)) >= 0; start = at + delimiter.length) {
    checkElementCount(parts.push(text.slice(start, at)) + 1);
    noteAllocation(48);
  }
  parts.push(text.slice(start));
  return parts;
}

function split(text: string, delimiter: string | null, nullText: string | null = null): Value[] {
  if (text === '') return [];
  const parts = delimiter === null ? [...piecewise(text)] : splitText(text, delimiter);
  return nullText === null ? parts : parts.map((part) => (part === nullText ? null : part));
}

for (const parameters of [
  [textType, textType],
  [textType, textType, textType],
] as const) {
  type Text = string | null;
  defineScalar(
    'string_to_array',
    parameters,
    arrayOf(textType),
    (_: unknown, text: Text, delimiter: Text, nullText?: Text) =>
      text === null ? null : SqlArray.of(split(text, delimiter, nullText)),
    nullable,
  );
  defineSet(
    'string_to_table',
    parameters,
    textType,
    (_: unknown, text: Text, delimiter: Text, nullText?: Text) =>
      split(text ?? '', delimiter, nullText) as Text[],
    nullable,
  );
}
