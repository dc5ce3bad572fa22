/** What a node has once it has joined: the members, a way to reach them and a bounded clock. */
import type { Timestamp } from '../api.ts';
import type { HybridClock } from '../clock.ts';
import type { Task } from '../task.ts';
import type { Network, NodeId } from './network.ts';

/**
 * An incarnation goes from `joining` to `live` to `dead`, never back. A `dead` one has stopped
 * serving by its own clock, so whatever it held may be taken at once. `removed` is for good.
 */
type MemberState = 'joining' | 'live' | 'dead' | 'removed';

export interface Member {
  readonly id: NodeId;
  /** Rises with every join. */
  readonly incarnation: number;
  readonly state: MemberState;
  /** It is about to stop or be removed, and should be given nothing new. */
  readonly draining: boolean;
  readonly address: string;
  readonly sqlAddress: string;
  readonly detectorVersions: readonly number[];
}

/** This node's view, which may lag by a heartbeat. Every live member is in it, maybe as joining. */
export interface Membership {
  readonly clusterId: string;
  readonly self: Member;
  /** By id, the dead and the removed included. */
  members(): readonly Member[];
  member(id: NodeId): Member | undefined;
  /** True is final. An incarnation that this node has not heard of yet has not ended. */
  hasEnded(id: NodeId, incarnation: number): boolean;
  /**
   * Whether this incarnation is live by its own clock, so that nobody can have declared it dead.
   * Check it after reading under a lease. It comes back by itself when etcd does.
   */
  isServing(): boolean;
  /** Called after any member has changed, this one included. Heartbeats are no change. */
  onChange(listener: () => void): () => void;
  /** Brings the view up to date. This and the next two throw `ConsensusError`. */
  refresh(): Task<void>;
  /** It lasts for that member's present incarnation. */
  drain(id: NodeId): Task<void>;
  /** Bars the node for good. One that runs stops first, so move its ranges away before. */
  remove(id: NodeId): Task<void>;
}

export interface ClockSample {
  /** How far that node's physical clock is ahead of ours, give or take half the round trip. */
  readonly offsetMs: number;
  readonly roundTripMs: number;
  readonly ageMs: number;
}

export interface ClockReport {
  readonly windowMs: number;
  /** Why the window is as wide as the maximum offset, if it is. */
  readonly fallback: string | undefined;
  /** Timestamps received above the bound. */
  readonly violations: number;
  readonly samples: ReadonlyMap<NodeId, ClockSample>;
}

export interface Uncertainty {
  readonly maxOffsetMs: number;
  /**
   * At or above every timestamp issued so far on any node. Take it once a statement has arrived
   * and keep it across retries. Never let a clock observe it. A lone member's is its own clock.
   */
  limit(): Timestamp;
  /**
   * Waits until this node's clock is at or above every timestamp issued before the call, so that a
   * read at `clock.now()` needs no window. It takes about one round trip, and can be interrupted.
   */
  waitOut(): Task<void>;
  /** Waits, without moving it, until this node's clock is above `timestamp`. */
  waitUntilPast(timestamp: Timestamp): Task<void>;
  /** Waits until this node's clock is above all that the members now dead can have served. */
  waitOutDead(): Task<void>;
  report(): ClockReport;
}

export interface Mesh {
  readonly membership: Membership;
  readonly network: Network;
  readonly clock: HybridClock;
  readonly uncertainty: Uncertainty;
  /** Stops serving and says so in etcd if it can, so that nobody has to wait for the expiry. */
  leave(): Task<void>;
}
