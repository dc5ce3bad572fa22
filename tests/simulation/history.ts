/** What the clients saw, in the order in which they saw it. An event's index is its time. */
import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Isolation, LockOutcome, Timestamp } from '../../txn/api.ts';
import type { LockMode } from '../../txn/lock-modes.ts';

export type Entry = [Key, Bytes];

/**
 * Snapshots and savepoints are named by the time of the event that made them. An event is recorded
 * when its call returns, and `since` is when that call began.
 */
export type Step =
  | { kind: 'begin'; isolation: Isolation }
  | { kind: 'snapshot'; fresh: boolean }
  /** All that `span` holds in a snapshot. */
  | { kind: 'read'; snapshot: number; timestamp: Timestamp; span: Span; entries: Entry[] }
  | { kind: 'readLatest'; since: number; span: Span; entries: Entry[] }
  | { kind: 'lockRow'; since: number; snapshot: number; seen: Entry; outcome: LockOutcome }
  /** For a row, `value` is what it had when it was locked. */
  | { kind: 'hold'; name: string; mode: LockMode; value?: Bytes; forSession?: true }
  | { kind: 'unlockSession' }
  | { kind: 'write'; key: Key; value?: Bytes }
  | { kind: 'drop'; span: Span }
  | { kind: 'savepoint' }
  | { kind: 'rollbackTo'; savepoint: number }
  /** In a cluster a writer also puts `marker`, which tells in the end whether it committed. */
  | { kind: 'committing'; marker?: Key }
  | { kind: 'commit'; timestamp: Timestamp }
  | { kind: 'abort' }
  | { kind: 'error'; name: string }
  /** The client has been sent all that the session has learned, a commit's outcome included. */
  | { kind: 'reveal' }
  /** Stands in for an event that promised nothing, because its node or its locks were lost. */
  | { kind: 'void' };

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
  | 'lost update'
  | 'exclusion'
  | 'serializability'
  | 'needless abort'
  | 'real time'
  | 'clock bound'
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
