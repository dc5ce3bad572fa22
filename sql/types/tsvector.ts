/**
 * `tsvector`. A value is one string, so that a row is read without decoding and a word is found with
 * `indexOf`. For each lexeme, in order, it holds
 *
 *     \0 = word \0 places
 *
 * with the places as they print: `1,4A`. This is part of the on-disk format.
 */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { noteWork } from '../overrun.ts';
import { toBuffer } from './bytea.ts';
import { encodeInteger, sendInt4 } from './integer.ts';
import { FieldReader, uint16 } from './lexeme-fields.ts';
import {
  checkLexeme,
  LexemeReader,
  quoteLexeme,
  valueBytesMax,
  weightLetters,
} from './lexeme-reader.ts';
import { orderingByKey } from './ordering.ts';
import type { SqlType } from './type.ts';
import { compareText, toUtf8, utf8Length } from './unicode.ts';

export type Vector = string;

export interface Place {
  readonly position: number;
  /** An index into `weightLetters`. */
  readonly weight: number;
}

export interface Lexeme {
  readonly word: string;
  /** Ascending. A stripped lexeme has none. */
  readonly places: readonly Place[];
}

export const positionMax = 2 ** 14 - 1;
export const placesMax = 256;

const marker = '\0=';

function parsePlaces(text: string): Place[] {
  noteWork(64 + 16 * text.length);
  if (text === '') return [];
  return text.split(',').map((place) => ({
    position: parseInt(place),
    weight: Math.max(weightLetters.indexOf(place[place.length - 1]), 0),
  }));
}

function printPlaces(places: readonly Place[]): string {
  let text = '';
  for (const { position, weight } of places) {
    text += `${text && ','}${position}${weight ? weightLetters[weight] : ''}`;
  }
  return text;
}

/** Each word with its places, still as text. */
function entriesOf(vector: Vector): string[][] {
  noteAllocation(16 * vector.length);
  return vector === ''
    ? []
    : vector
        .slice(2)
        .split(marker)
        .map((entry) => entry.split('\0'));
}

export function wordsOf(vector: Vector): string[] {
  noteAllocation(8 * vector.length);
  const words: string[] = [];
  for (let at = vector.indexOf(marker); at >= 0; at = vector.indexOf(marker, at)) {
    const start = at + marker.length;
    words.push(vector.slice(start, (at = vector.indexOf('\0', start))));
  }
  return words;
}

export function lexemesOf(vector: Vector): Lexeme[] {
  return entriesOf(vector).map(([word, places]) => ({ word, places: parsePlaces(places) }));
}

/** No entry is longer: a word of 2,047 bytes with 256 places. */
const entryLengthMax = 4096;

/** Where the first entry that begins with `wanted` is, or -1. A long vector is halved first. */
function firstEntry(vector: Vector, wanted: string): number {
  let [low, high] = [0, vector.length];
  while (high - low > 2 * entryLengthMax) {
    const at = vector.indexOf(marker, (low + high) >> 1);
    if (compareText(vector.slice(at, at + wanted.length), wanted) < 0) low = at;
    else high = at;
  }
  noteWork(high - low);
  const at = vector.slice(low, high + wanted.length).indexOf(wanted);
  return at < 0 ? at : low + at;
}

/** The places of the word, or of each word that begins with it. */
export function lookUp(vector: Vector, word: string, isPrefix: boolean): Place[][] {
  const wanted = marker + word + (isPrefix ? '' : '\0');
  const found: Place[][] = [];
  for (let at = firstEntry(vector, wanted); at >= 0 && vector.startsWith(wanted, at);) {
    const start = vector.indexOf('\0', at + 1) + 1;
    at = vector.indexOf('\0', start);
    found.push(parsePlaces(vector.slice(start, at < 0 ? undefined : at)));
  }
  return found;
}

/** What PostgreSQL stores for the words and their places. Its limit and its order go by that. */
function storedBytes(lexemes: readonly Lexeme[]): number {
  return lexemes.reduce((sum, { word, places }) => {
    const end = sum + utf8Length(word);
    return places.length === 0 ? end : end + (end & 1) + 2 + 2 * places.length;
  }, 0);
}

function checkSize(bytes: number): void {
  if (bytes <= valueBytesMax) return;
  const message = `string is too long for tsvector (${bytes} bytes, max ${valueBytesMax} bytes)`;
  throw new SqlError('54000', message);
}

/** The first few, in order. Of two at one position, the heavier stays. */
function tidied(places: Place[], countMax: number): Place[] {
  if (places.length < 2) return places;
  return places
    .toSorted((one, other) => one.position - other.position || other.weight - one.weight)
    .filter(({ position }, at, all) => position !== all[at - 1]?.position)
    .slice(0, countMax);
}

/** Gathers words in any order, and with repeats. */
export class VectorBuilder {
  readonly #places = new Map<string, Place[]>();
  #length = 0;

  add(word: string, places: readonly Place[]): void {
    noteAllocation(64 * (1 + places.length));
    let own = this.#places.get(word);
    if (!own) {
      checkSize((this.#length += word.length));
      this.#places.set(word, (own = []));
    }
    for (const { position, weight } of places) {
      own.push({ position: Math.min(position, positionMax), weight });
    }
    if (own.length > 4 * placesMax) this.#places.set(word, tidied(own, placesMax));
  }

  finish(countMax = placesMax): Vector {
    const lexemes = [...this.#places]
      .map(([word, places]) => ({ word, places: tidied(places, countMax) }))
      .toSorted((one, other) => compareText(one.word, other.word));
    checkSize(storedBytes(lexemes));
    return lexemes.map(({ word, places }) => `${marker}${word}\0${printPlaces(places)}`).join('');
  }
}

export function vectorOf(lexemes: Iterable<Lexeme>): Vector {
  const builder = new VectorBuilder();
  for (const { word, places } of lexemes) builder.add(word, places);
  return builder.finish();
}

function* parse(text: string): Iterable<Lexeme> {
  const reader = new LexemeReader(text, 'tsvector');
  while (reader.peek() !== undefined) {
    const word = checkLexeme(reader.lexeme(':'));
    yield { word, places: [] };
    if (!reader.take(/:/y)) continue;
    do {
      const [, digits, letter = 'D'] = reader.take(/(\d+)([a-d*])?/iy) ?? reader.fail();
      const position = Number(digits);
      if (position === 0) reader.fail('wrong position info');
      const weight = weightLetters.indexOf(letter === '*' ? 'A' : letter.toUpperCase());
      yield { word, places: [{ position, weight }] };
    } while (reader.take(/,/y));
    const end = reader.at;
    if (reader.peek() !== undefined && reader.at === end) reader.fail();
  }
}

function* receive(bytes: Buffer): Iterable<Lexeme> {
  const reader = new FieldReader(bytes);
  for (let left = reader.integer(4); left > 0; left--) {
    const word = reader.lexeme();
    const places: Place[] = [];
    for (const count = reader.integer(2); places.length < count;) {
      const packed = reader.integer(2);
      const position = packed & positionMax;
      if (position <= (places.at(-1)?.position ?? 0) || count > placesMax) reader.fail();
      places.push({ position, weight: packed >> 14 });
    }
    yield { word, places };
  }
  reader.finish();
}

function send(vector: Vector): Buffer {
  const parts = lexemesOf(vector).map(({ word, places }) => {
    const packed = places.map(({ position, weight }) => uint16((weight << 14) | position));
    return `${toUtf8(word)}\0${uint16(places.length)}${packed.join('')}`;
  });
  return Buffer.concat([sendInt4(parts.length), toBuffer(parts.join(''))]);
}

/** PostgreSQL's order: by size and by word, but with more, later and heavier places first. */
function encodeKey(vector: Vector): string {
  const lexemes = lexemesOf(vector);
  const parts = lexemes.map(({ word, places }) => {
    const falling = places.map(({ position, weight }) => uint16(~(4 * position + weight)));
    return `${Number(places.length === 0)}${toUtf8(word)}\0${uint16(~places.length)}${falling.join('')}`;
  });
  const size = 4 * lexemes.length + storedBytes(lexemes);
  return encodeInteger(size) + encodeInteger(lexemes.length) + parts.join('');
}

export const tsvectorType: SqlType<Vector> = {
  oid: 3614,
  name: 'tsvector',
  displayName: 'tsvector',
  category: 'U',
  preferred: false,
  length: -1,
  input: (text) => vectorOf(parse(text)),
  output: (vector) =>
    entriesOf(vector)
      .map(([word, places]) => quoteLexeme(word) + (places && `:${places}`))
      .join(' '),
  receive: (bytes) => vectorOf(receive(bytes)),
  send,
  ordering: { ...orderingByKey(encodeKey), hashKey: (vector) => vector },
};
