/** What the binary formats of a `tsvector` and of a `tsquery` have in common. */
import { SqlError } from '../errors.ts';
import { exactly, expectAtLeast } from './errors.ts';
import { checkLexeme } from './lexeme-reader.ts';
import { decodeUtf8 } from './unicode.ts';

export class FieldReader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  fail(): never {
    throw new SqlError('22P03', 'incorrect binary data format');
  }

  integer(size: number): number {
    expectAtLeast(this.#bytes, (this.#at += size));
    return this.#bytes.readUIntBE(this.#at - size, size);
  }

  lexeme(): string {
    const [start, end] = [this.#at, this.#bytes.indexOf(0, this.#at)];
    if (end <= start) this.fail();
    this.#at = end + 1;
    return checkLexeme(decodeUtf8(this.#bytes.subarray(start, end)));
  }

  finish(): void {
    exactly(this.#bytes, this.#at);
  }
}

/** A big-endian field of a binary format, as bytes in a string. */
export function uint16(value: number): string {
  return String.fromCharCode((value >> 8) & 0xff, value & 0xff);
}
