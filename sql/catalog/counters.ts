import type { Coordinator, Reader, Timestamp } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { keyspacePrefix, keyspaceSpan } from '../storage/keys.ts';
import { counterKeyspace, readSpan } from './stored-form.ts';

const prefix = keyspacePrefix(counterKeyspace);
const discardsPerUpdateMax = 256;

/**
 * Small named records that no rollback undoes: id allocation, sequence positions and statistics.
 * Each update is a short transaction of its own.
 */
export class Counters {
  readonly #coordinator: Coordinator;
  readonly #records = new Map<string, string>();
  /** Deleted along with a later update. After a crash, the next start finds them again. */
  readonly #discarded: string[] = [];

  constructor(coordinator: Coordinator) {
    this.#coordinator = coordinator;
  }

  *load(reader: Reader): Task<void> {
    for (const [key, value] of yield* readSpan(reader, keyspaceSpan(counterKeyspace))) {
      this.#records.set(key.slice(prefix.length), value);
    }
  }

  names(): string[] {
    return [...this.#records.keys()];
  }

  get(name: string): string | undefined {
    return this.#records.get(name);
  }

  /**
   * Stores what `compute` returns, unless that is undefined. No other update of the record runs
   * between `compute` and `onCommit`. The commit has its place in the log but may not be durable.
   */
  *update(
    name: string,
    compute: () => string | undefined,
    onCommit?: (timestamp: Timestamp) => void,
  ): Task<void> {
    const session = this.#coordinator.openInternalSession();
    try {
      const transaction = session.begin('read committed');
      yield* transaction.lock({ space: 'object', name }, LockMode.exclusive, true);
      const value = compute();
      if (value === undefined) return;
      for (const old of this.#discarded.splice(-discardsPerUpdateMax)) {
        transaction.delete(prefix + old);
      }
      transaction.put(prefix + name, value);
      yield* transaction.commit((timestamp) => {
        this.#records.set(name, value);
        onCommit?.(timestamp);
      });
    } finally {
      session.close();
    }
  }

  /** For a record that will never be used again. */
  discard(name: string): void {
    if (this.#records.delete(name)) this.#discarded.push(name);
  }
}

const idsPerBlock = 32;

/** Hands out numbers that are never handed out again. Whatever uses one is later in the log. */
export class IdAllocator {
  readonly #counters: Counters;
  readonly #name: string;
  #next: number;
  #limit: number;

  constructor(counters: Counters, name: string, first: number) {
    this.#counters = counters;
    this.#name = name;
    this.#next = this.#limit = Number(counters.get(name) ?? first);
  }

  *allocate(): Task<number> {
    while (this.#next === this.#limit) {
      yield* this.#counters.update(
        this.#name,
        () => String(this.#limit + idsPerBlock),
        () => (this.#limit += idsPerBlock),
      );
    }
    return this.#next++;
  }
}
