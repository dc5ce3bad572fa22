import { nameBytesMax, recurringName, shortText, shortTextBytes } from './ascii.ts';
import { ProtocolError } from './protocol-error.ts';

const noBytes = Buffer.alloc(0);
const lengthBytes = 4;
/** Up to this length, searching by hand for a text's end is cheaper than a call into Node. */
const searchedBytesMax = 256;
const joinedBytesMax = 4096;

/** Outside Node's pool, where a small buffer would keep a whole slab alive. */
function joinApart(first: Buffer, second: Buffer): Buffer {
  const joined = Buffer.allocUnsafeSlow(first.length + second.length);
  joined.set(second, first.copy(joined));
  return joined;
}

/**
 * Cuts a stream into messages and reads their fields where they lie. A message that spans several
 * chunks is not put together before all of it has come, so a claimed length allocates nothing.
 * What `bytes` returns stays valid.
 */
export class MessageReader {
  readonly #decodeStrictly: (bytes: Buffer) => string;
  #buffer: Buffer = noBytes;
  /** Where its contents end. */
  #limit = 0;
  #isBorrowed = false;
  /** The next field of the current message. */
  #cursor = 0;
  /** The end of the current message. */
  #end = 0;
  #queued: Buffer[] = [];
  #queuedBytes = 0;

  /** `decodeStrictly` is given text that may be invalid, and throws if it is. */
  constructor(decodeStrictly: (bytes: Buffer) => string) {
    this.#decodeStrictly = decodeStrictly;
  }

  /** The bytes received beyond the current message. */
  get backlog(): number {
    return this.#limit - this.#end + this.#queuedBytes;
  }

  /** The bytes of the current message that have not been read. */
  get remaining(): number {
    return this.#end - this.#cursor;
  }

  /**
   * Adds a part of `buffer`, which may be overwritten once `giveBack` has been called. Call it
   * between messages, never between fields.
   */
  borrow(buffer: Buffer, start: number, end: number): void {
    if (this.backlog > 0) return this.#enqueue(buffer.subarray(start, end));
    this.#start(buffer, end);
    this.#cursor = this.#end = start;
    this.#isBorrowed = true;
  }

  /** Copies what has not been read. Usually that is nothing. */
  giveBack(): void {
    if (!this.#isBorrowed) return;
    const { remaining } = this;
    const unread = this.#cursor < this.#limit ? this.#keep(this.#cursor, this.#limit) : noBytes;
    this.#start(unread, unread.length);
    this.#end = remaining;
  }

  /** Lets go of input that has all been read, so that an idle connection holds none. */
  trim(): void {
    if (this.backlog === 0) this.#start(noBytes, 0);
  }

  /** Moves to the next packet of those that open a connection, which have no type. */
  nextUntyped(bytesMax: number): boolean {
    if (!this.#gather(lengthBytes)) return false;
    const length = this.#buffer.readInt32BE(this.#end);
    if (length < 2 * lengthBytes || length > bytesMax) {
      throw new ProtocolError('invalid length of startup packet');
    }
    return this.#enter(0, length);
  }

  /**
   * Moves to the next message and gives its type, or 0 until all of it has come. `limits` holds
   * the greatest length of each type, and 0 for a type that is not allowed.
   */
  next(limits: Int32Array): number {
    if (!this.#gather(1 + lengthBytes)) return 0;
    const type = this.#buffer[this.#end];
    const length = this.#int32At(this.#end + 1);
    if (limits[type] === 0) throw new ProtocolError(`invalid frontend message type ${type}`);
    if (length < lengthBytes) throw new ProtocolError('invalid message length');
    if (length > limits[type]) {
      const message = `message of ${length} bytes exceeds the limit of ${limits[type]} bytes`;
      throw new ProtocolError(message, '54000');
    }
    return this.#enter(1, length) ? type : 0;
  }

  byte(): number {
    return this.#buffer[this.#take(1)];
  }

  uint16(): number {
    const at = this.#take(2);
    return (this.#buffer[at] << 8) | this.#buffer[at + 1];
  }

  int32(): number {
    return this.#int32At(this.#take(4));
  }

  bytes(length: number): Buffer {
    return this.#keep(this.#take(length), this.#cursor);
  }

  text(length: number): string {
    const buffer = this.#buffer;
    const start = this.#take(length);
    const end = this.#cursor;
    if (length <= shortTextBytes) {
      if (this.#asciiEnd(start, end) === end) return shortText(buffer, start, length);
    } else {
      // Node decodes whatever is broken as U+FFFD, so text without one is sound.
      const text = buffer.toString(undefined, start, end);
      if (!text.includes('\ufffd') && !text.includes('\0')) return text;
    }
    return this.#decodeStrictly(buffer.subarray(start, end));
  }

  /** Text that ends with a zero byte. */
  cstring(): string {
    const buffer = this.#buffer;
    const start = this.#cursor;
    let end = this.#asciiEnd(start, Math.min(start + searchedBytesMax, this.#end));
    const isAscii = buffer[end] === 0;
    if (!isAscii) end = buffer.indexOf(0, end);
    if (end < 0 || end >= this.#end) throw new ProtocolError('invalid string in message');
    const text =
      isAscii && end - start > shortTextBytes
        ? buffer.toString('latin1', this.#take(end - start), end)
        : this.text(end - start);
    this.#cursor++;
    return text;
  }

  /** `cstring`, for the name of a statement or a portal. */
  name(): string {
    const start = this.#cursor;
    const end = this.#asciiEnd(start, Math.min(start + nameBytesMax, this.#end));
    if (end === this.#end || this.#buffer[end] !== 0) return this.cstring();
    this.#cursor = end + 1;
    return end === start ? '' : recurringName(this.#buffer, start, end - start);
  }

  /** Checks that the message has no more fields. */
  finish(): void {
    if (this.#cursor !== this.#end) throw new ProtocolError('invalid message format');
  }

  /**
   * The rest of this message, followed by the bodies of the same type's that are at hand. Clients
   * send COPY data a row at a time; closing the gaps in place makes one chunk of hundreds.
   */
  joinedBodies(type: number): Buffer {
    const buffer = this.#buffer;
    const start = this.#cursor;
    let filled = this.#end;
    while (this.#end + 1 + lengthBytes <= this.#limit && buffer[this.#end] === type) {
      const body = this.#end + 1 + lengthBytes;
      const end = this.#end + 1 + this.#int32At(this.#end + 1);
      if (end < body || end > this.#limit) break;
      buffer.copyWithin(filled, body, end);
      filled += end - body;
      this.#end = end;
    }
    this.#cursor = this.#end;
    return this.#keep(start, filled);
  }

  /** Keeps a copy of `chunk`. */
  #enqueue(chunk: Buffer): void {
    // Each chunk costs hundreds of bytes of heap, however few it holds.
    const last = this.#queued.at(-1);
    if (!last || last.length + chunk.length > joinedBytesMax) this.#queued.push(Buffer.from(chunk));
    else this.#queued[this.#queued.length - 1] = joinApart(last, chunk);
    this.#queuedBytes += chunk.length;
  }

  #start(buffer: Buffer, limit: number): void {
    this.#buffer = buffer;
    this.#limit = limit;
    this.#cursor = this.#end = 0;
    this.#isBorrowed = false;
  }

  #keep(start: number, end: number): Buffer {
    const part = this.#buffer.subarray(start, end);
    return this.#isBorrowed ? Buffer.from(part) : part;
  }

  /** Where the first byte is that is zero or not ASCII, or else `end`. */
  #asciiEnd(start: number, end: number): number {
    const buffer = this.#buffer;
    let at = start;
    while (at < end && buffer[at] > 0 && buffer[at] < 0x80) at++;
    return at;
  }

  #int32At(at: number): number {
    const buffer = this.#buffer;
    return (buffer[at] << 24) | (buffer[at + 1] << 16) | (buffer[at + 2] << 8) | buffer[at + 3];
  }

  /** Steps over a field and gives its start. */
  #take(length: number): number {
    const start = this.#cursor;
    if (length < 0 || start + length > this.#end) {
      throw new ProtocolError('insufficient data left in message');
    }
    this.#cursor += length;
    return start;
  }

  #enter(typeBytes: number, length: number): boolean {
    if (!this.#gather(typeBytes + length)) return false;
    this.#cursor = this.#end + typeBytes + lengthBytes;
    this.#end += typeBytes + length;
    return true;
  }

  /** Makes the `length` bytes after the current message contiguous, if they have come. */
  #gather(length: number): boolean {
    if (this.#end + length <= this.#limit) return true;
    if (this.backlog < length) return false;
    const joined = Buffer.concat([this.#buffer.subarray(this.#end, this.#limit), ...this.#queued]);
    this.#start(joined, joined.length);
    this.#queuedBytes = 0;
    this.#queued = [];
    return true;
  }
}
