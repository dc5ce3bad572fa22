/** `xml`: text that has been checked to be a well-formed document or fragment. */
import { createRequire } from 'node:module';
import { SqlError } from '../errors.ts';
import { piecewise } from './errors.ts';
import { textFormats } from './text.ts';
import type { SqlType } from './type.ts';

interface Parser {
  parseXml(
    text: string,
    options: { resolveUndefinedEntity(reference: string): string | undefined },
  ): unknown;
}

let parser: Parser | undefined;

const attribute = (name: string, value: string): string =>
  String.raw`[ \t\r\n]+${name}[ \t\r\n]*=[ \t\r\n]*(?<${name}>"${value}"|'${value}')`;
const declaration = new RegExp(
  String.raw`^<\?xml${attribute('version', `[^"']*`)}(?:${attribute('encoding', `[^"']*`)})?` +
    String.raw`(?:${attribute('standalone', '(?:yes|no)')})?[ \t\r\n]*\?>`,
);

/** Whether a DOCTYPE follows only white space, comments and processing instructions. */
function hasDocumentType(text: string): boolean {
  const skipped = /[ \t\r\n]+|<!--.*?-->|<\?.*?\?>/sy;
  let at = 0;
  while (skipped.test(text)) at = skipped.lastIndex;
  return text.startsWith('<!DOCTYPE', at);
}

function checked(text: string): string {
  parser ??= createRequire(import.meta.url)('@rgrove/parse-xml') as Parser;
  const body = piecewise(text).replace(declaration, '');
  const isDocument = hasDocumentType(body);
  // The parser neither reads nor fetches a DTD, and expands none of its entities.
  const declared = new Set(
    isDocument ? Array.from(body.matchAll(/<!ENTITY\s+(\S+)/g), ([, name]) => `&${name};`) : [],
  );
  const hasOutsideDtd = isDocument && /<!DOCTYPE\s+[^\s<]+\s+(?:SYSTEM|PUBLIC)/.test(body);
  try {
    parser.parseXml(isDocument ? body : `<_>${body}</_>`, {
      resolveUndefinedEntity: (reference) =>
        hasOutsideDtd || declared.has(reference) ? '' : undefined,
    });
  } catch (error) {
    if (error instanceof RangeError) throw error;
    const [detail] = (error as Error).message.split(/ \(line \d+/);
    throw new SqlError('2200N', 'invalid XML content', { detail: `${detail}.` });
  }
  return text;
}

/** The declaration loses its encoding, and is left out if it says no more than the defaults. */
function output(text: string): string {
  const found = declaration.exec(text);
  const [version = '1.0', standalone] = ['version', 'standalone'].map((name) =>
    found?.groups?.[name]?.slice(1, -1),
  );
  const body = text.slice(found?.[0].length);
  if (version === '1.0' && !standalone) return body.replace(/^\n/, '');
  return `<?xml version="${version}"${standalone ? ` standalone="${standalone}"` : ''}?>${body}`;
}

export const xmlType: SqlType<string> = {
  oid: 142,
  name: 'xml',
  displayName: 'xml',
  category: 'U',
  preferred: false,
  length: -1,
  input: checked,
  output,
  receive: (bytes, context) => (context ? checked : String)(textFormats.receive(bytes)),
  send: (text, context) => textFormats.send(context ? output(text) : text),
};
