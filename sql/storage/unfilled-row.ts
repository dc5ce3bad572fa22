import type { Row } from '../types/type.ts';

/** The caller sets every value. This is several times faster than copying or growing an array. */
export function unfilledRow(width: number): Row {
  // oxlint-disable-next-line no-new-array -- the argument is the length
  return new Array(width);
}
