/**
 * Keeps statements from filling the heap, which would end the process. Whatever makes or keeps much
 * says so here. Nothing is given back: the notes only decide how often the real heap is looked at,
 * and it is the statement that finds it full that fails.
 */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { SqlError } from './errors.ts';
import { noteWork } from './overrun.ts';

const mebibyte = 2 ** 20;
/** Part of V8's limit, but of no use for anything that lasts. */
const youngGenerationBytes = 48 * mebibyte;

/** The rest of the heap is for the storage layer, small statements, and values in the making. */
export const heapBytesMax = 0.7 * (getHeapStatistics().heap_size_limit - youngGenerationBytes);
/** Messages on their way in or out lie outside the heap, and so do many strings of over a megabyte. */
const bufferBytesMax = Math.max(heapBytesMax, 1024 * mebibyte);
const checkIntervalBytes = heapBytesMax / 64;
const batchBytesMax = mebibyte;
/** Smaller values are covered by counting rows. */
export const largeValueBytes = 1024;

let noted = 0;
let nextCheck = checkIntervalBytes;
let collectGarbage: (() => void) | undefined;

/** Take it as a batch of rows begins. `isBatchFull` then tells when they are too wide for more. */
export function batchLimit(): number {
  return noted + batchBytesMax;
}

export function isBatchFull(limit: number): boolean {
  return noted > limit;
}

/** Throws 53200 if there is no room for `bytes` more. */
export function noteAllocation(bytes: number): void {
  noteWork(bytes);
  if ((noted += bytes) >= nextCheck) requireMemory(bytes);
}

/** Notes a string or a `jsonb` array that a function has made. SQL arrays note themselves. */
export function noteValue<T>(value: T): T {
  if (typeof value === 'string') {
    if (value.length < largeValueBytes) return value;
    noteAllocation(value.length);
    // V8 joins strings only when they are first read, which must not happen later, unnoticed.
    if (Number.isNaN(value.charCodeAt(0))) throw new Error('a long string is empty');
  } else if (Array.isArray(value)) noteAllocation(8 * value.length);
  return value;
}

export function requireMemory(bytes = 0): void {
  nextCheck = noted + checkIntervalBytes;
  requireRoom('statements', heapBytesMax, () => getHeapStatistics().used_heap_size + bytes);
  requireBufferSpace();
}

/** Called while a large message is being received or built. */
export function requireBufferSpace(): void {
  requireRoom(
    'messages and large values',
    bufferBytesMax,
    () => getHeapStatistics().external_memory,
  );
}

function requireRoom(users: string, bytesMax: number, neededBytes: () => number): void {
  if (neededBytes() < bytesMax) return;
  // Much of it may be garbage, such as that of a statement that has just failed here.
  (collectGarbage ??= exposeCollector())();
  // Without the margin, memory that is nearly full would be collected again and again.
  if (neededBytes() < 0.85 * bytesMax) return;
  throw outOfMemory(`The ${users} of all sessions may take ${megabytes(bytesMax)} together.`);
}

export function outOfMemory(detail: string, hint?: string): SqlError {
  return new SqlError('53200', 'out of memory', { detail, hint });
}

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / mebibyte)} MB`;
}

function exposeCollector(): () => void {
  setFlagsFromString('--expose-gc');
  return runInNewContext('gc') as () => void;
}
