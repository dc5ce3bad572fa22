/** Holds the detector against a brute-force search of what the lock tables list. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { conflictMasks, RowLockMode } from '../../txn/lock-modes.ts';
import { LockCluster } from './cluster.ts';

const sessions = 7;
const rowModes = Object.values(RowLockMode);
const conflict = (a, b) => (conflictMasks[a] & (1 << b)) !== 0;
const sameLock = (a, b) => a.space === b.space && a.name === b.name && a.source === b.source;

function hasCycle(edges) {
  let left = edges;
  for (;;) {
    const waiting = new Set(left.map(({ from }) => from));
    const kept = left.filter(({ to }) => waiting.has(to));
    if (kept.length === left.length) return kept.length > 0;
    left = kept;
  }
}

class Run {
  cluster;
  /** How to abandon each session's wait. */
  waits = new Map();
  #marks = new Map();

  constructor(options) {
    this.cluster = new LockCluster(options);
  }

  locks() {
    return this.cluster.tables.flatMap((table, source) =>
      table.list().map((lock) => ({ ...lock, source })),
    );
  }

  /** Every edge there is, with none of the detector's shortcuts. */
  edges(locks = this.locks()) {
    const edges = [];
    for (const wait of locks.filter(({ position }) => position > 0)) {
      const { passing } = this.cluster.owner(wait.source, wait.sessionId).waiter;
      for (const other of locks) {
        if (!sameLock(wait, other) || other.sessionId === wait.sessionId) continue;
        if (!conflict(wait.mode, other.mode) || other.position > wait.position) continue;
        const queued = other.position > 0;
        if (!queued || !passing) edges.push({ from: wait.sessionId, to: other.sessionId, queued });
      }
    }
    return edges;
  }

  act([kind, id, target, choice]) {
    const source = target % this.cluster.tables.length;
    const table = this.cluster.tables[source];
    const owner = this.cluster.owner(source, id);
    const space = target < 3 ? 'row' : 'table';
    const mode = space === 'row' ? rowModes[choice % 4] : choice;
    const name = `${target}`;
    if (kind === 'install') {
      const here = this.locks().filter((lock) => sameLock(lock, { space, name, source }));
      const free = here.every((lock) => lock.position > 0 || !conflict(lock.mode, mode));
      if (space === 'row' && free) table.install(owner, name, mode, 0);
    } else if (this.waits.has(id)) {
      if (kind === 'cancel') this.cancel(id);
    } else if (kind === 'lock' || kind === 'session') {
      const scope = kind === 'session' && space !== 'row' ? 'session' : 'transaction';
      this.waits.set(id, undefined);
      const abandon = table.acquire(
        owner,
        space,
        name,
        mode,
        scope,
      )((error) => this.#wake(id, error));
      if (this.waits.has(id)) this.waits.set(id, abandon);
    } else if (kind === 'savepoint') this.#marks.set(owner, owner.mark());
    else if (kind === 'rollback') table.releaseTo(owner, this.#marks.get(owner) ?? 0);
    else if (kind === 'evict') table.evictRowLocks(owner, () => {});
    else if (kind === 'end') this.end(id);
  }

  cancel(id) {
    const abandon = this.waits.get(id);
    this.waits.delete(id);
    abandon();
  }

  end(id) {
    this.cluster.tables.forEach((table, source) => {
      table.releaseTransaction(this.cluster.owner(source, id));
      table.releaseSessionGrants(this.cluster.owner(source, id));
    });
  }

  /** The edges to holders as they stood before each probe arrived. */
  recentEdges = [];

  deliver(message) {
    if (message.notice?.body.kind === 'probe') this.remember();
    this.cluster.deliver(message);
  }

  remember() {
    const hard = this.edges().filter(({ queued }) => !queued);
    this.recentEdges.push(new Set(hard.map(({ from, to }) => `${from}>${to}`)));
  }

  #wake(id, error) {
    expect(this.waits.delete(id)).toBe(true);
    if (!error) return;
    const { cycle } = error;
    expect(cycle.map(({ blockedBy }) => blockedBy)).toEqual([
      ...cycle.slice(1).map(({ sessionId }) => sessionId),
      id,
    ]);
    // Within one table the cycle stands as it is broken. Across tables it stood while confirmed.
    const moments =
      this.cluster.tables.length === 1 ? this.recentEdges.slice(-1) : this.recentEdges;
    const real = moments.some((edges) =>
      cycle.every((edge) => edges.has(`${edge.sessionId}>${edge.blockedBy}`)),
    );
    if (!real) throw new Error(`false deadlock: ${JSON.stringify(cycle)}`);
  }

  heal() {
    for (let round = 0; round < 2; round++) {
      this.cluster.retry();
      this.drain();
    }
  }

  drain() {
    const { inFlight } = this.cluster;
    for (let delivered = 0; inFlight.length > 0; delivered++) {
      if (delivered > 10_000) throw new Error('the messages never end');
      this.deliver(inFlight.shift());
    }
  }

  check() {
    const locks = this.locks();
    const edges = this.edges(locks);
    if (hasCycle(edges)) throw new Error(`missed deadlock: ${JSON.stringify(locks)}`);
    for (const lock of locks) {
      const wrong = lock.position
        ? !edges.some(({ from }) => from === lock.sessionId)
        : locks.some(
            (other) =>
              !other.position &&
              other.sessionId !== lock.sessionId &&
              sameLock(lock, other) &&
              conflict(lock.mode, other.mode),
          );
      if (wrong) throw new Error(`needless wait or conflicting grant: ${JSON.stringify(locks)}`);
    }
  }

  /** With no cycle left, ending whoever can run must end everybody. */
  finish() {
    this.heal();
    this.check();
    const open = new Set(Array.from({ length: sessions }, (_, id) => id));
    while (open.size > 0) {
      const id = [...open].find((each) => !this.waits.has(each));
      if (id === undefined) throw new Error(`stuck: ${JSON.stringify(this.locks())}`);
      this.end(id);
      open.delete(id);
      this.drain();
    }
    expect(this.locks()).toEqual([]);
    expect(this.cluster.total('outbox')).toBe(0);
  }

  disturb([kind, , target, choice]) {
    const { cluster } = this;
    const { inFlight } = cluster;
    if (kind === 'retry') cluster.retry();
    else if (kind === 'epoch') cluster.newEpoch(1 + (choice % 2));
    else if (kind === 'drain') this.drain();
    else if (inFlight.length === 0) return;
    else if (kind === 'lose') inFlight.splice(choice % inFlight.length, 1);
    else if (kind === 'repeat') inFlight.push(inFlight[choice % inFlight.length]);
    else if (kind === 'reorder') this.deliver(inFlight.splice(choice % inFlight.length, 1)[0]);
    else for (const message of inFlight.splice(0, 1 + target)) this.deliver(message);
  }
}

const actions = {
  lock: 14,
  session: 1,
  end: 2,
  cancel: 1,
  savepoint: 1,
  rollback: 1,
  evict: 1,
  install: 1,
};
const faults = { deliver: 8, drain: 1, lose: 2, repeat: 1, reorder: 2, retry: 2, epoch: 1 };

function steps(weights) {
  const kinds = Object.entries(weights).flatMap(([kind, weight]) => Array(weight).fill(kind));
  const step = fc.tuple(fc.constantFrom(...kinds), fc.nat(sessions - 1), fc.nat(4), fc.nat(7));
  return fc.array(fc.noBias(step), { maxLength: 120, size: 'max' });
}

const parameters = { seed: 20, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };

describe.each([2, 1])('protocol version %i', (version) => {
  test('every deadlock is broken as it forms, and nothing else is', () => {
    const seen = { deadlocks: 0, queue_passes: 0 };
    const property = fc.property(steps(actions), (history) => {
      const run = new Run({ version });
      for (const step of history) {
        const before = run.cluster.total('deadlocks');
        run.act(step);
        run.drain();
        run.check();
        if (step[0] !== 'install') expect(run.cluster.total('deadlocks') - before).toBeLessThan(2);
      }
      run.finish();
      for (const name of Object.keys(seen)) seen[name] += run.cluster.total(name);
    });
    fc.assert(property, parameters);
    expect(seen.deadlocks).toBeGreaterThan(100);
    expect(seen.queue_passes).toBeGreaterThan(20);
  });

  test('late, lost and repeated messages only delay that', () => {
    const seen = { deadlocks: 0, stale_cycles: 0 };
    const shape = fc.record({
      tables: fc.integer({ min: 1, max: 3 }),
      outboxMax: fc.constantFrom(2, 64),
    });
    const property = fc.property(shape, steps({ ...actions, ...faults }), (options, history) => {
      const run = new Run({ version, ...options });
      for (const step of history) {
        if (step[0] in faults) run.disturb(step);
        else run.act(step);
      }
      run.finish();
      for (const name of Object.keys(seen)) seen[name] += run.cluster.total(name);
    });
    fc.assert(property, parameters);
    expect(seen.deadlocks).toBeGreaterThan(50);
    expect(seen.stale_cycles).toBeGreaterThan(0);
  });
});
