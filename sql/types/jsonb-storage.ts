/**
 * How `jsonb` is stored. This is part of the on-disk format. It is UTF-8 that is read without
 * escapes, checks or sorting, several times faster than JSON. Text never holds a zero byte.
 *
 *   n, t, f      null, true, false
 *   " text 00    a string
 *   # digits 00  a number, as it prints
 *   [ ... ]      an array
 *   { ... }      an object: each key as a string, then its value
 */
import { Decimal } from './decimal.ts';
import { checkLength } from './errors.ts';
import { checkJsonDepth, checkJsonSize } from './json-scanner.ts';
import { isArray, isObject, type Jsonb, jsonNull } from './jsonb-value.ts';

/** Refuses a value that is too large or too deep to be read back and printed. */
export function storeJsonb(root: Jsonb): Buffer {
  let text = '';
  let values = 0;
  function write(value: Jsonb, depth: number): void {
    checkJsonSize(values++);
    checkLength(text.length);
    if (typeof value === 'string') text += `"${value}\0`;
    else if (value instanceof Decimal) text += `#${value}\0`;
    else if (isArray(value) || isObject(value)) {
      checkJsonDepth(depth);
      text += isArray(value) ? '[' : '{';
      for (const [key, item] of value.entries()) {
        if (typeof key === 'string') text += `"${key}\0`;
        write(item, depth + 1);
      }
      text += isArray(value) ? ']' : '}';
    } else text += String(value)[0];
  }
  write(root, 1);
  return Buffer.from(text);
}

class StoredReader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  value(): Jsonb {
    const tag = this.#text[this.#at++];
    if (tag === '"') return this.#terminated();
    if (tag === '#') return Decimal.parse(this.#terminated()) as Decimal;
    if (tag === '{') {
      const object = new Map<string, Jsonb>();
      while (this.#text[this.#at++] === '"') object.set(this.#terminated(), this.value());
      return object;
    }
    if (tag === '[') {
      const items: Jsonb[] = [];
      while (this.#text[this.#at] !== ']') items.push(this.value());
      this.#at++;
      return items;
    }
    if (tag === 't' || tag === 'f') return tag === 't';
    if (tag === 'n') return jsonNull;
    throw new Error('stored jsonb value is damaged');
  }

  #terminated(): string {
    const start = this.#at;
    this.#at = this.#text.indexOf('\0', start) + 1;
    return this.#text.slice(start, this.#at - 1);
  }
}

export function loadJsonb(bytes: Buffer): Jsonb {
  return new StoredReader(bytes.toString()).value();
}
