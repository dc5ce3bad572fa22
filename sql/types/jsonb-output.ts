/** Prints `jsonb`. What is still in its stored form is printed from that, without being decoded. */
import { checkJsonDepth, closingDistance } from './json-scanner.ts';
import { type Reader, readerOf, tags } from './jsonb-storage.ts';
import { isArray, isScalar, type Jsonb } from './jsonb-value.ts';
import { TextBuilder } from './text-builder.ts';

const quote = 0x22;
const backslash = 0x5c;
const scannedLengthMax = 64;
const needsEscape = /["\\\0-\x1f]/;

export function formatJsonb(value: Jsonb, pretty = false): string {
  if (isScalar(value) && typeof value !== 'string') return value.toString();
  const printer = new Printer(pretty);
  printer.value(value, 1);
  return printer.text.finish();
}

function isPlain(text: string, start: number, end: number): boolean {
  if (end - start > scannedLengthMax) return !needsEscape.test(text.slice(start, end));
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code < 0x20 || code === quote || code === backslash) return false;
  }
  return true;
}

class Printer {
  readonly text = new TextBuilder();
  readonly #pretty: boolean;

  constructor(pretty: boolean) {
    this.#pretty = pretty;
  }

  value(value: Jsonb, depth: number): void {
    if (typeof value === 'string') return this.#string(value, 0, value.length);
    if (isScalar(value)) return this.text.append(value.toString());
    const reader = readerOf(value);
    if (reader) return this.#stored(reader, depth);
    const bracket = isArray(value) ? tags.array : tags.object;
    this.#open(bracket, depth);
    let count = 0;
    if (isArray(value)) {
      for (const item of value) {
        this.#separate(count++, depth);
        this.value(item, depth + 1);
      }
    } else {
      for (const [key, item] of value) {
        this.#separate(count++, depth);
        this.#string(key, 0, key.length);
        this.#colon();
        this.value(item, depth + 1);
      }
    }
    this.#close(bracket, depth);
  }

  #stored(reader: Reader, depth: number): void {
    const tag = reader.skip();
    const { text, bodyStart, at: end } = reader;
    if (tag === tags.string) return this.#string(text, bodyStart, end);
    if (tag === tags.number) return this.text.append(text, bodyStart, end);
    if (tag !== tags.array && tag !== tags.object) {
      return this.text.append(tag === tags.null ? 'null' : tag === tags.true ? 'true' : 'false');
    }
    this.#open(tag, depth);
    reader.at = bodyStart;
    for (let count = 0; reader.at < end; count++) {
      this.#separate(count, depth);
      if (tag === tags.object) {
        reader.skip();
        this.#string(text, reader.bodyStart, reader.at);
        this.#colon();
      }
      this.#stored(reader, depth + 1);
    }
    this.#close(tag, depth);
  }

  #string(source: string, start: number, end: number): void {
    const { text } = this;
    if (!isPlain(source, start, end)) return text.append(JSON.stringify(source.slice(start, end)));
    text.appendUnit(quote);
    text.append(source, start, end);
    text.appendUnit(quote);
  }

  #open(bracket: number, depth: number): void {
    checkJsonDepth(depth);
    this.text.appendUnit(bracket);
  }

  #separate(itemsBefore: number, depth: number): void {
    if (itemsBefore > 0) this.text.append(this.#pretty ? ',' : ', ');
    if (this.#pretty) this.#newLine(depth);
  }

  #colon(): void {
    this.text.append(': ');
  }

  #close(bracket: number, depth: number): void {
    if (this.#pretty) this.#newLine(depth - 1);
    this.text.appendUnit(bracket + closingDistance);
  }

  #newLine(depth: number): void {
    this.text.append('\n');
    for (let level = 0; level < depth; level++) this.text.append('    ');
  }
}
