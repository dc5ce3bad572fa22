import { allKeys, type Key, type Span } from '../engine/bytes.ts';
import { partitionPoint } from '../engine/search.ts';
import { sameSite, type RangeDescriptor } from './requests.ts';

export const firstRange: RangeDescriptor = {
  id: 1,
  generation: 1,
  span: allKeys,
  holder: 0,
  incarnation: 0,
};

/** How the keys are divided into ranges. A node on its own has one. */
export class RangeDirectory<Range extends RangeDescriptor = RangeDescriptor> {
  /** In key order, without gaps. */
  list: readonly Range[];

  constructor(list: readonly Range[]) {
    this.list = list;
  }

  rangeOf(key: Key): Range {
    return this.list[this.#indexOf(key)];
  }

  /** The range of the keys just below `end`. */
  rangeBelow(end: Key): Range {
    const index = this.#indexOf(end);
    return this.list[index > 0 && this.list[index].span.start === end ? index - 1 : index];
  }

  overlapping(span: Span): readonly Range[] {
    const last = this.list.indexOf(this.rangeBelow(span.end), this.#indexOf(span.start));
    return this.list.slice(this.#indexOf(span.start), last + 1);
  }

  isCurrent(range: RangeDescriptor): boolean {
    const current = this.rangeOf(range.span.start);
    if (current === range) return true;
    const { id, generation } = range;
    return current.id === id && current.generation === generation && sameSite(current, range);
  }

  /** Makes `key` the start of a range. */
  split(key: Key): void {
    const index = this.#indexOf(key);
    const whole = this.list[index];
    if (whole.span.start === key) return;
    // An id is a generation that was handed out once, so it never comes back after a merge.
    const generation = this.#nextGeneration();
    const left = { ...whole, generation, span: { start: whole.span.start, end: key } };
    const right = { ...whole, id: generation, generation, span: { ...whole.span, start: key } };
    this.list = this.list.toSpliced(index, 1, left, right);
  }

  /** Joins the range of `key` with the next one, if there is one. */
  merge(key: Key): void {
    const index = this.#indexOf(key);
    if (index === this.list.length - 1) return;
    const [left, right] = this.list.slice(index, index + 2);
    const span = { start: left.span.start, end: right.span.end };
    this.list = this.list.toSpliced(index, 2, {
      ...left,
      generation: this.#nextGeneration(),
      span,
    });
  }

  #nextGeneration(): number {
    return this.list.reduce((highest, range) => Math.max(highest, range.generation), 0) + 1;
  }

  #indexOf(key: Key): number {
    if (this.list.length === 1) return 0;
    return partitionPoint(this.list, (range) => range.span.start > key) - 1;
  }
}
