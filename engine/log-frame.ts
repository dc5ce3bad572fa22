/**
 * One flush writes one frame, so only the last frame can be torn.
 *
 *     magic (4) | header checksum (4) | body checksum (4) | body length (4) | first position (8)
 *     body: for each entry, length (4) | bytes
 *
 * The header's checksum covers the frame's offset, so a frame inside a stored value is not one.
 */
import { crc32 } from 'node:zlib';
import type { Bytes } from './bytes.ts';
import type { Position } from './version.ts';

const magic = Buffer.from([0xfb, 0x4c, 0x4b, 0x9d]);
const headerBytes = 24;

export interface Frame {
  readonly offset: number;
  readonly end: number;
  readonly first: Position;
  readonly entries: Bytes[];
}

export function frameBytes(entries: readonly Bytes[]): number {
  let bytes = headerBytes;
  for (const entry of entries) bytes += 4 + entry.length;
  return bytes;
}

/** Fills `frame`, which is `frameBytes` long and will be written at `offset`. */
export function writeFrame(
  frame: Buffer,
  offset: number,
  first: Position,
  entries: readonly Bytes[],
): void {
  let end = headerBytes;
  for (const entry of entries) {
    end = frame.writeUInt32LE(entry.length, end);
    end += frame.write(entry, end, 'latin1');
  }
  frame.set(magic);
  frame.writeUInt32LE(crc32(frame.subarray(headerBytes)), 8);
  frame.writeUInt32LE(end - headerBytes, 12);
  frame.writeDoubleLE(first, 16);
  frame.writeUInt32LE(crc32(frame.subarray(8, headerBytes), offset), 4);
}

/** The first intact frame at or after `from`. */
export function findFrame(segment: Buffer, from: number): Frame | undefined {
  for (let at = segment.indexOf(magic, from); at >= 0; at = segment.indexOf(magic, at + 1)) {
    const frame = readFrame(segment, at);
    if (frame) return frame;
  }
  return undefined;
}

function readFrame(segment: Buffer, offset: number): Frame | undefined {
  const body = offset + headerBytes;
  if (body > segment.length) return undefined;
  const headerChecksum = crc32(segment.subarray(offset + 8, body), offset);
  if (headerChecksum !== segment.readUInt32LE(offset + 4)) return undefined;
  const end = body + segment.readUInt32LE(offset + 12);
  if (end > segment.length) return undefined;
  if (crc32(segment.subarray(body, end)) !== segment.readUInt32LE(offset + 8)) return undefined;
  const entries: Bytes[] = [];
  for (let at = body; at < end;) {
    const start = at + 4;
    if (start > end) return undefined;
    at = start + segment.readUInt32LE(at);
    if (at > end) return undefined;
    entries.push(segment.toString('latin1', start, at));
  }
  const first = segment.readDoubleLE(offset + 16);
  return Number.isSafeInteger(first) && first > 0 ? { offset, end, first, entries } : undefined;
}
