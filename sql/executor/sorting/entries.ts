/**
 * While it is sorted, a row is bytes, so the garbage collector has nothing to copy or mark, and one
 * comparison serves all types. An entry is the size of its key, its own size, the key and the row.
 * Keys sort as bytes. None is a prefix of another, so zeros can pad them to whole 32-bit words.
 */
import type { Bytes } from '../../../engine/bytes.ts';

export const wordBytes = 4;
export const headerBytes = 2 * wordBytes;
/** Up to here, copying in JavaScript is faster than a call into Node. */
const loopedBytesMax = 96;

/** A buffer that grows as it is appended to. */
export class Entries {
  bytes: Buffer;
  view: DataView;
  length = 0;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.view = new DataView(this.bytes.buffer);
  }

  keySize(entry: number): number {
    return this.view.getInt32(entry, true);
  }

  rowStart(entry: number): number {
    return entry + headerBytes + this.keySize(entry);
  }

  end(entry: number): number {
    return entry + this.view.getInt32(entry + wordBytes, true);
  }

  keyWord(entry: number, offset: number): number {
    return this.view.getUint32(entry + headerBytes + offset);
  }

  /** Append the key's parts after this, and then call `endEntry`. */
  startEntry(): number {
    return this.#extend(headerBytes);
  }

  endEntry(entry: number, row: Bytes): void {
    const paddingStart = this.#extend((entry - this.length) & (wordBytes - 1));
    this.view.setInt32(paddingStart, 0);
    this.view.setInt32(entry, this.length - entry - headerBytes, true);
    this.append(row);
    this.view.setInt32(entry + wordBytes, this.length - entry, true);
  }

  appendByte(byte: number): void {
    const at = this.#extend(1);
    this.bytes[at] = byte;
  }

  append(text: Bytes): void {
    const { length } = text;
    const start = this.#extend(length);
    const { bytes } = this;
    if (length > loopedBytesMax) bytes.write(text, start, 'latin1');
    else for (let at = 0; at < length; at++) bytes[start + at] = text.charCodeAt(at);
  }

  /** Reverses the order of what has been appended from `start` on. */
  invert(start: number): void {
    const { view, length } = this;
    for (let at = start; at < length; at += wordBytes) view.setInt32(at, ~view.getInt32(at));
  }

  copy(source: Entries, start: number, end: number): void {
    const size = end - start;
    const target = this.#extend(size);
    if (size > 4 * loopedBytesMax) return void source.bytes.copy(this.bytes, target, start, end);
    const [from, to] = [source.view, this.view];
    for (let at = 0; at < size; at += wordBytes) {
      to.setInt32(target + at, from.getInt32(start + at, true), true);
    }
  }

  /** Leaves the buffer empty. */
  take(): Bytes {
    const taken = this.bytes.toString('latin1', 0, this.length);
    this.length = 0;
    return taken;
  }

  /** Gives the place of the new bytes. A spare word follows them, for loops that go by words. */
  #extend(size: number): number {
    const start = this.length;
    this.length += size;
    if (this.length + wordBytes > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(this.length + start + wordBytes);
      this.bytes.copy(larger, 0, 0, start);
      this.bytes = larger;
      this.view = new DataView(larger.buffer);
    }
    return start;
  }
}

/** Compares two keys that are known to agree in their first `offset` bytes. */
export function compareEntries(
  left: Entries,
  leftEntry: number,
  right: Entries,
  rightEntry: number,
  offset: number,
): number {
  for (const size = left.keySize(leftEntry); offset < size; offset += wordBytes) {
    const one = left.keyWord(leftEntry, offset);
    const other = right.keyWord(rightEntry, offset);
    if (one !== other) return one < other ? -1 : 1;
  }
  return 0;
}
