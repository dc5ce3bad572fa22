/** How range requests and their answers cross the network. */
import {
  DeadlockError,
  LockTimeoutError,
  RangeMovedError,
  ReadRestartError,
  CommitUnknownError,
  type DeadlockEdge,
} from '../../errors.ts';
import type { RangeDescriptor, RequestKind } from '../../requests.ts';
import type { Method } from '../network.ts';

export interface Envelope {
  readonly range: RangeDescriptor;
  readonly kind: RequestKind;
  readonly request: object;
  /** The session's current sequence number, which the locks that it takes will carry. */
  readonly mark: number;
}

export type Answer =
  | { readonly status: 'replied'; readonly reply: unknown }
  /** `lost` is for a node that has stopped, and cannot tell what has become of the request. */
  | { readonly status: 'not served' | 'lost' | 'lock timeout' | 'read restart' }
  | { readonly status: 'deadlock'; readonly cycle: readonly DeadlockEdge[] }
  | { readonly status: 'failed'; readonly message: string };

export const rangeRequest: Method<Envelope, Answer> = { name: 'range.request' };
export const rangeNotice: Method<Envelope> = { name: 'range.notice' };

/** These get no answer. If one is lost, recovery asks the gateway. */
export const notices: ReadonlySet<RequestKind> = new Set([
  'commitRecord',
  'abortRecord',
  'noteDeletions',
]);

export function answerFor(error: Error): Answer {
  if (error instanceof DeadlockError) return { status: 'deadlock', cycle: error.cycle };
  if (error instanceof LockTimeoutError) return { status: 'lock timeout' };
  if (error instanceof ReadRestartError) return { status: 'read restart' };
  if (error instanceof RangeMovedError) return { status: 'not served' };
  if (error instanceof CommitUnknownError) return { status: 'lost' };
  return { status: 'failed', message: error.message };
}
