import { DeadlockError } from '../../errors.ts';
import { LockOwner, type LockTable } from '../../locks/lock-table.ts';
import type { Mesh } from '../mesh-api.ts';
import type { Call, NodeId, Sender } from '../network.ts';
import {
  announceMethod,
  askInventoryMethod,
  claimMethod,
  inventoryMethod,
  isWeak,
  releaseMethod,
  type Claim,
  type ClaimReply,
  type ClaimRequest,
  type Inventory,
} from './methods.ts';
import { presentPeers } from './peers.ts';

/** Stands in this node's table for a session of another. */
interface StandIn {
  readonly owner: LockOwner;
  claimCount: number;
  /** Ends its one wait. */
  waiting: { readonly claimId: number; readonly abandon: () => void } | undefined;
}

interface Gateway {
  readonly incarnation: number;
  /** Granted or waiting. */
  readonly claims: Map<number, Claim>;
  /** Announced, and not here yet. */
  readonly announced: Map<number, Claim>;
  readonly standIns: Map<number, StandIn>;
}

/** Holds the strong locks of other nodes' sessions in this node's table. */
export class LockMirror {
  /** Rises before a strong lock of another node's session is given back here. */
  releaseCount = 0;
  /** The claims of any node, this one included, that are on their way to this table. */
  readonly approaching = new Set<Claim>();
  readonly #mesh: Pick<Mesh, 'membership' | 'network'>;
  readonly #table: LockTable;
  readonly #gateways = new Map<NodeId, Gateway>();
  /** The incarnations that were there first and have not sent their inventory yet. */
  readonly #unheard: Map<NodeId, number>;

  constructor(mesh: Pick<Mesh, 'membership' | 'network'>, table: LockTable) {
    const { network, membership } = mesh;
    this.#mesh = mesh;
    this.#table = table;
    this.#unheard = new Map(
      presentPeers(membership).map(({ id, incarnation }) => [id, incarnation]),
    );
    network.serve(claimMethod, (request, call) => this.#claim(request, call));
    network.receive(announceMethod, (claim, from) => {
      if (this.#gatewayOf(from)?.announced.set(claim.id, claim)) this.approaching.add(claim);
    });
    network.receive(inventoryMethod, (inventory, from) => this.#takeInventory(inventory, from));
    network.receive(releaseMethod, (ids, from) => {
      const gateway = this.#gatewayOf(from);
      if (gateway) for (const id of ids) this.#release(gateway, id);
    });
  }

  /** Until then it may be missing a lock that was taken before it started, and grants nothing. */
  get ready(): boolean {
    return this.#unheard.size === 0;
  }

  /** Frees what dead nodes held, and asks again for the inventories that are missing. */
  repair(): void {
    const { membership, network } = this.#mesh;
    for (const [node, { incarnation }] of this.#gateways) {
      if (membership.hasEnded(node, incarnation)) this.#dropGateway(node);
    }
    for (const [node, incarnation] of this.#unheard) {
      if (membership.hasEnded(node, incarnation)) this.#unheard.delete(node);
      else network.send(node, askInventoryMethod, null);
    }
  }

  #gatewayOf({ node, incarnation }: Sender): Gateway | undefined {
    const known = this.#gateways.get(node);
    if (known?.incarnation === incarnation) return known;
    if (known && known.incarnation > incarnation) return undefined;
    if (this.#mesh.membership.hasEnded(node, incarnation)) return undefined;
    this.#dropGateway(node);
    const gateway = { incarnation, claims: new Map(), announced: new Map(), standIns: new Map() };
    this.#gateways.set(node, gateway);
    return gateway;
  }

  #dropGateway(node: NodeId): void {
    const gateway = this.#gateways.get(node);
    if (gateway) for (const id of claimIds(gateway)) this.#release(gateway, id);
    this.#gateways.delete(node);
  }

  #claim({ claim, wait, yielding }: ClaimRequest, call: Call<ClaimReply>): void {
    const gateway = this.#gatewayOf(call.from);
    if (!gateway || !this.ready) return call.reply({ kind: 'not ready' });
    const earlier = gateway.standIns.get(claim.sessionId)?.waiting;
    if (earlier) this.#release(gateway, earlier.claimId);
    if (gateway.claims.has(claim.id)) return call.reply({ kind: 'granted' });

    const { space, name } = claim.target;
    const standIn = this.#enter(gateway, claim);
    const mayTry = wait || !this.#table.wouldPass(standIn.owner, space, name, claim.mode);
    if (mayTry && this.#table.tryAcquire(standIn.owner, space, name, claim.mode, 'session')) {
      return call.reply({ kind: 'granted' });
    }
    if (!wait) {
      this.#leave(gateway, claim);
      return call.reply({ kind: 'busy' });
    }
    const waiting = { claimId: claim.id, abandon: () => abandon?.() };
    standIn.waiting = waiting;
    call.onAbandoned = () => {
      if (standIn.waiting === waiting) this.#release(gateway, claim.id);
    };
    const queued = this.#table.acquire(standIn.owner, space, name, claim.mode, 'session', yielding);
    const abandon = queued((error) => {
      standIn.waiting = undefined;
      if (!(error instanceof DeadlockError)) return call.reply({ kind: 'granted' });
      this.#leave(gateway, claim);
      call.reply({ kind: 'deadlock', cycle: error.cycle });
    });
  }

  #takeInventory({ incarnation, held, pendingIds }: Inventory, from: Sender): void {
    const gateway = this.#gatewayOf(from);
    if (!gateway || incarnation !== this.#mesh.membership.self.incarnation) return;
    const current = new Set([...held.map(({ id }) => id), ...pendingIds]);
    for (const id of claimIds(gateway)) if (!current.has(id)) this.#release(gateway, id);
    for (const claim of held) {
      if (gateway.claims.has(claim.id)) continue;
      const { space, name } = claim.target;
      this.#table.impose(this.#enter(gateway, claim).owner, space, name, claim.mode);
    }
    this.#unheard.delete(from.node);
  }

  #release(gateway: Gateway, id: number): void {
    this.#forgetAnnouncement(gateway, id);
    const claim = gateway.claims.get(id);
    const standIn = claim && gateway.standIns.get(claim.sessionId);
    if (!claim || !standIn) return;
    this.#leave(gateway, claim);
    const { owner, waiting } = standIn;
    if (waiting?.claimId === id) {
      standIn.waiting = undefined;
      waiting.abandon();
      return;
    }
    const { space, name } = claim.target;
    if (space !== 'advisory' && !isWeak(claim.mode)) this.releaseCount++;
    this.#table.releaseSessionGrant(owner, space, name, claim.mode);
  }

  #forgetAnnouncement({ announced }: Gateway, id: number): void {
    const claim = announced.get(id);
    if (claim && announced.delete(id)) this.approaching.delete(claim);
  }

  #enter(gateway: Gateway, claim: Claim): StandIn {
    const { claims, standIns } = gateway;
    const { id, sessionId } = claim;
    this.#forgetAnnouncement(gateway, id);
    const standIn = standIns.get(sessionId) ?? {
      owner: new LockOwner(sessionId),
      claimCount: 0,
      waiting: undefined,
    };
    standIns.set(sessionId, standIn);
    claims.set(id, claim);
    standIn.claimCount++;
    return standIn;
  }

  #leave({ claims, standIns }: Gateway, { id, sessionId }: Claim): void {
    const standIn = standIns.get(sessionId);
    claims.delete(id);
    if (standIn && --standIn.claimCount === 0) standIns.delete(sessionId);
  }
}

function claimIds({ claims, announced }: Gateway): number[] {
  return [...claims.keys(), ...announced.keys()];
}
