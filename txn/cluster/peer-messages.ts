/** What travels on a link. The node that dialled asks, and the other only answers. */
import type { Timestamp } from '../api.ts';
import type { Sender } from './network.ts';

/** The first message. A link joins two incarnations and ends with either. */
export interface Greeting {
  readonly clusterId: string | undefined;
  readonly from: Sender;
  readonly to: Sender;
  /** Counts the dialler's links to this node, so that one which comes late is known. */
  readonly serial: number;
}

/** `clock` is zero from a node that may not influence others. */
export type Question =
  | readonly [kind: 'request', clock: Timestamp, method: string, body: unknown, id: number]
  | readonly [kind: 'message', clock: Timestamp, method: string, body: unknown]
  | readonly [kind: 'cancel', id: number];

export type Answer =
  | readonly [kind: 'reply', id: number, clock: Timestamp, body: unknown]
  | readonly [kind: 'refusal', id: number];
