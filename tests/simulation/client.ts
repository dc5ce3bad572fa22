import type { Environment } from '../../engine/environment.ts';
import type { Coordinator, Savepoint, Transaction, TxnSession } from '../../txn/api.ts';
import { DeadlockError, LockTimeoutError, SerializationError } from '../../txn/errors.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import { Fiber, type Task } from '../../txn/task.ts';
import type { Event, Step } from './history.ts';
import type { Random } from './random.ts';
import type { Scenario } from './scenario.ts';
import { StatementFailure, Workload, type WorkloadContext } from './workload.ts';

export class Cancelled extends Error {}
export class Disconnected extends Error {}

const expectedErrors = [
  Cancelled,
  Disconnected,
  DeadlockError,
  LockTimeoutError,
  SerializationError,
  StatementFailure,
];

export interface ClientOptions {
  readonly id: number;
  readonly coordinator: Coordinator;
  readonly environment: Environment;
  readonly random: Random;
  readonly scenario: Scenario;
  readonly events: Event[];
  readonly serial: () => number;
}

/** One connection, which runs random transactions and records all that it sees. */
export class Client implements WorkloadContext {
  readonly fiber: Fiber;
  readonly random: Random;
  readonly keyCount: number;
  readonly serial: () => number;
  readonly #options: ClientOptions;
  #session: TxnSession;

  constructor(options: ClientOptions) {
    this.fiber = new Fiber((resume) => options.environment.defer(resume));
    this.random = options.random;
    this.keyCount = options.scenario.keyCount;
    this.serial = options.serial;
    this.#options = options;
    this.#session = options.coordinator.openSession(options.id);
  }

  readonly record = (step: Step): number => {
    return this.#options.events.push({ session: this.#options.id, ...step }) - 1;
  };

  readonly pause = (): Task<void> => this.#pause();

  *run(): Task<void> {
    for (let left = this.#options.scenario.transactions; left > 0; left--) {
      yield* this.#pause();
      this.fiber.clearInterrupt();
      yield* this.#transact();
    }
    this.#session.close();
  }

  *#transact(): Task<void> {
    const { scenario, coordinator, id } = this.#options;
    const isolation = this.random.pick(scenario.isolations);
    const transaction = this.#session.begin(isolation);
    this.#session.lockTimeoutMs = this.random.pick(scenario.lockTimeoutsMs);
    this.record({ kind: 'begin', isolation });
    let connected = true;
    try {
      if (this.random.chance(0.05)) yield* this.#lockForSession();
      yield* this.#statements(transaction);
      if (this.random.chance(0.1)) throw new Cancelled();
      yield* transaction.commit((timestamp) => this.record({ kind: 'commit', timestamp }));
    } catch (error) {
      this.#recordError(error);
      this.record({ kind: 'abort' });
      connected = !(error instanceof Disconnected);
      if (connected) transaction.rollback();
    }
    // A connection can also go between the commit and its reply.
    if (connected && this.random.chance(0.95)) {
      yield* this.#reveal();
      this.record({ kind: 'unlockSession' });
      this.#session.unlockAll('advisory');
    } else {
      this.record({ kind: 'unlockSession' });
      this.#session.close();
      this.#session = coordinator.openSession(id);
    }
  }

  *#statements(transaction: Transaction): Task<void> {
    const { scenario } = this.#options;
    const workload = new Workload(this, transaction);
    const savepoints: { savepoint: Savepoint; time: number }[] = [];
    for (let left = this.random.integer(1, scenario.statementsMax); left > 0; left--) {
      if (this.random.chance(scenario.savepointChance)) {
        savepoints.push({
          savepoint: transaction.savepoint(),
          time: this.record({ kind: 'savepoint' }),
        });
      }
      let failed = false;
      try {
        yield* workload.run(this.random.weighted(scenario.statementWeights));
      } catch (error) {
        if (savepoints.length === 0 || error instanceof Disconnected) throw error;
        this.#recordError(error);
        failed = true;
      }
      if (savepoints.length > 0 && (failed || this.random.chance(0.4))) {
        const [chosen] = savepoints.splice(this.random.integer(0, savepoints.length - 1));
        if (failed || this.random.chance(0.6)) {
          this.record({ kind: 'rollbackTo', savepoint: chosen.time });
          workload.rolledBackTo(chosen.time);
          yield* transaction.rollbackTo(chosen.savepoint);
          savepoints.push(chosen);
        } else transaction.release(chosen.savepoint);
      }
      if (this.random.chance(0.3)) yield* this.#reveal();
      yield* this.#pause();
    }
  }

  *#lockForSession(): Task<void> {
    const mode = this.random.pick([LockMode.share, LockMode.exclusive]);
    yield* this.#session.lock({ space: 'advisory', name: '1' }, mode, true);
    this.record({ kind: 'hold', name: 'advisory 1', mode, forSession: true });
  }

  *#reveal(): Task<void> {
    const durability = this.#session.durability();
    if (durability) yield durability;
    this.record({ kind: 'reveal' });
  }

  *#pause(): Task<void> {
    const { environment, scenario } = this.#options;
    if (this.random.chance(0.4)) return;
    yield (wake) => void environment.setTimer(this.random.delay(scenario.thinkMs), wake);
  }

  #recordError(error: unknown): void {
    const kind = expectedErrors.find((expected) => error instanceof expected);
    if (!kind) throw error;
    this.record({ kind: 'error', name: kind.name });
  }
}
