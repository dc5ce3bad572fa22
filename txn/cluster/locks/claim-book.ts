import type { LockTarget } from '../../api.ts';
import type { LockMode } from '../../lock-modes.ts';
import type { LockOwner, LockScope } from '../../locks/lock-table.ts';
import type { Mesh } from '../mesh-api.ts';
import type { NodeId } from '../network.ts';
import {
  askInventoryMethod,
  flushMethod,
  inventoryMethod,
  releaseMethod,
  type Claim,
} from './methods.ts';
import { presentPeers } from './peers.ts';

export const flushTimeoutMs = 1000;

/** By lock and mode. */
interface SessionClaims {
  readonly transaction: Map<string, { readonly id: number; readonly mark: number }>;
  readonly session: Map<string, number[]>;
}

function slotOf({ space, name }: LockTarget, mode: LockMode): string {
  return `${space} ${mode} ${name}`;
}

/** The strong locks of this node's sessions. It is the truth that other nodes' mirrors follow. */
export class ClaimBook {
  readonly #mesh: Pick<Mesh, 'membership' | 'network'>;
  readonly #held = new Map<number, Claim>();
  readonly #pendingIds = new Set<number>();
  readonly #byOwner = new WeakMap<LockOwner, SessionClaims>();
  /** The nodes that may have missed a release. */
  readonly #behind = new Set<NodeId>();
  #lastId = 0;

  constructor(mesh: Pick<Mesh, 'membership' | 'network'>) {
    const { network, membership } = mesh;
    this.#mesh = mesh;
    network.onBroken((node, direction) => {
      if (direction === 'to') this.#behind.add(node);
    });
    network.receive(askInventoryMethod, (_, { node }) => this.#sendInventory(node));
    network.serve(flushMethod, (node, call) => {
      // Messages to one node keep their order, so an answer from there comes after the releases.
      if (node === membership.self.id) call.reply(null);
      else network.request(node, flushMethod, node, flushTimeoutMs, () => call.reply(null));
    });
  }

  repair(): void {
    const behind = [...this.#behind];
    this.#behind.clear();
    for (const node of behind) this.#sendInventory(node);
  }

  holdsForTransaction(owner: LockOwner, target: LockTarget, mode: LockMode): boolean {
    return this.#byOwner.get(owner)?.transaction.has(slotOf(target, mode)) ?? false;
  }

  /** The claim is pending until `complete` or `withdraw`. */
  open(owner: LockOwner, { space, name }: LockTarget, mode: LockMode): Claim {
    const id = ++this.#lastId;
    this.#pendingIds.add(id);
    return { id, sessionId: owner.id, target: { space, name }, mode };
  }

  complete(owner: LockOwner, claim: Claim, scope: LockScope): void {
    const { id, target, mode } = claim;
    const slot = slotOf(target, mode);
    const claims = this.#byOwner.get(owner) ?? { transaction: new Map(), session: new Map() };
    this.#byOwner.set(owner, claims);
    this.#pendingIds.delete(id);
    this.#held.set(id, claim);
    if (scope === 'transaction') claims.transaction.set(slot, { id, mark: owner.currentMark });
    else if (!claims.session.get(slot)?.push(id)) claims.session.set(slot, [id]);
  }

  withdraw({ id }: Claim): void {
    this.#pendingIds.delete(id);
    this.#release([id]);
  }

  releaseTo(owner: LockOwner, mark: number): void {
    if (this.#held.size === 0) return;
    const claims = this.#byOwner.get(owner)?.transaction;
    if (!claims?.size) return;
    const ended = [...claims].filter(([, claim]) => claim.mark >= mark);
    for (const [slot] of ended) claims.delete(slot);
    this.#release(ended.map(([, { id }]) => id));
  }

  releaseSessionGrant(owner: LockOwner, target: LockTarget, mode: LockMode): void {
    const slot = slotOf(target, mode);
    const claims = this.#byOwner.get(owner)?.session;
    const ids = claims?.get(slot) ?? [];
    this.#release(ids.splice(-1));
    if (ids.length === 0) claims?.delete(slot);
  }

  releaseSessionGrants(owner: LockOwner, space: LockTarget['space'] | undefined): void {
    const claims = this.#byOwner.get(owner)?.session;
    if (!claims) return;
    const ended = [...claims].filter(([slot]) => slot.startsWith(space ?? ''));
    for (const [slot] of ended) claims.delete(slot);
    this.#release(ended.flatMap(([, ids]) => ids));
  }

  #release(ids: number[]): void {
    if (ids.length === 0) return;
    const { membership, network } = this.#mesh;
    for (const id of ids) this.#held.delete(id);
    for (const { id } of presentPeers(membership)) network.send(id, releaseMethod, ids);
  }

  /** Only an incarnation that this node knows of gets one, so every later claim goes there too. */
  #sendInventory(node: NodeId): void {
    const { membership, network } = this.#mesh;
    const peer = presentPeers(membership).find(({ id }) => id === node);
    if (!peer) return;
    const held = [...this.#held.values()];
    network.send(node, inventoryMethod, {
      incarnation: peer.incarnation,
      held,
      pendingIds: [...this.#pendingIds],
    });
  }
}
