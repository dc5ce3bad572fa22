/**
 * Fair locks on rows, tables and whatever else has a name.
 *
 * A request is blocked by other owners that hold a conflicting mode, and by conflicting requests
 * ahead of it. A released lock is handed to the next waiter, which wakes already holding it. Two
 * kinds of waiter are *passing*, that is, blocked by holders only:
 *
 * - An upgrader, which also goes to the front. That is any holder of a row, and a holder of
 *   anything else that blocks one of its waiters.
 * - A waiter on a cycle that exists only through queue order. It keeps its place.
 *
 * The detector hears only of locks that have waiters. Each public method finishes its change before
 * it sends a report, because the answer may come back within the same call.
 */
import type { Key } from '../../engine/bytes.ts';
import type { LockInfo } from '../api.ts';
import { DeadlockDetector } from '../deadlock/detector.ts';
import type { CycleStep, Holding, ProtocolVersion } from '../deadlock/messages.ts';
import { WaitReporter } from '../deadlock/reporter.ts';
import { DeadlockError, type DeadlockEdge } from '../errors.ts';
import { conflictMasks, RowLockMode, type LockMode } from '../lock-modes.ts';
import type { Wait } from '../task.ts';
import { grant, isUpgrader } from './grants.ts';
import { LockIndex } from './lock-index.ts';
import type { Grant, LockOwner, Pin, Pins } from './lock-owner.ts';
import type { Lock, LockSpace } from './lock.ts';
import { queuesBehind } from './mode-set.ts';
import { WaitQueue, type LockScope, type Waiter } from './wait-queue.ts';

export { LockOwner } from './lock-owner.ts';
export type { LockScope, LockSpace };

export interface RowGrant {
  readonly key: Key;
  readonly mode: LockMode;
  readonly mark: number;
}

/** Taken from an upgrader's place, which puts it behind other upgraders and ahead of the rest. */
const upgraderLead = 2 ** 52;

export class LockTable {
  /** This table's end of the channel to the detector. */
  readonly reporter: WaitReporter;
  readonly #locks = new LockIndex();
  /** By wait id, so oldest first. */
  readonly #waiters = new Map<number, Waiter>();
  /** Locks with waiters that lost a mode in the present call. */
  readonly #toHandOn: Lock[] = [];
  #lastWaitId = 0;
  #localDetector: DeadlockDetector | undefined;

  /** Detects deadlocks in this process, until `reporter` is connected elsewhere. */
  constructor() {
    this.reporter = new WaitReporter({
      waiters: () => this.#waiters.values(),
      confirm: (step, next) => this.#confirm(step, next),
      abort: (waitId, cycle) => this.#abort(waitId, cycle),
      letPass: (waitId) => this.#letPass(this.#waiters.get(waitId)),
    });
    this.detectLocally(2);
  }

  /** Starts a new epoch with a detector of its own, reached by function calls. */
  detectLocally(version: ProtocolVersion): void {
    const epoch = this.reporter.epoch + 1;
    const detector = new DeadlockDetector({ version, epoch }, (_source, notice) =>
      this.reporter.receive(notice),
    );
    this.#localDetector = detector;
    this.reporter.connect({ version, epoch, source: 0, send: (sent) => detector.receive(sent) });
  }

  /** Grants the lock if that takes no wait. Asking again for a mode that is held is free. */
  tryAcquire(
    owner: LockOwner,
    space: LockSpace,
    name: string,
    mode: LockMode,
    scope: LockScope = 'transaction',
  ): boolean {
    const lock = this.#locks.findOrAdd(space, name);
    const held = lock.holds(owner, mode);
    if (!held) {
      if (lock.excludes(owner, mode)) return false;
      if (lock.queue?.conflictsAhead(mode, Infinity) && !isUpgrader(owner, lock)) return false;
    }
    this.#grantAtOnce(owner, lock, mode, scope, held);
    return true;
  }

  /** Whether an upgrade would go ahead of a waiter, which one that will not wait may not do. */
  wouldPass(owner: LockOwner, space: LockSpace, name: string, mode: LockMode): boolean {
    const lock = this.#locks.find(space, name);
    return lock?.queue?.conflictsAhead(mode, Infinity) === true && !lock.holds(owner, mode);
  }

  /** Enters a session-scoped grant that was decided elsewhere, whoever holds or waits here. */
  impose(owner: LockOwner, space: LockSpace, name: string, mode: LockMode): void {
    const lock = this.#locks.findOrAdd(space, name);
    this.#grantAtOnce(owner, lock, mode, 'session', lock.holds(owner, mode));
  }

  /**
   * Queues for the lock and wakes holding it, or with a `DeadlockError`; either may happen at once.
   * Abandoning the wait, which is also how the caller times it out, leaves the queue. A `yielding`
   * wait is the victim of any deadlock that it is part of.
   */
  acquire(
    owner: LockOwner,
    space: LockSpace,
    name: string,
    mode: LockMode,
    scope: LockScope = 'transaction',
    yielding = false,
  ): Wait {
    return (wake) => {
      if (owner.waiter) throw new Error(`lock owner ${owner.id} is already waiting`);
      if (this.tryAcquire(owner, space, name, mode, scope)) return wake();
      const waiter = this.#enqueue(
        owner,
        this.#locks.findOrAdd(space, name),
        mode,
        scope,
        yielding,
        wake,
      );
      this.reporter.flush();
      return () => {
        if (owner.waiter !== waiter) return;
        this.#cancel(waiter);
        this.reporter.flush();
      };
    };
  }

  /** Gives back the transaction's grants since `mark`. Modes held from before it remain. */
  releaseTo(owner: LockOwner, mark: number): void {
    const { grants } = owner;
    owner.queueLeft = 0;
    while (grants.length > 0 && grants[grants.length - 1].mark >= mark) {
      this.#revoke(owner, grants.pop() as Grant);
    }
    if (owner.intentMarkMax >= mark) {
      for (const pin of owner.intentPins.all()) {
        if (pin.value >= mark) this.#unpin(owner, owner.intentPins, pin);
      }
      owner.intentMarkMax = mark - 1;
    }
    this.#finishRelease();
  }

  /** Gives back all of the transaction's grants. */
  releaseTransaction(owner: LockOwner): void {
    this.releaseTo(owner, 0);
  }

  /** Gives back one session-scoped grant; false if there is none. */
  releaseSessionGrant(owner: LockOwner, space: LockSpace, name: string, mode: LockMode): boolean {
    const lock = this.#locks.find(space, name);
    const pin = lock && owner.sessionPins.find(lock, mode);
    if (!pin) return false;
    if (--pin.value === 0) this.#unpin(owner, owner.sessionPins, pin);
    this.#finishRelease();
    return true;
  }

  /** Gives back all session-scoped grants, or those in `space`. */
  releaseSessionGrants(owner: LockOwner, space?: LockSpace): void {
    for (const pin of owner.sessionPins.all()) {
      if (!space || pin.lock.space === space) this.#unpin(owner, owner.sessionPins, pin);
    }
    this.#finishRelease();
  }

  /** Whether anyone holds or awaits the row's lock here. */
  isRowInUse(key: Key): boolean {
    const lock = this.#locks.find('row', key);
    return lock !== undefined && (lock.modes !== 0 || lock.queue !== undefined);
  }

  /**
   * Reports each of the transaction's row grants, oldest first, so that the caller can record it as
   * an intent in the same synchronous step. Drops those that it did record and nobody waits for.
   */
  evictRowLocks(
    owner: LockOwner,
    record: (key: Key, mode: LockMode, mark: number) => false | void,
  ): void {
    const kept: Grant[] = [];
    for (const held of owner.grants) {
      const { lock } = held;
      const recorded = lock.space === 'row' && record(lock.name, held.mode, held.mark) !== false;
      if (recorded && !lock.queue) this.#revoke(owner, held);
      else kept.push(held);
    }
    owner.grants = kept;
    for (const pin of owner.intentPins.all()) {
      if (!pin.lock.queue) this.#unpin(owner, owner.intentPins, pin);
    }
  }

  /**
   * Brings back a row lock that an intent stands for, ahead of any queue. It is released like any
   * grant of that mark. For an intent that has outlived its session's transaction, use a new owner
   * with a fresh id.
   */
  install(owner: LockOwner, key: Key, mode: LockMode, mark: number): void {
    const lock = this.#locks.findOrAdd('row', key);
    owner.intentMarkMax = Math.max(owner.intentMarkMax, mark);
    const pin = owner.intentPins.find(lock, mode);
    if (pin) {
      pin.value = Math.min(pin.value, mark);
      return;
    }
    const granted = lock.holds(owner, mode);
    owner.intentPins.add({ lock, mode, value: mark, granted });
    if (granted) return;
    lock.add(owner, mode);
    if (!lock.queue) return;
    this.reporter.encoder.ownersChanged(lock, lock.queue, [], [{ owner: owner.id, mode }], []);
    // Its own wait here has turned out to be an upgrade.
    if (owner.waiter?.lock === lock) this.#letPass(owner.waiter);
    this.reporter.flush();
  }

  /** The one owner that may write the row, by the locks in memory. */
  writerOfRow(key: Key): LockOwner | undefined {
    return this.#locks.find('row', key)?.likelySoleBlocker(RowLockMode.share);
  }

  /** When the owner took a mode on a row, if that grant is in memory. */
  markOfGrant(owner: LockOwner, key: Key, mode: LockMode): number | undefined {
    const row = this.#locks.find('row', key);
    if (!row?.holds(owner, mode)) return undefined;
    return owner.grants.findLast((held) => held.lock === row && held.mode === mode)?.mark;
  }

  rowGrants(owner: LockOwner): RowGrant[] {
    const rows = owner.grants.filter(({ lock }) => lock.space === 'row');
    return rows.map(({ lock, mode, mark }) => ({ key: lock.name, mode, mark }));
  }

  /** Enters grants that another table made, whoever holds or waits here. */
  adoptRowGrants(owner: LockOwner, grants: readonly RowGrant[]): void {
    for (const { key, mode, mark } of grants) {
      const lock = this.#locks.findOrAdd('row', key);
      const count = owner.grants.length;
      owner.advanceTo(mark);
      this.#grantAtOnce(owner, lock, mode, 'transaction', lock.holds(owner, mode));
      if (owner.grants.length > count) owner.grants[count] = { lock, mode, mark };
    }
    owner.grants = owner.grants.toSorted((a, b) => a.mark - b.mark);
  }

  /** Ends the waits for these rows with `error`, and returns how many there were. */
  dismissRowWaiters(matches: (key: Key) => boolean, error: Error): number {
    const all = [...this.#waiters.values()];
    const waiters = all.filter(({ lock }) => lock.space === 'row' && matches(lock.name));
    // From the back, so that none is granted its lock because one ahead has left.
    const waiting = waiters.toReversed().filter((waiter) => {
      if (!this.#waiters.has(waiter.id)) return false;
      this.#cancel(waiter);
      return true;
    });
    for (const waiter of waiting.toReversed()) waiter.wake(error);
    this.reporter.flush();
    return waiters.length;
  }

  /** Every lock in memory, held or awaited, each queue in order. */
  list(): LockInfo[] {
    const list: LockInfo[] = [];
    for (const lock of this.#locks.all()) {
      const { space, name } = lock;
      for (const [owner, mode] of lock.holdings()) {
        list.push({ space, name, sessionId: owner.id, mode, position: 0 });
      }
      lock.queue?.inOrder().forEach(({ owner, mode }, index) => {
        list.push({ space, name, sessionId: owner.id, mode, position: index + 1 });
      });
    }
    return list;
  }

  /** The owners that hold, or wait ahead for, a lock that conflicts with this owner's wait. */
  blockers(owner: LockOwner): number[] {
    const { waiter } = owner;
    if (!waiter) return [];
    const ids = new Set(waiter.lock.holdings(conflictMasks[waiter.mode]).map(([{ id }]) => id));
    for (const other of waiter.queue.inOrder()) {
      if (queuesBehind(waiter, other)) ids.add(other.owner.id);
    }
    ids.delete(owner.id);
    return [...ids];
  }

  /** The same for a session of any node, if it waits in this table. */
  blockersOfSession(sessionId: number): number[] {
    for (const { owner } of this.#waiters.values()) {
      if (owner.id === sessionId) return this.blockers(owner);
    }
    return [];
  }

  /** The detector's running totals and gauges by snake_case name. */
  counters(): Record<string, number> {
    return {
      ...this.#localDetector?.counters,
      ...this.reporter.counters(),
      waiters: this.#waiters.size,
    };
  }

  #grantAtOnce(
    owner: LockOwner,
    lock: Lock,
    mode: LockMode,
    scope: LockScope,
    held: boolean,
  ): void {
    grant(owner, lock, mode, scope, held);
    if (!lock.queue || held) return;
    this.reporter.encoder.ownersChanged(lock, lock.queue, [], [{ owner: owner.id, mode }], []);
    this.reporter.flush();
  }

  #revoke(owner: LockOwner, { lock, mode }: Grant): void {
    const pin = owner.findPin(lock, mode);
    if (pin) pin.granted = false;
    else this.#removeMode(owner, lock, mode);
  }

  #unpin(owner: LockOwner, pins: Pins, pin: Pin): void {
    pins.delete(pin);
    if (!pin.granted) this.#removeMode(owner, pin.lock, pin.mode);
  }

  #removeMode(owner: LockOwner, lock: Lock, mode: LockMode): void {
    lock.remove(owner, mode);
    if (lock.queue) {
      owner.queueLeft = Math.max(owner.queueLeft, lock.queue.size);
      if (lock.queue.released.push({ owner: owner.id, mode }) === 1) this.#toHandOn.push(lock);
    } else if (lock.modes === 0) {
      this.#locks.retire(lock);
    }
  }

  /** Hands locks on only after all modes are back, so that nobody sees half a release. */
  #finishRelease(): void {
    if (this.#toHandOn.length === 0) return;
    for (let lock = this.#toHandOn.pop(); lock; lock = this.#toHandOn.pop()) this.#handOn(lock);
    this.reporter.flush();
  }

  #handOn(lock: Lock): void {
    const { queue } = lock;
    if (!queue) return;
    const promoted: Waiter[] = [];
    const added: Holding[] = [];
    for (let waiter = queue.nextToGrant(); waiter; waiter = queue.nextToGrant()) {
      const { owner, mode } = waiter;
      const held = lock.holds(owner, mode);
      this.#dequeue(waiter);
      grant(owner, lock, mode, waiter.scope, held);
      if (!held) added.push({ owner: owner.id, mode });
      promoted.push(waiter);
    }
    if (promoted.length === 0 && queue.released.length === 0) return;
    this.reporter.encoder.ownersChanged(lock, queue, queue.released, added, promoted);
    queue.released = [];
    for (const waiter of promoted) waiter.wake();
  }

  #enqueue(
    owner: LockOwner,
    lock: Lock,
    mode: LockMode,
    scope: LockScope,
    yielding: boolean,
    wake: Waiter['wake'],
  ): Waiter {
    const id = ++this.#lastWaitId;
    const passing = isUpgrader(owner, lock);
    const place = passing ? id - upgraderLead : id;
    const queue = (lock.queue ??= new WaitQueue(id));
    const waiter: Waiter = {
      id,
      owner,
      lock,
      queue,
      mode,
      scope,
      place,
      passing,
      yielding,
      wake,
      previous: undefined,
      next: undefined,
    };
    queue.add(waiter);
    owner.waiter = waiter;
    this.#waiters.set(id, waiter);
    this.reporter.encoder.waitBegan(waiter);
    if (passing && lock.space !== 'row') {
      // Holders that block the newcomer must not end up queueing behind it.
      for (const [holder] of lock.holdings(conflictMasks[mode])) {
        if (holder.waiter?.lock === lock) this.#letPass(holder.waiter);
      }
    }
    return waiter;
  }

  #dequeue(waiter: Waiter): void {
    waiter.queue.remove(waiter);
    if (waiter.queue.size === 0) waiter.lock.queue = undefined;
    waiter.owner.waiter = undefined;
    this.#waiters.delete(waiter.id);
  }

  #cancel(waiter: Waiter): void {
    this.#dequeue(waiter);
    this.reporter.encoder.waitEnded(waiter);
    this.#handOn(waiter.lock);
  }

  #confirm(step: CycleStep, next: CycleStep): DeadlockEdge | undefined {
    const waiter = this.#waiters.get(step.waitId);
    if (!waiter) return undefined;
    const { lock, mode, owner } = waiter;
    const { blockedBy } = step;
    const ahead = next.source === step.source ? this.#waiters.get(next.waitId) : undefined;
    const stands = step.queued
      ? ahead?.lock === lock && queuesBehind(waiter, ahead)
      : lock.holdings(conflictMasks[mode]).some(([{ id }]) => id === blockedBy);
    if (!stands) return undefined;
    return { space: lock.space, name: lock.name, sessionId: owner.id, mode, blockedBy };
  }

  #abort(waitId: number, cycle: DeadlockEdge[]): void {
    const waiter = this.#waiters.get(waitId);
    if (!waiter) return;
    this.#cancel(waiter);
    waiter.wake(new DeadlockError(cycle));
  }

  #letPass(waiter: Waiter | undefined): void {
    if (!waiter || waiter.passing) return;
    waiter.queue.remove(waiter);
    waiter.passing = true;
    waiter.queue.add(waiter);
    this.reporter.encoder.waitPasses(waiter);
    this.#handOn(waiter.lock);
  }
}
