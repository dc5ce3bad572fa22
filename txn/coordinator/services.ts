import type { Environment } from '../../engine/environment.ts';
import type { Store } from '../../engine/store.ts';
import type { Budgets } from '../budgets.ts';
import type { HybridClock } from '../clock.ts';
import type { LockTable } from '../locks/lock-table.ts';
import type { NamedLocks } from '../named-locks.ts';
import type { Participant } from '../range/context.ts';
import type { Router } from '../router.ts';
import type { UniqueKeys } from '../unique-keys.ts';

/** What sessions get from their node. Keys and values they reach only through the router. */
export interface Services {
  readonly environment: Environment;
  readonly budgets: Budgets;
  readonly clock: HybridClock;
  readonly router: Router;
  readonly locks: LockTable;
  readonly namedLocks: NamedLocks;
  readonly log: Store['log'];
  readonly snapshots: Store['snapshots'];
  readonly uniqueKeys: UniqueKeys;
  readonly participants: Map<number, Participant>;
}
