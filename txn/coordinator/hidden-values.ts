import { keyAfter, spanContains, type Key, type Span } from '../../engine/bytes.ts';
import type { HiddenValue, LockOutcome } from '../api.ts';
import { SerializationError } from '../errors.ts';

const listedMax = 1024;

interface Listed extends HiddenValue {
  readonly key: Key;
  readonly sequence: number;
  /** What became of it. */
  readonly outcome: LockOutcome;
}

/**
 * A transaction with one snapshot may insert a key that another has freed since. Its write then lies
 * over a value that it never deleted and must go on seeing. Those values are kept here.
 */
export class HiddenValues {
  /** Oldest first. */
  readonly #listed: Listed[] = [];
  /** Covers the keys that the list had no room for. Nothing in it can be read any more. */
  #unlisted: { readonly span: Span; readonly sequence: number } | undefined;

  add(hidden: Omit<Listed, 'standIn'>): void {
    const { key, sequence } = hidden;
    const after = keyAfter(key);
    if (this.#listed.length < listedMax)
      return void this.#listed.push({ ...hidden, standIn: after });
    const first = this.#unlisted ?? { span: { start: key, end: after }, sequence };
    const { start, end } = first.span;
    const span = { start: key < start ? key : start, end: after > end ? after : end };
    this.#unlisted = { ...first, span };
  }

  undo(sequence: number): void {
    if (this.#unlisted && this.#unlisted.sequence >= sequence) this.#unlisted = undefined;
    this.#listed.length = this.#listed.findLastIndex((one) => one.sequence < sequence) + 1;
  }

  anyWithin(span: Span): boolean {
    return this.#missesSome(span) || this.#listed.some(({ key }) => spanContains(span, key));
  }

  within(span: Span): Listed[] {
    if (this.#missesSome(span)) throw new SerializationError();
    return this.#listed.filter(({ key }) => spanContains(span, key));
  }

  outcomeAt(standIn: Key): LockOutcome | undefined {
    return this.#listed.find((one) => one.standIn === standIn)?.outcome;
  }

  #missesSome({ start, end }: Span): boolean {
    const unlisted = this.#unlisted?.span;
    return unlisted !== undefined && unlisted.start < end && start < unlisted.end;
  }
}
