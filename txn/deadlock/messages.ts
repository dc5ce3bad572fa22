/**
 * What lock tables and the detector say to each other. All of it is plain data, and any message may
 * be late, repeated or lost. Owners are named by session id.
 */
import type { DeadlockEdge } from '../errors.ts';
import type { LockMode } from '../lock-modes.ts';

/** 1 keeps an edge from each waiter to each blocker. 2 makes each awaited lock a node. */
export type ProtocolVersion = 1 | 2;

/** One detector's term of office. Messages of any other are ignored. */
export interface Term {
  readonly version: ProtocolVersion;
  readonly epoch: number;
}

export interface Holding {
  readonly owner: number;
  readonly mode: LockMode;
}

export interface Blocker {
  readonly owner: number;
  /** It holds nothing in the way, but waits ahead for a conflicting mode. */
  readonly queued: boolean;
}

export interface UnregisterWait {
  readonly kind: 'unregisterWait';
  readonly waitId: number;
}

/** Version 1. Replaces all edges of the wait. */
export interface SetEdges {
  readonly kind: 'setEdges';
  readonly waitId: number;
  readonly owner: number;
  readonly yielding: boolean;
  readonly blockers: readonly Blocker[];
}

/** Version 2. Sent again when the wait starts passing. */
export interface RegisterWait {
  readonly kind: 'registerWait';
  readonly waitId: number;
  readonly owner: number;
  readonly key: number;
  readonly mode: LockMode;
  readonly place: number;
  readonly passing: boolean;
  readonly yielding: boolean;
  /** Only a key's first wait brings its owners. */
  readonly owners: readonly Holding[];
}

/** Version 2. A whole handoff. */
export interface UpdateOwners {
  readonly kind: 'updateOwners';
  readonly key: number;
  readonly oldOwners: readonly Holding[];
  readonly newOwners: readonly Holding[];
  readonly promotedWaitIds: readonly number[];
}

export type GraphChange = UnregisterWait | SetEdges | RegisterWait | UpdateOwners;

export interface CycleStep {
  readonly source: number;
  readonly waitId: number;
  readonly blockedBy: number;
  readonly queued: boolean;
  /** Filled in by the source when it confirms the step. */
  readonly edge?: DeadlockEdge;
}

export type ReportBody =
  | GraphChange
  /** Replaces all that the source has said before. */
  | { readonly kind: 'replay'; readonly changes: readonly GraphChange[] }
  /** Answers a probe. `cycle` is absent if the probe goes no further: it was stale, or acted on. */
  | { readonly kind: 'verdict'; readonly probeId: number; readonly cycle?: readonly CycleStep[] };

/** From a lock table to the detector. */
export interface Report extends Term {
  /** Names one lock table, and is not reused after a restart. */
  readonly source: number;
  /**
   * Counts the source's reports, and so versions every owner set in them: a report applies only on
   * top of the one before it.
   */
  readonly sequence: number;
  readonly body: ReportBody;
}

/**
 * Asks a source to confirm its steps of a cycle. The source of the first step is asked last, and
 * then breaks the cycle there: it lets the waiter pass if that step is queued, or else aborts it.
 */
export interface Probe {
  readonly kind: 'probe';
  readonly probeId: number;
  readonly cycle: readonly CycleStep[];
}

/** From the detector to a lock table. */
export interface Notice extends Term {
  readonly body: Probe | { readonly kind: 'acknowledge'; readonly sequence: number };
}

export function sameTerm(a: Term, b: Term): boolean {
  return a.epoch === b.epoch && a.version === b.version;
}
