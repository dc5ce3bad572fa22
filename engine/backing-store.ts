import type { Bytes, Key, Span } from './bytes.ts';

/** Separate keyspaces, so that a scan of one never steps over the entries of another. */
export const spaces = ['versions', 'history', 'intents', 'records'] as const;
export type Space = (typeof spaces)[number];

export type Visit = (key: Key, value: Bytes, head: Bytes) => boolean;

/**
 * An ordered map on disk. Keys are not empty, and may be of any length.
 *
 * Writes are queued. They become readable in order, at any time up to the next `commit`, and
 * durable in order, at any time up to the next `sync`: a crash keeps a prefix of them.
 *
 * A write that fails, as on a full disk, leaves a hole: later ones may still be stored. So a write
 * that vouches for others is made only after a `commit` of those has succeeded.
 */
export interface BackingStore {
  get(space: Space, key: Key): Bytes | undefined;
  /**
   * Visits entries in key order, or its reverse, until `visit` returns false. With `headBytes`, so
   * much of each value comes apart, which spares a reader who keeps the rest from copying it.
   */
  scan(space: Space, span: Span, reverse: boolean, visit: Visit, headBytes?: number): void;
  put(space: Space, key: Key, value: Bytes): void;
  remove(space: Space, key: Key): void;
  /** Calls `done` once all earlier writes are readable. Calls may overlap. */
  commit(done: (error?: Error) => void): void;
  /** Calls `done` once all earlier writes are readable and durable. Calls may overlap. */
  sync(done: (error?: Error) => void): void;
}
