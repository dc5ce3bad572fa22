/**
 * How `jsonb` is stored. This is part of the on-disk format. It is text that is read without
 * escapes, checks or sorting, and in which a value is skipped without being read.
 *
 *   n, t, f        null, true, false
 *   " size text    a string
 *   # size digits  a number, as it prints
 *   [ size ...     an array
 *   { size ...     an object: each key as a string, then its value
 *
 * A size counts UTF-16 units. It takes seven bits to a character, lowest first, and all but its
 * last character have the eighth bit set.
 */
import { Decimal } from './decimal.ts';
import { checkLength } from './errors.ts';
import { checkJsonDepth, checkJsonSize } from './json-scanner.ts';
import { isArray, isScalar, type Jsonb, jsonNull, LazyObject } from './jsonb-value.ts';

const [nullTag, trueTag, falseTag, stringTag, numberTag, arrayTag, objectTag] = [...'ntf"#[{'].map(
  (tag) => tag.charCodeAt(0),
);

function sized(tag: number, body: string): string {
  let size = body.length;
  if (size < 0x80) return String.fromCharCode(tag, size) + body;
  let header = String.fromCharCode(tag);
  for (; size >= 0x80; size >>= 7) header += String.fromCharCode(0x80 | (size & 0x7f));
  return header + String.fromCharCode(size) + body;
}

/** Refuses a value that is too large or too deep to be read back and printed. */
export function packJsonb(root: Jsonb): string {
  if (root instanceof StoredObject) return sized(objectTag, root.body);
  let values = 0;
  function pack(value: Jsonb, depth: number): string {
    checkJsonSize(values++);
    if (typeof value === 'string') return sized(stringTag, value);
    if (value instanceof Decimal) return sized(numberTag, value.toString());
    if (isScalar(value)) return String(value)[0];
    checkJsonDepth(depth);
    let body = '';
    for (const [key, item] of value.entries()) {
      const packed = pack(item, depth + 1);
      checkLength(body.length + packed.length);
      body += typeof key === 'string' ? sized(stringTag, key) + packed : packed;
    }
    return sized(isArray(value) ? arrayTag : objectTag, body);
  }
  return pack(root, 1);
}

class Reader {
  readonly #text: string;
  #at: number;
  /** Where the body of the value that was passed last begins. */
  #bodyStart = 0;

  constructor(text: string, start: number) {
    this.#text = text;
    this.#at = start;
  }

  isBefore(end: number): boolean {
    return this.#at < end;
  }

  /** Passes a value, and gives its tag. */
  skip(): number {
    const text = this.#text;
    const tag = text.charCodeAt(this.#at++);
    if (tag === nullTag || tag === trueTag || tag === falseTag) return tag;
    let size = 0;
    for (let shift = 0, code = 0x80; code >= 0x80; shift += 7) {
      code = text.charCodeAt(this.#at++);
      size |= (code & 0x7f) << shift;
    }
    this.#bodyStart = this.#at;
    this.#at += size;
    return tag;
  }

  /** Passes a key, and tells whether it is this one. */
  skipKey(key: string): boolean {
    this.skip();
    const start = this.#bodyStart;
    return this.#at - start === key.length && this.#text.slice(start, this.#at) === key;
  }

  value(): Jsonb {
    const tag = this.skip();
    const text = this.#text;
    const start = this.#bodyStart;
    const end = this.#at;
    if (tag === stringTag) return text.slice(start, end);
    if (tag === objectTag) return new StoredObject(text, start, end);
    if (tag === numberTag) return Decimal.parse(text.slice(start, end)) as Decimal;
    if (tag === trueTag || tag === falseTag) return tag === trueTag;
    if (tag === nullTag) return jsonNull;
    if (tag !== arrayTag) throw new Error('stored jsonb value is damaged');
    const items: Jsonb[] = [];
    for (this.#at = start; this.#at < end;) items.push(this.value());
    return items;
  }
}

/** Each search reads the keys again, so an object that is searched more often is decoded. */
const searchesMax = 8;

class StoredObject extends LazyObject {
  readonly #text: string;
  readonly #start: number;
  readonly #end: number;
  #searches = 0;

  constructor(text: string, start: number, end: number) {
    super();
    this.#text = text;
    this.#start = start;
    this.#end = end;
  }

  get body(): string {
    return this.#text.slice(this.#start, this.#end);
  }

  get(key: string): Jsonb | undefined {
    if (++this.#searches > searchesMax) return this.members.get(key);
    for (const reader = new Reader(this.#text, this.#start); reader.isBefore(this.#end);) {
      if (reader.skipKey(key)) return reader.value();
      reader.skip();
    }
    return undefined;
  }

  protected decode(): Map<string, Jsonb> {
    const members = new Map<string, Jsonb>();
    for (const reader = new Reader(this.#text, this.#start); reader.isBefore(this.#end);) {
      members.set(reader.value() as string, reader.value());
    }
    return members;
  }
}

export function unpackJsonb(text: string): Jsonb {
  return new Reader(text, 0).value();
}
