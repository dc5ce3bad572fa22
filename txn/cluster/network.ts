/**
 * Requests and one-way messages between members. Bodies are plain data: objects, arrays, strings,
 * numbers, booleans, null and undefined. Neither side may change a body once it is sent.
 *
 * What one node sends to another arrives in order and at most once. If any of it is lost, both
 * learn through `onBroken` before anything later is delivered. Replies are not ordered with the
 * replier's own messages. Everything carries the sender's clock, which the receiver's observes.
 */
import type { Task } from '../task.ts';

/** From one. It belongs to a data directory and is never used again. */
export type NodeId = number;

/** A name that ties a request's type to its reply's. A one-way message has no reply. */
export interface Method<Body, Reply = never> {
  readonly name: string;
  /** For a one-way message: it may be held for a few milliseconds, to share a later one's write. */
  readonly canWait?: boolean;
  /** Never set. */
  readonly types?: (body: Body) => [Body, Reply];
}

export interface Sender {
  readonly node: NodeId;
  readonly incarnation: number;
}

export interface Call<Reply> {
  readonly from: Sender;
  /** Once, now or later. It does nothing after the call was abandoned. */
  reply(reply: Reply): void;
  /** Set it to hear that the caller has cancelled or timed out, or that the connection broke. */
  onAbandoned: (() => void) | undefined;
}

/** `unsent` alone says that the request did not and will not run. */
export type NetworkFailure = 'unsent' | 'broken' | 'timeout';

export class NetworkError extends Error {
  readonly failure: NetworkFailure;

  constructor(node: NodeId, failure: NetworkFailure) {
    super(failure === 'timeout' ? `node ${node} did not answer` : `could not reach node ${node}`);
    this.failure = failure;
  }
}

/** A node may address itself. Handlers and callbacks never run inside the call that causes them. */
export interface Network {
  /**
   * Returns a function that abandons the request, after which `done` is not called. `timeoutMs`
   * may be `Infinity`, since a peer that falls silent or loses its liveness breaks the connection.
   */
  request<Body, Reply>(
    to: NodeId,
    method: Method<Body, Reply>,
    body: Body,
    timeoutMs: number,
    done: (reply: Reply | NetworkError) => void,
  ): () => void;
  send<Body>(to: NodeId, method: Method<Body>, body: Body): void;
  /** A request that comes before its handler is set fails as `unsent`. */
  serve<Body, Reply>(
    method: Method<Body, Reply>,
    handler: (body: Body, call: Call<Reply>) => void,
  ): void;
  /** A message that comes to a serving node before its handler is set concerns nothing there yet. */
  receive<Body>(method: Method<Body>, handler: (body: Body, from: Sender) => void): void;
  /** Something that was sent `to` or `from` that node may have been lost. */
  onBroken(listener: (node: NodeId, direction: 'to' | 'from') => void): () => void;
}

/** Throws a `NetworkError` on failure. An interrupt abandons the request. */
export function* callNode<Body, Reply>(
  network: Network,
  to: NodeId,
  method: Method<Body, Reply>,
  body: Body,
  timeoutMs: number,
): Task<Reply> {
  let result: Reply | undefined;
  yield (wake) =>
    network.request(to, method, body, timeoutMs, (reply) => {
      if (reply instanceof NetworkError) return wake(reply);
      result = reply;
      wake();
    });
  return result as Reply;
}
