/** The range's half of the two steps that `Resolver` repeats. */
import { spanPast, type Key, type Span } from '../../engine/bytes.ts';
import { encodeMutations, type Mutation } from '../../engine/mutation.ts';
import { Later, type Outcome, type RangeDescriptor, type Request } from '../requests.ts';
import { backPressure, sorting, type RangeContext } from './context.ts';
import type { IntentChange } from './intent-store.ts';
import { committedVersion, settle } from './intents.ts';
import { beyond, clip } from './reads.ts';

/** A synchronous scan stops everyone as surely as a latch would, so a chunk is short. */
const chunk = { scanMsMax: 0.5, bytesMax: 1 << 20, stepsPerKey: 8 };

export function findIntents(
  context: RangeContext,
  request: Request<'findIntents'>,
  range: RangeDescriptor,
): Outcome<'findIntents'> {
  const blocked = sorting(context);
  if (blocked) return blocked;
  const { environment, budgets, store, intents } = context;
  const deadline = environment.monotonicMs() + chunk.scanMsMax;
  const whole = clip(request.span, range);
  // The keys before a pack are one chunk, and the pack is the next.
  const pack = intents.packs.firstStartingIn(whole);
  const span = pack ? { start: whole.start, end: pack.start } : whole;
  const keys: Key[] = [];
  let rest: Span | undefined = beyond(request.span, span, false);
  let steps = 0;
  let bytes = 0;
  store.scanPlain('intents', span, false, (key, entry) => {
    if (intents.decode(entry).some((intent) => intent.id === request.id)) keys.push(key);
    bytes += entry?.length ?? 0;
    const isFull =
      keys.length >= budgets.resolveKeys ||
      bytes >= chunk.bytesMax ||
      ++steps >= budgets.resolveKeys * chunk.stepsPerKey ||
      (steps % 16 === 0 && environment.monotonicMs() > deadline);
    if (isFull) rest = spanPast(request.span, key, false);
    return !isFull;
  });
  if (!pack || keys.length > 0 || rest?.start !== pack.start) return { keys, rest };
  const { id } = request;
  const isOwnAtStart = intents.stored(pack.start).some((intent) => intent.id === id);
  return {
    keys: pack.id === id ? intents.packs.contents(pack).keys : isOwnAtStart ? [pack.start] : [],
    rest: spanPast(request.span, pack.start, false),
  };
}

export function resolveIntents(
  context: RangeContext,
  { id, keys }: Request<'resolveIntents'>,
): Outcome<'resolveIntents'> {
  // The outcome may still be on its way through another node's log.
  const record = context.records.get(id);
  if (record?.isOpen) return new Later(record.decided.wait);
  const release = backPressure(context, 'bulk') ?? context.latches.acquireKeys(keys);
  if (release instanceof Later) return release;
  try {
    const mutations: Mutation[] = [];
    const changes: IntentChange[] = [];
    let resolved = 0;
    let decidedAt = 0;
    for (const key of keys) {
      // Since the scan, a writer may have resolved the intent and left one of its own.
      const intents = context.intents.stored(key);
      if (intents.some((intent) => intent.id === id)) resolved++;
      else if (context.intents.packOf(key)?.id !== id) continue;
      decidedAt = Math.max(decidedAt, committedVersion(intents)?.position ?? 0);
      changes.push({ key, hadIntents: true, intents: settle(key, intents, mutations) });
    }
    if (changes.length === 0) return 0;
    context.intents.change(changes, mutations);
    // A crash that loses this entry only has it made again, so readers wait for the commits alone.
    context.store.log.append(encodeMutations(mutations), Infinity);
    context.store.apply(mutations, decidedAt);
    return resolved;
  } finally {
    release();
  }
}
