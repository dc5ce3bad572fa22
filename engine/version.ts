/** Versions, and how the backing store holds them. */
import type { Bytes, Key } from './bytes.ts';
import { decodeTimestamp, Decoder, encodeBytes, encodeTimestamp, timestampBytes } from './codec.ts';
import { DamageError } from './errors.ts';

/** An entry's place in the commit log, from one. Zero stands for anything known to be durable. */
export type Position = number;

export interface Version {
  readonly timestamp: number;
  /** Undefined for a deletion. */
  readonly value: Bytes | undefined;
  /**
   * The writer's note on what became of the row that was here before; usually empty. A version that
   * has one is kept, with the one before it, for as long as any older snapshot is open.
   */
  readonly trail: Bytes;
  /** What is learned from this version must not be shown until this position is durable. */
  readonly position: Position;
}

export interface StoredVersion extends Version {
  /** The timestamp under which the next older version is filed in the history, or zero. */
  readonly link: number;
}

const deletedFlag = 1;
const extendedFlag = 2;
export const headerBytes = 1 + timestampBytes;

/** Flags, timestamp, then link and trail if there is either, then the value. */
export function encodeVersion(
  timestamp: number,
  value: Bytes | undefined,
  trail: Bytes,
  link: number,
): Bytes {
  const extended = trail !== '' || link !== 0;
  const flags = (value === undefined ? deletedFlag : 0) | (extended ? extendedFlag : 0);
  const header = String.fromCharCode(flags) + encodeTimestamp(timestamp);
  return (extended ? header + encodeTimestamp(link) + encodeBytes(trail) : header) + (value ?? '');
}

/** `body` is what follows the header, if that has come apart. */
export function decodeVersion(bytes: Bytes, body = bytes.slice(headerBytes)): StoredVersion {
  const flags = bytes.charCodeAt(0);
  if (flags > (deletedFlag | extendedFlag) || bytes.length < headerBytes) {
    throw new DamageError('a version has no valid header');
  }
  const timestamp = decodeTimestamp(bytes, 1);
  let value = body;
  let link = 0;
  let trail = '';
  if (flags & extendedFlag) {
    const decoder = new Decoder(value);
    link = decoder.timestamp();
    trail = decoder.bytes();
    value = decoder.rest();
  }
  return { timestamp, value: flags & deletedFlag ? undefined : value, trail, position: 0, link };
}

/**
 * The history is ordered by the time at which its entries stop being needed, so collecting it is
 * one scan from the start. `version` holds what `key` had until `timestamp`. `deletion` is a
 * reminder to remove the deletion made at `timestamp` from the newest versions.
 */
export const historyTags = { version: 'v', deletion: 'd' } as const;

export function historyKey(timestamp: number, tag: Bytes, key: Key): Key {
  return encodeTimestamp(timestamp) + tag + key;
}

export function parseHistoryKey(filed: Key): { timestamp: number; tag: Bytes; key: Key } {
  return {
    timestamp: decodeTimestamp(filed, 0),
    tag: filed[timestampBytes],
    key: filed.slice(timestampBytes + 1),
  };
}
