import { allKeys, type Key } from '../engine/bytes.ts';
import { partitionPoint } from '../engine/search.ts';
import type { RangeDescriptor } from './requests.ts';

/** How the keys are divided into ranges. A node on its own starts with one. */
export class RangeDirectory {
  /** In key order, without gaps. */
  readonly #ranges: RangeDescriptor[] = [{ id: 1, generation: 1, span: allKeys, holder: 0 }];
  #lastId = 1;

  rangeOf(key: Key): RangeDescriptor {
    return this.#ranges[this.#indexOf(key)];
  }

  /** The range of the keys just below `end`. */
  rangeBelow(end: Key): RangeDescriptor {
    const index = this.#indexOf(end);
    return this.#ranges[index > 0 && this.#ranges[index].span.start === end ? index - 1 : index];
  }

  isCurrent({ id, generation, span }: RangeDescriptor): boolean {
    const current = this.rangeOf(span.start);
    return current.id === id && current.generation === generation;
  }

  /** Makes `key` the start of a range. */
  split(key: Key): void {
    const index = this.#indexOf(key);
    const { id, span } = this.#ranges[index];
    if (span.start === key) return;
    const generation = this.#ranges[index].generation + 1;
    const left = { id, generation, span: { start: span.start, end: key }, holder: 0 };
    const right = {
      id: ++this.#lastId,
      generation,
      span: { start: key, end: span.end },
      holder: 0,
    };
    this.#ranges.splice(index, 1, left, right);
  }

  /** Joins the range of `key` with the next one, if there is one. */
  merge(key: Key): void {
    const index = this.#indexOf(key);
    if (index === this.#ranges.length - 1) return;
    const [left, right] = this.#ranges.slice(index, index + 2);
    this.#ranges.splice(index, 2, {
      ...left,
      generation: Math.max(left.generation, right.generation) + 1,
      span: { start: left.span.start, end: right.span.end },
    });
  }

  #indexOf(key: Key): number {
    if (this.#ranges.length === 1) return 0;
    return partitionPoint(this.#ranges, (range) => range.span.start > key) - 1;
  }
}
