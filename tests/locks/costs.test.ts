/** Work is counted, not timed. */
import { expect, test } from 'vitest';
import { LockMode, RowLockMode } from '../../txn/lock-modes.ts';
import { LockIndex } from '../../txn/locks/lock-index.ts';
import { LockOwner, LockTable } from '../../txn/locks/lock-table.ts';
import { LockCluster } from './cluster.ts';

const { share, update } = RowLockMode;

function cost(table, work) {
  const before = table.counters();
  work();
  const after = table.counters();
  return ['messages', 'edge_changes', 'nodes_visited'].map((name) => after[name] - before[name]);
}

/** Each waiter holds a row that somebody else wants, so that no search can be skipped. */
function hotRow(version, waiters, modeOf = (_index) => update) {
  const table = new LockTable();
  table.detectLocally(version);
  const holder = new LockOwner(0);
  table.tryAcquire(holder, 'row', 'hot', update);
  const prepare = (id) => {
    const owner = new LockOwner(id);
    table.tryAcquire(owner, 'row', `own ${id}`, update);
    table.acquire(new LockOwner(-id), 'row', `own ${id}`, update)(() => {});
    return () => table.acquire(owner, 'row', 'hot', modeOf(id))(() => {});
  };
  for (let id = 1; id <= waiters; id++) prepare(id)();
  return {
    newWait: cost(table, prepare(waiters + 1)),
    handoff: cost(table, () => table.releaseTransaction(holder)),
  };
}

test('locks that nobody waits for cost the detector nothing', () => {
  const table = new LockTable();
  const owners = Array.from({ length: 512 }, (_, id) => new LockOwner(id));
  const spent = cost(table, () => {
    for (const owner of owners) {
      expect(table.tryAcquire(owner, 'table', 'a', LockMode.rowExclusive)).toBe(true);
      expect(table.tryAcquire(owner, 'row', `${owner.id}`, update)).toBe(true);
    }
    for (const owner of owners) table.releaseTransaction(owner);
  });
  expect(spent).toEqual([0, 0, 0]);
  expect(table.list()).toEqual([]);
});

test('version 2 spends the same on a hot row however many wait', () => {
  expect(hotRow(2, 10)).toEqual({ newWait: [1, 1, 3], handoff: [1, 3, 0] });
  expect(hotRow(2, 2000)).toEqual(hotRow(2, 10));
});

test('nor does a search walk a queue of alternating modes', () => {
  const alternating = (index) => (index % 2 ? update : share);
  expect(hotRow(2, 2000, alternating)).toEqual(hotRow(2, 10, alternating));
});

test('version 1 sends a message for each waiter at a handoff', () => {
  expect(hotRow(1, 200).handoff[0]).toBe(201);
});

test('a cycle of 20,000 waits is found without recursion', () => {
  const table = new LockTable();
  const owners = Array.from({ length: 20_000 }, (_, id) => new LockOwner(id));
  const errors = [];
  for (const owner of owners) table.tryAcquire(owner, 'row', `${owner.id}`, update);
  for (const owner of owners) {
    const next = `${(owner.id + 1) % owners.length}`;
    table.acquire(owner, 'row', next, update)((error) => errors.push(error));
  }
  expect(errors.map(({ cycle }) => cycle.length)).toEqual([20_000]);
});

test('a lock table that is gone does not hold up other deadlocks', () => {
  const cluster = new LockCluster({ tables: 2 });
  const victims = [];
  for (const source of [1, 0]) {
    const table = cluster.tables[source];
    const [a, b] = [1, 2].map((id) => cluster.owner(source, 10 * source + id));
    table.tryAcquire(a, 'row', 'a', update);
    table.tryAcquire(b, 'row', 'b', update);
    table.acquire(a, 'row', 'b', update)(() => victims.push(a.id));
    table.acquire(b, 'row', 'a', update)(() => victims.push(b.id));
  }
  for (const message of cluster.inFlight.splice(0)) cluster.deliver(message);
  cluster.inFlight = cluster.inFlight.filter(({ source }) => source !== 1);
  cluster.detector.removeSource(1);
  cluster.deliverAll();
  expect(victims).toEqual([2]);
});

test('free locks are forgotten, but not one that has been taken again', () => {
  const index = new LockIndex();
  const retaken = index.findOrAdd('row', 'hot');
  index.retire(retaken);
  retaken.add(new LockOwner(1), update);
  for (let row = 0; row < 5000; row++) index.retire(index.findOrAdd('row', `${row}`));
  expect(index.find('row', 'hot')).toBe(retaken);
  expect([...index.all()]).toHaveLength(1025);
});
