/** Numbered segments of bytes under the commit log. */
export interface LogDevice {
  /** Where a flush is costly: how long entries that nobody awaits may wait to share another's. */
  readonly idleFlushMs?: number;
  /** The segments that exist, ascending. Only recovery asks. */
  segments(): number[];
  /** A whole segment. What was never written is missing or zero. Only recovery reads. */
  read(segment: number): Buffer;
  /**
   * Creates the segment if need be and calls `done`, possibly at once, when `data` is durable. A
   * crash before then may leave any part of it. One write is in flight at a time, and `data` is
   * reused afterwards.
   */
  write(segment: number, offset: number, data: Buffer, done: (error?: Error) => void): void;
  /** The segment may reappear after a crash. */
  remove(segment: number): void;
}
