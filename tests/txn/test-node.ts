/** The real store and coordinator on simulated devices, driven one event at a time. */
import { allKeys } from '../../engine/bytes.ts';
import { openKvNode } from '../../txn/kv-node.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { Fiber } from '../../txn/task.ts';
import { SimulatedBackingStore, SimulatedLog } from '../simulation/disk.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';

export const tinyBudgets = {
  memtableBytes: 4000,
  segmentBytes: 2000,
  sliceKeys: 4,
  scanCacheBytes: 4000,
  blockKeys: 4,
  bufferKeys: 5,
  bufferBytes: 1000,
  intentSpans: 2,
  readSpans: 4,
  resolveKeys: 4,
  packsMax: 0,
  clearDelayMs: 1,
};

export const key = (n) => `k${String(n).padStart(4, '0')}`;
export const keys = (count, step = 1) => Array.from({ length: count }, (_, n) => key(n * step));
export const table = { start: 'k', end: 'l' };

export class TestNode {
  failures = [];
  /** Every request, oldest first. */
  requests = [];
  /** Runs before each request is served. */
  beforeRequest = undefined;
  wallMs = 1_700_000_000_000;
  #lastSessionId = 0;

  constructor(budgets = {}, seed = 1) {
    this.budgets = budgets;
    this.random = new Random(seed);
    this.logDevice = new SimulatedLog(this.random, 0.2);
    this.backingStore = new SimulatedBackingStore(this.random, 0.5);
    this.#open();
  }

  #open() {
    const { logDevice, backingStore, budgets } = this;
    const environment = (this.scheduler = new Scheduler(this.random, this.wallMs));
    logDevice.powerOn(environment);
    backingStore.powerOn(environment);
    const connect = (server, context) => {
      Object.assign(this, { server, context });
      return {
        send: (range, kind, request) => {
          this.beforeRequest?.(kind, request);
          this.requests.push({ range, kind, request });
          return server.send(range, kind, request);
        },
      };
    };
    const onFatal = (error) => this.failures.push(error);
    const options = { environment, logDevice, backingStore, budgets, onFatal, connect };
    this.node = this.run(openKvNode(options));
    this.store = this.node.store;
    this.coordinator = this.node.coordinator;
  }

  crash() {
    this.logDevice.losePower();
    this.backingStore.losePower();
    this.beforeRequest = undefined;
    this.#open();
  }

  /** Runs `task` up to its first wait. */
  start(task) {
    const fiber = new Fiber((resume) => this.scheduler.defer(resume));
    const state = { done: false, value: undefined, error: undefined, fiber };
    function* keepValue() {
      state.value = yield* task;
    }
    fiber.run(keepValue(), (error) => Object.assign(state, { done: true, error }));
    return state;
  }

  stepUntil(condition) {
    for (let steps = 0; !condition(); steps++) {
      if (steps > 1e6 || !this.scheduler.step()) throw new Error('the node is stuck');
    }
  }

  /** Long enough for all that is not blocked to finish. */
  pass(durationMs = 100) {
    let passed = false;
    this.scheduler.setTimer(durationMs, () => (passed = true));
    this.stepUntil(() => passed);
  }

  finish(state) {
    this.stepUntil(() => state.done);
    if (state.error) throw state.error;
    return state.value;
  }

  run(task) {
    return this.finish(this.start(task));
  }

  wait(wait) {
    function* pass() {
      if (wait) yield wait;
    }
    this.run(pass());
  }

  checkpoint() {
    this.wait((wake) => this.store.checkpoint(wake));
  }

  idle() {
    this.run(this.node.idle());
  }

  begin(isolation = 'read committed') {
    return this.coordinator.openSession(++this.#lastSessionId).begin(isolation);
  }

  /** Commits and waits until that is durable. */
  commit(transaction) {
    this.run(transaction.commit());
    this.wait(transaction.session.durability());
  }

  fill(names, value) {
    const transaction = this.begin();
    for (const name of names) transaction.put(name, value);
    this.commit(transaction);
  }

  /** Locks and writes each key as an UPDATE does, and leaves all of it as intents. */
  writeIntents(names, value, transaction = this.begin()) {
    const snapshot = transaction.snapshot();
    for (const name of names) {
      this.run(transaction.lockRow(name, RowLockMode.noKeyUpdate, true, snapshot));
      transaction.put(name, value);
      if (transaction.overBudget) this.run(transaction.relieve());
    }
    this.run(transaction.relieve());
    snapshot.release();
    return transaction;
  }

  /** All that is committed, as an object. */
  contents(span = table) {
    const transaction = this.begin();
    const entries = this.run(readAll(transaction.snapshot(), span));
    transaction.session.close();
    return Object.fromEntries(entries);
  }

  intentKeys() {
    const found = [];
    this.store.scanPlain('intents', allKeys, false, (name, value) => {
      if (value !== undefined) found.push(name);
      return true;
    });
    return found;
  }

  get counters() {
    return this.coordinator.counters('resolver');
  }
}

export function* readAll(reader, span = table, limit = 7, reverse = false) {
  const entries = [];
  for (let rest = span; rest;) {
    const page = yield* reader.scan(rest, limit, reverse);
    if (page.keys.length > limit) throw new Error('the page is over its limit');
    entries.push(...page.keys.map((name, index) => [name, page.values[index]]));
    rest = page.rest;
  }
  return entries;
}

export const filled = (names, value) => Object.fromEntries(names.map((name) => [name, value]));
