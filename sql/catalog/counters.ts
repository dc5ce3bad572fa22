import type { Coordinator, Timestamp, Transaction, TxnSession } from '../../txn/api.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { Signal } from '../../txn/waits.ts';
import { keyspacePrefix, keyspaceSpan } from '../storage/keys.ts';
import { counterKeyspace, readSpan } from './stored-form.ts';

const prefix = keyspacePrefix(counterKeyspace);
const discardsPerUpdateMax = 256;

/** Runs `work` in a short transaction of the node's own. Unless it commits, that is rolled back. */
export function* internally<T>(
  coordinator: Coordinator,
  work: (transaction: Transaction, session: TxnSession) => Task<T>,
): Task<T> {
  const session = coordinator.openInternalSession();
  try {
    return yield* work(session.begin('read committed'), session);
  } finally {
    session.close();
  }
}

/**
 * Small named records that no rollback undoes: id allocation, sequence positions and statistics.
 * Each update is a short transaction of its own.
 */
export class Counters {
  readonly #coordinator: Coordinator;
  /** For each record that someone on this node is working on, where the others wait. */
  readonly #turns = new Map<string, Signal>();
  /** Deleted along with a later update. */
  readonly #discarded: string[] = [];

  constructor(coordinator: Coordinator) {
    this.#coordinator = coordinator;
  }

  *readAll(): Task<Map<string, string>> {
    const span = keyspaceSpan(counterKeyspace);
    const stored = yield* internally(this.#coordinator, ({ latest }) => readSpan(latest, span));
    return new Map([...stored].map(([key, value]) => [key.slice(prefix.length), value]));
  }

  read(name: string): Task<string | undefined> {
    return internally(this.#coordinator, ({ latest }) => latest.get(prefix + name));
  }

  /** Runs `work` when no other that was given for this record on this node is running. */
  *inTurn<T>(name: string, work: Task<T>): Task<T> {
    for (let busy = this.#turns.get(name); busy; busy = this.#turns.get(name)) yield busy.wait;
    const turn = new Signal();
    this.#turns.set(name, turn);
    try {
      return yield* work;
    } finally {
      this.#turns.delete(name);
      turn.notify();
    }
  }

  /**
   * Replaces the record with what `compute` makes of it, atomically. On one node the commit has its
   * place in the log, ahead of whatever uses it. A cluster has several logs, so there it is durable.
   */
  *update(name: string, compute: (stored: string | undefined) => string): Task<Timestamp> {
    const key = prefix + name;
    const discarded = this.#discarded.splice(-discardsPerUpdateMax);
    const { cluster } = this.#coordinator;
    return yield* internally(this.#coordinator, function* (transaction, session) {
      for (let written = false; !written;) {
        const stored = yield* transaction.lockLatest(key, RowLockMode.update);
        if (stored !== undefined) transaction.put(key, compute(stored));
        written =
          stored !== undefined || (yield* transaction.insert(key, compute(stored))) === undefined;
      }
      for (const old of discarded) transaction.delete(prefix + old);
      let committedAt = 0;
      yield* transaction.commit((timestamp) => (committedAt = timestamp));
      const durable = cluster && session.durability();
      if (durable) yield durable;
      return committedAt;
    });
  }

  /** For a record that will never be used again. */
  discard(name: string): void {
    this.#discarded.push(name);
  }
}

const idsPerBlock = 32;

/** Hands out numbers that no node ever hands out again. */
export class IdAllocator {
  /** A number that a client sees before this commit is durable could be handed out again. */
  reservedAt: Timestamp = 0;
  readonly #counters: Counters;
  readonly #name: string;
  readonly #first: number;
  #next = 0;
  #limit = 0;

  constructor(counters: Counters, name: string, first: number) {
    this.#counters = counters;
    this.#name = name;
    this.#first = first;
  }

  /** Gives the first of `count` numbers in a row. */
  *allocate(count = 1): Task<number> {
    while (this.#next + count > this.#limit) {
      yield* this.#counters.inTurn(this.#name, this.#reserve(count));
    }
    return (this.#next += count) - count;
  }

  *#reserve(count: number): Task<void> {
    if (this.#next + count <= this.#limit) return;
    const size = Math.max(count, idsPerBlock);
    let limit = 0;
    this.reservedAt = yield* this.#counters.update(this.#name, (stored) => {
      limit = Number(stored ?? this.#first) + size;
      return String(limit);
    });
    this.#next = limit - size;
    this.#limit = limit;
  }
}
