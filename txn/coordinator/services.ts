import type { Done } from '../../engine/commit-log.ts';
import type { Environment } from '../../engine/environment.ts';
import type { Mutation } from '../../engine/mutation.ts';
import type { Store } from '../../engine/store.ts';
import type { Position } from '../../engine/version.ts';
import type { Timestamp } from '../api.ts';
import type { Budgets } from '../budgets.ts';
import type { HybridClock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster-api.ts';
import type { Janitor } from '../janitor.ts';
import type { LockTable } from '../locks/lock-table.ts';
import type { NamedLocks } from '../named-locks.ts';
import type { Participant } from '../range/context.ts';
import type { Site, TxnId } from '../requests.ts';
import type { Router } from '../router.ts';
import type { UniqueKeys } from '../unique-keys.ts';

/** What a site has reserved. It has no mutations if the transaction only holds locks there. */
export interface Share {
  readonly site: Site;
  readonly mutations: readonly Mutation[];
}

export interface JointCommit {
  readonly id: TxnId;
  readonly timestamp: Timestamp;
  readonly shares: readonly Share[];
}

export interface JointLog {
  readonly counters: Record<string, number>;
  /** The largest write buffer that it takes. */
  readonly bytesMax: number;
  /** This is the commit point. After a `LocksLostError` nothing has been logged. */
  append(commit: JointCommit, done: Done): void;
}

/** What a coordinator needs besides, once its node is one of several. */
export interface Peers {
  readonly cluster: Cluster;
  readonly self: Site;
  readonly jointLog: JointLog;
  /** Logs that a prepared transaction has committed. This is its commit point. */
  decide(id: TxnId, timestamp: Timestamp): Position;
}

/** What sessions get from their node. Keys and values they reach only through the router. */
export interface Services {
  readonly environment: Environment;
  readonly budgets: Budgets;
  readonly peers: Peers | undefined;
  readonly clock: HybridClock;
  readonly router: Router;
  readonly locks: LockTable;
  readonly namedLocks: NamedLocks;
  readonly log: Store['log'];
  readonly snapshots: Store['snapshots'];
  readonly janitor: Janitor;
  readonly uniqueKeys: UniqueKeys;
  readonly participants: Map<number, Participant>;
}
