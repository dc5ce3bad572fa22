import type { Environment } from '../engine/environment.ts';
import type { LockTarget } from './api.ts';
import type { LockMode } from './lock-modes.ts';
import { lockWait } from './lock-waits.ts';
import type { LockOwner, LockScope, LockTable } from './locks/lock-table.ts';
import type { Task } from './task.ts';

export interface NamedLockRequest {
  readonly target: LockTarget;
  readonly mode: LockMode;
  readonly scope: LockScope;
  readonly wait: boolean;
  /** Zero means no limit. */
  readonly timeoutMs: number;
}

/**
 * The locks that belong to no range: those on tables, advisory keys and catalog objects. Releases
 * also give back the owner's row locks in this node's table, which share its marks.
 */
export interface NamedLocks {
  /** For the transaction. False may also mean that another node would have to be asked. */
  tryAcquire(owner: LockOwner, target: LockTarget, mode: LockMode): boolean;
  /** False only when the request does not wait. */
  acquire(owner: LockOwner, request: NamedLockRequest): Task<boolean>;
  /** Whether all that the owner was granted is still held. A commit fails otherwise. */
  areIntact(owner: LockOwner): boolean;
  releaseTo(owner: LockOwner, mark: number): void;
  releaseTransaction(owner: LockOwner): void;
  releaseSessionGrant(owner: LockOwner, target: LockTarget, mode: LockMode): boolean;
  releaseSessionGrants(owner: LockOwner, space?: LockTarget['space']): void;
}

export class LocalNamedLocks implements NamedLocks {
  readonly #environment: Environment;
  readonly #table: LockTable;

  constructor(environment: Environment, table: LockTable) {
    this.#environment = environment;
    this.#table = table;
  }

  tryAcquire(owner: LockOwner, { space, name }: LockTarget, mode: LockMode): boolean {
    return this.#table.tryAcquire(owner, space, name, mode);
  }

  *acquire(owner: LockOwner, request: NamedLockRequest): Task<boolean> {
    const { target, mode, scope, wait, timeoutMs } = request;
    if (!wait && this.#table.wouldPass(owner, target.space, target.name, mode)) return false;
    if (this.#table.tryAcquire(owner, target.space, target.name, mode, scope)) return true;
    if (!wait) return false;
    const queued = this.#table.acquire(owner, target.space, target.name, mode, scope);
    yield lockWait(this.#environment, queued, timeoutMs);
    return true;
  }

  areIntact(): boolean {
    return true;
  }

  releaseTo(owner: LockOwner, mark: number): void {
    this.#table.releaseTo(owner, mark);
  }

  releaseTransaction(owner: LockOwner): void {
    this.#table.releaseTransaction(owner);
  }

  releaseSessionGrant(owner: LockOwner, { space, name }: LockTarget, mode: LockMode): boolean {
    return this.#table.releaseSessionGrant(owner, space, name, mode);
  }

  releaseSessionGrants(owner: LockOwner, space?: LockTarget['space']): void {
    this.#table.releaseSessionGrants(owner, space);
  }
}
