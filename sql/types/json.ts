import { JsonScanner } from './json-scanner.ts';
import { textFormats } from './text.ts';
import type { SqlType } from './type.ts';
import { decodeUtf8 } from './unicode.ts';

function validate(text: string): string {
  const scanner = new JsonScanner(text);
  scanner.raw();
  scanner.finish();
  return text;
}

/** A value is its text, checked and otherwise untouched. */
export const jsonType: SqlType<string> = {
  oid: 114,
  name: 'json',
  displayName: 'json',
  category: 'U',
  preferred: false,
  length: -1,
  ...textFormats,
  input: validate,
  receive: (bytes) => validate(decodeUtf8(bytes)),
};
