import type { LockInfo } from '../api.ts';
import { conflictMasks, type LockMode } from '../lock-modes.ts';
import { HolderSet } from './holder-set.ts';
import type { LockOwner } from './lock-owner.ts';
import { lowestBit, modesIn } from './mode-set.ts';
import type { WaitQueue } from './wait-queue.ts';

export type LockSpace = LockInfo['space'];

/** One lockable thing and its holders. */
export class Lock {
  readonly space: LockSpace;
  readonly name: string;
  /** Present exactly while somebody waits. */
  queue: WaitQueue | undefined;
  /** The modes that anybody holds. */
  modes = 0;
  /** Whether its index is due to drop it, should it be free by then. */
  lingering = false;
  /** Most locks only ever see one holder. The sets are made when a second one comes. */
  #onlyHolder: LockOwner | undefined;
  #holdersByMode: HolderSet[] | undefined;

  constructor(space: LockSpace, name: string) {
    this.space = space;
    this.name = name;
  }

  holds(owner: LockOwner, mode: LockMode): boolean {
    if ((this.modes & (1 << mode)) === 0) return false;
    return this.#holdersByMode ? this.#holdersByMode[mode].has(owner) : this.#onlyHolder === owner;
  }

  modesOf(owner: LockOwner): number {
    let held = 0;
    for (let rest = this.modes; rest !== 0; rest &= rest - 1) {
      if (this.holds(owner, lowestBit(rest) as LockMode)) held |= rest & -rest;
    }
    return held;
  }

  /** Whether anybody but `owner` holds a mode that conflicts with `mode`. */
  excludes(owner: LockOwner, mode: LockMode): boolean {
    const conflicts = this.modes & conflictMasks[mode];
    if (conflicts === 0) return false;
    if (!this.#holdersByMode) return this.#onlyHolder !== owner;
    for (let rest = conflicts; rest !== 0; rest &= rest - 1) {
      const holders = this.#holdersByMode[lowestBit(rest)];
      if (holders.size > 1 || !holders.has(owner)) return true;
    }
    return false;
  }

  /** If a single owner holds all that conflicts with `mode`, returns it. May return others too. */
  likelySoleBlocker(mode: LockMode): LockOwner | undefined {
    const conflicts = this.modes & conflictMasks[mode];
    if (conflicts === 0) return undefined;
    if (!this.#holdersByMode) return this.#onlyHolder;
    const holders = this.#holdersByMode[lowestBit(conflicts)];
    return holders.size === 1 ? holders.list()[0] : undefined;
  }

  /** Each holder of one of `modes`, once for each such mode. */
  holdings(modes = this.modes): [LockOwner, LockMode][] {
    const holdings: [LockOwner, LockMode][] = [];
    for (const mode of modesIn(modes & this.modes)) {
      if (this.#onlyHolder) holdings.push([this.#onlyHolder, mode]);
      for (const owner of this.#holdersByMode?.[mode]?.list() ?? []) holdings.push([owner, mode]);
    }
    return holdings;
  }

  add(owner: LockOwner, mode: LockMode): void {
    if (!this.#holdersByMode) {
      if (this.modes === 0) this.#onlyHolder = owner;
      else if (this.#onlyHolder !== owner) this.#spreadHolders();
    }
    if (this.#holdersByMode) (this.#holdersByMode[mode] ??= new HolderSet()).add(owner);
    this.modes |= 1 << mode;
  }

  remove(owner: LockOwner, mode: LockMode): void {
    const holders = this.#holdersByMode?.[mode];
    holders?.delete(owner);
    if (!holders?.size) this.modes &= ~(1 << mode);
    if (this.modes === 0) this.#onlyHolder = undefined;
  }

  #spreadHolders(): void {
    const byMode: HolderSet[] = [];
    for (const [owner, mode] of this.holdings()) (byMode[mode] = new HolderSet()).add(owner);
    this.#holdersByMode = byMode;
    this.#onlyHolder = undefined;
  }
}
