import type { Timestamp } from '../../api.ts';
import type { Task } from '../../task.ts';
import { sleep } from '../../waits.ts';
import type { ClusterContext } from '../context.ts';
import type { Method, NodeId } from '../network.ts';

const oldestSnapshot: Method<{ timestamp: Timestamp }> = { name: 'replica.oldest' };
const pauseMs = 500;

/**
 * Keeps the versions that a snapshot on any node may need. Each node tells all others its oldest,
 * and nothing is let go while a running node has not told.
 */
export function retainVersions(context: ClusterContext): void {
  const { environment, mesh, store, clock, workers, self } = context;
  const { membership, network, uncertainty } = mesh;
  // A node that joins may start this far behind.
  const margin = uncertainty.maxOffsetMs * 1000;
  const told = new Map<NodeId, Timestamp>();
  store.snapshots.retainFrom = clock.now() - margin;
  network.receive(oldestSnapshot, ({ timestamp }, from) => void told.set(from.node, timestamp));
  const round = (): void => {
    const timestamp = Math.min(store.snapshots.oldestPinned, clock.now());
    const others = membership
      .members()
      .filter(({ id, state }) => state === 'live' && id !== self.holder);
    for (const { id } of others) network.send(id, oldestSnapshot, { timestamp });
    const oldest = Math.min(timestamp, ...others.map(({ id }) => told.get(id) ?? 0));
    store.snapshots.retainFrom = Math.max(store.snapshots.retainFrom, oldest - margin);
  };
  function* rounds(): Task<void> {
    for (;;) {
      round();
      yield sleep(environment, pauseMs);
    }
  }
  workers.spawn(rounds());
}
