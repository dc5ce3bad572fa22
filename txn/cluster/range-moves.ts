/**
 * Changes that take several of `RangeAdmin`'s steps. Every step leaves the cluster sound, so one
 * that is given up half-way at worst leaves a spare replica for the balancer to drop.
 */
import type { Key } from '../../engine/bytes.ts';
import type { Task } from '../task.ts';
import { type Cluster, type ClusterRange, RangeChangeError } from './cluster-api.ts';
import type { NodeId } from './network.ts';
import { Placement } from './placement.ts';

export function rangeAt({ ranges }: Cluster, key: Key): ClusterRange {
  return ranges.list().findLast(({ span }) => span.start <= key) as ClusterRange;
}

export function placementOf({ ranges, mesh }: Cluster): Placement {
  return new Placement(ranges.list(), mesh.membership.members());
}

/** Copies the range to `node` first if it has to. */
export function* moveLeaseTo({ ranges }: Cluster, key: Key, node: NodeId): Task<void> {
  yield* ranges.addReplica(key, node);
  yield* ranges.moveLease(key, node);
  yield* ranges.refresh();
}

/** Brings `right` to the nodes of the range before it, and makes them one. */
export function* mergeInto(cluster: Cluster, left: ClusterRange, right: ClusterRange): Task<void> {
  const { ranges } = cluster;
  const key = right.span.start;
  for (const node of left.replicas) yield* ranges.addReplica(key, node);
  yield* moveLeaseTo(cluster, key, left.holder);
  for (const node of rangeAt(cluster, key).replicas) {
    if (!left.replicas.includes(node)) yield* ranges.removeReplica(key, node);
  }
  // `merge` names only the left range, which may have been split or merged in the meantime.
  yield* ranges.refresh();
  if (rangeAt(cluster, left.span.start).span.end !== key) {
    throw new RangeChangeError('the ranges have changed in the meantime');
  }
  yield* ranges.merge(left.span.start);
  yield* ranges.refresh();
}

/** Moves every lease and replica off a node that is draining or dead. */
export function* evacuate(cluster: Cluster, node: NodeId): Task<void> {
  const { ranges } = cluster;
  for (;;) {
    yield* ranges.refresh();
    const range = ranges.list().find(({ replicas }) => replicas.includes(node));
    if (!range) return;
    const key = range.span.start;
    const placement = placementOf(cluster);
    const spare = placement.newReplica(range);
    const successor = placement.newHolder(range) ?? spare;
    if (range.holder === node) {
      if (successor === undefined)
        throw new RangeChangeError(`no other node can take range ${range.id}`);
      yield* ranges.addReplica(key, successor);
      yield* ranges.moveLease(key, successor);
    }
    if (spare !== undefined) yield* ranges.addReplica(key, spare);
    yield* ranges.removeReplica(key, node);
  }
}
