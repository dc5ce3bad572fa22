import type { Holding } from '../deadlock/messages.ts';
import { conflictMasks, type LockMode } from '../lock-modes.ts';
import type { LockOwner } from './lock-owner.ts';
import type { Lock } from './lock.ts';
import { laneOf, lanesOfModes, lowestBit } from './mode-set.ts';

/** A transaction's grants end with it. A session's are counted, and given back one by one. */
export type LockScope = 'transaction' | 'session';

export interface Waiter {
  /** Never reused by its table. */
  readonly id: number;
  readonly owner: LockOwner;
  readonly lock: Lock;
  readonly queue: WaitQueue;
  readonly mode: LockMode;
  readonly scope: LockScope;
  /** Lower is nearer the front. */
  readonly place: number;
  /** Waits for holders only, not for waiters ahead. Those behind it still wait for it. */
  passing: boolean;
  /** The first choice of victim, because its caller may be able to step back and try again. */
  readonly yielding: boolean;
  readonly wake: (error?: Error) => void;
  previous: Waiter | undefined;
  next: Waiter | undefined;
}

/** The waiters of one lock, as a linked list for each lane. No operation walks a lane. */
export class WaitQueue {
  /** Names the lock to the detector for as long as it has waiters. */
  readonly id: number;
  size = 0;
  /** Modes given back since the lock was last handed on. */
  released: Holding[] = [];
  /** The lanes that have a waiter. */
  #lanes = 0;
  readonly #heads: (Waiter | undefined)[] = [];
  readonly #tails: (Waiter | undefined)[] = [];

  constructor(id: number) {
    this.id = id;
  }

  /** The last waiter of each lane. */
  get tails(): readonly (Waiter | undefined)[] {
    return this.#tails;
  }

  add(waiter: Waiter): void {
    const lane = laneOf(waiter);
    // Only waiters let pass by the detector can lie behind a newcomer to their lane.
    let previous = this.#tails[lane];
    while (previous && previous.place > waiter.place) previous = previous.previous;
    const next = previous ? previous.next : this.#heads[lane];
    this.#link(lane, previous, waiter);
    this.#link(lane, waiter, next);
    this.#lanes |= 1 << lane;
    this.size++;
  }

  remove(waiter: Waiter): void {
    const lane = laneOf(waiter);
    this.#link(lane, waiter.previous, waiter.next);
    waiter.previous = waiter.next = undefined;
    if (!this.#heads[lane]) this.#lanes &= ~(1 << lane);
    this.size--;
  }

  /** Whether somebody ahead of `place` waits for a mode that conflicts with `mode`. */
  conflictsAhead(mode: LockMode, place: number): boolean {
    const lanes = this.#lanes & lanesOfModes(conflictMasks[mode]);
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      if (this.#head(rest).place < place) return true;
    }
    return false;
  }

  /** The frontmost waiter that nothing blocks any more. */
  nextToGrant(): Waiter | undefined {
    let best: Waiter | undefined;
    for (let rest = this.#lanes; rest !== 0; rest &= rest - 1) {
      const head = this.#head(rest);
      // All that blocks a lane's head blocks its followers, but for one that is itself the blocker.
      const candidate = this.#isFree(head) ? head : head.lock.likelySoleBlocker(head.mode)?.waiter;
      if (candidate?.queue !== this || (best && best.place < candidate.place)) continue;
      if (this.#isFree(candidate)) best = candidate;
    }
    return best;
  }

  inOrder(): Waiter[] {
    const waiters: Waiter[] = [];
    for (const head of this.#heads) {
      for (let waiter = head; waiter; waiter = waiter.next) waiters.push(waiter);
    }
    return waiters.toSorted((a, b) => a.place - b.place);
  }

  #isFree({ owner, lock, mode, place, passing }: Waiter): boolean {
    return !lock.excludes(owner, mode) && (passing || !this.conflictsAhead(mode, place));
  }

  /** The first waiter of the lowest of `lanes`, which is not empty. */
  #head(lanes: number): Waiter {
    return this.#heads[lowestBit(lanes)] as Waiter;
  }

  #link(lane: number, front: Waiter | undefined, back: Waiter | undefined): void {
    if (front) front.next = back;
    else this.#heads[lane] = back;
    if (back) back.previous = front;
    else this.#tails[lane] = front;
  }
}
