/** Whole spans, a slice at a time: to copy them to a new replica, or to erase them. */
import { spanPast, type Span } from '../../engine/bytes.ts';
import type { Mutation } from '../../engine/mutation.ts';
import { coveredSpan } from '../../engine/page.ts';
import type { Store } from '../../engine/store.ts';
import { latestTimestamp } from '../clock.ts';
import type { Outcome, RangeDescriptor, Request } from '../requests.ts';
import { backPressure, sorting, type RangeContext } from './context.ts';
import { beyond, clip } from './reads.ts';

export interface Slice {
  readonly mutations: Mutation[];
  /** The first part of the span, which the mutations stand for. */
  readonly covered: Span;
}

const intentBytesMax = 1 << 20;

/** The newest values and the intents. The values get timestamp zero, and come with no history. */
export function readSlice(store: Store, span: Span, limit: number): Slice {
  const bounds = { span, limit, reverse: false };
  const page = store.scan(bounds, latestTimestamp);
  let covered = coveredSpan(bounds, page.rest);
  const mutations: Mutation[] = [];
  let steps = 0;
  let bytes = 0;
  store.scanPlain('intents', covered, false, (key, value) => {
    if (value !== undefined) mutations.push({ space: 'intents', key, value });
    bytes += value?.length ?? 0;
    if (++steps < limit && bytes < intentBytesMax) return true;
    covered = coveredSpan(bounds, spanPast(span, key, false));
    return false;
  });
  for (const [index, key] of page.keys.entries()) {
    if (key >= covered.end) break;
    mutations.push({ space: 'versions', key, value: page.values[index], timestamp: 0, trail: '' });
  }
  return { mutations, covered };
}

export function erasureOf({ mutations }: Slice): Mutation[] {
  return mutations.map((mutation) => ({ ...mutation, value: undefined }));
}

export function erase(
  context: RangeContext,
  { span }: Request<'erase'>,
  range: RangeDescriptor,
): Outcome<'erase'> {
  const blocked = backPressure(context, 'bulk') ?? sorting(context);
  if (blocked) return blocked;
  const slice = readSlice(context.store, clip(span, range), context.budgets.sliceKeys);
  if (slice.mutations.length > 0) context.store.write(erasureOf(slice));
  return { rest: beyond(span, slice.covered, false) };
}
