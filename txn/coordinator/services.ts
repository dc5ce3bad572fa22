import type { Environment } from '../../engine/environment.ts';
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

/** What a coordinator needs besides, once its node is one of several. */
export interface Peers {
  readonly cluster: Cluster;
  readonly self: Site;
  /** Logs that the transaction has committed. This is its commit point. */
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
