/** How leases change hands: after a failure, and by plan. */
import { describe, expect, test } from 'vitest';
import { RangeChangeError } from '../../txn/cluster/cluster-api.ts';
import { IncarnationEndedError } from '../../txn/cluster/mesh-errors.ts';
import { CommitUnknownError, SerializationError, UnavailableError } from '../../txn/errors.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { filled, key, keys, tinyBudgets } from '../txn/test-node.ts';
import { a, b, copyOn, expectTidy, setUp, starts, update } from './three-nodes.ts';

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

  test.each(['paused', 'cut off'])('service resumes within 10 seconds if it is %s', (fault) => {
    const { cluster, one, two, three } = setUp();
    two.fill([b], 'acknowledged');
    if (fault === 'paused') two.machine.pause(60_000);
    else {
      for (const { name } of [one, three]) cluster.links.cut(two.name, name);
      cluster.etcd.isolated.add(two.name);
    }
    const transaction = one.begin();
    const lock = one.start(transaction.lockLatest(b, RowLockMode.update));
    cluster.stepUntil(() => lock.done, 9000);
    expect(lock.value).toBe('acknowledged');
    transaction.put(b, 'later');
    const commit = one.start(one.committing(transaction));
    cluster.stepUntil(() => commit.done, 1000);
    expect(three.contents()[b]).toBe('later');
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

  test('a transaction that had intents there does not read on without them', () => {
    const { cluster, one, two } = setUp();
    const transaction = one.begin();
    transaction.put(b, 'new');
    one.run(transaction.relieve());
    two.crash();
    cluster.pass(8000);
    expect(() => one.run(transaction.snapshot().get(b))).toThrow(SerializationError);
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

test.each(['reserved', 'prepared'])(
  'without etcd nobody waits for ever behind a %s commit',
  (state) => {
    const { cluster, one, two, three } = setUp();
    const [writer, locker] = [one.begin(), two.begin()];
    one.run(update(writer, [a, b], 'new'));
    if (state === 'prepared') {
      one.run(writer.relieve());
      one.run(writer.commit());
    } else {
      one.start(writer.commit());
      cluster.stepUntil(() => two.context.reservations.list().length > 0);
    }
    one.crash();
    cluster.etcd.down = true;
    const waits = [
      three.start(three.begin().latest.get(b)),
      two.start(locker.lockRow(b, RowLockMode.update, true, locker.latest)),
    ];
    cluster.stepUntil(() => waits.every((wait) => wait.done), 20_000);
    for (const { error } of waits) expect(error).toBeInstanceOf(UnavailableError);
  },
);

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

  test('does not arrive at a node that has begun to leave meanwhile', () => {
    const { cluster, one, three } = setUp();
    const holder = one.begin();
    one.run(update(holder, [b], 'new'));
    const move = one.start(one.admin.moveLease(b, three.id));
    cluster.pass(80);
    three.run(three.context.mesh.membership.drain(three.id));
    three.run(three.admin.turnAwayLeases());
    one.commit(holder);
    expect(() => cluster.finish(move)).toThrow(RangeChangeError);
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
