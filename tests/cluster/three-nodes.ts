/** A simulated cluster with one table over three nodes, and what its tests share. */
import { expect } from 'vitest';
import { allKeys, prefixSpan } from '../../engine/bytes.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { key, keys, table } from '../txn/test-node.ts';
import { TestCluster } from './test-cluster.ts';

/** One key on each of the three nodes. */
export const starts = [key(0), key(10), key(20)];
export const [a, b, c] = starts;

export function setUp(options = {}, clocks = []) {
  const cluster = new TestCluster(options);
  const members = cluster.spread(starts, clocks);
  members[0].fill(keys(30), 'old');
  cluster.pass(50);
  return { cluster, members, one: members[0], two: members[1], three: members[2] };
}

export function* update(transaction, names, value) {
  const snapshot = transaction.snapshot();
  for (const name of names) {
    yield* snapshot.get(name);
    yield* transaction.lockRow(name, RowLockMode.noKeyUpdate, true, snapshot);
    transaction.put(name, value);
    if (transaction.overBudget) yield* transaction.relieve();
  }
  snapshot.release();
}

/** What the node's own store holds. */
export function copyOn({ node: { store } }, span = table) {
  const page = store.scan({ span, limit: 1000, reverse: false }, Number.MAX_SAFE_INTEGER);
  return Object.fromEntries(page.keys.map((name, index) => [name, page.values[index]]));
}

export function expectTidy(cluster, members) {
  cluster.pass(4000);
  for (const { node, context, failures } of members) {
    const left = [];
    const collect = (name, value) => value === undefined || left.push(name) > 0;
    node.store.scanPlain('intents', allKeys, false, collect);
    for (const prefix of '\x01\x03')
      node.store.scanPlain('records', prefixSpan(prefix), false, collect);
    left.push(...context.reservations.list());
    expect([left, context.records.list(), node.coordinator.locks(), failures]).toEqual([
      [],
      [],
      [],
      [],
    ]);
  }
}
