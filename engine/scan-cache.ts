/**
 * Remembers the newest values in spans that were scanned, so that a scan which comes again merges no
 * layers, calls no LMDB cursor and steps over no deletions. Writes are noted in it, and worked in
 * when it is next read.
 */
import { compareKeys, detached, type Bytes, type Key, type Span } from './bytes.ts';
import { BTree } from './ordered-map.ts';
import {
  coveredSpan,
  pageBytesMax,
  type Entries,
  type ScanBounds,
  type VersionPage,
} from './page.ts';
import { partitionPoint } from './search.ts';
import type { Position } from './version.ts';

/** All keys of a span that have a value. It serves only readers who see all that went into it. */
interface Block extends Entries {
  readonly start: Key;
  readonly end: Key;
  /** The highest among the versions that it reflects, deletions included. */
  timestamp: number;
  position: Position;
  /** Pairs of a key and its new value, oldest first. They count towards `bytes`. */
  writes: (Bytes | undefined)[] | undefined;
}

export interface ScanCacheBudgets {
  readonly scanCacheBytes: number;
  /** Blocks are joined up to this many keys, and dropped when writes have doubled that. */
  readonly blockKeys: number;
}

/**
 * Adds a part of its span to the page, and tells whether it met only newest versions. Values that may
 * be kept are `detached`.
 */
export type ReadThrough = (part: Span) => boolean;

const entryOverheadBytes = 64;
const blockOverheadBytes = 400;
/** A full cache takes one block in this many, so that one large scan cannot flush it. */
const admissionInterval = 16;
/** Past this share of a full block, working writes in costs more than reading the block anew. */
const unreadWritesShare = 1 / 4;

export class ScanCache {
  readonly #budgets: ScanCacheBudgets;
  /** By start. They never overlap. */
  readonly #blocks = new BTree<Key, Block>(undefined, compareKeys);
  /** Least recently read first. */
  readonly #byUse = new Set<Block>();
  /** Where writes that bypass the memtable are under way. */
  readonly #suspended = new Set<Span>();
  /** Spares each write an allocation. */
  readonly #pair = [] as unknown as [Key, Block];
  #bytes = 0;
  #refusals = 0;

  constructor(budgets: ScanCacheBudgets) {
    this.#budgets = budgets;
  }

  /** Fills the page from blocks, and from `read` between them. With `keep`, that makes new blocks. */
  scan(page: VersionPage, timestamp: number, keep: boolean, read: ReadThrough): void {
    const { reverse } = page.bounds;
    let { start, end } = page.bounds.span;
    let previous: Block | undefined;
    while (start < end && !page.rest) {
      const next = reverse ? this.#lastBefore(end) : this.#firstFrom(start);
      const isHit = next !== undefined && (reverse ? next.end >= end : next.start <= start);
      const edge = next && (isHit === reverse ? next.start : next.end);
      const part = reverse
        ? { start: edge !== undefined && edge > start ? edge : start, end }
        : { start, end: edge !== undefined && edge < end ? edge : end };
      if (!isHit) previous ??= reverse ? this.#blocks.get(end) : this.#endingAt(start);
      let block = isHit ? next : undefined;
      if (block && block.timestamp <= timestamp) this.#copy(block, part, page);
      else if (block || !keep) read(part);
      else
        block = this.#fill(
          part,
          page,
          read,
          previous !== undefined || edge === farEnd(part, reverse),
        );
      previous = previous && block ? this.#join(previous, block) : block;
      if (reverse) end = part.start;
      else start = part.end;
    }
  }

  write(key: Key, value: Bytes | undefined, timestamp: number, position: Position): void {
    const block = this.#blocks.getPairOrNextLower(key, this.#pair)?.[1];
    if (!block || key >= block.end) return;
    const count = (block.writes ??= []).push(key, value && detached(value)) / 2;
    this.#grow(block, entryBytes(key, value));
    block.timestamp = Math.max(block.timestamp, timestamp);
    block.position = Math.max(block.position, position);
    const isOutgrown = this.#exceeds((block.keys.length + count) / 2, block.bytes / 2);
    if (isOutgrown || count > this.#budgets.blockKeys * unreadWritesShare) this.#remove(block);
    this.#evict();
  }

  /** Forgets the span, and keeps nothing of it until the returned function is called. */
  suspend({ start, end }: Span): () => void {
    for (let block; (block = this.#firstFrom(start)) && block.start < end;) this.#remove(block);
    const span = { start, end };
    this.#suspended.add(span);
    return () => void this.#suspended.delete(span);
  }

  /** The block that holds `key`, or else the next. */
  #firstFrom(key: Key): Block | undefined {
    const block = this.#blocks.getPairOrNextLower(key)?.[1];
    return block && key < block.end ? block : this.#blocks.nextHigherPair(key)?.[1];
  }

  #lastBefore(key: Key): Block | undefined {
    return this.#blocks.nextLowerPair(key)?.[1];
  }

  #endingAt(key: Key): Block | undefined {
    const block = this.#lastBefore(key);
    return block?.end === key ? block : undefined;
  }

  #applyWrites(block: Block): void {
    const { keys, values, writes } = block;
    if (!writes) return;
    block.writes = undefined;
    for (let index = 0; index < writes.length; index += 2) {
      const key = writes[index] as Key;
      const value = writes[index + 1];
      const at = indexFrom(keys, key);
      const old = keys[at] === key ? values[at] : undefined;
      if (old !== undefined && value !== undefined) {
        values[at] = value;
      } else if (value !== undefined) {
        keys.splice(at, 0, key);
        values.splice(at, 0, value);
      } else if (old !== undefined) {
        keys.splice(at, 1);
        values.splice(at, 1);
      }
      this.#grow(block, -entryBytes(key, old));
    }
  }

  #grow(block: Block, bytes: number): void {
    block.bytes += bytes;
    this.#bytes += bytes;
  }

  #copy(block: Block, { start, end }: Span, page: VersionPage): void {
    this.#applyWrites(block);
    const { keys } = block;
    const from = start <= block.start ? 0 : indexFrom(keys, start);
    const to = end >= block.end ? keys.length : indexFrom(keys, end);
    page.note(block);
    page.addAll(block, from, to);
    this.#byUse.delete(block);
    this.#byUse.add(block);
  }

  /** A short read is not worth a block, unless it can join one. */
  #fill(part: Span, page: VersionPage, read: ReadThrough, adjoins: boolean): Block | undefined {
    const [count, steps, bytes] = [page.keys.length, page.steps, page.bytes];
    const isNewest = read(part);
    const isShort = page.steps - steps < this.#budgets.blockKeys / 32;
    if (!isNewest || (isShort && !adjoins)) return undefined;
    const bounds: ScanBounds = { ...page.bounds, span: part };
    const { start, end } = coveredSpan(bounds, page.rest);
    for (const span of this.#suspended) if (span.start < end && start < span.end) return undefined;
    const keys = page.keys.slice(count);
    const size = blockOverheadBytes + page.bytes - bytes + keys.length * entryOverheadBytes;
    const isFull = this.#bytes + size > this.#budgets.scanCacheBytes;
    if (isFull && ++this.#refusals % admissionInterval !== 0) return undefined;
    const values = page.values.slice(count);
    if (bounds.reverse) for (const list of [keys, values]) list.reverse();
    const { timestamp, position } = page;
    const block = { start, end, keys, values, bytes: size, timestamp, position, writes: undefined };
    this.#add(block);
    this.#evict();
    return block;
  }

  /** Makes one of two neighbours if they are small, and gives the block that `current` is now in. */
  #join(previous: Block, current: Block): Block {
    const count = previous.keys.length + current.keys.length;
    if (this.#exceeds(count, previous.bytes + current.bytes)) return current;
    if (!this.#byUse.has(previous) || !this.#byUse.has(current)) return current;
    const [low, high] = previous.start < current.start ? [previous, current] : [current, previous];
    this.#applyWrites(low);
    this.#applyWrites(high);
    this.#remove(low);
    this.#remove(high);
    const block = {
      start: low.start,
      end: high.end,
      keys: low.keys.concat(high.keys),
      values: low.values.concat(high.values),
      bytes: low.bytes + high.bytes - blockOverheadBytes,
      timestamp: Math.max(low.timestamp, high.timestamp),
      position: Math.max(low.position, high.position),
      writes: undefined,
    };
    this.#add(block);
    return block;
  }

  #exceeds(keys: number, bytes: number): boolean {
    return keys > this.#budgets.blockKeys || bytes > pageBytesMax;
  }

  #add(block: Block): void {
    this.#blocks.set(block.start, block);
    this.#byUse.add(block);
    this.#bytes += block.bytes;
  }

  #remove(block: Block): void {
    this.#blocks.delete(block.start);
    this.#byUse.delete(block);
    this.#bytes -= block.bytes;
  }

  #evict(): void {
    while (this.#bytes > this.#budgets.scanCacheBytes) {
      this.#remove(this.#byUse.values().next().value as Block);
    }
  }
}

function farEnd({ start, end }: Span, reverse: boolean): Key {
  return reverse ? start : end;
}

function entryBytes(key: Key, value: Bytes | undefined): number {
  return value === undefined ? 0 : key.length + value.length + entryOverheadBytes;
}

function indexFrom(keys: readonly Key[], key: Key): number {
  return partitionPoint(keys, (other) => other >= key);
}
