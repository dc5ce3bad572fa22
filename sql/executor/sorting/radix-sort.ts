import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../execution.ts';
import { compareEntries, wordBytes, type Entries } from './entries.ts';

/** An entry's place must be below this, so that it and a word of its key fit in one exact number. */
export const placeLimit = 2 ** 21;
const insertionSortMax = 12;

/**
 * Sorts the places of entries by their keys, and equal keys by place. It sorts all by the first word
 * in which they differ, and then each stretch of ties in the same way.
 */
export function* sortEntries(entries: Entries, places: Float64Array, run: Execution): Task<void> {
  const stretches = [{ from: 0, to: places.length, offset: 0 }];
  for (let stretch; (stretch = stretches.pop());) {
    sortByWord(entries, places, stretch, stretches);
    const pause = run.pauseAfter(stretch.to - stretch.from);
    if (pause) yield pause;
  }
}

/** Places whose keys agree in their first `offset` bytes. */
interface Stretch {
  readonly from: number;
  readonly to: number;
  readonly offset: number;
}

function sortByWord(
  entries: Entries,
  places: Float64Array,
  stretch: Stretch,
  ties: Stretch[],
): void {
  const { from, to } = stretch;
  const offset = firstDifference(entries, places, stretch);
  if (offset === entries.keySize(places[from])) return;
  for (let at = from; at < to; at++) places[at] += entries.keyWord(places[at], offset) * placeLimit;
  places.subarray(from, to).sort();
  for (let start = from, end = from; start < to; start = end) {
    const word = Math.floor(places[start] / placeLimit) * placeLimit;
    for (; end < to && places[end] - word < placeLimit; end++) places[end] -= word;
    if (end - start > insertionSortMax)
      ties.push({ from: start, to: end, offset: offset + wordBytes });
    else insertionSort(entries, places, start, end, offset + wordBytes);
  }
}

function firstDifference(entries: Entries, places: Float64Array, stretch: Stretch): number {
  const first = places[stretch.from];
  let shared = entries.keySize(first);
  for (let at = stretch.from + 1; at < stretch.to && shared > stretch.offset; at++) {
    const place = places[at];
    let { offset } = stretch;
    while (offset < shared && entries.keyWord(place, offset) === entries.keyWord(first, offset)) {
      offset += wordBytes;
    }
    shared = offset;
  }
  return shared;
}

function insertionSort(
  entries: Entries,
  places: Float64Array,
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
