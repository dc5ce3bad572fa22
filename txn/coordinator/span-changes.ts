import type { Span } from '../../engine/bytes.ts';

interface SpanChange {
  readonly span: Span;
  readonly sequence: number;
}

interface CreatedSpan extends SpanChange {
  loaded: boolean;
  hasIntents: boolean;
}

/** The spans that a transaction has created and dropped. */
export class SpanChanges {
  #created: CreatedSpan[] = [];
  #dropped: SpanChange[] = [];
  /** Loaded, and then undone by a rollback to a savepoint. */
  readonly #abandoned: Span[] = [];

  create(span: Span, sequence: number): void {
    this.#created.push({ span, sequence, loaded: false, hasIntents: false });
  }

  drop(span: Span, sequence: number): void {
    this.#dropped.push({ span, sequence });
  }

  /** The created span that holds `span`. */
  around({ start, end }: Span): CreatedSpan | undefined {
    return this.#created.findLast(({ span }) => span.start <= start && end <= span.end);
  }

  /** Intents are about to be written, to the spans that they `touch`. */
  noteIntents(touch: (span: Span) => boolean): void {
    for (const created of this.#created) created.hasIntents ||= touch(created.span);
  }

  undo(from: number): void {
    for (const { span, sequence, loaded } of this.#created) {
      if (sequence >= from && loaded) this.#abandoned.push(span);
    }
    this.#created = this.#created.filter(({ sequence }) => sequence < from);
    this.#dropped = this.#dropped.filter(({ sequence }) => sequence < from);
  }

  /** What a commit leaves unused. */
  toClear(): Span[] {
    return [...this.#dropped.map(({ span }) => span), ...this.#abandoned];
  }
}
