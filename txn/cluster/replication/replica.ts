import { spansOverlap, type Bytes, type Key, type Span } from '../../../engine/bytes.ts';
import type { Mutation } from '../../../engine/mutation.ts';
import type { Store } from '../../../engine/store.ts';
import type { Timestamp } from '../../api.ts';
import { replicaStateKey } from '../../cluster-identity.ts';
import { SpanSet } from '../../span-set.ts';
import type { LogId } from './etcd-log.ts';

/** For each log, the first part that has not been applied. Together they cut all logs at one revision. */
export type Cursors = readonly (readonly [LogId, number])[];

/** Which keys this node keeps a copy of, and how far it has followed the logs. */
export class Replica {
  /** Whether the store has ever been part of a cluster. */
  readonly existed: boolean;
  cursors: Cursors = [];
  readonly #store: Store;
  readonly #onRecord: (key: Key, value: Bytes | undefined) => void;
  readonly #held = new SpanSet(Infinity);
  /** A copy comes without history, so it cannot serve reads from before it was made. */
  #floors: { readonly span: Span; readonly timestamp: Timestamp }[] = [];

  constructor(store: Store, onRecord: (key: Key, value: Bytes | undefined) => void) {
    this.#store = store;
    this.#onRecord = onRecord;
    const bytes = store.getPlain('records', replicaStateKey);
    this.existed = bytes !== undefined;
    if (bytes === undefined) return;
    const state = JSON.parse(bytes) as { cursors: Cursors; held: Span[] };
    this.cursors = state.cursors;
    this.#held.replace(state.held);
  }

  get held(): readonly Span[] {
    return this.#held.spans;
  }

  holds(span: Span): boolean {
    return subtract([span], this.held).length === 0;
  }

  /** Transaction records go to every node, and the rest only where it is held. */
  apply(mutations: readonly Mutation[]): void {
    const kept = mutations.filter(({ space, key }) => space === 'records' || this.#held.has(key));
    if (kept.length > 0) this.#store.apply(kept);
    for (const { space, key, value } of kept) if (space === 'records') this.#onRecord(key, value);
  }

  advance(cursors: Cursors): void {
    this.cursors = cursors;
    this.#save();
  }

  hold(span: Span): void {
    this.#held.add(span);
    this.#save();
  }

  drop(spans: readonly Span[]): void {
    this.#held.replace(subtract(this.held, spans));
    this.#save();
  }

  raiseFloor(span: Span, timestamp: Timestamp): void {
    const { oldest } = this.#store.snapshots;
    this.#floors = [
      ...this.#floors.filter((floor) => floor.timestamp > oldest),
      { span, timestamp },
    ];
  }

  canReadAt(span: Span, timestamp: Timestamp): boolean {
    if (timestamp < this.#store.snapshots.oldest) return false;
    return this.#floors.every(
      (floor) => floor.timestamp <= timestamp || !spansOverlap(floor.span, span),
    );
  }

  #save(): void {
    const value = JSON.stringify({ cursors: this.cursors, held: this.held });
    this.#store.apply([{ space: 'records', key: replicaStateKey, value }]);
  }
}

/** The parts of `spans` outside `holes`. Each list is ascending and disjoint. */
export function subtract(spans: readonly Span[], holes: readonly Span[]): Span[] {
  return spans.flatMap((span) => {
    const parts: Span[] = [];
    let { start } = span;
    for (const hole of holes.filter((other) => spansOverlap(other, span))) {
      if (start < hole.start) parts.push({ start, end: hole.start });
      start = hole.end;
    }
    return start < span.end ? [...parts, { start, end: span.end }] : parts;
  });
}
