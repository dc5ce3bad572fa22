import type { Key } from '../../engine/bytes.ts';
import type { Position } from '../../engine/version.ts';
import type { Isolation, LockTarget, Timestamp, Transaction, TxnSession } from '../api.ts';
import type { LockMode } from '../lock-modes.ts';
import { LockOwner, type LockScope } from '../locks/lock-table.ts';
import type { Participant } from '../range/context.ts';
import type { TxnId } from '../requests.ts';
import type { Task, Wait } from '../task.ts';
import { oldestFirst } from '../write.ts';
import type { Branches } from './branches.ts';
import type { Services } from './services.ts';
import { CoordinatedTransaction } from './transaction.ts';

/**
 * Behind a commit that leaves this many waiting for a lock, the next follows within a round trip. A
 * flush for each would only stand between one holder and the next.
 */
const longQueue = 16;

export class CoordinatedSession implements TxnSession, Participant {
  lockTimeoutMs = 0;
  readonly services: Services;
  readonly owner: LockOwner;
  #transaction: CoordinatedTransaction | undefined;
  /** The last log entry that the session has learned anything from. */
  #dependency: Position = 0;

  constructor(services: Services, id: number) {
    if (services.participants.has(id)) throw new Error(`session ${id} is already open`);
    this.services = services;
    this.owner = new LockOwner(id);
    services.participants.set(id, this);
  }

  get txnId(): TxnId | undefined {
    return this.#transaction?.header.id;
  }

  get lockCount(): number {
    return this.owner.grantCount + this.owner.sessionPins.size;
  }

  get branches(): Branches | undefined {
    return this.#transaction?.branches;
  }

  begin(isolation: Isolation): Transaction {
    if (this.#transaction) throw new Error('the session already has a transaction');
    return (this.#transaction = new CoordinatedTransaction(this, isolation));
  }

  endTransaction(): void {
    this.#transaction = undefined;
    this.services.namedLocks.releaseTransaction(this.owner);
  }

  lock(target: LockTarget, mode: LockMode, wait: boolean): Task<boolean> {
    return this.acquire(target, mode, wait, 'session');
  }

  acquire(target: LockTarget, mode: LockMode, wait: boolean, scope: LockScope): Task<boolean> {
    const request = { target, mode, scope, wait, timeoutMs: this.lockTimeoutMs };
    return this.services.namedLocks.acquire(this.owner, request);
  }

  unlock(target: LockTarget, mode: LockMode): boolean {
    return this.services.namedLocks.releaseSessionGrant(this.owner, target, mode);
  }

  unlockAll(space: LockTarget['space']): void {
    this.services.namedLocks.releaseSessionGrants(this.owner, space);
  }

  bufferedAt(key: Key): number | undefined {
    const write = this.#transaction?.buffer?.get(key);
    return write && oldestFirst(write)[0].sequence;
  }

  /** Cannot be interrupted: an error in its place would deny a commit that is going to hold. */
  durability(): Wait | undefined {
    const { log, peers } = this.services;
    const position = this.#dependency;
    if (position <= log.durable) return undefined;
    const patient = !peers && !this.#transaction && this.owner.queueLeft >= longQueue;
    return (wake) => log.whenDurable(position, wake, patient);
  }

  dependOn(timestamp: Timestamp): void {
    this.dependOnPosition(this.services.log.positionCovering(timestamp));
  }

  dependOnPosition(position: Position): void {
    if (position > this.#dependency) this.#dependency = position;
  }

  close(): void {
    const { namedLocks, participants } = this.services;
    this.#transaction?.rollback();
    namedLocks.releaseSessionGrants(this.owner);
    if (participants.get(this.owner.id) === this) participants.delete(this.owner.id);
  }
}
