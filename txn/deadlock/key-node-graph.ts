import { EmptyBTree, type ISortedMap } from 'sorted-btree';
import { conflictMasks, type LockMode } from '../lock-modes.ts';
import { laneOf, lanesToFollow, modesIn, queuesBehind } from '../locks/mode-set.ts';
import { SourceGraph, type Search, type Visit, type WaitNode } from './graph.ts';
import type { GraphChange, Holding, RegisterWait, UpdateOwners } from './messages.ts';

interface KeyWait extends WaitNode {
  readonly key: KeyNode;
  readonly mode: LockMode;
  readonly place: number;
  passing: boolean;
}

/** A lock that has waiters. */
class KeyNode {
  readonly id: number;
  readonly ownersByMode: (Set<number> | undefined)[] = [];
  /** Waits by lane and place. */
  readonly lanes: (ISortedMap<number, KeyWait> | undefined)[] = [];
  waitCount = 0;

  /** The last search that came here. The two fields below are its marks. */
  search: Search | undefined;
  /** The modes whose owners it has visited. */
  visitedModes = 0;
  /** For each mode, the highest place from which it has looked ahead. */
  lookedAheadFrom: number[] = [];

  constructor(id: number) {
    this.id = id;
  }
}

/**
 * Version 2: waiters point at the key and the key at its owners, so a handoff moves one edge.
 *
 * A search never walks a queue. All waiters of a key wait for that key alone, so the only way on is
 * through its owners, and all that matters is which modes stand ahead. Of each lane it takes the
 * nearest wait ahead, which is blocked by all that blocks the lane's earlier ones.
 */
export class KeyNodeGraph extends SourceGraph<KeyWait> {
  readonly #keys = new Map<number, KeyNode>();
  /** How many edges point from keys at each owner. */
  readonly #edgesToOwner = new Map<number, number>();

  apply(change: GraphChange): void {
    if (change.kind === 'registerWait') this.#register(change);
    else if (change.kind === 'updateOwners') this.#updateOwners(change);
    else if (change.kind === 'unregisterWait') this.#unregister(change.waitId);
    else throw new Error(`${change.kind} is not part of protocol version 2`);
  }

  mayHoldAwaitedLock(owner: number): boolean {
    return this.#edgesToOwner.has(owner);
  }

  visitBlockers(wait: KeyWait, search: Search, visit: Visit): void {
    const { key, mode } = wait;
    if (key.search !== search) {
      key.search = search;
      key.visitedModes = 0;
      key.lookedAheadFrom = [];
      this.host.counters.nodes_visited++;
    }
    const modes = conflictMasks[mode] & ~key.visitedModes;
    // An upgrader does not block itself but may block others, who must still find it as an owner.
    if (wait.owner !== search.start.owner) key.visitedModes |= modes;
    for (const held of modesIn(modes)) {
      for (const owner of key.ownersByMode[held] ?? []) {
        if (owner !== wait.owner) visit(owner, false);
      }
    }
    if (search.followQueues && !wait.passing) this.#visitAhead(wait, search, visit);
  }

  #visitAhead(wait: KeyWait, search: Search, visit: Visit): void {
    const { key, mode, place } = wait;
    if (place <= (key.lookedAheadFrom[mode] ?? -Infinity)) return;
    key.lookedAheadFrom[mode] = place;
    // The start need not be the nearest of its lane.
    const start = this.waitOf(search.start.owner);
    if (start?.key === key && queuesBehind(wait, start)) visit(start.owner, true);
    const lanes = lanesToFollow(mode);
    key.lanes.forEach((waits, lane) => {
      const nearest = lanes & (1 << lane) ? waits?.nextLowerPair(place) : undefined;
      if (nearest) visit(nearest[1].owner, true);
    });
  }

  #register(message: RegisterWait): void {
    const { waitId, owner, key: keyId, mode, place, passing, yielding, owners } = message;
    const { source, host } = this;
    let key = this.#keys.get(keyId);
    if (!key) this.#keys.set(keyId, (key = new KeyNode(keyId)));
    for (const holding of owners) this.#addOwner(key, holding);
    let wait = this.waitsById.get(waitId);
    if (wait) {
      key.lanes[laneOf(wait)]?.delete(place);
      wait.passing = passing;
    } else {
      const arrival = host.nextArrival();
      wait = { source, waitId, owner, yielding, arrival, key, mode, place, passing };
      this.remember(wait);
      key.waitCount++;
      host.suspectWait(wait);
    }
    (key.lanes[laneOf(wait)] ??= EmptyBTree.clone()).set(place, wait);
    host.counters.edge_changes++;
  }

  #updateOwners({ key: keyId, oldOwners, newOwners, promotedWaitIds }: UpdateOwners): void {
    for (const waitId of promotedWaitIds) this.#unregister(waitId);
    const key = this.#keys.get(keyId);
    if (!key) return;
    for (const holding of oldOwners) this.#removeOwner(key, holding);
    for (const holding of newOwners) {
      this.#addOwner(key, holding);
      this.host.suspectOwner(holding.owner);
    }
  }

  #unregister(waitId: number): void {
    const wait = this.waitsById.get(waitId);
    if (!wait) return;
    const { key } = wait;
    this.forget(wait);
    key.lanes[laneOf(wait)]?.delete(wait.place);
    this.host.counters.edge_changes++;
    if (--key.waitCount > 0) return;
    this.#keys.delete(key.id);
    key.ownersByMode.forEach((owners, mode) => {
      for (const owner of owners ?? []) this.#removeOwner(key, { owner, mode: mode as LockMode });
    });
  }

  #addOwner(key: KeyNode, { owner, mode }: Holding): void {
    (key.ownersByMode[mode] ??= new Set()).add(owner);
    this.#edgesToOwner.set(owner, (this.#edgesToOwner.get(owner) ?? 0) + 1);
    this.host.counters.edge_changes++;
  }

  #removeOwner(key: KeyNode, { owner, mode }: Holding): void {
    key.ownersByMode[mode]?.delete(owner);
    const left = (this.#edgesToOwner.get(owner) ?? 0) - 1;
    if (left > 0) this.#edgesToOwner.set(owner, left);
    else this.#edgesToOwner.delete(owner);
    this.host.counters.edge_changes++;
  }
}
