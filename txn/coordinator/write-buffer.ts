import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import { OrderedMap } from '../../engine/ordered-map.ts';
import { coveredSpan, PageOverlay, type Page, type ScanBounds } from '../../engine/page.ts';
import type { KeyWrite } from '../requests.ts';
import { stackWrite, writeBelow, type Write } from '../write.ts';
import type { Sequencer } from './sequencer.ts';

/** Counts overwrites and empty values towards the budget too. */
const writeOverheadBytes = 64;

/** The writes that no range has seen yet. */
export class WriteBuffer {
  bytes = 0;
  /** A key whose writes were all undone stays, without a value. */
  readonly #writes = new OrderedMap<Write | undefined, Map<Key, Write | undefined>>(new Map());
  /** The writes made under a savepoint, oldest first. */
  readonly #journal: { readonly key: Key; readonly sequence: number }[] = [];

  get keyCount(): number {
    return this.#writes.values.size;
  }

  get(key: Key): Write | undefined {
    return this.#writes.values.get(key);
  }

  add(key: Key, value: Bytes | undefined, trail: Bytes, sequencer: Sequencer): void {
    const sequence = sequencer.current;
    this.#writes.set(key, stackWrite(this.get(key), sequence, value, trail, sequencer));
    this.bytes += key.length + (value?.length ?? 0) + trail.length + writeOverheadBytes;
    if (sequencer.newestSavepoint > 0) this.#journal.push({ key, sequence });
  }

  /** Undoes the writes from `sequence` on. */
  undo(sequence: number): void {
    for (let last; (last = this.#journal.at(-1)) && last.sequence >= sequence;) {
      this.#writes.set(last.key, writeBelow(this.get(last.key), sequence));
      this.#journal.pop();
    }
  }

  list(): KeyWrite[] {
    const writes: KeyWrite[] = [];
    for (const [key, write] of this.#writes.values) if (write) writes.push({ key, write });
    return writes;
  }

  touches(span: Span): boolean {
    const next = this.#writes.keys(span, false);
    for (let key = next(); key !== undefined; key = next()) if (this.get(key)) return true;
    return false;
  }

  /** Lays the writes below `sequence` over a page that a range has returned. */
  overlay(page: Page, bounds: ScanBounds, sequence: number): Page {
    const overlay = new PageOverlay(page, bounds);
    const next = this.#writes.keys(coveredSpan(bounds, page.rest), bounds.reverse);
    for (let key = next(); key !== undefined; key = next()) {
      const write = writeBelow(this.get(key), sequence);
      if (write && !overlay.add(key, write)) break;
    }
    return overlay.finish();
  }
}
