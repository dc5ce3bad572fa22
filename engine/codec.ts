/** The three encodings that log entries, versions, intents and records are made of. */
import type { Bytes } from './bytes.ts';
import { DamageError } from './errors.ts';

export const timestampBytes = 7;

/** A safe non-negative integer, seven bits to a byte, lowest first. */
export function encodeUint(value: number): Bytes {
  let bytes = '';
  let rest = value;
  while (rest >= 0x80) {
    bytes += String.fromCharCode(0x80 + (rest % 0x80));
    rest = Math.floor(rest / 0x80);
  }
  return bytes + String.fromCharCode(rest);
}

export function encodeBytes(bytes: Bytes): Bytes {
  return encodeUint(bytes.length) + bytes;
}

/** Fixed in width and highest byte first, so that timestamps sort as keys. */
export function encodeTimestamp(timestamp: number): Bytes {
  const high = Math.floor(timestamp / 0x1000_0000) | 0;
  const low = (timestamp - high * 0x1000_0000) | 0;
  return String.fromCharCode(
    high >>> 20,
    (high >>> 12) & 0xff,
    (high >>> 4) & 0xff,
    ((high & 0xf) << 4) | (low >>> 24),
    (low >>> 16) & 0xff,
    (low >>> 8) & 0xff,
    low & 0xff,
  );
}

export function decodeTimestamp(bytes: Bytes, offset: number): number {
  let timestamp = 0;
  for (let index = offset; index < offset + timestampBytes; index++) {
    timestamp = timestamp * 0x100 + bytes.charCodeAt(index);
  }
  return timestamp;
}

export class Decoder {
  readonly #bytes: Bytes;
  #offset = 0;

  constructor(bytes: Bytes) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#offset >= this.#bytes.length;
  }

  uint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.#bytes.charCodeAt(this.#take(1));
      value += (byte & 0x7f) * scale;
      if (!(byte & 0x80)) return value;
    }
  }

  bytes(): Bytes {
    const length = this.uint();
    return this.#bytes.slice(this.#take(length), this.#offset);
  }

  timestamp(): number {
    return decodeTimestamp(this.#bytes, this.#take(timestampBytes));
  }

  /** A count, then that many items. */
  list<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let count = this.uint(); count > 0; count--) items.push(item());
    return items;
  }

  rest(): Bytes {
    return this.#bytes.slice(this.#offset);
  }

  /** Passes `count` bytes, and returns where they begin. */
  #take(count: number): number {
    const start = this.#offset;
    this.#offset += count;
    if (this.#offset <= this.#bytes.length) return start;
    throw new DamageError('an entry is cut short');
  }
}

export function encodeList<T>(items: readonly T[], encode: (item: T) => Bytes): Bytes {
  let bytes = encodeUint(items.length);
  for (const item of items) bytes += encode(item);
  return bytes;
}
