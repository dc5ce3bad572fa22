/** Transactions that span nodes. */
import { describe, expect, test, vi } from 'vitest';
import { DeadlockError, ReadRestartError, SerializationError } from '../../txn/errors.ts';
import { LockMode, RowLockMode } from '../../txn/lock-modes.ts';
import { filled, key, keys, readAll, table, tinyBudgets } from '../txn/test-node.ts';
import { TestCluster } from './test-cluster.ts';
import { a, b, c, copyOn, expectTidy, setUp, starts, update } from './three-nodes.ts';

describe.each([
  ['buffered', {}],
  ['larger than its buffer', { budgets: tinyBudgets }],
])('a transaction across nodes, %s', (_, options) => {
  test.each(['commit', 'rollback'])('is whole on every replica after a %s', (end) => {
    const { cluster, members, two } = setUp(options);
    const transaction = two.begin();
    two.run(update(transaction, keys(30), 'new'));
    if (end === 'commit') two.commit(transaction);
    else transaction.rollback();
    const expected = filled(keys(30), end === 'commit' ? 'new' : 'old');
    for (const member of members) expect(member.contents()).toEqual(expected);
    expectTidy(cluster, members);
    for (const member of members) expect(copyOn(member)).toEqual(expected);
  });

  test('undoes the writes and locks after a savepoint on other nodes', () => {
    const { cluster, members, one, three } = setUp(options);
    const transaction = one.begin();
    one.run(update(transaction, [b], 'kept'));
    const savepoint = transaction.savepoint();
    one.run(update(transaction, keys(30), 'undone'));
    const other = three.begin();
    const waiting = three.start(update(other, [c], 'other'));
    cluster.pass(100);
    expect(waiting.done).toBe(false);
    one.run(transaction.rollbackTo(savepoint));
    cluster.finish(waiting);
    one.commit(transaction);
    three.commit(other);
    expect(one.contents()).toEqual({ ...filled(keys(30), 'old'), [b]: 'kept', [c]: 'other' });
    expectTidy(cluster, members);
  });

  test.each([
    ['gateway', 0],
    ['participant', 1],
  ])('is whole or absent, wherever its %s dies in the commit', (_role, victim) => {
    const outcomes = new Set();
    for (let seed = 0; seed < 12; seed++) {
      const { cluster, members, one, three } = setUp({ ...options, seed });
      const transaction = one.begin();
      one.run(update(transaction, keys(10, 3), 'new'));
      const commit = one.start(one.committing(transaction));
      cluster.pass(seed ** 2 / 4);
      members[victim].crash();
      cluster.pass(6000);
      const seen = three.contents();
      expect(seen).toEqual({ ...filled(keys(30), 'old'), ...filled(keys(10, 3), seen[a]) });
      if (commit.done) expect(seen[a]).toBe(commit.error ? 'old' : 'new');
      outcomes.add(seen[a]);
      expectTidy(cluster, members.toSpliced(victim, 1));
    }
    expect(outcomes.size).toBe(2);
  });
});

test('a key that was spilled twice keeps its history', () => {
  const { cluster, one, two, three } = setUp();
  const snapshot = three.begin('repeatable read').snapshot();
  three.run(snapshot.get(c));
  const transaction = one.begin();
  for (const value of ['first', 'second']) {
    transaction.put(b, value);
    one.run(transaction.relieve());
  }
  one.commit(transaction);
  cluster.pass(100);
  let isStored = false;
  two.node.store.checkpoint(() => (isStored = true));
  cluster.stepUntil(() => isStored);
  expect([three.run(snapshot.get(b)), one.contents()[b]]).toEqual(['old', 'second']);
});

test('a row is followed to a node that has not yet heard of the commit that moved it', () => {
  const { cluster, one, two, three } = setUp();
  const [mover, follower] = [one.begin(), three.begin()];
  const seen = follower.snapshot();
  three.run(seen.get(a));
  one.run(mover.lockLatest(a, RowLockMode.update));
  one.run(mover.insert(`${b}x`, 'moved'));
  mover.delete(a, `${b}x`);
  const locking = three.start(follower.lockRow(a, RowLockMode.update, true, seen));
  one.run(mover.commit());
  cluster.links.cut(one.name, two.name);
  cluster.pass(200);
  cluster.links.heal();
  expect(cluster.finish(locking)).toEqual({ kind: 'changed', key: `${b}x`, value: 'moved' });
});

test('a prepared commit takes two appends, and its cleanup rides along with later ones', () => {
  const { one, two, three } = setUp();
  const flushes = () => one.node.store.log.counters.flushes + two.node.store.log.counters.flushes;
  const [before, count] = [flushes(), 20];
  const tooLargeToReserve = 'x'.repeat(40_000);
  for (let n = 0; n < count; n++) {
    const transaction = one.begin();
    one.run(update(transaction, [a, b], n + tooLargeToReserve));
    one.commit(transaction);
  }
  expect(flushes() - before).toBeGreaterThanOrEqual(2 * count);
  expect(flushes() - before).toBeLessThan(2.5 * count);
  expect(three.contents()[b]).toBe(count - 1 + tooLargeToReserve);
});

test('each node resolves its own part of a large transaction, once', () => {
  const { cluster, members, one } = setUp({ budgets: tinyBudgets });
  const resolved = () =>
    members.map(({ node }) => node.coordinator.counters('resolver').intents_resolved);
  expectTidy(cluster, members);
  const before = resolved();
  const transaction = one.begin();
  one.run(update(transaction, keys(30), 'new'));
  one.commit(transaction);
  expectTidy(cluster, members);
  expect(resolved().map((count, index) => count - before[index])).toEqual([10, 10, 10]);
});

test('intents that are still on their way when their transaction ends are cleaned up', () => {
  for (let delayMs = 0; delayMs < 2; delayMs += 0.5) {
    const { cluster, members, one } = setUp();
    const transaction = one.begin();
    for (const name of starts) transaction.put(name, 'new');
    const spill = one.start(transaction.relieve());
    cluster.pass(delayMs);
    spill.fiber.interrupt(new Error('cancelled'));
    cluster.stepUntil(() => spill.done);
    transaction.rollback();
    expectTidy(cluster, members);
    expect(one.contents()).toEqual(filled(keys(30), 'old'));
  }
});

test('a record outlives its intents when their holder dies in the middle of resolving them', () => {
  const { cluster, one, two, three } = setUp({ budgets: { ...tinyBudgets, resolveKeys: 1 } });
  const names = keys(150).map((name) => b + name);
  two.fill(names, 'old');
  const large = two.begin();
  two.run(update(large, names, 'new'));
  two.commit(large);
  const { log } = two.node.store;
  const resolved = () => two.node.coordinator.counters('resolver').intents_resolved;
  const before = resolved();
  cluster.stepUntil(() => resolved() > before + 5);
  const position = log.last;
  log.whenDurable(position, () => {});
  cluster.stepUntil(() => log.durable >= position);
  expect(two.context.records.unresolvedCount).toBe(1);
  two.crash();
  expect(one.contents()).toMatchObject(filled(names, 'new'));
  expectTidy(cluster, [one, three]);
  for (const member of [one, three]) expect(copyOn(member)).toMatchObject(filled(names, 'new'));
});

test('a row lock and an advisory lock on different nodes close one cycle', () => {
  const { cluster, one, three } = setUp();
  const both = [one.begin(), three.begin()];
  const advisory = (transaction) =>
    transaction.lock({ space: 'advisory', name: '1' }, LockMode.exclusive, true);
  one.run(advisory(both[0]));
  three.run(update(both[1], [b], 'second'));
  const waits = [one.start(update(both[0], [b], 'first')), three.start(advisory(both[1]))];
  cluster.stepUntil(() => waits.some((wait) => wait.done));
  const victim = waits.findIndex((wait) => wait.error instanceof DeadlockError);
  both[victim].rollback();
  cluster.finish(waits[1 - victim]);
});

test('a deadlock across nodes has one victim', () => {
  const { cluster, one, three } = setUp();
  const both = [one.begin(), three.begin()];
  one.run(update(both[0], [b], 'first'));
  three.run(update(both[1], [a], 'second'));
  const waits = [
    one.start(update(both[0], [a], 'first')),
    three.start(update(both[1], [b], 'second')),
  ];
  cluster.stepUntil(() => waits.some((wait) => wait.done));
  const victim = waits.findIndex((wait) => wait.error instanceof DeadlockError);
  both[victim].rollback();
  cluster.finish(waits[1 - victim]);
});

test('a lock whose release is still on its way closes no cycle', () => {
  const { cluster, one, two, three } = setUp();
  const [first, rival] = [three.begin(), one.begin()];
  three.run(update(first, [b], 'first'));
  one.run(update(rival, [a], 'rival'));
  const rivalWait = one.start(update(rival, [b], 'rival'));
  cluster.pass(50);
  cluster.links.cut(two.name, three.name);
  first.rollback();
  const secondWait = three.start(update(first.session.begin('read committed'), [a], 'second'));
  cluster.pass(300);
  cluster.links.heal();
  cluster.finish(rivalWait);
  one.commit(rival);
  cluster.finish(secondWait);
});

test('an insert waits for a deletion that another node has buffered', () => {
  const { cluster, one, three } = setUp();
  const [deleter, inserter] = [one.begin(), three.begin()];
  one.run(deleter.lockLatest(b, RowLockMode.update));
  deleter.delete(b);
  cluster.pass(20);
  const insert = three.start(inserter.insert(b, 'new'));
  cluster.pass(100);
  expect(insert.done).toBe(false);
  one.commit(deleter);
  expect(cluster.finish(insert)).toBe(undefined);
});

test('keys claimed together are inserted without a wait, and duplicates still show', () => {
  const { one } = setUp();
  const transaction = one.begin();
  one.run(transaction.claimAll([b, `${b}x`, `${c}x`]));
  for (const name of [`${b}x`, `${c}x`])
    expect(one.start(transaction.insert(name, 'v')).done).toBe(true);
  expect(one.run(transaction.insert(b, 'v'))).toBe('old');
  one.commit(transaction);
  expect(Object.keys(one.contents())).toHaveLength(32);
});

test('claimed keys stay claimed when the transaction spills, and written ones do not', () => {
  const { one } = setUp();
  const transaction = one.begin();
  one.run(transaction.claimAll([`${b}x`, `${b}y`]));
  transaction.put(`${b}y`, 'put');
  one.run(transaction.relieve());
  expect(one.start(transaction.insert(`${b}x`, 'v')).done).toBe(true);
  expect(one.run(transaction.insert(`${b}y`, 'v'))).toBe('put');
});

test('a read that announces its lock brings that along, also after a wait', () => {
  const { cluster, one, three } = setUp();
  const [rival, transaction] = [three.begin(), one.begin()];
  three.run(update(rival, [b], 'rival'));
  const snapshot = transaction.snapshot(true);
  transaction.lockOnRead(snapshot, RowLockMode.update);
  const read = one.start(snapshot.get(b));
  cluster.pass(50);
  three.commit(rival);
  expect(cluster.finish(read)).toBe('old');
  const lock = one.start(transaction.lockRow(b, RowLockMode.update, true, snapshot));
  expect(lock.value).toEqual({ kind: 'changed', key: b, value: 'rival' });
  const late = three.begin();
  expect(three.run(late.lockRow(b, RowLockMode.share, false, late.latest)).kind).toBe('busy');
});

describe('rows that are shared together', () => {
  const isFree = (member, name) => {
    const probe = member.begin();
    const { kind } = member.run(probe.lockRow(name, RowLockMode.update, false, probe.latest));
    probe.rollback();
    return kind !== 'busy';
  };

  test('cost one request to each other node', () => {
    const { one, three } = setUp();
    const transaction = one.begin();
    const { transport } = transaction.router;
    const send = vi.spyOn(transport, 'send');
    expect(one.run(transaction.shareAll(transaction.latest, keys(30)))).toEqual(
      Array(30).fill('old'),
    );
    expect(send).toHaveBeenCalledTimes(3);
    expect(starts.map((name) => isFree(three, name))).toEqual([false, false, false]);
  });

  test('come in several replies if they are large', () => {
    const { one } = setUp();
    const [names, value] = [keys(5).map((name) => b + name), 'x'.repeat(600_000)];
    one.fill(names, value);
    const transaction = one.begin();
    expect(one.run(transaction.shareAll(transaction.latest, names))).toEqual(Array(5).fill(value));
  });

  test.each(['missing', 'busy', 'changed'])('are all let go if one is %s', (trouble) => {
    const { one, two, three } = setUp();
    const transaction = one.begin('repeatable read');
    const snapshot = transaction.snapshot();
    one.run(snapshot.get(a));
    if (trouble === 'changed') three.fill([c], 'new');
    if (trouble === 'busy') three.run(three.begin().lockLatest(c, RowLockMode.update));
    const last = trouble === 'missing' ? `${c}x` : c;
    expect(one.run(transaction.shareAll(snapshot, [a, b, last]))).toBe(undefined);
    expect([isFree(two, a), isFree(two, b)]).toEqual([true, true]);
  });
});

test('rows locked ahead are locked without a wait, up to the first that has changed', () => {
  const { one, three } = setUp();
  const transaction = one.begin();
  const snapshot = transaction.snapshot();
  one.run(snapshot.get(key(25)));
  three.fill([key(25)], 'changed');
  one.run(transaction.lockAhead(keys(30), RowLockMode.noKeyUpdate, snapshot));
  const rival = three.begin();
  const probe = (name) => three.run(rival.lockRow(name, RowLockMode.share, false, rival.latest));
  expect([probe(b).kind, probe(key(26)).kind]).toEqual(['busy', 'unchanged']);
  const lock = (name) => transaction.lockRow(name, RowLockMode.noKeyUpdate, true, snapshot);
  for (const name of keys(25)) expect(one.start(lock(name)).value).toEqual({ kind: 'unchanged' });
  expect(one.run(lock(key(25))).kind).toBe('changed');
});

test('SERIALIZABLE refuses write skew across nodes', () => {
  const { one, three } = setUp();
  const both = [one.begin('serializable'), three.begin('serializable')];
  one.run(readAll(both[0].snapshot()));
  three.run(readAll(both[1].snapshot()));
  both[0].put(b, 'new');
  both[1].put(c, 'new');
  one.commit(both[0]);
  expect(() => three.commit(both[1])).toThrow(SerializationError);
});

test('a span is loaded across nodes, and cleared on every replica once dropped', () => {
  const cluster = new TestCluster({ budgets: tinyBudgets });
  const members = cluster.spread(starts);
  const [one] = members;
  const loader = one.begin();
  loader.createSpan(table);
  expect(one.run(loader.load(table, keys(30), keys(30), true))).toBe(-1);
  expect(one.run(loader.load(table, [key(99), c, b], ['', '', ''], true))).toBe(1);
  one.commit(loader);
  expect(members[2].contents()).toMatchObject({ [a]: a, [b]: b, [c]: c });
  const dropper = one.begin();
  dropper.dropSpan(table);
  one.commit(dropper);
  expectTidy(cluster, members);
  expect(members.map((member) => copyOn(member))).toEqual([{}, {}, {}]);
});

describe('behind a clock that is ahead', () => {
  function afterCommit() {
    const state = setUp({}, [{}, { skewMs: 100 }]);
    state.two.fill([b], 'new');
    return { ...state, transaction: state.one.begin() };
  }

  test.each([false, true])(
    'a first read sees an acknowledged commit (restartable: %s)',
    (restartable) => {
      const { one, transaction } = afterCommit();
      expect(one.run(transaction.snapshot(restartable).get(b))).toBe('new');
    },
  );

  test('a later read sees it too, or restarts where the caller allows that', () => {
    const { one, transaction } = afterCommit();
    const [optimistic, patient] = [transaction.snapshot(true), transaction.snapshot()];
    one.run(optimistic.get(a));
    expect(() => one.run(optimistic.get(b))).toThrow(ReadRestartError);
    expect([one.run(patient.get(a)), one.run(patient.get(b))]).toEqual(['old', 'new']);
  });
});

test("a snapshot keeps its versions on other nodes, also across their holder's death", () => {
  const { cluster, one, two, three } = setUp();
  const snapshot = one.begin('repeatable read').snapshot();
  one.run(snapshot.get(a));
  three.fill(starts, 'new');
  cluster.pass(15_000);
  two.crash();
  expect(Object.fromEntries(one.run(readAll(snapshot)))).toEqual(filled(keys(30), 'old'));
});
