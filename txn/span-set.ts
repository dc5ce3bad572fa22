import { compareKeys, keyAfter, type Key, type Span } from '../engine/bytes.ts';
import { partitionPoint } from '../engine/search.ts';

/** A set of keys in bounded memory. Past its budget it widens, so it may cover more than it got. */
export class SpanSet {
  readonly #budget: number;
  /** Ascending and disjoint. */
  #spans: Span[] = [];
  #added: Span[] = [];

  constructor(budget: number) {
    this.#budget = budget;
  }

  /** Ascending and disjoint, and no more than the budget. */
  get spans(): readonly Span[] {
    if (this.#added.length > 0) this.#normalize();
    return this.#spans;
  }

  addKey(key: Key): void {
    if (!covers(this.#spans, key)) this.add({ start: key, end: keyAfter(key) });
  }

  add(span: Span): void {
    if (span.start < span.end && this.#added.push(span) >= this.#budget) this.#normalize();
  }

  /** `spans` are ascending and disjoint. */
  replace(spans: Span[]): void {
    this.#spans = spans;
    this.#added = [];
  }

  has(key: Key): boolean {
    return covers(this.spans, key);
  }

  overlaps(span: Span): boolean {
    const next = firstEndingAfter(this.spans, span.start);
    return next !== undefined && next.start < span.end;
  }

  #normalize(): void {
    const sorted = this.#spans
      .concat(this.#added)
      .toSorted((a, b) => compareKeys(a.start, b.start));
    const spans = join(sorted, (end, start) => start <= end);
    this.#spans = spans.length > this.#budget ? condense(spans, this.#budget / 2) : spans;
    this.#added = [];
  }
}

function firstEndingAfter(spans: readonly Span[], key: Key): Span | undefined {
  return spans.at(partitionPoint(spans, (span) => span.end > key));
}

function covers(spans: readonly Span[], key: Key): boolean {
  const next = firstEndingAfter(spans, key);
  return next !== undefined && next.start <= key;
}

function join(sorted: readonly Span[], closesGap: (end: Key, start: Key) => boolean): Span[] {
  const joined: { start: Key; end: Key }[] = [];
  for (const { start, end } of sorted) {
    const last = joined.at(-1);
    if (!last || !closesGap(last.end, start)) joined.push({ start, end });
    else if (end > last.end) last.end = end;
  }
  return joined;
}

/**
 * Closes the narrowest gaps until at most `count` spans remain. The longer the prefix that its two
 * sides share, the narrower a gap, so those between tables are the last to go.
 */
function condense(spans: readonly Span[], count: number): Span[] {
  const shared = spans.slice(1).map((span, index) => sharedPrefix(spans[index].end, span.start));
  const threshold = Uint32Array.from(shared).toSorted()[Math.max(0, Math.floor(count) - 1)];
  let gap = 0;
  return join(spans, () => shared[gap++] >= threshold);
}

function sharedPrefix(a: Key, b: Key): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}
