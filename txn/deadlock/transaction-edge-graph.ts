import { SourceGraph, type Search, type Visit, type WaitNode } from './graph.ts';
import type { Blocker, GraphChange, SetEdges } from './messages.ts';

interface EdgeWait extends WaitNode {
  blockers: readonly Blocker[];
}

/** Version 1: each waiter points at its blockers, so a handoff rewrites every waiter's edges. */
export class TransactionEdgeGraph extends SourceGraph<EdgeWait> {
  apply(change: GraphChange): void {
    if (change.kind === 'setEdges') this.#setEdges(change);
    else if (change.kind === 'unregisterWait') this.#unregister(change.waitId);
    else throw new Error(`${change.kind} is not part of protocol version 1`);
  }

  mayHoldAwaitedLock(): boolean {
    return true;
  }

  visitBlockers(wait: EdgeWait, search: Search, visit: Visit): void {
    for (const { owner, queued } of wait.blockers) {
      if (search.followQueues || !queued) visit(owner, queued);
    }
  }

  #setEdges({ waitId, owner, yielding, blockers }: SetEdges): void {
    const { source, host } = this;
    let wait = this.waitsById.get(waitId);
    if (!wait) {
      wait = { source, waitId, owner, yielding, arrival: host.nextArrival(), blockers: [] };
      this.remember(wait);
    }
    const before = new Set(wait.blockers.map(edgeCode));
    const kept = blockers.filter((blocker) => before.has(edgeCode(blocker))).length;
    host.counters.edge_changes += before.size + blockers.length - 2 * kept;
    wait.blockers = blockers;
    if (kept < blockers.length) host.suspectWait(wait);
  }

  #unregister(waitId: number): void {
    const wait = this.waitsById.get(waitId);
    if (!wait) return;
    this.host.counters.edge_changes += wait.blockers.length;
    this.forget(wait);
  }
}

function edgeCode({ owner, queued }: Blocker): number {
  return 2 * owner + Number(queued);
}
