import type { BackingStore } from '../engine/backing-store.ts';

/** Above every other key in `records`, so that it is stored after all that it vouches for. */
export const replicaStateKey = '\x7freplica';

/** Such a store may hold only part of the data, and not its newest state. */
export function belongsToCluster(backingStore: BackingStore): boolean {
  return backingStore.get('records', replicaStateKey) !== undefined;
}
