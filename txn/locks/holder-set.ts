import type { LockOwner } from './lock-owner.ts';

const absenteesMin = 64;

/**
 * Those who hold one mode of a lock. The same sessions take a table's lock again and again, and a
 * `Set` would build its table anew every few times, so one that leaves keeps its entry for a while.
 */
export class HolderSet {
  size = 0;
  readonly #entries = new Map<LockOwner, { holds: boolean }>();

  has(owner: LockOwner): boolean {
    return this.#entries.get(owner)?.holds === true;
  }

  add(owner: LockOwner): void {
    let entry = this.#entries.get(owner);
    if (!entry) this.#entries.set(owner, (entry = { holds: false }));
    if (!entry.holds) this.size++;
    entry.holds = true;
  }

  delete(owner: LockOwner): void {
    const entry = this.#entries.get(owner);
    if (!entry?.holds) return;
    entry.holds = false;
    if (this.#entries.size <= 2 * --this.size + absenteesMin) return;
    for (const [other, { holds }] of this.#entries) if (!holds) this.#entries.delete(other);
  }

  list(): LockOwner[] {
    const holders: LockOwner[] = [];
    for (const [owner, { holds }] of this.#entries) if (holds) holders.push(owner);
    return holders;
  }
}
