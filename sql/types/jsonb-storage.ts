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
import { noteAllocation } from '../memory.ts';
import { Decimal } from './decimal.ts';
import { checkLength } from './errors.ts';
import { checkJsonDepth, checkJsonSize } from './json-scanner.ts';
import { isArray, isScalar, type Jsonb, jsonNull, LazyArray, LazyObject } from './jsonb-value.ts';
import { TextBuilder } from './text-builder.ts';

/** All but the number's are the first character of such a value in JSON. */
export const tags = {
  null: 0x6e,
  true: 0x74,
  false: 0x66,
  string: 0x22,
  number: 0x23,
  array: 0x5b,
  object: 0x7b,
} as const;

function hasBody(tag: number): boolean {
  return tag !== tags.null && tag !== tags.true && tag !== tags.false;
}

export function packedSize(tag: number, bodySize: number): number {
  if (!hasBody(tag)) return 1;
  let size = 2 + bodySize;
  for (let rest = bodySize; rest >= 0x80; rest >>= 7) size++;
  return size;
}

export function appendHeader(packed: TextBuilder, tag: number, bodySize: number): void {
  packed.appendUnit(tag);
  if (!hasBody(tag)) return;
  let rest = bodySize;
  for (; rest >= 0x80; rest >>= 7) packed.appendUnit(0x80 | (rest & 0x7f));
  packed.appendUnit(rest);
}

/** A shorter value cannot nest too deeply, since each level takes two characters. */
const uncheckedLengthMax = 2000;

/** Refuses a value that is too large or too deep to be read back and printed. */
export function packJsonb(root: Jsonb): string {
  if (isStored(root)) return root.source.packed;
  const packed = new Packer().pack(root);
  if (packed.length > uncheckedLengthMax) checkJsonSize(countValues(new Reader(packed, 0), 1) - 1);
  return packed;
}

function countValues(reader: Reader, depth: number): number {
  const tag = reader.skip();
  if (tag !== tags.array && tag !== tags.object) return 1;
  checkJsonDepth(depth);
  const end = reader.at;
  let count = 1;
  for (reader.at = reader.bodyStart; reader.at < end; count += countValues(reader, depth + 1)) {
    if (tag === tags.object) reader.skip();
  }
  return count;
}

/** Sizes come first, so it lists the pieces before it writes them. */
class Packer {
  /** Zero for a piece that is packed already. */
  readonly #tags: number[] = [];
  /** For an array or an object, only its size. */
  readonly #bodies: (string | number)[] = [];

  pack(root: Jsonb): string {
    this.#add(root, 1);
    const packed = new TextBuilder();
    for (let at = 0; at < this.#tags.length; at++) {
      const body = this.#bodies[at];
      const tag = this.#tags[at];
      if (tag !== 0) appendHeader(packed, tag, typeof body === 'string' ? body.length : body);
      if (typeof body === 'string') packed.append(body);
    }
    return packed.finish();
  }

  /** Gives the value's packed size. */
  #add(value: Jsonb, depth: number): number {
    if (typeof value === 'string') return this.#addPiece(tags.string, value);
    if (value instanceof Decimal) return this.#addPiece(tags.number, value.toString());
    if (isScalar(value)) return this.#addPiece(0, value.toString()[0]);
    if (isStored(value)) return this.#addPiece(0, value.source.packed);
    checkJsonDepth(depth);
    const tag = isArray(value) ? tags.array : tags.object;
    const place = this.#tags.length;
    this.#addPiece(tag, '');
    let size = 0;
    if (isArray(value)) for (const item of value) size += this.#add(item, depth + 1);
    else
      for (const [key, item] of value)
        size += this.#addPiece(tags.string, key) + this.#add(item, depth + 1);
    checkLength((this.#bodies[place] = size));
    return packedSize(tag, size);
  }

  #addPiece(tag: number, body: string): number {
    checkJsonSize(this.#tags.push(tag) / 2);
    this.#bodies.push(body);
    return tag === 0 ? body.length : packedSize(tag, body.length);
  }
}

export class Reader {
  readonly text: string;
  at: number;
  /** Where the body of the value that was passed last begins. */
  bodyStart = 0;

  constructor(text: string, start: number) {
    this.text = text;
    this.at = start;
  }

  /** Passes a value, and gives its tag. */
  skip(): number {
    const { text } = this;
    let { at } = this;
    const tag = text.charCodeAt(at++);
    let size = 0;
    for (let shift = 0, code = hasBody(tag) ? 0x80 : 0; code >= 0x80; shift += 7) {
      code = text.charCodeAt(at++);
      size |= (code & 0x7f) << shift;
    }
    this.bodyStart = at;
    this.at = at + size;
    return tag;
  }

  /** Passes a key, and tells whether it is this one. */
  skipKey(key: string): boolean {
    this.skip();
    const { text, bodyStart } = this;
    if (this.at - bodyStart !== key.length) return false;
    for (let at = 0; at < key.length; at++) {
      if (text.charCodeAt(bodyStart + at) !== key.charCodeAt(at)) return false;
    }
    return true;
  }

  value(): Jsonb {
    const start = this.at;
    const tag = this.skip();
    const { text, bodyStart, at: end } = this;
    if (tag === tags.string) return text.slice(bodyStart, end);
    if (tag === tags.number) return Decimal.parse(text.slice(bodyStart, end)) as Decimal;
    if (tag === tags.object) return new StoredObject(new Source(text, start, bodyStart, end));
    if (tag === tags.array) return new StoredArray(new Source(text, start, bodyStart, end));
    if (tag === tags.true || tag === tags.false) return tag === tags.true;
    if (tag === tags.null) return jsonNull;
    throw new Error('stored jsonb value is damaged');
  }
}

/** Each search reads from the start again, so what is searched more often is decoded. */
const searchesMax = 8;

/** Where an array or an object is stored. */
class Source {
  readonly text: string;
  readonly start: number;
  readonly end: number;
  readonly #bodyStart: number;
  #searches = 0;
  #count = -1;

  constructor(text: string, start: number, bodyStart: number, end: number) {
    this.text = text;
    this.start = start;
    this.end = end;
    this.#bodyStart = bodyStart;
  }

  get packed(): string {
    return this.text.slice(this.start, this.end);
  }

  /** Of the values in the body. An object's keys are among them. */
  get count(): number {
    if (this.#count >= 0) return this.#count;
    let count = 0;
    for (const reader = this.startReading(); reader.at < this.end; count++) reader.skip();
    return (this.#count = count);
  }

  /** Nothing, if it is time to decode. */
  startSearch(): Reader | undefined {
    return ++this.#searches > searchesMax ? undefined : this.startReading();
  }

  startReading(): Reader {
    return new Reader(this.text, this.#bodyStart);
  }
}

/** Call it for each value that is decoded. */
function noteDecoded(count: number): void {
  if (count % 256 === 0) noteAllocation(256 * 96);
}

class StoredObject extends LazyObject {
  readonly source: Source;
  #members: Map<string, Jsonb> | undefined;

  constructor(source: Source) {
    super();
    this.source = source;
  }

  get size(): number {
    return this.source.count / 2;
  }

  get(key: string): Jsonb | undefined {
    const reader = this.source.startSearch();
    if (!reader) return this.#decoded.get(key);
    for (; reader.at < this.source.end; reader.skip()) {
      if (reader.skipKey(key)) return reader.value();
    }
    return undefined;
  }

  entries(): Iterable<[string, Jsonb]> {
    const reader = this.source.startSearch();
    return reader ? this.#read(reader) : this.#decoded;
  }

  get #decoded(): Map<string, Jsonb> {
    return (this.#members ??= new Map(this.#read(this.source.startReading())));
  }

  #read(reader: Reader): [string, Jsonb][] {
    const members: [string, Jsonb][] = [];
    while (reader.at < this.source.end) {
      noteDecoded(members.push([reader.value() as string, reader.value()]));
    }
    return members;
  }
}

class StoredArray extends LazyArray {
  readonly source: Source;

  constructor(source: Source) {
    super();
    this.source = source;
  }

  get length(): number {
    return this.source.count;
  }

  at(index: number): Jsonb | undefined {
    const reader = this.source.startSearch();
    if (!reader) return this.items.at(index);
    const place = index < 0 ? index + this.length : index;
    for (let passed = 0; place >= 0 && reader.at < this.source.end; passed++, reader.skip()) {
      if (passed === place) return reader.value();
    }
    return undefined;
  }

  protected decode(): Jsonb[] {
    const items: Jsonb[] = [];
    for (const reader = this.source.startReading(); reader.at < this.source.end;) {
      noteDecoded(items.push(reader.value()));
    }
    return items;
  }
}

function isStored(value: Jsonb): value is StoredArray | StoredObject {
  return value instanceof StoredObject || value instanceof StoredArray;
}

/** A quick way to learn that two values are equal. Others may be too, as 1 and 1.0 are. */
export function isStoredAlike(left: Jsonb, right: Jsonb): boolean {
  return isStored(left) && isStored(right) && left.source.packed === right.source.packed;
}

/** Stands before an array or an object, if that has a stored form. */
export function readerOf(value: Jsonb): Reader | undefined {
  return isStored(value) ? new Reader(value.source.text, value.source.start) : undefined;
}

export function unpackJsonb(text: string): Jsonb {
  return new Reader(text, 0).value();
}
