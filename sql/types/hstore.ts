/** The type of the extension `hstore`: text keys, each with a text value or NULL. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { checkElementCount, elementBytes, mapElements } from './array-value.ts';
import { checkLength, exactly, expectAtLeast } from './errors.ts';
import { replaceCharacters } from './escaping.ts';
import { encodeInteger } from './integer.ts';
import { orderingByKey } from './ordering.ts';
import { isSpace } from './scanning.ts';
import { TextBuilder } from './text-builder.ts';
import type { SqlType } from './type.ts';
import { compareText, decodeUtf8, toUtf8, utf8Length } from './unicode.ts';

export type Pair = readonly [key: string, value: string | null];
/** Shorter keys come first. */
export type Hstore = ReadonlyMap<string, string | null>;

/** Of pairs with one key, the first stays. */
export function hstoreOf(pairs: Iterable<Pair>): Hstore {
  const unique = new Map<string, string | null>();
  for (const [key, value] of pairs) {
    checkElementCount(2 * unique.size + 2);
    noteAllocation(3 * elementBytes);
    if (!unique.has(key)) unique.set(key, value);
  }
  return new Map(
    [...unique].toSorted(
      ([one], [other]) => utf8Length(one) - utf8Length(other) || compareText(one, other),
    ),
  );
}

export function nullKey(): SqlError {
  return new SqlError('22004', 'null value not allowed for hstore key');
}

function* parse(text: string): Iterable<Pair> {
  let at = 0;
  const fail = (): never => {
    const problem =
      at < text.length
        ? `near "${String.fromCodePoint(text.codePointAt(at) as number)}" at position ${utf8Length(text, 0, at)}`
        : 'unexpected end of string';
    throw new SqlError('42601', `syntax error in hstore, ${problem}`);
  };
  const hasMore = (): boolean => {
    while (isSpace(text.charCodeAt(at))) at++;
    return at < text.length;
  };
  const expect = (sign: string): void => {
    if (!hasMore() || !text.startsWith(sign, at)) fail();
    at += sign.length;
  };
  /** Unless it is quoted, it ends at white space or `ender`. */
  const word = (ender: '=' | ','): string | null => {
    if (!hasMore() || (ender === '=' && text[at] === '=')) fail();
    const isQuoted = text[at] === '"';
    const start = isQuoted ? ++at : at;
    const isOver = (): boolean =>
      isQuoted
        ? text[at] === '"'
        : at === text.length || isSpace(text.charCodeAt(at)) || (at > start && text[at] === ender);
    const builder = new TextBuilder();
    for (; !isOver(); at++) {
      if (text[at] === '\\') at++;
      if (at >= text.length) fail();
      builder.appendUnit(text.charCodeAt(at));
    }
    if (isQuoted) at++;
    const found = builder.finish();
    return !isQuoted && ender === ',' && /^null$/i.test(found) ? null : found;
  };
  while (hasMore()) {
    const key = word('=') as string;
    expect('=>');
    yield [key, word(',')];
    if (hasMore()) expect(',');
  }
}

function output(pairs: Hstore): string {
  let length = 0;
  const quoted = (text: string | null): string => {
    if (text === null) return 'NULL';
    checkLength((length += text.length + 4));
    return `"${replaceCharacters(text, /["\\]/g, (character) => `\\${character}`)}"`;
  };
  return mapElements([...pairs], (pair) => pair.map(quoted).join('=>')).join(', ');
}

/** The count, then each key and value with its length, which is -1 for NULL. */
function* receive(bytes: Buffer): Iterable<Pair> {
  let at = 0;
  const integer = (): number => {
    expectAtLeast(bytes, (at += 4));
    return bytes.readInt32BE(at - 4);
  };
  const text = (): string | null => {
    const length = integer();
    if (length < 0) return null;
    expectAtLeast(bytes, (at += length));
    return decodeUtf8(bytes.subarray(at - length, at));
  };
  for (let left = integer() >>> 0; left > 0; left--) {
    const key = text();
    if (key === null) throw nullKey();
    yield [key, text()];
  }
  exactly(bytes, at);
}

function send(pairs: Hstore): Buffer {
  const texts = [...pairs].flat();
  const size = texts.reduce((sum, text) => sum + 4 + utf8Length(text ?? ''), 4);
  checkLength(size);
  const bytes = Buffer.allocUnsafe(size);
  let at = bytes.writeInt32BE(pairs.size);
  for (const text of texts) {
    const length = text === null ? -1 : bytes.write(text, at + 4);
    at = bytes.writeInt32BE(length, at) + Math.max(length, 0);
  }
  return bytes;
}

/** PostgreSQL's order: by all the keys and values run together, and then by where they part. */
function encodeKey(pairs: Hstore): string {
  const texts = [...pairs].flat();
  const lengths = mapElements(
    texts,
    (text) => encodeInteger(utf8Length(text ?? '')) + Number(text === null),
  );
  return `${toUtf8(texts.join(''))}\0${encodeInteger(pairs.size)}${lengths.join('')}`;
}

export const hstoreType: SqlType<Hstore> = {
  // PostgreSQL gives it a new oid in each database. No built-in type has this one.
  oid: 9802,
  name: 'hstore',
  displayName: 'hstore',
  category: 'U',
  preferred: false,
  length: -1,
  input: (text) => hstoreOf(parse(text)),
  output,
  receive: (bytes) => hstoreOf(receive(bytes)),
  send,
  ordering: orderingByKey(encodeKey),
};
