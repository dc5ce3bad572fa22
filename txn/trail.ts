/**
 * A trail tells those who waited for a row what became of it. It lists the rows that one
 * transaction took away from a key, in order: a transaction can move one row out and another in.
 */
import type { Bytes, Key } from '../engine/bytes.ts';
import { Decoder, encodeBytes, encodeUint } from '../engine/codec.ts';

export interface Departure {
  readonly sequence: number;
  /** Undefined when the row was deleted. */
  readonly movedTo: Key | undefined;
}

export function departureTrail(sequence: number, movedTo: Key | undefined): Bytes {
  return encodeUint(sequence) + encodeBytes(movedTo ?? '');
}

/** Until a transaction moves a row, only its first deletion of a key can matter to others. */
export const deletionTrail = departureTrail(0, undefined);

export function joinTrails(earlier: Bytes, later: Bytes): Bytes {
  return earlier !== '' && later === deletionTrail ? earlier : earlier + later;
}

export function firstDepartureAfter(trail: Bytes, after: number): Departure | undefined {
  for (const decoder = new Decoder(trail); !decoder.done;) {
    const sequence = decoder.uint();
    const movedTo = decoder.bytes();
    if (sequence > after) return { sequence, movedTo: movedTo === '' ? undefined : movedTo };
  }
  return undefined;
}
