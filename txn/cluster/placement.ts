/** Decides where ranges belong, from one node's view at one moment. It changes nothing itself. */
import type { ClusterRange } from './cluster-api.ts';
import type { Member } from './mesh-api.ts';
import type { NodeId } from './network.ts';

export interface Change {
  readonly kind: 'addReplica' | 'removeReplica' | 'moveLease';
  readonly node: NodeId;
}

/** Moving one range across a smaller gap would only reverse the gap. */
const imbalanceMin = 2;

export class Placement {
  /** The nodes that may be given something. */
  readonly #open: readonly NodeId[];
  readonly #replicaCounts = new Map<NodeId, number>();
  readonly #leaseCounts = new Map<NodeId, number>();

  constructor(ranges: readonly ClusterRange[], members: readonly Member[]) {
    this.#open = members
      .filter((each) => each.state === 'live' && !each.draining)
      .map(({ id }) => id);
    for (const { holder, replicas } of ranges) {
      this.#leaseCounts.set(holder, this.leases(holder) + 1);
      for (const node of replicas) this.#replicaCounts.set(node, this.replicas(node) + 1);
    }
  }

  leases(node: NodeId): number {
    return this.#leaseCounts.get(node) ?? 0;
  }

  replicas(node: NodeId): number {
    return this.#replicaCounts.get(node) ?? 0;
  }

  isOpen(node: NodeId): boolean {
    return this.#open.includes(node);
  }

  /** The best node for one more copy of the range. */
  newReplica(range: ClusterRange): NodeId | undefined {
    const free = this.#open.filter((node) => !range.replicas.includes(node));
    return least(free, (node) => this.replicas(node));
  }

  /** The best of the range's other replicas to have its lease. */
  newHolder(range: ClusterRange): NodeId | undefined {
    const others = range.replicas.filter((node) => node !== range.holder && this.isOpen(node));
    return least(others, (node) => this.leases(node));
  }

  /**
   * The next step towards `wanted` replicas, none of them lost. A lost one is dropped after its
   * replacement is there, since it might come back, unless it is `urgent` to trim the log.
   */
  repair(
    range: ClusterRange,
    wanted: number,
    isLost: (node: NodeId) => boolean,
    urgent: boolean,
  ): Change | undefined {
    const lost = range.replicas.filter(isLost);
    const count = range.replicas.length - lost.length;
    const spare = this.newReplica(range);
    if (count < wanted && spare !== undefined && !(urgent && lost.length > 0)) {
      return { kind: 'addReplica', node: spare };
    }
    const extra = lost.at(0) ?? (count > wanted ? this.#leastWanted(range) : undefined);
    return extra === undefined ? undefined : { kind: 'removeReplica', node: extra };
  }

  /** Adds a replica where there are few. `repair` then drops the one where there are most. */
  spreadReplicas(range: ClusterRange): Change | undefined {
    const from = this.#leastWanted(range);
    const node = this.newReplica(range);
    if (from === undefined || node === undefined || !this.isOpen(from)) return undefined;
    const gap = this.replicas(from) - this.replicas(node);
    return gap >= imbalanceMin ? { kind: 'addReplica', node } : undefined;
  }

  spreadLeases(range: ClusterRange): Change | undefined {
    const node = this.newHolder(range);
    if (node === undefined) return undefined;
    const gap = this.leases(range.holder) - this.leases(node);
    return gap >= imbalanceMin || !this.isOpen(range.holder)
      ? { kind: 'moveLease', node }
      : undefined;
  }

  /** Of the replicas without the lease: one that is leaving or away, or else the fullest. */
  #leastWanted(range: ClusterRange): NodeId | undefined {
    const others = range.replicas.filter((node) => node !== range.holder);
    return least(others, (node) => (this.isOpen(node) ? -this.replicas(node) : -Infinity));
  }
}

function least(nodes: readonly NodeId[], weight: (node: NodeId) => number): NodeId | undefined {
  return nodes.toSorted((a, b) => Math.sign(weight(a) - weight(b)) || a - b).at(0);
}
