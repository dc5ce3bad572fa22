import type { Bytes } from '../engine/bytes.ts';
import type { Mutation } from '../engine/mutation.ts';
import type { FinalWrites } from './requests.ts';
import { joinTrails } from './trail.ts';

/**
 * A transaction's uncommitted writes to one key, newest first. Snapshots and savepoints draw from
 * the same rising sequence: one numbered `n` sees, or keeps, the writes below `n`.
 */
export interface Write {
  readonly sequence: number;
  /** Undefined for a deletion. */
  readonly value: Bytes | undefined;
  readonly trail: Bytes;
  readonly older: Write | undefined;
}

/** The live snapshots and savepoints, which are the only reason to remember an overwritten write. */
export interface Boundaries {
  /** Whether one of them lies above `earlier` and at or below `later`. */
  separate(earlier: number, later: number): boolean;
}

/** Puts a write on top of `older`, and folds away those beneath that nobody can return to. */
export function stackWrite(
  older: Write | undefined,
  sequence: number,
  value: Bytes | undefined,
  trail: Bytes,
  boundaries: Boundaries,
): Write {
  const top = { sequence, value, trail, older };
  if (!older) return top;
  const folded = foldInto(top, boundaries);
  return folded.older ? { ...folded, older: foldInto(folded.older, boundaries) } : folded;
}

function foldInto(write: Write, boundaries: Boundaries): Write {
  let { trail, older } = write;
  for (; older && !boundaries.separate(older.sequence, write.sequence); older = older.older) {
    trail = joinTrails(older.trail, trail);
  }
  return older === write.older ? write : { ...write, trail, older };
}

export function writeBelow(newest: Write | undefined, sequence: number): Write | undefined {
  let write = newest;
  while (write && write.sequence >= sequence) write = write.older;
  return write;
}

export function oldestFirst(newest: Write | undefined): Write[] {
  if (newest && !newest.older) return [newest];
  const writes: Write[] = [];
  for (let write = newest; write; write = write.older) writes.push(write);
  return writes.toReversed();
}

/** The trail of the version that these writes become. */
export function wholeTrail(newest: Write): Bytes {
  let trail = newest.trail;
  for (let write = newest.older; write; write = write.older) trail = joinTrails(write.trail, trail);
  return trail;
}

export function versionsOf({ keys, values, trails }: FinalWrites, timestamp: number): Mutation[] {
  return keys.map((key, at) => ({
    space: 'versions',
    key,
    value: values[at],
    timestamp,
    trail: trails[at],
  }));
}

/** Where a transaction's writes to a key lie with respect to one of its snapshots. */
export interface OwnWrites {
  readonly before: boolean;
  readonly after: boolean;
}

export function describeWrites(newest: Write, sequence: number): OwnWrites {
  return { before: writeBelow(newest, sequence) !== undefined, after: newest.sequence >= sequence };
}
