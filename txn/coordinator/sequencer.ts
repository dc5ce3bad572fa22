import { partitionPoint } from '../../engine/search.ts';
import type { Savepoint } from '../api.ts';
import type { LockOwner } from '../locks/lock-table.ts';
import type { Boundaries } from '../write.ts';

export interface Sequenced {
  readonly sequence: number;
}

/**
 * Numbers a transaction's writes, snapshots and savepoints, and knows which of the last two are
 * live. The numbers are the lock owner's marks, so one of them says what to undo and what to unlock.
 */
export class Sequencer<Snapshot extends Sequenced = Sequenced> implements Boundaries {
  /** Both ascending. */
  readonly snapshots: Snapshot[] = [];
  readonly #savepoints: Savepoint[] = [];
  readonly #owner: LockOwner;

  constructor(owner: LockOwner) {
    this.#owner = owner;
  }

  get current(): number {
    return this.#owner.currentMark;
  }

  /** Zero when there is none. */
  get newestSavepoint(): number {
    const count = this.#savepoints.length;
    return count > 0 ? this.#savepoints[count - 1].sequence : 0;
  }

  advance(): number {
    return this.#owner.mark();
  }

  savepoint(): Savepoint {
    const savepoint = { sequence: this.advance() };
    this.#savepoints.push(savepoint);
    return savepoint;
  }

  endSavepointsFrom(sequence: number): void {
    while (this.#savepoints.length > 0 && this.newestSavepoint >= sequence) this.#savepoints.pop();
  }

  endSnapshot(snapshot: Snapshot): void {
    const index = this.snapshots.lastIndexOf(snapshot);
    if (index < 0) return;
    if (index === this.snapshots.length - 1) this.snapshots.pop();
    else this.snapshots.splice(index, 1);
  }

  separate(earlier: number, later: number): boolean {
    return anyWithin(this.snapshots, earlier, later) || anyWithin(this.#savepoints, earlier, later);
  }

  /** Ascending. */
  boundaries(): number[] {
    const live = [...this.snapshots, ...this.#savepoints];
    return live.map(({ sequence }) => sequence).toSorted((a, b) => a - b);
  }
}

function anyWithin(items: readonly Sequenced[], earlier: number, later: number): boolean {
  const next = partitionPoint(items, ({ sequence }) => sequence > earlier);
  return next < items.length && items[next].sequence <= later;
}
