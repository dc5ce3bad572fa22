/** The resolver's baselines: the same chunks of work, done under a write latch on the span. */
import type { NodeOptions } from '../server/node.ts';
import { Latches } from '../txn/range/latches.ts';
import { resolveIntents } from '../txn/range/resolution.ts';
import { Later, type Outcome, type RangeDescriptor, type Request } from '../txn/requests.ts';

/**
 * The latch is held until the whole span is resolved, or given up after each chunk. A chunk latches
 * all that is left of the span, since only its scan can tell where it will end.
 */
export function spanLatched(heldFor: 'whole span' | 'each chunk'): NodeOptions['connect'] {
  return (server, context) => {
    // Point latches would collide with the span latch.
    const unlatched = { ...context, latches: new Latches() };
    let release: (() => void) | undefined;
    let isLastChunk = false;

    function endChunk(): void {
      if (heldFor === 'whole span' && !isLastChunk) return;
      release?.();
      release = undefined;
    }

    function find(range: RangeDescriptor, request: Request<'findIntents'>): Outcome<'findIntents'> {
      const latch = release ?? context.latches.acquireSpan(request.span);
      if (latch instanceof Later) return latch;
      release = latch;
      const found = server.send(range, 'findIntents', request);
      isLastChunk = !(found instanceof Later) && found.rest === undefined;
      if (found instanceof Later || found.keys.length === 0) endChunk();
      return found;
    }

    function resolve(request: Request<'resolveIntents'>): Outcome<'resolveIntents'> {
      const resolved = resolveIntents(unlatched, request);
      isLastChunk &&= !(resolved instanceof Later);
      endChunk();
      return resolved;
    }

    return {
      send(range, kind, request) {
        type Sent = Outcome<typeof kind>;
        if (kind === 'findIntents') return find(range, request as Request<'findIntents'>) as Sent;
        if (kind === 'resolveIntents') return resolve(request as Request<'resolveIntents'>) as Sent;
        return server.send(range, kind, request);
      },
    };
  };
}
