import { compareKeys, type Span } from '../../engine/bytes.ts';
import type { Transaction } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { Pairs } from './pair-sorter.ts';

/** Loads a few entries in key order, which is fastest. Gives the place of a duplicate, or -1. */
export function* loadBatch(
  transaction: Transaction,
  span: Span,
  { keys, values }: Pairs,
  unique: boolean,
): Task<number> {
  if (keys.every((key, at) => at === 0 || key >= keys[at - 1])) {
    return yield* transaction.load(span, keys, values, unique);
  }
  // The sort is stable, so of two equal keys the later one is the duplicate.
  const order = keys.map((_, at) => at).sort((a, b) => compareKeys(keys[a], keys[b]));
  const [sortedKeys, sortedValues] = [keys, values].map((list) => order.map((at) => list[at]));
  const taken = yield* transaction.load(span, sortedKeys, sortedValues, unique);
  return taken < 0 ? -1 : order[taken];
}
