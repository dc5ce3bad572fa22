import {
  CommitUnknownError,
  DeadlockError,
  LockTimeoutError,
  ReadRestartError,
  LocksLostError,
  UnavailableError,
} from '../../errors.ts';
import {
  Later,
  sameSite,
  type Outcome,
  type RangeDescriptor,
  type Reply,
  type Request,
  type RequestKind,
  type Transport,
  type TxnHeader,
} from '../../requests.ts';
import type { Wait } from '../../task.ts';
import { sleep } from '../../waits.ts';
import { hasEnded, type ClusterContext } from '../context.ts';
import { NetworkError } from '../network.ts';
import { notServed, type LeaseGate, type Touches } from './lease-gate.ts';
import { notices, rangeNotice, rangeRequest, type Answer } from './messages.ts';

const timing = { firstRetryMs: 2, longestRetryMs: 100, giveUpMs: 12_000 };

/** Whether one of these has run is not known once its answer is lost, and it cannot run twice. */
const unrepeatable: ReadonlySet<RequestKind> = new Set(['writeIntents', 'prepare', 'load']);

/** What these answer depends on the transaction's own intents. */
const reading: ReadonlySet<RequestKind> = new Set([
  'get',
  'getAndLock',
  'getAll',
  'scan',
  'lockRow',
  'lockRows',
  'lockLatest',
  'claim',
]);

/** Sends a request to its range's holder: by a function call if that is this node. */
export class ClusterTransport implements Transport {
  readonly #context: ClusterContext;
  readonly #gate: LeaseGate;
  /** When each waiting transaction first found nobody to serve it. */
  readonly #unservedSince = new WeakMap<TxnHeader, number>();

  constructor(context: ClusterContext, gate: LeaseGate) {
    this.#context = context;
    this.#gate = gate;
  }

  send<Kind extends RequestKind>(
    range: RangeDescriptor,
    kind: Kind,
    request: Request<Kind>,
  ): Outcome<Kind> {
    const { self, mesh, participants } = this.#context;
    const { txn } = request as Touches;
    const participant = txn && participants.get(txn.sessionId);
    if (reading.has(kind)) participant?.branches?.requireOwnWrites();
    if (sameSite(range, self)) {
      const outcome = this.#gate.send(range, kind, request);
      if (outcome === notServed) return this.#retry(txn);
      if (txn) this.#unservedSince.delete(txn);
      return outcome;
    }
    const mark = participant?.owner.currentMark ?? 0;
    const { id, generation, span, holder, incarnation } = range;
    const envelope = {
      range: { id, generation, span, holder, incarnation },
      kind,
      request: txn ? { ...request, txn: { ...txn } } : request,
      mark,
    };
    if (notices.has(kind)) {
      if (!hasEnded(this.#context, range)) mesh.network.send(holder, rangeNotice, envelope);
      return undefined as Reply<Kind>;
    }
    if (hasEnded(this.#context, range)) return this.#retry(txn);
    let answer: Answer | NetworkError;
    const wait: Wait = (wake) => {
      const abandon = mesh.network.request(holder, rangeRequest, envelope, Infinity, (received) => {
        answer = received;
        wake();
      });
      // A commit that is on its way cannot be called back.
      return kind === 'commitWrites' ? undefined : abandon;
    };
    return new Later(wait, () => this.#interpret(kind, txn, answer) as Outcome<Kind>);
  }

  #interpret(
    kind: RequestKind,
    txn: TxnHeader | undefined,
    answer: Answer | NetworkError,
  ): unknown {
    if (answer instanceof NetworkError) {
      return answer.failure === 'unsent' ? this.#retry(txn) : this.#afterLoss(kind, txn);
    }
    switch (answer.status) {
      case 'replied':
        if (txn) this.#unservedSince.delete(txn);
        return answer.reply;
      case 'not served':
        return this.#retry(txn);
      case 'lost':
        return this.#afterLoss(kind, txn);
      case 'deadlock':
        throw new DeadlockError(answer.cycle);
      case 'lock timeout':
        throw new LockTimeoutError();
      case 'read restart':
        throw new ReadRestartError();
      case 'failed':
        throw new Error(answer.message);
    }
  }

  #afterLoss(kind: RequestKind, txn: TxnHeader | undefined): Later {
    if (kind === 'commitWrites') {
      throw new CommitUnknownError('the node that was committing the transaction went away');
    }
    if (unrepeatable.has(kind)) throw new LocksLostError();
    return this.#retry(txn);
  }

  /** Background work has no transaction, and waits for as long as it takes. */
  #retry(txn: TxnHeader | undefined): Later {
    const { environment, follower } = this.#context;
    follower.hurry();
    if (!txn) return new Later(sleep(environment, timing.longestRetryMs));
    const nowMs = environment.monotonicMs();
    const waitedMs = nowMs - (this.#unservedSince.get(txn) ?? nowMs);
    if (waitedMs > timing.giveUpMs) {
      this.#unservedSince.delete(txn);
      throw new UnavailableError('no node could serve a range that the statement needs');
    }
    this.#unservedSince.set(txn, nowMs - waitedMs);
    const pauseMs = Math.min(timing.firstRetryMs + waitedMs / 2, timing.longestRetryMs);
    return new Later(sleep(environment, pauseMs));
  }
}
