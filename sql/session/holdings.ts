import { heapBytesMax, megabytes, noteAllocation, outOfMemory } from '../memory.ts';
import type { Session } from './session.ts';

/** An idle session must not keep so much that the statements of others fail. */
const bytesMax = heapBytesMax / 4;

/** Of a lock, a savepoint, a setting or a channel. */
export const entryBytes = 512;

/** Limits what a session keeps between statements, by rough estimates of its size. */
export class Holdings {
  readonly #session: Session;
  /** Only ever too high, since what is let go is noticed by the next count. */
  #bytes = 0;
  #countAtBytes = bytesMax;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Call it before keeping `bytes` more. */
  add(bytes: number): void {
    noteAllocation(bytes);
    if ((this.#bytes += bytes) <= this.#countAtBytes) return;
    this.#bytes = this.#count() + bytes;
    if (this.#bytes > bytesMax) {
      throw outOfMemory(
        `A session may keep ${megabytes(bytesMax)} of prepared statements, cursors, savepoints, settings and locks.`,
        'Deallocate, close or release those that are no longer needed.',
      );
    }
    // A session that stays just below the limit is not counted at every step.
    this.#countAtBytes = Math.max(bytesMax, this.#bytes + bytesMax / 16);
  }

  #count(): number {
    const { statements, portals, block, settings, txn, inbox } = this.#session;
    let bytes = block.savepointBytes + settings.bytes;
    bytes += (txn.lockCount + inbox.channels.size + block.notifications.count) * entryBytes;
    for (const [name, statement] of statements)
      if (name !== '') bytes += name.length + statement.bytes;
    for (const portal of portals.all()) bytes += portal.bytes;
    return bytes;
  }
}
