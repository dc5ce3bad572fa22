import type { Key } from '../../engine/bytes.ts';
import type { Environment } from '../../engine/environment.ts';
import type { Coordinator, Savepoint, Transaction, TxnSession } from '../../txn/api.ts';
import {
  CommitUnknownError,
  DeadlockError,
  LockTimeoutError,
  ReadRestartError,
  SerializationError,
  UnavailableError,
} from '../../txn/errors.ts';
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
const clusterErrors = [CommitUnknownError, ReadRestartError, UnavailableError];

export interface ClientOptions {
  /** Never the same twice. */
  readonly newSessionId: () => number;
  readonly coordinator: Coordinator;
  readonly environment: Environment;
  readonly random: Random;
  readonly scenario: Scenario;
  readonly events: Event[];
  readonly serial: () => number;
  /** In a cluster, names a key that only the calling transaction writes. */
  readonly newMarker?: () => Key;
  readonly onRead?: () => void;
}

/** One connection, which runs random transactions and records all that it sees. */
export class Client implements WorkloadContext {
  readonly fiber: Fiber;
  readonly random: Random;
  readonly keyCount: number;
  readonly serial: () => number;
  readonly #options: ClientOptions;
  #sessionId: number;
  #session: TxnSession;
  /** When the open transaction made the writes that still stand. */
  #writeTimes: number[] = [];

  constructor(options: ClientOptions) {
    this.fiber = new Fiber((resume) => options.environment.defer(resume));
    this.random = options.random;
    this.keyCount = options.scenario.keyCount;
    this.serial = options.serial;
    this.#options = options;
    this.#sessionId = options.newSessionId();
    this.#session = options.coordinator.openSession(this.#sessionId);
  }

  readonly record = (step: Step): number => {
    if (step.kind === 'write') this.#writeTimes.push(this.now());
    if (step.kind === 'read') this.#options.onRead?.();
    return this.#options.events.push({ session: this.#sessionId, ...step }) - 1;
  };

  readonly pause = (): Task<void> => this.#pause();

  now(): number {
    return this.#options.events.length;
  }

  *run(goOn: (done: number) => boolean): Task<void> {
    for (let done = 0; goOn(done); done++) {
      yield* this.#pause();
      this.fiber.clearInterrupt();
      const stillConnected = yield* this.#transact();
      this.record({ kind: 'unlockSession' });
      if (stillConnected) this.#session.unlockAll('advisory');
      else this.#reconnect();
    }
    this.#session.close();
  }

  /** False if the connection has gone. */
  *#transact(): Task<boolean> {
    const { scenario } = this.#options;
    const isolation = this.random.pick(scenario.isolations);
    const transaction = this.#session.begin(isolation);
    this.#session.lockTimeoutMs = this.random.pick(scenario.lockTimeoutsMs);
    this.#writeTimes = [];
    this.record({ kind: 'begin', isolation });
    try {
      if (this.random.chance(0.05)) yield* this.#lockForSession();
      yield* this.#statements(transaction);
      if (this.random.chance(0.1)) throw new Cancelled();
      const marker = this.#writeTimes.length > 0 ? this.#options.newMarker?.() : undefined;
      if (marker !== undefined) transaction.put(marker, '');
      this.record({ kind: 'committing', marker });
      yield* transaction.commit((timestamp) => this.record({ kind: 'commit', timestamp }));
    } catch (error) {
      this.#recordError(error);
      if (error instanceof CommitUnknownError) return false;
      this.record({ kind: 'abort' });
      if (error instanceof Disconnected) return false;
      transaction.rollback();
    }
    // A connection can also go between the commit and its reply.
    if (this.random.chance(0.05)) return false;
    try {
      yield* this.#reveal();
      return true;
    } catch (error) {
      this.#recordError(error);
      return false;
    }
  }

  #reconnect(): void {
    this.#session.close();
    this.#sessionId = this.#options.newSessionId();
    this.#session = this.#options.coordinator.openSession(this.#sessionId);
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
          this.#writeTimes = this.#writeTimes.filter((time) => time < chosen.time);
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
    const kinds = this.#options.coordinator.cluster
      ? [...expectedErrors, ...clusterErrors]
      : expectedErrors;
    const kind = kinds.find((expected) => error instanceof expected);
    if (!kind) throw error;
    this.record({ kind: 'error', name: kind.name });
  }
}
