import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Page, Reader } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';

const pageEntriesMax = 1024;

/** Visits a span page by page, and lets other sessions run in between. */
export function* scanPages(
  execution: Execution,
  reader: Reader,
  span: Span,
  visit: (keys: Key[], values: Bytes[]) => Task<void>,
): Task<void> {
  for (let rest: Span | undefined = span; rest;) {
    const page: Page = yield* reader.scan(rest, pageEntriesMax, false);
    if (page.keys.length > 0) yield* visit(page.keys, page.values);
    rest = page.rest;
    yield* breathe(execution);
  }
}

/** Lets other sessions run if this one has had the thread for long. */
export function* breathe(execution: Execution): Task<void> {
  const pause = execution.pause();
  if (pause) yield pause;
}
