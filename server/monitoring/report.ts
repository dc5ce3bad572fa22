/** What `/status.json` holds. The page compiles against this file, so it imports nothing. */

/** One second of a node's life. Counts are per second, and times in milliseconds. */
export interface Sample {
  readonly at: number;
  readonly commits: number;
  readonly rollbacks: number;
  readonly requests: number;
  /** Null without a request. */
  readonly p50: number | null;
  readonly p99: number | null;
  readonly unresolvedTransactions: number;
  readonly intentsResolved: number;
  readonly window: number;
}

export interface Claim {
  readonly pid: number;
  readonly mode: string;
}

/** A lock that somebody waits for. */
export interface Queue {
  /** The same for the same lock, on every node. */
  readonly id: string;
  readonly database: string | undefined;
  readonly subject: string;
  readonly holders: readonly Claim[];
  /** The first of `length`, in the order in which they will be served. */
  readonly waiters: readonly Claim[];
  readonly length: number;
}

export interface SessionSummary {
  readonly pid: number;
  readonly user: string;
  readonly active: boolean;
  readonly query: string;
  readonly transactionAgeMs: number | undefined;
}

export interface Deadlock {
  readonly at: number;
  /** Starts at the victim. Each step is blocked by the next, and the last by the first. */
  readonly steps: readonly {
    readonly pid: number;
    readonly wants: string;
    /** Unknown for a session of another node. */
    readonly query: string | undefined;
  }[];
}

export interface Contention {
  readonly queues: readonly Queue[];
  readonly deadlocks: readonly Deadlock[];
  /** Those that the queues name. */
  readonly sessions: readonly SessionSummary[];
  /** Live nodes that did not answer, and whose share is missing. */
  readonly silentNodes: readonly number[];
}

export interface NodeSummary {
  readonly id: number;
  readonly state: string;
  readonly isSelf: boolean;
  readonly address?: string;
  readonly leases: number;
  readonly clockOffsetMs?: number;
  readonly roundTripMs?: number;
}

export interface RangeSummary {
  readonly id: number;
  readonly start: string;
  readonly holder: number;
  readonly replicas: readonly number[];
}

export interface Status extends Contention {
  readonly version: string;
  readonly uptimeMs: number;
  readonly sessionCount: number;
  readonly waiterCount: number;
  readonly deadlockCount: number;
  /** Oldest first. */
  readonly history: readonly Sample[];
  readonly nodes: readonly NodeSummary[];
  /** The first of `rangeCount`, in key order. */
  readonly ranges: readonly RangeSummary[];
  readonly rangeCount: number;
  /** Absent on a lone node. */
  readonly clocks?: { readonly maxOffsetMs: number; readonly fallback: string | undefined };
}
