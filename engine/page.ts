import { spanPast, type Bytes, type Key, type Span } from './bytes.ts';
import { comesBefore } from './ordered-map.ts';
import type { Position, Version } from './version.ts';

export interface Page {
  readonly keys: Key[];
  readonly values: Bytes[];
  /** The part of the span that is still unread. A page may be short, even empty, before the end. */
  readonly rest: Span | undefined;
}

export interface ScanBounds {
  readonly span: Span;
  readonly limit: number;
  readonly reverse: boolean;
}

/** These two keep a page within a few milliseconds, also where every key is deleted. */
const stepsMax = 2048;
export const pageBytesMax = 1 << 20;

export class PageBuilder implements Page {
  keys: Key[] = [];
  values: Bytes[] = [];
  rest: Span | undefined;
  readonly bounds: ScanBounds;
  /** The keys passed so far, with or without a value. */
  steps = 0;
  bytes = 0;

  constructor(bounds: ScanBounds) {
    this.bounds = bounds;
  }

  /** Passes `key`, keeping it if it has a value. False once the page is full. */
  add(key: Key, value: Bytes | undefined): boolean {
    if (value !== undefined) {
      this.keys.push(key);
      this.values.push(value);
      this.bytes += key.length + value.length;
    }
    this.steps++;
    return this.hasRoomAfter(key);
  }

  protected hasRoomAfter(key: Key): boolean {
    const { span, limit, reverse } = this.bounds;
    if (this.steps < stepsMax && this.bytes < pageBytesMax && this.keys.length < limit) return true;
    this.rest = spanPast(span, key, reverse);
    return false;
  }
}

/** A page of the store, with the highest numbers among the versions that decided it. */
export class VersionPage extends PageBuilder {
  position: Position = 0;
  timestamp = 0;

  note({ position, timestamp }: Pick<Version, 'position' | 'timestamp'>): void {
    if (position > this.position) this.position = position;
    if (timestamp > this.timestamp) this.timestamp = timestamp;
  }

  /** Adds as much as fits of a stretch of ascending entries, without looking at any of them. */
  addAll(entries: Entries, from: number, to: number): void {
    const { limit, reverse } = this.bounds;
    const count = Math.min(to - from, limit - this.keys.length);
    if (count <= 0) return;
    const start = reverse ? to - count : from;
    const keys = entries.keys.slice(start, start + count);
    const values = entries.values.slice(start, start + count);
    if (reverse) for (const list of [keys, values]) list.reverse();
    this.values = this.keys.length === 0 ? values : this.values.concat(values);
    this.keys = this.keys.length === 0 ? keys : this.keys.concat(keys);
    this.steps += count;
    this.bytes += Math.ceil((entries.bytes * count) / entries.keys.length);
    this.hasRoomAfter(keys[count - 1]);
  }
}

export interface Entries {
  readonly keys: Key[];
  readonly values: Bytes[];
  bytes: number;
}

/** The part of the span that a scan has read when `rest` remains. */
export function coveredSpan({ span, reverse }: ScanBounds, rest: Span | undefined): Span {
  if (!rest) return span;
  return reverse ? { start: rest.end, end: span.end } : { start: span.start, end: rest.start };
}

export function cutPage(page: Page, { span, limit, reverse }: ScanBounds): Page {
  if (page.keys.length <= limit) return page;
  const [keys, values] = [page.keys.slice(0, limit), page.values.slice(0, limit)];
  return { keys, values, rest: spanPast(span, keys[limit - 1], reverse) };
}

/** Lays newer writes, given in scan order and within its covered span, over a page. */
export class PageOverlay {
  readonly #base: Page;
  readonly #reverse: boolean;
  readonly #result: PageBuilder;
  #next = 0;
  #changed = false;

  constructor(base: Page, bounds: ScanBounds) {
    this.#base = base;
    this.#reverse = bounds.reverse;
    this.#result = new PageBuilder(bounds);
  }

  /** Without a `write` the key keeps what the page has for it. False once the page is full. */
  add(key: Key, write: { readonly value: Bytes | undefined } | undefined): boolean {
    this.#changed = true;
    if (!this.#copyUpTo(key)) return false;
    const base = this.#base.keys[this.#next] === key ? this.#base.values[this.#next++] : undefined;
    return this.#result.add(key, write ? write.value : base);
  }

  finish(): Page {
    if (!this.#changed) return this.#base;
    const result = this.#result;
    if (!result.rest && this.#copyUpTo(undefined)) result.rest = this.#base.rest;
    return result;
  }

  #copyUpTo(key: Key | undefined): boolean {
    const { keys, values } = this.#base;
    for (; this.#next < keys.length; this.#next++) {
      if (key !== undefined && !comesBefore(keys[this.#next], key, this.#reverse)) break;
      if (!this.#result.add(keys[this.#next], values[this.#next])) return false;
    }
    return true;
  }
}
