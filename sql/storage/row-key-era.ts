/**
 * A table without a primary key stores its rows under keys that the node makes up. A restored
 * database has new nodes, which would make up the same ones again. So each restore begins a new
 * era, and made-up keys start with it. This is part of the on-disk format.
 */
import type { Key } from '../../engine/bytes.ts';
import type { Reader } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { keyspacePrefix } from './keys.ts';

/** In the last of the system's keyspaces. A database that was never restored has no such key. */
export const eraKey = keyspacePrefix(15);

/** Puts an era's prefix above the first byte of every `uniqueKey`. */
const eraOffset = 0x10;

export function* readEra(reader: Reader): Task<number> {
  return Number((yield* reader.get(eraKey)) ?? 0);
}

/** Later eras sort later, so rows stay in the order of their insertion. */
export function eraPrefix(era: number): Key {
  return era === 0 ? '' : keyspacePrefix(eraOffset + era);
}
