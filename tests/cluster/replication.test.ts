import { describe, expect, test } from 'vitest';
import { allKeys, prefixSpan } from '../../engine/bytes.ts';
import { RangeChangeError } from '../../txn/cluster/cluster-api.ts';
import { readSpan } from '../../txn/cluster/consensus.ts';
import { IncarnationEndedError } from '../../txn/cluster/mesh-errors.ts';
import {
  CommitUnknownError,
  DeadlockError,
  ReadRestartError,
  SerializationError,
  UnavailableError,
} from '../../txn/errors.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { filled, key, keys, readAll, table, TestNode, tinyBudgets } from '../txn/test-node.ts';
import { TestCluster } from './test-cluster.ts';

/** One key on each of the three nodes. */
const starts = [key(0), key(10), key(20)];
const [a, b, c] = starts;

function setUp(options = {}, clocks = []) {
  const cluster = new TestCluster(options);
  const members = cluster.spread(starts, clocks);
  members[0].fill(keys(30), 'old');
  cluster.pass(50);
  return { cluster, members, one: members[0], two: members[1], three: members[2] };
}

function* update(transaction, names, value) {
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
function copyOn({ node: { store } }, span = table) {
  const page = store.scan({ span, limit: 1000, reverse: false }, Number.MAX_SAFE_INTEGER);
  return Object.fromEntries(page.keys.map((name, index) => [name, page.values[index]]));
}

function expectTidy(cluster, members) {
  cluster.pass(4000);
  for (const { node, context, failures } of members) {
    const left = [];
    const collect = (name, value) => value === undefined || left.push(name) > 0;
    node.store.scanPlain('intents', allKeys, false, collect);
    for (const prefix of '\x01\x03')
      node.store.scanPlain('records', prefixSpan(prefix), false, collect);
    expect([left, context.records.list(), node.coordinator.locks(), failures]).toEqual([
      [],
      [],
      [],
      [],
    ]);
  }
}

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

test('an insert waits for a deletion that another node has buffered', () => {
  const { cluster, one, three } = setUp();
  const [deleter, inserter] = [one.begin(), three.begin()];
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

describe('when a holder goes away', () => {
  test('its ranges are served again within 10 seconds, and it comes back as a replica', () => {
    const { cluster, members, one, two } = setUp();
    two.fill([b], 'acknowledged');
    two.crash();
    const read = one.start(one.begin().snapshot().get(b));
    cluster.stepUntil(() => read.done, 10_000);
    expect(read.value).toBe('acknowledged');
    one.fill([b], 'later');
    two.open();
    expect(copyOn(two)[b]).toBe('later');
    expectTidy(cluster, members);
  });

  test.each([
    ['wrote', 'new'],
    ['only locked', undefined],
  ])('a transaction that %s there cannot commit', (_, value) => {
    const { cluster, one, two } = setUp();
    const transaction = one.begin();
    one.run(transaction.lockLatest(b, RowLockMode.update));
    if (value) transaction.put(b, value);
    two.crash();
    cluster.pass(6000);
    expect(() => one.commit(transaction)).toThrow(SerializationError);
  });

  test('a commit that it had been sent has an unknown outcome', () => {
    const { cluster, one, two } = setUp();
    const transaction = one.begin();
    transaction.put(b, 'new');
    const commit = one.start(one.committing(transaction));
    const { last } = two.node.store.log;
    cluster.stepUntil(() => two.node.store.log.last > last);
    two.crash();
    expect(() => cluster.finish(commit)).toThrow(CommitUnknownError);
  });

  test('it can neither write nor read after a pause', () => {
    const { cluster, one, two } = setUp();
    const [writer, reader] = [two.begin(), two.begin()];
    writer.put(b, 'stale');
    const commit = two.start(two.committing(writer));
    two.machine.pause(8000);
    cluster.pass(7000);
    one.fill([b], 'new');
    cluster.pass(1000);
    const read = two.start(reader.latest.get(b));
    expect(() => cluster.finish(commit)).toThrow(CommitUnknownError);
    expect(() => cluster.finish(read)).toThrow(UnavailableError);
    expect(two.failures).toEqual([expect.any(IncarnationEndedError)]);
    two.run(two.node.close());
    two.crash();
    expect([one.contents()[b], copyOn(two.open())[b]]).toEqual(['new', 'new']);
  });

  test("a dead gateway's locks are freed", () => {
    const { cluster, one, two, three } = setUp({ budgets: tinyBudgets });
    one.run(update(one.begin(), keys(30), 'new'));
    one.crash();
    const transaction = three.begin();
    three.run(update(transaction, keys(30), 'other'));
    three.commit(transaction);
    expect(two.contents()).toEqual(filled(keys(30), 'other'));
    expectTidy(cluster, [two, three]);
  });
});

test('without etcd reads fail in bounded time, and work again when it is back', () => {
  const { cluster, one } = setUp();
  cluster.pass(2000);
  cluster.etcd.down = true;
  cluster.pass(5000);
  const read = one.start(one.begin().latest.get(b));
  cluster.stepUntil(() => read.done, 15_000);
  expect(read.error).toBeInstanceOf(UnavailableError);
  cluster.etcd.down = false;
  expect(one.contents()).toEqual(filled(keys(30), 'old'));
});

test('all nodes stopped at once lose nothing', () => {
  const { members, two } = setUp();
  two.fill(starts, 'new');
  for (const member of members) member.crash();
  for (const member of members) member.open();
  expect(members[2].contents()).toEqual({ ...filled(keys(30), 'old'), ...filled(starts, 'new') });
});

describe('a planned lease move', () => {
  test('lets those who hold locks finish, and keeps newcomers waiting', () => {
    const { cluster, one, three } = setUp();
    const [holder, newcomer] = [one.begin(), three.begin()];
    one.run(update(holder, [b], 'first'));
    const move = one.start(one.admin.moveLease(b, three.id));
    cluster.pass(80);
    const waiting = three.start(update(newcomer, [key(11)], 'second'));
    cluster.pass(100);
    expect([move.done, waiting.done]).toEqual([false, false]);
    one.commit(holder);
    [move, waiting].forEach((state) => cluster.finish(state));
    three.commit(newcomer);
    expect(one.admin.list().find(({ span }) => span.start === b).holder).toBe(three.id);
    expect(one.contents()).toMatchObject({ [b]: 'first', [key(11)]: 'second' });
  });

  test.each([0, 1, 2])('takes along the locks of a transaction on node %i', (gateway) => {
    const { cluster, members, one, three } = setUp();
    const home = members[gateway];
    const [holder, first, second] = [home.begin(), one.begin(), three.begin()];
    home.run(update(holder, [b], 'kept'));
    const savepoint = holder.savepoint();
    home.run(update(holder, [key(11)], 'undone'));
    const waits = [one.start(first.lockLatest(b, RowLockMode.update))];
    one.run(one.admin.moveLease(b, three.id));
    waits.push(three.start(second.lockLatest(key(11), RowLockMode.update)));
    cluster.pass(500);
    expect(waits.map((wait) => wait.done)).toEqual([false, false]);
    home.run(holder.rollbackTo(savepoint));
    expect([cluster.finish(waits[1]), waits[0].done]).toEqual(['old', false]);
    home.commit(holder);
    expect(cluster.finish(waits[0])).toBe('kept');
    [first, second].forEach((transaction) => transaction.rollback());
    expectTidy(cluster, members);
  });

  test('frees a transaction from the old holder, which may then stop', () => {
    const { cluster, one, two, three } = setUp();
    const holder = one.begin();
    one.run(update(holder, [b], 'new'));
    two.run(two.admin.moveLease(b, three.id));
    two.run(two.node.close());
    cluster.pass(6000);
    one.commit(holder);
    expect(three.contents()[b]).toBe('new');
  });

  test('is refused rather than abort a transaction that has intents there', () => {
    const { one, three } = setUp();
    const holder = one.begin();
    one.run(update(holder, [b], 'new'));
    one.run(holder.relieve());
    expect(() => one.run(one.admin.moveLease(b, three.id))).toThrow(RangeChangeError);
    one.commit(holder);
  });

  test('in the middle of intent resolution loses nothing', () => {
    const { cluster, members, one, two, three } = setUp({
      budgets: { ...tinyBudgets, resolveKeys: 1 },
    });
    const names = keys(150).map((name) => b + name);
    two.fill(names, 'old');
    const large = two.begin();
    two.run(update(large, names, 'new'));
    two.commit(large);
    two.run(two.admin.moveLease(b, three.id));
    expect(two.context.records.unresolvedCount).toBe(1);
    expect(one.contents()).toMatchObject(filled(names, 'new'));
    expectTidy(cluster, members);
    for (const member of members) expect(copyOn(member)).toMatchObject(filled(names, 'new'));
  });
});

describe('replicas', () => {
  const logParts = (member) => member.run(readSpan(member.context.consensus, prefixSpan('log/')));

  test('a copy made under writes is exact, and is erased when the replica is removed', () => {
    const { cluster, one, two } = setUp({ budgets: tinyBudgets });
    const names = keys(100).map((name) => b + name);
    one.fill(names, 'old');
    cluster.pass(15_000);
    const four = cluster.add();
    const copy = one.start(one.admin.addReplica(b, four.id));
    for (let n = 0; !copy.done; n++) {
      const transaction = two.begin();
      transaction.put(cluster.random.pick(names), `${n}`);
      transaction.delete(cluster.random.pick(names));
      two.commit(transaction);
    }
    cluster.finish(copy);
    cluster.pass(300);
    expect(copyOn(four)).toEqual(copyOn(two, { start: b, end: c }));
    one.run(one.admin.removeReplica(b, four.id));
    cluster.pass(3000);
    expect(copyOn(four)).toEqual({});
  });

  test('a dead one holds the log back until it is removed, and then starts afresh', () => {
    const { cluster, one, three } = setUp();
    three.crash();
    cluster.pass(6000);
    one.fill(starts, 'new');
    cluster.pass(25_000);
    expect(logParts(one).entries).not.toEqual([]);
    for (const { span } of one.admin.list()) one.run(one.admin.removeReplica(span.start, three.id));
    cluster.pass(1000);
    expect(logParts(one).entries).toEqual([]);
    three.open();
    cluster.pass(2000);
    expect(copyOn(three)).toEqual({});
    one.run(one.admin.addReplica(c, three.id));
    one.run(one.admin.moveLease(c, three.id));
    expect(one.contents()).toEqual({ ...filled(keys(30), 'old'), ...filled(starts, 'new') });
  });

  test("three times etcd's quota is written without filling it", () => {
    const quotaBytes = 2 << 20;
    const { members, one } = setUp({ quotaBytes });
    const value = 'x'.repeat(20_000);
    for (let bytes = 0; bytes < 3 * quotaBytes; bytes += 3 * value.length) {
      one.fill(starts, value);
      expect(one.admin.logPressure).toBeLessThan(0.9);
    }
    expect(members.flatMap(({ failures }) => failures)).toEqual([]);
  });
});

describe('the data of a node on its own', () => {
  function stoppedNode() {
    const alone = new TestNode();
    alone.wallMs -= 1000;
    alone.fill(keys(30), 'old');
    alone.run(alone.node.close());
    return alone;
  }

  test('founds a cluster, and is then refused outside it', () => {
    const alone = stoppedNode();
    const cluster = new TestCluster();
    cluster.pass(1000);
    const [one, two] = [cluster.add({}, alone.backingStore), cluster.add()];
    one.run(one.admin.addReplica('', two.id));
    one.crash();
    expect(two.contents()).toEqual(filled(keys(30), 'old'));
    expect(() => alone.crash()).toThrow(/belongs to a cluster/);
  });

  test('cannot join one', () => {
    const cluster = new TestCluster();
    cluster.add();
    expect(() => cluster.add({}, stoppedNode().backingStore)).toThrow(
      /found a cluster but not join/,
    );
  });
});
