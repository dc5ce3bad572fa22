/** Small transactions across nodes, which commit with one append to their gateway's joint log. */
import { expect, test } from 'vitest';
import { LocksLostError } from '../../txn/errors.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { sleep } from '../../txn/waits.ts';
import { filled, key, keys, readAll } from '../txn/test-node.ts';
import { a, b, c, copyOn, expectTidy, setUp, starts, update } from './three-nodes.ts';

const logCounters = (member) => member.node.coordinator.counters('log');
const isReserved = (member) => member.context.reservations.list().length > 0;

/** Holds back the gateway's joint appends until the result is called. */
function holdAppends({ context: { consensus } }) {
  const { transact } = consensus;
  const held = [];
  consensus.transact = (transaction, done) => {
    const send = () => transact.call(consensus, transaction, done);
    if (transaction.operations[0].key?.startsWith('log/-')) held.push(send);
    else send();
  };
  return () => {
    consensus.transact = transact;
    for (const send of held) send();
  };
}

function loseNotices({ context: { mesh } }) {
  const send = mesh.network.send.bind(mesh.network);
  mesh.network.send = (to, method, body) => body?.kind === 'commitRecord' || send(to, method, body);
}

function startCommit(member, names, value) {
  const transaction = member.begin();
  for (const name of names) transaction.put(name, value);
  return member.start(member.committing(transaction));
}

test('one append commits on three nodes, and concurrent commits share it', () => {
  const { cluster, members, one } = setUp();
  const before = members.map(logCounters);
  const commits = keys(10).map((_, n) =>
    startCommit(one, [key(n), key(10 + n), key(20 + n)], 'new'),
  );
  for (const commit of commits) cluster.finish(commit);
  const growth = (name) => members.map((member, n) => logCounters(member)[name] - before[n][name]);
  expect([growth('entries'), growth('joint_commits')]).toEqual([
    [0, 0, 0],
    [10, 0, 0],
  ]);
  expect(growth('joint_appends')[0]).toBeLessThan(5);
  expectTidy(cluster, members);
  for (const member of members) expect(copyOn(member)).toEqual(filled(keys(30), 'new'));
});

test.each(['wrote', 'only locked'])(
  'a late append is refused once a node where it %s is replaced',
  (what) => {
    const { cluster, one, two, three } = setUp();
    const release = holdAppends(one);
    const transaction = one.begin();
    one.run(update(transaction, what === 'wrote' ? [b, c] : [c], 'late'));
    one.run(transaction.lockLatest(b, RowLockMode.update));
    const late = one.start(one.committing(transaction));
    const innocent = startCommit(one, [a, key(21)], 'new');
    cluster.pass(20);
    two.crash();
    cluster.pass(8000);
    three.fill([b], 'successor');
    release();
    expect(() => cluster.finish(late)).toThrow(LocksLostError);
    cluster.finish(innocent);
    expect(three.contents()).toMatchObject({ [a]: 'new', [b]: 'successor', [c]: 'old' });
    expectTidy(cluster, [one, three]);
  },
);

test('a node that is not told finds the commit in the log', () => {
  const { cluster, members, one, three } = setUp();
  loseNotices(one);
  const transaction = one.begin();
  one.run(update(transaction, starts, 'new'));
  one.commit(transaction);
  expect(three.contents()).toMatchObject(filled(starts, 'new'));
  expectTidy(cluster, members);
});

test('the log does not put a commit over a later one of the same key', () => {
  const { cluster, members, one, two } = setUp();
  one.fill([a, b], 'first');
  two.fill([b], 'second');
  expectTidy(cluster, members);
  for (const member of members) expect(copyOn(member)[b]).toBe('second');
  two.crash();
  expect(copyOn(two.open())[b]).toBe('second');
});

test("replicas get a node's own earlier commit of a key first", () => {
  const { cluster, members, one, two } = setUp();
  const earlier = two.begin();
  earlier.put(b, 'first');
  // Nobody waits for it, so it would stay out of etcd for a while.
  two.run(earlier.commit());
  one.fill([a, b], 'second');
  expectTidy(cluster, members);
  for (const member of members) expect(copyOn(member)[b]).toBe('second');
});

test('a lease stays where a commit is reserved', () => {
  const { cluster, members, one, two, three } = setUp();
  const release = holdAppends(one);
  const commit = startCommit(one, [a, b], 'new');
  cluster.stepUntil(() => isReserved(two));
  const move = two.start(two.admin.moveLease(b, three.id));
  cluster.pass(600);
  expect(move.done).toBe(false);
  release();
  for (const state of [commit, move]) cluster.finish(state);
  expect(three.contents()[b]).toBe('new');
  expectTidy(cluster, members);
});

test('a copy has a commit that its source had yet to hear of', () => {
  const { cluster, one, two } = setUp();
  const four = cluster.add();
  loseNotices(one);
  function* stall() {
    yield sleep(two.machine, 500);
  }
  two.start(two.context.follower.mutex.run(stall()));
  one.fill([a, b], 'new');
  four.run(four.admin.addReplica(b, four.id));
  expect(copyOn(four)[b]).toBe('new');
});

test('a key that has intents makes the commit prepare instead', () => {
  const { cluster, members, one, three } = setUp();
  const [sharer, writer] = [three.begin(), one.begin()];
  three.run(sharer.lockLatest(b, RowLockMode.keyShare));
  three.run(sharer.relieve());
  const before = logCounters(one).joint_commits;
  one.run(update(writer, starts, 'new'));
  one.commit(writer);
  sharer.rollback();
  expect(logCounters(one).joint_commits).toBe(before);
  expectTidy(cluster, members);
  for (const member of members) expect(copyOn(member)).toMatchObject(filled(starts, 'new'));
});

test('a scan of the newest data ends although some commit is always reserved', () => {
  const { cluster, one, three } = setUp();
  cluster.etcd.faults.latencyMs = 20;
  function* writeForever(member, n) {
    for (;;) {
      const transaction = member.begin();
      for (const name of [key(n), key(10 + n)]) transaction.put(name, 'new');
      yield* member.committing(transaction);
      transaction.session.close();
    }
  }
  for (let n = 0; n < 10; n++) {
    const member = n % 2 ? one : three;
    member.start(writeForever(member, n));
    cluster.pass(7);
  }
  const scan = three.start(readAll(three.begin().latest, { start: b, end: c }, 100));
  cluster.stepUntil(() => scan.done, 500);
  expect(scan.value).toHaveLength(10);
});
