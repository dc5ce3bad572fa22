/**
 * A frame is a length, a checksum and a list of messages in V8's serialization format. That copies
 * a string of bytes as it is, where JSON and MessagePack turn it into UTF-8 and back.
 */
import { Deserializer, Serializer } from 'node:v8';
import { crc32 } from 'node:zlib';
import { checkPlainData } from './plain-data.ts';

const lengthBytes = 4;
const checksumBytes = 4;
const headerPlaceholder = Buffer.alloc(lengthBytes + checksumBytes);

/** As few frames as hold the messages. Throws if a single one is over the limit. */
export function encodeFrames(messages: readonly unknown[], frameBytesMax: number): Buffer[] {
  const serializer = new Serializer();
  serializer.writeRawBytes(headerPlaceholder);
  serializer.writeHeader();
  serializer.writeValue(messages);
  const frame = serializer.releaseBuffer();
  const length = frame.length - lengthBytes;
  if (length <= frameBytesMax) {
    frame.writeUInt32BE(length);
    frame.writeUInt32BE(crc32(frame.subarray(lengthBytes + checksumBytes)), lengthBytes);
    return [frame];
  }
  if (messages.length === 1) throw new Error(`a message of ${length} bytes is too large to send`);
  const halves = [messages.slice(0, messages.length >> 1), messages.slice(messages.length >> 1)];
  return halves.flatMap((half) => encodeFrames(half, frameBytesMax));
}

function decodeFrame(frame: Buffer): unknown[] {
  const body = frame.subarray(checksumBytes);
  if (body.length === 0 || crc32(body) !== frame.readUInt32BE())
    throw new Error('a frame is damaged');
  checkPlainData(body);
  const deserializer = new Deserializer(body);
  deserializer.readHeader();
  const messages: unknown = deserializer.readValue();
  if (Array.isArray(messages)) return messages;
  throw new Error('a frame holds no list of messages');
}

export class FrameReader {
  readonly #frameBytesMax: number;
  #chunks: Buffer[] = [];
  #bytes = 0;
  #neededBytes = lengthBytes;

  constructor(frameBytesMax: number) {
    this.#frameBytesMax = frameBytesMax;
  }

  /** The messages that `chunk` completes. Throws for a frame that is too large or malformed. */
  push(chunk: Buffer): unknown[] {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes < this.#neededBytes) return [];
    const bytes = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    const messages: unknown[] = [];
    let offset = 0;
    for (;;) {
      this.#neededBytes = lengthBytes;
      if (bytes.length - offset < lengthBytes) break;
      const length = bytes.readUInt32BE(offset);
      if (length > this.#frameBytesMax) throw new Error(`a frame of ${length} bytes is too large`);
      this.#neededBytes += length;
      if (bytes.length - offset < this.#neededBytes) break;
      const frame = bytes.subarray(offset + lengthBytes, (offset += this.#neededBytes));
      for (const message of decodeFrame(frame)) messages.push(message);
    }
    this.#bytes = bytes.length - offset;
    this.#chunks = this.#bytes > 0 ? [bytes.subarray(offset)] : [];
    return messages;
  }
}
