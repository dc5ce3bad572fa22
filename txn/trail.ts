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
  /** Whether the transaction had updated the row that it deleted. */
  readonly updatedFirst: boolean;
}

export function departureTrail(sequence: number, movedTo: Key | undefined): Bytes {
  return encodeUint(sequence) + encodeBytes(movedTo ?? '');
}

/** Until a transaction moves a row, only its first deletion of a key can matter to others. */
export const deletionTrail = departureTrail(0, undefined);

/** No move has this number, which leaves it free to mark a deletion that followed an update. */
const updatedFirstSequence = 1;
const updateAndDeletionTrail = departureTrail(updatedFirstSequence, undefined);

/** `earlier` is the trail of a write, and `later` that of those on top of it. */
export function joinTrails(earlier: Bytes, later: Bytes): Bytes {
  if (earlier !== '') {
    return later === deletionTrail || later === updateAndDeletionTrail ? earlier : earlier + later;
  }
  if (later === deletionTrail) return updateAndDeletionTrail;
  const first = later === '' ? undefined : firstDepartureAfter(later, -1);
  const needsMark = first && first.movedTo === undefined && !first.updatedFirst;
  return needsMark ? updateAndDeletionTrail + later : later;
}

export function firstDepartureAfter(trail: Bytes, after: number): Departure | undefined {
  for (const decoder = new Decoder(trail); !decoder.done;) {
    const sequence = decoder.uint();
    const movedTo = decoder.bytes();
    if (sequence <= after) continue;
    const updatedFirst = sequence === updatedFirstSequence;
    return { sequence, movedTo: movedTo === '' ? undefined : movedTo, updatedFirst };
  }
  return undefined;
}
