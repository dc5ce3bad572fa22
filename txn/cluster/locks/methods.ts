/** What a session's own node, its gateway, tells the others about its strong locks. */
import type { LockTarget } from '../../api.ts';
import type { DeadlockEdge } from '../../errors.ts';
import { LockMode } from '../../lock-modes.ts';
import type { Method, NodeId } from '../network.ts';

/** These modes do not conflict with each other. */
export function isWeak(mode: LockMode): boolean {
  return mode <= LockMode.rowExclusive;
}

/** One attempt at one lock. Asking for it twice is asking once. */
export interface Claim {
  /** Unique within the gateway's incarnation. */
  readonly id: number;
  readonly sessionId: number;
  readonly target: LockTarget;
  readonly mode: LockMode;
}

export interface ClaimRequest {
  readonly claim: Claim;
  readonly wait: boolean;
  /** It is held on another node already, and would give that up to end a deadlock. */
  readonly yielding: boolean;
}

export type ClaimReply =
  | { readonly kind: 'granted' | 'busy' | 'not ready' }
  | { readonly kind: 'deadlock'; readonly cycle: readonly DeadlockEdge[] };

export interface Inventory {
  /** The incarnation that it is meant for. */
  readonly incarnation: number;
  readonly held: readonly Claim[];
  readonly pendingIds: readonly number[];
}

export const claimMethod: Method<ClaimRequest, ClaimReply> = { name: 'locks.claim' };
/** Tells of a claim that has set out, and may wait elsewhere before it gets to the receiver. */
export const announceMethod: Method<Claim> = { name: 'locks.announce' };
export const releaseMethod: Method<readonly number[]> = { name: 'locks.release' };
/** Lists all of the gateway's claims. It starts a new node off, and repairs lost releases. */
export const inventoryMethod: Method<Inventory> = { name: 'locks.inventory' };
export const askInventoryMethod: Method<null> = { name: 'locks.askInventory' };
/** Answered once that node has all the releases that the receiver has sent it. */
export const flushMethod: Method<NodeId, null> = { name: 'locks.flush' };
