import { Lock, type LockSpace } from './lock.ts';

const lingeringMax = 1024;

/**
 * Finds locks by name. A lock that has become free lingers for a while, because a `Map` keeps its
 * deleted entries in their bucket until it next grows: beside a transaction that holds 70,000 locks,
 * deleting and adding one hot name would make each lookup of it a hundred times slower.
 */
export class LockIndex {
  readonly #bySpace: Record<LockSpace, Map<string, Lock>> = {
    row: new Map(),
    table: new Map(),
    advisory: new Map(),
    object: new Map(),
  };
  /** A ring. Its locks may have been taken again since. */
  readonly #lingering: (Lock | undefined)[] = [];
  #oldest = 0;

  find(space: LockSpace, name: string): Lock | undefined {
    return this.#bySpace[space].get(name);
  }

  /** The caller grants a lock that it finds free. */
  findOrAdd(space: LockSpace, name: string): Lock {
    const locks = this.#bySpace[space];
    let lock = locks.get(name);
    if (!lock) locks.set(name, (lock = new Lock(space, name)));
    return lock;
  }

  /** Call it when nobody holds or awaits `lock` any more. */
  retire(lock: Lock): void {
    if (lock.lingering) return;
    lock.lingering = true;
    const expired = this.#lingering[this.#oldest];
    this.#lingering[this.#oldest] = lock;
    this.#oldest = (this.#oldest + 1) % lingeringMax;
    if (!expired) return;
    expired.lingering = false;
    if (expired.modes === 0 && !expired.queue) this.#bySpace[expired.space].delete(expired.name);
  }

  /** Includes free ones that linger. */
  *all(): Iterable<Lock> {
    for (const locks of Object.values(this.#bySpace)) yield* locks.values();
  }
}
