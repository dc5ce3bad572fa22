import { ProtocolError } from './protocol-error.ts';

const initialBytes = 1024;
/** A buffer that grew past this is given away with its contents, so idle connections stay small. */
const keptBytesMax = 16 * 1024;
/** What libpq, like PostgreSQL itself, is prepared to hold. */
const messageBytesMax = 2 ** 30 - 1;
const largeMessageBytes = 1024 * 1024;
/** Up to this length, copying ASCII by hand is cheaper than a call into Node. */
const shortTextLength = 40;

/**
 * Builds messages one after another in a reusable buffer. A message counts only once it is ended,
 * so one that an error cuts short is simply overwritten by the next.
 */
export class MessageWriter {
  #buffer = Buffer.allocUnsafe(initialBytes);
  /** The end of the last whole message. */
  #length = 0;
  #cursor = 0;
  readonly #requireSpace: () => void;

  /** `requireSpace` is asked before the buffer grows large, and may throw. */
  constructor(requireSpace: () => void) {
    this.#requireSpace = requireSpace;
  }

  get length(): number {
    return this.#length;
  }

  /** Removes the whole messages. */
  take(): Buffer {
    const { length } = this;
    const buffer = this.lend();
    const messages = buffer.subarray(0, length);
    return buffer === this.#buffer ? Buffer.from(messages) : messages;
  }

  /** Like `take`, but they are only the start of the result, which the next message may overwrite. */
  lend(): Buffer {
    const buffer = this.#buffer;
    this.#length = 0;
    if (buffer.length > keptBytesMax) this.#buffer = Buffer.allocUnsafe(initialBytes);
    return buffer;
  }

  /** Appends bytes that are already framed. */
  append(messages: Uint8Array): void {
    this.#cursor = this.#length;
    this.bytes(messages);
    this.#length = this.#cursor;
  }

  /** A copy of the messages written since `length` was `start`. */
  copyFrom(start: number): Uint8Array {
    return new Uint8Array(this.#buffer.subarray(start, this.#length));
  }

  begin(type: string): this {
    this.#cursor = this.#length;
    this.#reserve(5);
    this.#buffer[this.#cursor] = type.charCodeAt(0);
    this.#cursor += 5;
    return this;
  }

  end(): void {
    this.#int32At(this.#length + 1, this.#cursor - this.#length - 1);
    this.#length = this.#cursor;
  }

  byte(value: number): this {
    this.#reserve(1);
    this.#buffer[this.#cursor++] = value;
    return this;
  }

  int16(value: number): this {
    this.#reserve(2);
    this.#buffer[this.#cursor++] = value >> 8;
    this.#buffer[this.#cursor++] = value;
    return this;
  }

  int32(value: number): this {
    this.#reserve(4);
    this.#int32At(this.#cursor, value);
    this.#cursor += 4;
    return this;
  }

  bytes(bytes: Uint8Array): this {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#cursor);
    this.#cursor += bytes.length;
    return this;
  }

  text(text: string): this {
    const length = text.length;
    if (length <= shortTextLength) {
      this.#reserve(length);
      const buffer = this.#buffer;
      const start = this.#cursor;
      let seen = 0;
      for (let index = 0; index < length; index++) {
        const code = text.charCodeAt(index);
        buffer[start + index] = code;
        seen |= code;
      }
      if (seen < 0x80) {
        this.#cursor += length;
        return this;
      }
    }
    this.#reserve(length < keptBytesMax ? length * 3 : Buffer.byteLength(text));
    this.#cursor += this.#buffer.write(text, this.#cursor);
    return this;
  }

  cstring(text: string): this {
    return this.text(text).byte(0);
  }

  /** Text preceded by its length in bytes. */
  sizedText(text: string): void {
    const start = this.#cursor;
    this.int32(0).text(text);
    this.#int32At(start, this.#cursor - start - 4);
  }

  /** What `sizedText` writes for the digits of a 32-bit integer. */
  sizedDigits(value: number): void {
    const start = this.#cursor;
    this.int32(0).digits(value);
    this.#int32At(start, this.#cursor - start - 4);
  }

  /** Those of a 32-bit integer, without making a string. */
  digits(value: number): void {
    if (value < 0) return void this.text(String(value));
    let digits = 1;
    for (let rest = value; rest >= 10; rest = (rest / 10) | 0) digits++;
    this.#reserve(digits);
    const buffer = this.#buffer;
    const start = this.#cursor;
    this.#cursor += digits;
    for (let at = start + digits - 1, rest = value; at >= start; at--, rest = (rest / 10) | 0) {
      buffer[at] = 0x30 + (rest % 10);
    }
  }

  #int32At(at: number, value: number): void {
    const buffer = this.#buffer;
    buffer[at] = value >> 24;
    buffer[at + 1] = value >> 16;
    buffer[at + 2] = value >> 8;
    buffer[at + 3] = value;
  }

  #reserve(bytes: number): void {
    if (this.#cursor + bytes > this.#buffer.length) this.#grow(this.#cursor + bytes);
  }

  #grow(needed: number): void {
    if (needed - this.#length > messageBytesMax) {
      throw new ProtocolError('result row is larger than 1 GB', '54000');
    }
    if (needed - this.#length > largeMessageBytes) this.#requireSpace();
    const factor = this.#buffer.length <= keptBytesMax ? 4 : 2;
    const grown = Buffer.allocUnsafe(Math.max(needed, this.#buffer.length * factor));
    this.#buffer.copy(grown, 0, 0, this.#cursor);
    this.#buffer = grown;
  }
}
