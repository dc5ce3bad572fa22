import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../execution.ts';
import { compareEntries, headerBytes, wordBytes, type Entries } from './entries.ts';

/** So many are sorted within the processor's cache, and in about a millisecond. */
export const placesMax = 16_384;
const insertionSortMax = 12;

// No sort pauses while it uses these.
const counts = new Int32Array(256);
const digits = new Uint8Array(placesMax);
const moved = new Int32Array(placesMax);

/**
 * Sorts the places of entries by their keys, and keeps equal keys in their order. It sorts all by
 * the first byte in which they differ, and then each stretch of ties in the same way.
 */
export function* sortEntries(entries: Entries, places: Int32Array, run: Execution): Task<void> {
  const stretches = [{ from: 0, to: places.length, offset: 0 }];
  for (let stretch; (stretch = stretches.pop());) {
    sortByByte(entries, places, stretch, stretches);
    const pause = run.pauseAfter(stretch.to - stretch.from);
    if (pause) yield pause;
  }
}

/** Places whose keys agree in their first `offset` bytes, which are whole words. */
interface Stretch {
  readonly from: number;
  readonly to: number;
  readonly offset: number;
}

function sortByByte(entries: Entries, places: Int32Array, stretch: Stretch, ties: Stretch[]): void {
  const { from, to } = stretch;
  const { bytes } = entries;
  const difference = firstDifference(entries, places, stretch);
  if (difference === entries.keySize(places[from])) return;
  let [lowest, highest] = [255, 0];
  for (let at = from; at < to; at++) {
    const digit = (digits[at] = bytes[places[at] + headerBytes + difference]);
    counts[digit]++;
    if (digit < lowest) lowest = digit;
    if (digit > highest) highest = digit;
  }
  // Each count becomes where its digit starts, and then where it ends.
  for (let digit = lowest, start = from; digit <= highest; digit++) {
    const count = counts[digit];
    counts[digit] = start;
    start += count;
  }
  for (let at = from; at < to; at++) moved[counts[digits[at]]++] = places[at];
  for (let at = from; at < to; at++) places[at] = moved[at];
  const offset = (difference + 1) & -wordBytes;
  for (let digit = lowest, start = from; digit <= highest; digit++) {
    const end = counts[digit];
    counts[digit] = 0;
    if (end - start > insertionSortMax) ties.push({ from: start, to: end, offset });
    else if (end - start > 1) insertionSort(entries, places, start, end, offset);
    start = end;
  }
}

/** The keys' size if they are all the same. */
function firstDifference(entries: Entries, places: Int32Array, stretch: Stretch): number {
  const first = places[stretch.from];
  let shared = entries.keySize(first);
  for (let at = stretch.from + 1; at < stretch.to && shared > stretch.offset; at++) {
    for (let { offset } = stretch; offset < shared; offset += wordBytes) {
      const differing = entries.keyWord(places[at], offset) ^ entries.keyWord(first, offset);
      if (differing !== 0) shared = Math.min(shared, offset + (Math.clz32(differing) >> 3));
    }
  }
  return shared;
}

function insertionSort(
  entries: Entries,
  places: Int32Array,
  from: number,
  to: number,
  offset: number,
): void {
  for (let next = from + 1; next < to; next++) {
    const place = places[next];
    let at = next;
    for (; at > from && compareEntries(entries, place, entries, places[at - 1], offset) < 0; at--) {
      places[at] = places[at - 1];
    }
    places[at] = place;
  }
}
