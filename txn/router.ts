import type { Key } from '../engine/bytes.ts';
import type { RangeDirectory } from './range-directory.ts';
import {
  Later,
  type Outcome,
  type Reply,
  type Request,
  type RequestKind,
  type Transport,
} from './requests.ts';
import type { Task } from './task.ts';

/** The request has done nothing, and is to be addressed and sent again. */
export const again = Symbol('again');

/** Sees one sending of a request to its end. */
export function* settle<T>(sent: T | Later<T>): Task<T | typeof again> {
  let outcome = sent;
  while (outcome instanceof Later) {
    yield outcome.wait;
    if (!outcome.resume) return again;
    outcome = outcome.resume();
  }
  return outcome;
}

/** Addresses each request to the range that holds its key, again if need be. */
export class Router {
  readonly ranges: RangeDirectory;
  readonly transport: Transport;

  constructor(ranges: RangeDirectory, transport: Transport) {
    this.ranges = ranges;
    this.transport = transport;
  }

  /** For hot paths, which pass a `Later` on to `call` and otherwise save its task. */
  send<Kind extends RequestKind>(key: Key, kind: Kind, request: Request<Kind>): Outcome<Kind> {
    // A reverse scan's key is the end of its span.
    const below = kind === 'scan' && (request as Request<'scan'>).reverse;
    const range = below ? this.ranges.rangeBelow(key) : this.ranges.rangeOf(key);
    return this.transport.send(range, kind, request);
  }

  *call<Kind extends RequestKind>(
    key: Key,
    kind: Kind,
    request: Request<Kind>,
    sent: Outcome<Kind> = this.send(key, kind, request),
  ): Task<Reply<Kind>> {
    for (let outcome = sent; ; outcome = this.send(key, kind, request)) {
      const reply = yield* settle<Reply<Kind>>(outcome);
      if (reply !== again) return reply;
    }
  }
}
