/**
 * A backup file. It holds keys and values as they are stored, so its version rises with theirs.
 *
 *     "Latchkey backup 1\n" | a block with the description | blocks of entries | an empty block
 *     block: body length (4) | body checksum (4) | checksum of those eight bytes (4) | body
 *     entry: key length (4) | value length (4) | key | value
 *
 * Keys ascend. Each body's CRC-32 goes on from the last one's, so no block can be lost or moved.
 */
import { crc32 } from 'node:zlib';
import { allKeys, type Bytes, type Key } from '../../engine/bytes.ts';

const title = 'Latchkey backup ';
const version = '1';
const signature = Buffer.from(`${title}${version}\n`);
const blockHeaderBytes = 12;
const entryHeaderBytes = 8;

export interface Description {
  /** The time of the snapshot, in ISO 8601. */
  readonly takenAt: string;
  readonly databases: readonly string[];
}

export interface Entries {
  readonly keys: readonly Key[];
  readonly values: readonly Bytes[];
}

/** The message says what is wrong with the bytes, and follows the words "the backup". */
export class BackupFormatError extends Error {}

/** Gives the pieces of a file: `begin`, any number of `entries`, and `end`. */
export class BackupEncoder {
  #checksum = 0;

  begin(description: Description): Buffer {
    return Buffer.concat([signature, this.block(Buffer.from(JSON.stringify(description)))]);
  }

  /** There is at least one. */
  entries({ keys, values }: Entries): Buffer {
    const bytes = keys.reduce((sum, key, index) => sum + key.length + values[index].length, 0);
    const body = Buffer.allocUnsafe(bytes + keys.length * entryHeaderBytes);
    let at = 0;
    keys.forEach((key, index) => {
      at = body.writeUInt32LE(key.length, at);
      at = body.writeUInt32LE(values[index].length, at);
      at += body.write(key, at, 'latin1');
      at += body.write(values[index], at, 'latin1');
    });
    return this.block(body);
  }

  end(): Buffer {
    return this.block(Buffer.alloc(0));
  }

  block(body: Buffer): Buffer {
    const header = Buffer.allocUnsafe(blockHeaderBytes);
    // zlib may take an empty buffer for a request to start afresh.
    if (body.length > 0) this.#checksum = crc32(body, this.#checksum);
    header.writeUInt32LE(body.length, 0);
    header.writeUInt32LE(this.#checksum, 4);
    header.writeUInt32LE(crc32(header.subarray(0, 8)), 8);
    return Buffer.concat([header, body]);
  }
}

/** Checks a file as it arrives. It holds one block at a time, and never more than it was given. */
export class BackupDecoder {
  #description: Description | undefined;
  #expecting: 'signature' | 'header' | 'body' | 'nothing' = 'signature';
  #wantedBytes = signature.length;
  #chunks: Buffer[] = [];
  #heldBytes = 0;
  #offset = 0;
  #checksum = 0;
  #statedChecksum = 0;
  #lastKey: Key = '';

  /** Gives the entries of the blocks that `chunk` completes. */
  push(chunk: Buffer): Entries[] {
    const found: Entries[] = [];
    this.#chunks.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes < this.#wantedBytes) return found;
    let held = Buffer.concat(this.#chunks);
    while (held.length >= this.#wantedBytes) {
      const part = held.subarray(0, this.#wantedBytes);
      held = held.subarray(part.length);
      if (this.#expecting === 'signature') this.#readSignature(part);
      else if (this.#expecting === 'header') this.#readHeader(part);
      else if (this.#expecting === 'body') this.#readBody(part, found);
      else throw new BackupFormatError(`goes on after its end, at byte ${this.#offset}`);
      this.#offset += part.length;
    }
    this.#chunks = [held];
    this.#heldBytes = held.length;
    return found;
  }

  /** Throws unless the whole file has been pushed. */
  finish(): Description {
    if (this.#expecting === 'nothing' && this.#description) return this.#description;
    const bytes = this.#offset + this.#heldBytes;
    if (bytes === 0) throw new BackupFormatError('is empty');
    if (this.#expecting === 'signature') this.#readSignature(Buffer.concat(this.#chunks));
    throw new BackupFormatError(`is cut short after ${bytes} bytes`);
  }

  #readSignature(part: Buffer): void {
    if (signature.subarray(0, part.length).equals(part)) {
      return this.#expect('header', blockHeaderBytes);
    }
    const text = part.toString('latin1');
    if (text.startsWith('\x1f\x8b'))
      throw new BackupFormatError('is compressed, so gunzip it first');
    if (!text.startsWith(title)) throw new BackupFormatError('was not made by latchkeydb backup');
    if (text.endsWith('\r')) throw new BackupFormatError('has had its line endings converted');
    throw new BackupFormatError(
      `has another format version than ${version}, which this release reads`,
    );
  }

  #readHeader(header: Buffer): void {
    if (crc32(header.subarray(0, 8)) !== header.readUInt32LE(8)) throw this.#damaged();
    const bodyBytes = header.readUInt32LE(0);
    this.#statedChecksum = header.readUInt32LE(4);
    if (bodyBytes > 0) return this.#expect('body', bodyBytes);
    if (this.#statedChecksum !== this.#checksum || !this.#description) throw this.#damaged();
    this.#expect('nothing', 1);
  }

  #readBody(body: Buffer, found: Entries[]): void {
    this.#checksum = crc32(body, this.#checksum);
    if (this.#checksum !== this.#statedChecksum) throw this.#damaged();
    if (this.#description) found.push(this.#readEntries(body));
    else this.#description = this.#readDescription(body);
    this.#expect('header', blockHeaderBytes);
  }

  #readDescription(body: Buffer): Description {
    try {
      const { takenAt, databases } = JSON.parse(body.toString()) as Description;
      return { takenAt: new Date(takenAt).toISOString(), databases: databases.map(String) };
    } catch {
      throw this.#damaged();
    }
  }

  #readEntries(body: Buffer): Entries {
    const keys: Key[] = [];
    const values: Bytes[] = [];
    for (let at = 0; at < body.length;) {
      const keyStart = at + entryHeaderBytes;
      if (keyStart > body.length) throw this.#damaged();
      const valueStart = keyStart + body.readUInt32LE(at);
      at = valueStart + body.readUInt32LE(at + 4);
      if (at > body.length) throw this.#damaged();
      const key = body.toString('latin1', keyStart, valueStart);
      if (key <= this.#lastKey || key >= allKeys.end) throw this.#damaged();
      keys.push((this.#lastKey = key));
      values.push(body.toString('latin1', valueStart, at));
    }
    return { keys, values };
  }

  #expect(part: 'header' | 'body' | 'nothing', bytes: number): void {
    this.#expecting = part;
    this.#wantedBytes = bytes;
  }

  #damaged(): BackupFormatError {
    return new BackupFormatError(`is damaged in the block at byte ${this.#offset}`);
  }
}
