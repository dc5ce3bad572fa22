import type { GraphChange } from './messages.ts';

export interface WaitNode {
  readonly source: number;
  readonly waitId: number;
  readonly owner: number;
  readonly yielding: boolean;
  /** The order in which the detector heard of its waits. */
  readonly arrival: number;
}

/** Told of one blocker of a wait, and whether it blocks only by waiting ahead. */
export type Visit = (owner: number, queued: boolean) => void;

/** What a source's graph needs of the detector. */
export interface GraphHost {
  readonly counters: { edge_changes: number; nodes_visited: number };
  nextArrival(): number;
  /** A cycle may have formed through this wait. */
  suspectWait(wait: WaitNode): void;
  /** A cycle may have formed through whatever this owner waits for. */
  suspectOwner(owner: number): void;
}

/** One search for a way back to `start`. Its identity tells its marks from older ones. */
export interface Search {
  readonly start: WaitNode;
  readonly followQueues: boolean;
}

/** The waits of one lock table. Owners join the graphs of different tables into one. */
export abstract class SourceGraph<Node extends WaitNode = WaitNode> {
  protected readonly source: number;
  protected readonly host: GraphHost;
  protected readonly waitsById = new Map<number, Node>();
  readonly #waitsByOwner = new Map<number, Node>();

  constructor(source: number, host: GraphHost) {
    this.source = source;
    this.host = host;
  }

  abstract apply(change: GraphChange): void;

  abstract mayHoldAwaitedLock(owner: number): boolean;

  /** Visits enough of the blockers of `wait` to find the search's start if any of them can. */
  abstract visitBlockers(wait: Node, search: Search, visit: Visit): void;

  waitOf(owner: number): Node | undefined {
    return this.#waitsByOwner.get(owner);
  }

  protected remember(wait: Node): void {
    this.waitsById.set(wait.waitId, wait);
    this.#waitsByOwner.set(wait.owner, wait);
  }

  protected forget(wait: Node): void {
    this.waitsById.delete(wait.waitId);
    // A session on another node may have begun its next wait before the end of this one arrived.
    if (this.#waitsByOwner.get(wait.owner) === wait) this.#waitsByOwner.delete(wait.owner);
  }
}
