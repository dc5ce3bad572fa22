/**
 * Finds cycles of waits as they form, in what one or more lock tables report.
 *
 * Every cycle in the graph passes through a *suspect*: a wait that gained an edge, or whose owner
 * did. A suspect is cleared only by a search that finds no way back to it. The graph may be behind
 * the tables, so a cycle is just a question to them, and only a table that has seen it confirmed
 * acts. One cycle is probed at a time, so two cycles that share a waiter cost no needless victim.
 */
import type { GraphHost, Search, SourceGraph, WaitNode } from './graph.ts';
import { KeyNodeGraph } from './key-node-graph.ts';
import {
  sameTerm,
  type CycleStep,
  type Notice,
  type Probe,
  type Report,
  type Term,
} from './messages.ts';
import { TransactionEdgeGraph } from './transaction-edge-graph.ts';

interface Source {
  readonly graph: SourceGraph;
  /** The last report applied. */
  sequence: number;
}

/** `wait` is blocked by the owner of the next link's wait. */
interface Link {
  readonly wait: WaitNode;
  readonly queued: boolean;
}

/** Serves one epoch in one protocol version. A change of either takes a new detector. */
export class DeadlockDetector {
  readonly counters = { edge_changes: 0, nodes_visited: 0, searches: 0, ignored_messages: 0 };
  readonly #term: Term;
  readonly #send: (source: number, notice: Notice) => void;
  readonly #sources = new Map<number, Source>();
  readonly #suspects = new Set<WaitNode>();
  readonly #host: GraphHost;
  #probing: { readonly source: number; readonly probe: Probe } | undefined;
  #lastProbeId = 0;

  constructor(term: Term, send: (source: number, notice: Notice) => void) {
    this.#term = term;
    this.#send = send;
    let arrivals = 0;
    this.#host = {
      counters: this.counters,
      nextArrival: () => ++arrivals,
      suspectWait: (wait) => this.#suspects.add(wait),
      suspectOwner: (owner) => this.#forEachWait(owner, (wait) => this.#suspects.add(wait)),
    };
  }

  receive(report: Report): void {
    const current = sameTerm(report, this.#term);
    if (!current || !this.#apply(report)) this.counters.ignored_messages++;
    const source = this.#sources.get(report.source);
    if (!current || !source) return;
    this.#notify(report.source, { kind: 'acknowledge', sequence: source.sequence });
    this.#investigate();
  }

  /** Repeats an unanswered probe. Call it at intervals if the channel can lose messages. */
  retry(): void {
    if (this.#probing) this.#notify(this.#probing.source, this.#probing.probe);
  }

  /** Forgets a lock table that is gone for good. */
  removeSource(source: number): void {
    this.#sources.delete(source);
    if (this.#probing?.probe.cycle.some((step) => step.source === source)) {
      this.#probing = undefined;
    }
    this.#investigate();
  }

  /** False for a report that is late, or that comes after a gap. */
  #apply({ source: id, sequence, body }: Report): boolean {
    const source = this.#sources.get(id);
    if (body.kind === 'replay') {
      if (source && sequence <= source.sequence) return false;
      const Graph = this.#term.version === 1 ? TransactionEdgeGraph : KeyNodeGraph;
      const graph = new Graph(id, this.#host);
      this.#sources.set(id, { graph, sequence });
      for (const change of body.changes) graph.apply(change);
      // The verdict may have been among the reports that this one replaces.
      if (this.#probing?.source === id) this.#probe(this.#probing.probe.cycle);
      return true;
    }
    if (!source || sequence !== source.sequence + 1) return false;
    source.sequence = sequence;
    if (body.kind !== 'verdict') {
      source.graph.apply(body);
    } else if (body.probeId === this.#probing?.probe.probeId) {
      this.#probing = undefined;
      if (body.cycle) this.#probe(body.cycle);
    }
    return true;
  }

  #investigate(): void {
    if (this.#suspects.size === 0) return;
    for (const suspect of this.#suspects) {
      if (this.#probing) return;
      const cycle = this.#cycleThrough(suspect);
      if (cycle) return this.#probe(startAtVictim(cycle));
      this.#suspects.delete(suspect);
    }
  }

  #probe(cycle: readonly CycleStep[]): void {
    const last = cycle[0].source;
    const source = cycle.find((step) => !step.edge && step.source !== last)?.source ?? last;
    this.#probing = { source, probe: { kind: 'probe', probeId: ++this.#lastProbeId, cycle } };
    this.retry();
  }

  /** Prefers a cycle of holders alone, since no passing in a queue would undo that one. */
  #cycleThrough(start: WaitNode): Link[] | undefined {
    if (this.#sources.get(start.source)?.graph.waitOf(start.owner) !== start) return undefined;
    if (!this.#mayCloseCycle(start)) return undefined;
    const cycle = this.#search({ start, followQueues: true });
    if (!cycle?.some(({ queued }) => queued)) return cycle;
    return this.#search({ start, followQueues: false }) ?? cycle;
  }

  /** Without an awaited lock it blocks only those who came after it, and they are suspects too. */
  #mayCloseCycle({ owner }: WaitNode): boolean {
    for (const { graph } of this.#sources.values())
      if (graph.mayHoldAwaitedLock(owner)) return true;
    return false;
  }

  /** Breadth first, for a short cycle and no recursion. */
  #search(search: Search): Link[] | undefined {
    const { start } = search;
    const reachedFrom = new Map<WaitNode, Link | undefined>([[start, undefined]]);
    const seenOwners = new Set<number>();
    let closing: Link | undefined;
    this.counters.searches++;
    this.counters.nodes_visited++;
    for (const wait of reachedFrom.keys()) {
      this.#sources.get(wait.source)?.graph.visitBlockers(wait, search, (owner, queued) => {
        if (owner === start.owner) {
          closing ??= { wait, queued };
        } else if (!seenOwners.has(owner)) {
          seenOwners.add(owner);
          this.counters.nodes_visited++;
          this.#forEachWait(owner, (next) => reachedFrom.set(next, { wait, queued }));
        }
      });
      if (closing) break;
    }
    if (!closing) return undefined;
    const cycle: Link[] = [];
    for (let link: Link | undefined = closing; link; link = reachedFrom.get(link.wait)) {
      cycle.push(link);
    }
    return cycle.toReversed();
  }

  /** A session waits for one thing, but one table may report its next wait before another its last. */
  #forEachWait(owner: number, visit: (wait: WaitNode) => void): void {
    for (const { graph } of this.#sources.values()) {
      const wait = graph.waitOf(owner);
      if (wait) visit(wait);
    }
  }

  #notify(source: number, body: Notice['body']): void {
    this.#send(source, { version: this.#term.version, epoch: this.#term.epoch, body });
  }
}

/** Puts first the oldest wait that can pass in a queue, else one that yields, else the newest. */
function startAtVictim(cycle: Link[]): CycleStep[] {
  const byAge = cycle.toSorted((a, b) => a.wait.arrival - b.wait.arrival);
  const victim =
    byAge.find(({ queued }) => queued) ??
    byAge.findLast(({ wait }) => wait.yielding) ??
    byAge[byAge.length - 1];
  const first = cycle.indexOf(victim);
  return [...cycle.slice(first), ...cycle.slice(0, first)].map(({ wait, queued }, index, all) => ({
    source: wait.source,
    waitId: wait.waitId,
    blockedBy: all[(index + 1) % all.length].wait.owner,
    queued,
  }));
}
