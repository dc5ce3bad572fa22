import { describe, expect, test } from 'vitest';
import { DeadlockError, LockTimeoutError, SerializationError } from '../../txn/errors.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { key, keys, readAll, TestNode, tinyBudgets } from './test-node.ts';

const { keyShare, share, noKeyUpdate, update } = RowLockMode;
const [a, b, c] = keys(3);

describe.each(['in memory', 'as intents'])('with locks and writes held %s', (held) => {
  function setUp() {
    const node = new TestNode();
    node.fill([a, b], 'old');
    const settle = (transaction) => held === 'as intents' && node.run(transaction.relieve());
    const lock = (transaction, name, mode, wait = true) => {
      const state = node.start(transaction.lockRow(name, mode, wait, transaction.snapshot()));
      node.pass(5);
      if (state.done && !state.error) settle(transaction);
      return state;
    };
    const insert = (transaction, name) => {
      const state = node.start(transaction.insert(name, 'inserted'));
      node.pass(5);
      return state;
    };
    return { node, settle, lock, insert, first: node.begin(), second: node.begin() };
  }

  test('waiters resume in order, each with the newest row', () => {
    const { node, settle, lock, first, second } = setUp();
    const third = node.begin();
    lock(first, a, noKeyUpdate);
    first.put(a, 'first');
    settle(first);
    const waits = [lock(second, a, noKeyUpdate), lock(third, a, noKeyUpdate)];
    expect(node.coordinator.blockers(second.header.sessionId)).toEqual([first.header.sessionId]);
    node.commit(first);
    expect(node.finish(waits[0])).toEqual({ kind: 'changed', key: a, value: 'first' });
    second.put(a, 'second');
    settle(second);
    node.pass();
    expect(waits[1].done).toBe(false);
    node.commit(second);
    expect(node.finish(waits[1])).toEqual({ kind: 'changed', key: a, value: 'second' });
  });

  test('a key-share lock passes an update that keeps the key, and a share lock does not', () => {
    const { settle, lock, first, second } = setUp();
    lock(first, a, noKeyUpdate);
    first.put(a, 'new');
    settle(first);
    expect(lock(second, a, keyShare).value.kind).toBe('unchanged');
    expect(lock(second, a, share, false).value.kind).toBe('busy');
    expect(lock(first, a, update, false).value.kind).toBe('busy');
  });

  test('the holder strengthens its lock past those who wait for it', () => {
    const { lock, first, second } = setUp();
    lock(first, a, share);
    const wait = lock(second, a, update);
    expect(lock(first, a, update).value.kind).toBe('unchanged');
    expect(wait.done).toBe(false);
  });

  test('a deadlock is broken as it forms', () => {
    const { node, lock, first, second } = setUp();
    lock(first, a, update);
    lock(second, b, update);
    const waits = [lock(first, b, update), lock(second, a, update)];
    const victim = waits.findIndex((wait) => wait.error instanceof DeadlockError);
    [first, second][victim].rollback();
    expect(node.finish(waits[1 - victim]).kind).toBe('unchanged');
  });

  test('a timeout and an interrupt each end a wait and leave nothing behind', () => {
    const { node, lock, first, second } = setUp();
    lock(first, a, update);
    second.session.lockTimeoutMs = 50;
    expect(() => node.finish(lock(second, a, update))).toThrow(LockTimeoutError);
    const wait = lock(second, a, update);
    wait.fiber.interrupt(new Error('cancelled'));
    expect(() => node.finish(wait)).toThrow('cancelled');
    first.rollback();
    expect(node.coordinator.locks()).toEqual([]);
  });

  test('a rollback to a savepoint frees the later locks only', () => {
    const { node, lock, first, second } = setUp();
    lock(first, a, share);
    const savepoint = first.savepoint();
    lock(first, a, update);
    const wait = lock(second, a, share);
    expect(wait.done).toBe(false);
    node.run(first.rollbackTo(savepoint));
    expect(node.finish(wait).kind).toBe('unchanged');
    expect(lock(second, a, update, false).value.kind).toBe('busy');
  });

  test('a row written since the snapshot by the transaction itself is reported', () => {
    const { node, settle, first } = setUp();
    const snapshot = first.snapshot();
    first.put(a, 'new');
    settle(first);
    expect(node.run(first.lockRow(a, update, true, snapshot)).kind).toBe('rewritten');
    expect(node.run(first.lockRow(a, update, true, first.snapshot())).kind).toBe('unchanged');
  });

  test('its own write to a key does not hide where the row that was there has gone', () => {
    const { node, settle, first, second } = setUp();
    const snapshot = second.snapshot();
    first.delete(a, c);
    first.put(c, 'moved');
    node.commit(first);
    node.run(second.insert(a, 'another row'));
    settle(second);
    const found = node.run(second.lockRow(a, update, true, snapshot));
    expect(found).toEqual({ kind: 'changed', key: c, value: 'moved' });
  });

  describe.each(['at once', 'after a checkpoint'])('a locker that comes %s', (when) => {
    function outcome(...commits) {
      const { node, settle, second } = setUp();
      const snapshot = second.snapshot();
      for (const steps of commits) {
        const writer = node.begin();
        for (const [from, to] of steps) {
          const value = from ? node.run(writer.latest.get(from)) + `>${to}` : 'fresh';
          if (from) writer.delete(from, to);
          if (to) node.run(writer.insert(to, value));
          settle(writer);
        }
        node.run(writer.commit());
        if (when === 'at once') continue;
        node.idle();
        node.checkpoint();
      }
      const found = node.run(second.lockRow(a, update, true, snapshot));
      expect(node.coordinator.locks().map((lock) => lock.name)).toEqual(
        found.key ? [found.key] : [],
      );
      return found;
    }

    test('does not take a new row under the same key for the old one', () => {
      expect(outcome([[a], [undefined, a]]).kind).toBe('deleted');
      expect(outcome([[a]], [[undefined, a]]).kind).toBe('deleted');
      expect(outcome([[a, c], [c], [undefined, c]]).kind).toBe('deleted');
    });

    test('follows a row that moves', () => {
      expect(outcome([[a, c]], [[c, 'kz']])).toMatchObject({ key: 'kz', value: `old>${c}>kz` });
    });

    test('follows its row when others pass through the same keys', () => {
      const shift = [
        [b, c],
        [a, b],
      ];
      expect(outcome(shift)).toMatchObject({ key: b, value: `old>${b}` });
      expect(outcome([...shift, [c, 'kz'], [b, c]])).toMatchObject({ key: c });
      expect(
        outcome([
          [a, c],
          [b, a],
          [c, b],
        ]),
      ).toMatchObject({ key: b });
    });
  });

  test.each(['commit', 'rollback'])('an insert waits for an inserter that will %s', (end) => {
    const { node, settle, insert, first, second } = setUp();
    insert(first, c);
    settle(first);
    const wait = insert(second, c);
    expect(wait.done).toBe(false);
    if (end === 'commit') node.commit(first);
    else first.rollback();
    expect(node.finish(wait)).toBe(end === 'commit' ? 'inserted' : undefined);
    expect(node.coordinator.locks()).toHaveLength(end === 'commit' ? 0 : 1);
  });

  test('an insert waits for a deleter, unless it is hasty', () => {
    const { node, settle, lock, insert, first, second } = setUp();
    lock(first, a, update);
    first.delete(a);
    expect(node.start(second.insert(a, 'new', true)).value).toBe('old');
    settle(first);
    const wait = insert(second, a);
    expect(wait.done).toBe(false);
    node.commit(first);
    expect(node.finish(wait)).toBe(undefined);
  });

  test('an insert waits for a write and not for a lock', () => {
    const { node, settle, lock, insert, first, second } = setUp();
    lock(first, a, update);
    expect(insert(second, a).value).toBe('old');
    const savepoint = first.savepoint();
    first.delete(a);
    settle(first);
    const wait = insert(second, a);
    expect(wait.done).toBe(false);
    node.run(first.rollbackTo(savepoint));
    expect(node.finish(wait)).toBe('old');
  });

  test('inserts that wait for each other are a deadlock that names their keys', () => {
    const { settle, lock, insert, first, second } = setUp();
    lock(first, a, update);
    lock(second, b, update);
    first.delete(a);
    second.delete(b);
    [first, second].forEach(settle);
    const { error } = [insert(first, b), insert(second, a)].find((wait) => wait.error);
    expect(error.cycle.map((edge) => edge.name).toSorted()).toEqual([a, b]);
  });

  describe('SERIALIZABLE', () => {
    function twoReaders(read) {
      const { node, settle } = setUp();
      const both = [node.begin('serializable'), node.begin('serializable')];
      for (const transaction of both) node.run(read(transaction.snapshot()));
      return { node, settle, both };
    }

    test.each([
      ['a key', (snapshot) => snapshot.get(a), a],
      ['an absent key', (snapshot) => snapshot.get(c), c],
      ['a span', (snapshot) => readAll(snapshot), c],
    ])('fails once another has written %s that it read', (_, read, written) => {
      for (const moved of [false, true]) {
        const { node, settle, both } = twoReaders(read);
        both[0].put(written, 'new');
        both[1].put(b, 'new');
        both.forEach(settle);
        node.run(both[0].commit());
        if (moved) {
          node.idle();
          node.checkpoint();
        }
        expect(() => node.run(both[1].commit())).toThrow(SerializationError);
        expect(node.contents()[b]).toBe('old');
      }
    });

    test('a scan that stopped early depends only on what it read', () => {
      const { node, settle, both } = twoReaders((snapshot) =>
        snapshot.scan({ start: a, end: 'l' }, 1, false),
      );
      both[0].put(b, 'new');
      both[1].put(c, 'new');
      both.forEach(settle);
      both.forEach((transaction) => node.commit(transaction));
      expect(node.contents()).toEqual({ [a]: 'old', [b]: 'new', [c]: 'new' });
    });

    test('a transaction that only read and locked always commits', () => {
      const { node, settle, both } = twoReaders((snapshot) => readAll(snapshot));
      node.run(both[0].lockRow(b, share, true, both[0].snapshot()));
      settle(both[0]);
      node.fill([a], 'new');
      expect(() => node.commit(both[0])).not.toThrow();
    });

    test('an insert fails if the key was read as absent, and is a duplicate otherwise', () => {
      const { node, both } = twoReaders((snapshot) => snapshot.get(c));
      node.fill([c, key(9)], 'new');
      expect(node.run(both[0].insert(key(9), 'v'))).toBe('new');
      expect(() => node.run(both[0].insert(c, 'v'))).toThrow(SerializationError);
    });
  });
});

describe('while a transaction validates more than fits in one step', () => {
  function setUp() {
    const node = new TestNode({ ...tinyBudgets, memtableBytes: 1 << 20 });
    node.fill(keys(200), 'old');
    const [slow, other] = [node.begin('serializable'), node.begin('serializable')];
    node.run(readAll(slow.snapshot()));
    const early = other.snapshot();
    node.run(early.get(a));
    node.fill(['z'], 'unrelated');
    slow.put(a, 'new');
    const commit = node.start(slow.commit());
    expect([commit.done, node.context.records.list()[0].status]).toEqual([false, 'prepared']);
    return { node, commit, other, early };
  }

  test('only a reader that its commit could precede waits for the outcome', () => {
    const { node, commit, early } = setUp();
    expect(node.start(early.get(a)).value).toBe('old');
    const late = node.begin().snapshot();
    expect(node.start(late.get(b)).value).toBe('old');
    const reads = [node.start(late.get(a)), node.start(readAll(late))];
    expect(reads.map((read) => read.done)).toEqual([false, false]);
    node.finish(commit);
    expect([node.finish(reads[0]), node.finish(reads[1])[0]]).toEqual(['new', [a, 'new']]);
  });

  test('another that read its key fails without waiting', () => {
    const { node, other } = setUp();
    other.put('y', 'new');
    expect(node.start(other.commit()).error).toBeInstanceOf(SerializationError);
  });

  test('an interrupt rolls it back and wakes the readers', () => {
    const { node, commit } = setUp();
    const read = node.start(node.begin().snapshot().get(a));
    commit.fiber.interrupt(new Error('cancelled'));
    expect(node.finish(read)).toBe('old');
  });
});
