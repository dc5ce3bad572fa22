import { keyAfter, spanPast, type Key, type Span } from '../../engine/bytes.ts';
import type { Timestamp } from '../api.ts';
import type { Outcome, Request } from '../requests.ts';
import { sorting, type RangeContext } from './context.ts';
import type { Intent } from './intents.ts';

/** Checking a key costs a fraction of moving it. */
const stepsPerSliceKey = 8;

/**
 * Fails, without waiting, if anything in the read spans has changed since they were read or may yet
 * change below the commit's timestamp. Whoever prepares later commits above it.
 */
export function validate(
  context: RangeContext,
  request: Request<'validate'>,
  within: Span,
): Outcome<'validate'> {
  const { spans } = request.reads;
  const blocked = spans.every(isPoint) ? undefined : sorting(context);
  if (blocked) return blocked;
  context.clock.observe(request.timestamp);
  const check = new Validation(context, request);
  for (const [index, whole] of spans.entries()) {
    if (check.steps <= 0 || whole.start >= within.end) return spans.slice(index);
    const span = whole.end <= within.end ? whole : { start: whole.start, end: within.end };
    const reached = (isPoint(span) ? check.key(span.start) : check.span(span))?.start ?? span.end;
    if (check.conflict) return 'conflict';
    if (reached < whole.end) return [{ start: reached, end: whole.end }, ...spans.slice(index + 1)];
  }
  return [];
}

function isPoint({ start, end }: Span): boolean {
  return end.length === start.length + 1 && end === keyAfter(start);
}

class Validation {
  conflict = false;
  steps: number;
  readonly #context: RangeContext;
  readonly #request: Request<'validate'>;
  readonly #readAt: Timestamp;

  constructor(context: RangeContext, request: Request<'validate'>) {
    this.#context = context;
    this.#request = request;
    this.#readAt = request.reads.timestamp;
    this.steps = context.budgets.sliceKeys * stepsPerSliceKey;
  }

  key(key: Key): undefined {
    const { store, intents } = this.#context;
    this.steps--;
    this.conflict =
      store.newerThan(key, this.#readAt) !== undefined || intents.at(key).some(this.#intrudes);
  }

  /**
   * Returns the part of the span that the steps did not reach. A key's versions and intents are
   * checked in the same call, or the resolver could carry a write past both checks.
   */
  span(span: Span): Span | undefined {
    const { store, records, intents } = this.#context;
    let covered = span;
    let rest: Span | undefined;
    const stepsForEach = this.steps;
    const visitor = (): ((key: Key, conflict: boolean) => boolean) => {
      let steps = stepsForEach;
      return (key, conflict) => {
        this.conflict ||= conflict;
        this.steps--;
        if (--steps > 0) return !conflict;
        rest = spanPast(span, key, false);
        covered = { start: span.start, end: rest.start };
        return false;
      };
    };
    store.scanChanges(span, this.#readAt, visitor());
    if (!this.conflict && records.mayHaveIntentsIn(covered)) {
      const visit = visitor();
      intents.scan(covered, false, (key, found) => visit(key, found.some(this.#intrudes)));
    }
    return rest;
  }

  readonly #intrudes = ({ id, record, write }: Intent): boolean => {
    if (!record || !write || id === this.#request.txn.id) return false;
    if (record.status === 'committed') return record.timestamp > this.#readAt;
    return record.status === 'prepared' && record.timestamp < this.#request.timestamp;
  };
}
