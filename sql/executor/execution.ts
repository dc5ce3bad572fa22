import type { Snapshot, Transaction } from '../../txn/api.ts';
import type { Task, Wait } from '../../txn/task.ts';
import type { Session } from '../session/session.ts';
import type { FormatContext, Value } from '../types/type.ts';

/** The state of one run of one statement. */
export class Execution {
  readonly session: Session;
  readonly transaction: Transaction;
  readonly snapshot: Snapshot;
  readonly format: FormatContext;
  readonly parameters: readonly Value[];
  /** By column id, the values that a subquery or an inner loop reads from the row outside it. */
  readonly outer: Value[] = [];
  #afterwards: (() => Task<void>)[] | undefined;
  #memos: Map<object, unknown> | undefined;

  constructor(session: Session, transaction: Transaction, parameters: readonly Value[]) {
    this.session = session;
    this.transaction = transaction;
    this.snapshot = transaction.snapshot();
    this.format = session.format;
    this.parameters = parameters;
  }

  /** Long work yields this wait, when there is one, between batches. Cancel and timeouts act there. */
  pause(): Wait | undefined {
    return this.session.server.pacer.pause();
  }

  /** Results that are computed once in a run, by whatever object computes them. */
  get memos(): Map<object, unknown> {
    return (this.#memos ??= new Map());
  }

  /** Queues work, such as foreign key checks, for the statement's end. It may queue more. */
  afterwards(work: () => Task<void>): void {
    (this.#afterwards ??= []).push(work);
  }

  /** Runs the queued work and lets go of the snapshot. */
  *finish(): Task<void> {
    if (this.#afterwards) for (const work of this.#afterwards) yield* work();
    this.snapshot.release();
  }
}
