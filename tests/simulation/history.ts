/** What the clients saw, in the order in which they saw it. An event's index is its time. */
import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Isolation, LockOutcome, Timestamp } from '../../txn/api.ts';
import type { LockMode } from '../../txn/lock-modes.ts';

export type Entry = [Key, Bytes];

/** Snapshots and savepoints are named by the time of the event that made them. */
export type Step =
  | { kind: 'begin'; isolation: Isolation }
  | { kind: 'snapshot'; timestamp: Timestamp; fresh: boolean }
  /** All that `span` holds. Without a snapshot, in the newest data: now, or at some time `since`. */
  | { kind: 'read'; snapshot?: number; since?: number; span: Span; entries: Entry[] }
  | { kind: 'insert'; key: Key }
  | { kind: 'lockRow'; snapshot: number; seen: Entry; outcome: LockOutcome }
  | { kind: 'hold'; name: string; mode: LockMode; forSession?: true }
  | { kind: 'unlockSession' }
  | { kind: 'write'; key: Key; value?: Bytes }
  | { kind: 'drop'; span: Span }
  | { kind: 'savepoint' }
  | { kind: 'rollbackTo'; savepoint: number }
  | { kind: 'commit'; timestamp: Timestamp }
  | { kind: 'abort' }
  | { kind: 'error'; name: string }
  /** The client has been sent all that the session has learned, a commit's outcome included. */
  | { kind: 'reveal' };

export type Event = Step & { session: number };

/** From one start of the node to the next. */
export interface Life {
  readonly events: Event[];
  /** All data as the next start found it. */
  recovered?: Entry[];
}

export type Rule =
  | 'reads'
  | 'lock outcome'
  | 'exclusion'
  | 'serializability'
  | 'needless abort'
  | 'real time'
  | 'atomicity'
  | 'durability'
  | 'revealed'
  | 'progress'
  | 'leftovers';

export class Violation extends Error {
  readonly rule: Rule;

  constructor(rule: Rule, message: string) {
    super(`${rule}: ${message}`);
    this.rule = rule;
  }
}

/** A value is `row.serial`: no two are alike, and the row keeps its name when its key changes. */
export function rowOf(value: Bytes): string {
  return value.slice(0, value.indexOf('.'));
}
