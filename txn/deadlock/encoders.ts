/** Each protocol version's way of putting a lock table's changes into messages. */
import { conflictMasks } from '../lock-modes.ts';
import type { Lock } from '../locks/lock.ts';
import { laneOf, lanesToFollow } from '../locks/mode-set.ts';
import type { Waiter, WaitQueue } from '../locks/wait-queue.ts';
import type { Blocker, GraphChange, Holding } from './messages.ts';

/** Each call comes after the change that it describes. */
export interface Encoder {
  waitBegan(waiter: Waiter): void;
  waitPasses(waiter: Waiter): void;
  waitEnded(waiter: Waiter): void;
  ownersChanged(
    lock: Lock,
    queue: WaitQueue,
    oldOwners: Holding[],
    newOwners: Holding[],
    promoted: Waiter[],
  ): void;
  /** Describes these waits, oldest first, to a detector that knows nothing. */
  replay(waiters: Iterable<Waiter>): void;
}

type Emit = (change: GraphChange) => void;

/** Version 2: one message for each change, whatever the number of waiters. */
export class KeyNodeEncoder implements Encoder {
  readonly #emit: Emit;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  waitBegan(waiter: Waiter): void {
    this.#register(waiter, waiter.queue.size === 1);
  }

  waitPasses(waiter: Waiter): void {
    this.#register(waiter, false);
  }

  waitEnded(waiter: Waiter): void {
    this.#emit({ kind: 'unregisterWait', waitId: waiter.id });
  }

  ownersChanged(
    _lock: Lock,
    queue: WaitQueue,
    oldOwners: Holding[],
    newOwners: Holding[],
    promoted: Waiter[],
  ): void {
    const promotedWaitIds = promoted.map(({ id }) => id);
    this.#emit({ kind: 'updateOwners', key: queue.id, oldOwners, newOwners, promotedWaitIds });
  }

  replay(waiters: Iterable<Waiter>): void {
    const described = new Set<WaitQueue>();
    for (const waiter of waiters) {
      this.#register(waiter, !described.has(waiter.queue));
      described.add(waiter.queue);
    }
  }

  #register(
    { id, owner, lock, queue, mode, place, passing, yielding }: Waiter,
    first: boolean,
  ): void {
    this.#emit({
      kind: 'registerWait',
      waitId: id,
      owner: owner.id,
      key: queue.id,
      mode,
      place,
      passing,
      yielding,
      owners: first ? lock.holdings().map(([held, as]) => ({ owner: held.id, mode: as })) : [],
    });
  }
}

/** Version 1: one message for each waiter whose blockers have changed. */
export class TransactionEdgeEncoder implements Encoder {
  readonly #emit: Emit;
  /** What the detector was last told of each wait. */
  readonly #told = new Map<Waiter, Blocker[]>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  waitBegan(waiter: Waiter): void {
    if (waiter.passing) this.#describeQueue(waiter.queue);
    else this.#describe(waiter, waiter.queue.tails);
  }

  waitPasses(waiter: Waiter): void {
    this.#describeQueue(waiter.queue);
  }

  waitEnded(waiter: Waiter): void {
    this.#forget(waiter);
    this.#describeQueue(waiter.queue);
  }

  ownersChanged(
    _lock: Lock,
    queue: WaitQueue,
    _oldOwners: Holding[],
    _newOwners: Holding[],
    promoted: Waiter[],
  ): void {
    for (const waiter of promoted) this.#forget(waiter);
    this.#describeQueue(queue);
  }

  replay(waiters: Iterable<Waiter>): void {
    this.#told.clear();
    for (const waiter of waiters) {
      if (!this.#told.has(waiter)) this.#describeQueue(waiter.queue);
    }
  }

  #forget(waiter: Waiter): void {
    this.#told.delete(waiter);
    this.#emit({ kind: 'unregisterWait', waitId: waiter.id });
  }

  #describeQueue(queue: WaitQueue): void {
    const nearestAhead: Waiter[] = [];
    for (const waiter of queue.inOrder()) {
      this.#describe(waiter, nearestAhead);
      nearestAhead[laneOf(waiter)] = waiter;
    }
  }

  /** An edge to the nearest waiter of a lane does for all of it, so edges stay linear in waiters. */
  #describe(waiter: Waiter, nearestAhead: readonly (Waiter | undefined)[]): void {
    const holders = new Set(waiter.lock.holdings(conflictMasks[waiter.mode]).map(([held]) => held));
    holders.delete(waiter.owner);
    const blockers = [...holders].map(({ id }): Blocker => ({ owner: id, queued: false }));
    const lanes = waiter.passing ? 0 : lanesToFollow(waiter.mode);
    nearestAhead.forEach((ahead, lane) => {
      if (ahead && lanes & (1 << lane)) blockers.push({ owner: ahead.owner.id, queued: true });
    });
    const told = this.#told.get(waiter);
    if (told && sameBlockers(told, blockers)) return;
    this.#told.set(waiter, blockers);
    this.#emit({
      kind: 'setEdges',
      waitId: waiter.id,
      owner: waiter.owner.id,
      yielding: waiter.yielding,
      blockers,
    });
  }
}

function sameBlockers(a: Blocker[], b: Blocker[]): boolean {
  return (
    a.length === b.length &&
    a.every(({ owner, queued }, index) => owner === b[index].owner && queued === b[index].queued)
  );
}
