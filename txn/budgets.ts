import { getHeapStatistics } from 'node:v8';
import type { StoreBudgets } from '../engine/store.ts';

/** What bounds the node's memory and the length of its pauses. Tests make them tiny. */
export interface Budgets extends StoreBudgets {
  /** Past this many buffered keys or row locks, or bytes written, a transaction writes intents. */
  readonly bufferKeys: number;
  readonly bufferBytes: number;
  /** Past this many spans, a transaction's intents or reads are condensed to fewer, wider ones. */
  readonly intentSpans: number;
  readonly readSpans: number;
  /** The most intents that the resolver handles in one chunk, and so the most in a pack. */
  readonly resolveKeys: number;
  /** Fewer intents in a row than this are not packed, and none are once there are so many packs. */
  readonly packKeysMin: number;
  readonly packsMax: number;
  /** How long dropped spans gather before they are cleared, which takes a checkpoint. */
  readonly clearDelayMs: number;
}

const heapBytes = getHeapStatistics().heap_size_limit;

export const defaultBudgets: Budgets = {
  // Two full ones and the scan cache must leave a small heap room for statements.
  memtableBytes: Math.min(32 << 20, Math.floor(heapBytes / 20)),
  segmentBytes: 4 << 20,
  sliceKeys: 1024,
  scanCacheBytes: Math.floor(heapBytes / 8),
  blockKeys: 1024,
  bufferKeys: 4096,
  bufferBytes: 4 << 20,
  intentSpans: 256,
  readSpans: 4096,
  resolveKeys: 256,
  packKeysMin: 16,
  packsMax: Math.floor(heapBytes / 16_384),
  clearDelayMs: 1000,
};
