import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SerializationError } from '../../txn/errors.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { SpanSet } from '../../txn/span-set.ts';
import { sleep } from '../../txn/waits.ts';
import { filled, key, keys, readAll, table, TestNode, tinyBudgets } from './test-node.ts';

const anyKey = fc.nat(14).map(key);
const weighted = (weight, name, ...parameters) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(name), ...parameters),
});
const command = fc.oneof(
  weighted(6, 'put', anyKey),
  weighted(3, 'insert', anyKey),
  weighted(3, 'delete', anyKey),
  weighted(2, 'relieve'),
  weighted(2, 'snapshot'),
  weighted(1, 'endSnapshot', fc.nat()),
  weighted(2, 'savepoint'),
  weighted(2, 'rollbackTo', fc.nat()),
  weighted(1, 'release', fc.nat()),
  weighted(1, 'split', anyKey),
  weighted(2, 'step', fc.nat(20)),
  weighted(3, 'check', anyKey, fc.nat(4), fc.boolean()),
  weighted(1, 'end', fc.boolean()),
);

function runAgainstModel(seed, commands) {
  const node = new TestNode(tinyBudgets, seed);
  let [committed, state, snapshots, savepoints, counter] = [{}, {}, [], [], 0];
  let transaction = node.begin();
  const actions = {
    put(name) {
      state = { ...state, [name]: `${++counter}` };
      transaction.put(name, state[name]);
    },
    insert(name) {
      expect(node.run(transaction.insert(name, `${++counter}`))).toBe(state[name]);
      state = { ...state, [name]: state[name] ?? `${counter}` };
    },
    delete(name) {
      state = { ...state, [name]: undefined };
      transaction.delete(name);
    },
    relieve: () => node.run(transaction.relieve()),
    snapshot: () => snapshots.push({ reader: transaction.snapshot(), state, at: ++counter }),
    endSnapshot: (n) => snapshots.splice(n % (snapshots.length || 1), 1)[0]?.reader.release(),
    savepoint: () => savepoints.push({ savepoint: transaction.savepoint(), state, at: ++counter }),
    rollbackTo(n) {
      if (savepoints.length === 0) return;
      savepoints.length = (n % savepoints.length) + 1;
      const target = savepoints.at(-1);
      node.run(transaction.rollbackTo(target.savepoint));
      state = target.state;
      for (const later of snapshots) if (later.at > target.at) later.state = state;
    },
    release(n) {
      const [first] = savepoints.splice(n % (savepoints.length || 1));
      if (first) transaction.release(first.savepoint);
    },
    split: (name) => node.node.ranges.split(name),
    step(count) {
      for (let done = 0; done < count; done++) node.scheduler.step();
    },
    check(start, limit, reverse) {
      for (const view of [...snapshots, { reader: transaction.latest, state }]) {
        const wanted = keys(15)
          .filter((name) => name >= start && view.state[name] !== undefined)
          .map((name) => [name, view.state[name]]);
        const found = node.run(readAll(view.reader, { start, end: 'l' }, limit + 1, reverse));
        expect(found).toEqual(reverse ? wanted.toReversed() : wanted);
        expect(node.run(view.reader.get(start))).toBe(view.state[start]);
      }
      expect(node.contents()).toEqual(committed);
    },
    end(commit) {
      if (commit) node.run(transaction.commit());
      else transaction.rollback();
      state = committed = commit ? state : committed;
      [transaction, snapshots, savepoints] = [node.begin(), [], []];
    },
  };
  for (const [name, ...parameters] of commands) actions[name](...parameters);
  actions.end(true);
  node.idle();
  expect(node.contents()).toEqual(committed);
  expect([node.intentKeys(), node.coordinator.locks(), node.failures]).toEqual([[], [], []]);
}

test('snapshots and savepoints agree with a model, wherever the writes are held', () => {
  const commands = fc.array(command, { minLength: 20, maxLength: 100, size: 'max' });
  fc.assert(fc.property(fc.nat(), commands, runAgainstModel), { seed: 1, numRuns: 300 });
});

test('a span set covers all that it got, within its budget', () => {
  const word = fc.string({ unit: fc.constantFrom('\x00', 'a', 'b', '\xff'), maxLength: 5 });
  const property = fc.property(
    fc.integer({ min: 1, max: 12 }),
    fc.array(word, { size: 'large' }),
    (budget, words) => {
      const set = new SpanSet(budget);
      for (const name of words) set.addKey(name);
      expect(words.filter((name) => !set.has(name))).toEqual([]);
      expect(set.spans.length).toBeLessThanOrEqual(budget);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('a span set closes the gaps within a table before those between tables', () => {
  const set = new SpanSet(8);
  for (const name of keys(500)) for (const prefix of 'ac') set.addKey(prefix + name);
  expect(set.has(`b${key(1)}`)).toBe(false);
});

test('a large transaction keeps no more than its budget in memory', () => {
  const node = new TestNode(tinyBudgets);
  node.fill(keys(200), 'old');
  node.beforeRequest = (kind, request) => {
    expect(node.coordinator.locks().length).toBeLessThanOrEqual(6);
    if (kind === 'writeIntents') expect(request.writes.length).toBeLessThanOrEqual(6);
  };
  node.commit(node.writeIntents(keys(200), 'new'));
  expect(node.contents()).toEqual(filled(keys(200), 'new'));
});

test('a key that is rewritten statement after statement keeps a short history', () => {
  const node = new TestNode();
  const transaction = node.begin();
  for (let n = 0; n < 100; n++) node.writeIntents([key(0)], 'x'.repeat(100), transaction);
  expect(node.store.getPlain('intents', key(0)).length).toBeLessThan(400);
});

test('a scan for one row passes many own deletions in a few requests', () => {
  const node = new TestNode();
  node.fill(keys(1000), 'v');
  const transaction = node.begin();
  for (const name of keys(900)) transaction.delete(name);
  node.requests = [];
  expect(node.run(transaction.snapshot().scan(table, 1, false)).keys).toEqual([key(900)]);
  expect(node.requests.length).toBeLessThan(10);
});

test('timestamps keep rising across a restart on which the wall clock went back', () => {
  const node = new TestNode();
  node.fill([key(0)], 'first');
  node.commit(node.writeIntents([key(1)], 'first'));
  node.wallMs -= 3_600_000;
  node.crash();
  expect(node.contents()).toEqual(filled(keys(2), 'first'));
  node.fill(keys(2), 'second');
  expect(node.contents()).toEqual(filled(keys(2), 'second'));
});

describe('a session must wait for durability', () => {
  function setUp(write) {
    const node = new TestNode();
    node.fill(keys(3), 'old');
    const writer = node.begin();
    write(writer, node);
    let timestamp;
    expect(node.start(writer.commit((at) => (timestamp = at))).done).toBe(true);
    return { node, writer, timestamp, reader: node.begin() };
  }
  const waits = (transaction) => transaction.session.durability() !== undefined;

  test.each([
    ['an update', (writer) => writer.put(key(1), 'new')],
    ['a deletion', (writer) => writer.delete(key(1))],
    ['an intent', (writer, node) => node.writeIntents([key(1)], 'new', writer)],
  ])('after it has committed or read %s, and not for other keys', (_, write) => {
    const { node, writer, reader } = setUp(write);
    node.run(reader.snapshot().get(key(0)));
    node.run(readAll(reader.snapshot(), { start: key(2), end: 'l' }));
    expect([waits(writer), waits(reader)]).toEqual([true, false]);
    const scanner = node.begin();
    node.run(reader.snapshot().get(key(1)));
    node.run(readAll(scanner.snapshot()));
    expect([waits(reader), waits(scanner)]).toEqual([true, true]);
    node.pass();
    expect([waits(writer), waits(reader), waits(scanner)]).toEqual([false, false, false]);
  });

  test('after it has used a cache of a commit', () => {
    const { reader, timestamp } = setUp((writer) => writer.put(key(1), 'new'));
    reader.session.dependOn(timestamp - 1);
    expect(waits(reader)).toBe(false);
    reader.session.dependOn(timestamp);
    expect(waits(reader)).toBe(true);
  });
});

describe('created and dropped spans', () => {
  function loaded(seed = 1) {
    const node = new TestNode(tinyBudgets, seed);
    const transaction = node.begin();
    transaction.createSpan(table);
    const load = (names) => node.run(transaction.load(table, names, names, true));
    expect(load(keys(30))).toBe(-1);
    return { node, transaction, load };
  }

  function storedKeys(node) {
    node.idle();
    node.checkpoint();
    expect(node.context.records.list()).toEqual([]);
    return node.backingStore.keys('versions');
  }

  test('loaded keys are readable at once, and survive a crash once committed', () => {
    for (let seed = 0; seed < 10; seed++) {
      const { node, transaction } = loaded(seed);
      if (seed % 2) expect(node.run(transaction.latest.get(key(29)))).toBe(key(29));
      node.commit(transaction);
      node.crash();
      expect(storedKeys(node)).toEqual(keys(30));
    }
  });

  test('a unique load reports the first duplicate, whether or not it is readable yet', () => {
    const { node, load } = loaded();
    expect(load([key(31), key(29)])).toBe(1);
    expect(load([key(50), key(40), key(40)])).toBe(2);
    node.pass();
    expect(load([...keys(60).slice(51), key(45), key(3)])).toBe(10);
  });

  test.each([
    ['a rollback', (node, transaction) => transaction.rollback()],
    ['a crash', (node) => (node.pass(), node.crash())],
    ['a drop', (node, transaction) => (transaction.dropSpan(table), node.commit(transaction))],
  ])('%s clears what was loaded', (_, end) => {
    const { node, transaction } = loaded();
    end(node, transaction);
    expect(storedKeys(node)).toEqual([]);
  });

  test('a rollback to a savepoint undoes creating and dropping', () => {
    const { node, transaction } = loaded();
    const savepoint = transaction.savepoint();
    const other = { start: 'm', end: 'n' };
    transaction.createSpan(other);
    expect([transaction.canLoad(table), transaction.canLoad(other)]).toEqual([false, true]);
    node.run(transaction.load(other, ['m1'], ['v'], false));
    transaction.dropSpan(table);
    node.run(transaction.rollbackTo(savepoint));
    node.commit(transaction);
    expect(storedKeys(node)).toEqual(keys(30));
  });

  test('an ordinary write ends loading', () => {
    const { node, transaction } = loaded();
    transaction.put(key(40), 'v');
    expect(transaction.canLoad(table)).toBe(false);
    node.run(transaction.relieve());
    expect(transaction.canLoad(table)).toBe(false);
  });

  test('a dropped span stays for older snapshots, and takes unresolved intents along', () => {
    const node = new TestNode(tinyBudgets);
    node.fill(keys(30), 'old');
    const reader = node.begin('repeatable read');
    const snapshot = reader.snapshot();
    node.run(node.writeIntents(keys(30), 'new').commit());
    const dropper = node.begin();
    dropper.dropSpan(table);
    node.commit(dropper);
    node.pass();
    expect(Object.fromEntries(node.run(readAll(snapshot)))).toEqual(filled(keys(30), 'old'));
    reader.rollback();
    expect(storedKeys(node)).toEqual([]);
  });

  test('recovery finishes clearing, wherever a crash interrupts it', () => {
    for (let steps = 0; steps < 50; steps++) {
      const node = new TestNode(tinyBudgets, steps);
      node.fill(['j', ...keys(30), 'l'], 'old');
      const dropper = node.begin();
      dropper.dropSpan(table);
      node.commit(dropper);
      for (let done = 0; done < steps; done++) node.scheduler.step();
      node.crash();
      expect(storedKeys(node)).toEqual(['j', 'l']);
    }
  });
});

describe('commits that hand a lock on', () => {
  /** Each holder commits 0.3 ms after it got the lock. Gives the flushes, and how long they took. */
  function drain(waiters, { reveals = false } = {}) {
    const node = new TestNode();
    node.fill([key(0)], 'old');
    function* update(transaction) {
      yield* transaction.lockLatest(key(0), RowLockMode.noKeyUpdate);
      const shown = reveals && transaction.session.durability();
      if (shown) yield shown;
      transaction.put(key(0), 'new');
      yield sleep(node.scheduler, 0.3);
      yield* transaction.commit();
      yield transaction.session.durability();
    }
    const before = node.store.log.counters.flushes;
    const startMs = node.scheduler.monotonicMs();
    const tasks = Array.from({ length: waiters }, () => node.start(update(node.begin())));
    for (const task of tasks) node.finish(task);
    const elapsedMs = node.scheduler.monotonicMs() - startMs;
    return { flushes: node.store.log.counters.flushes - before, msEach: elapsedMs / waiters };
  }

  test('share flushes while the queue is long, and only then', () => {
    expect(drain(200).flushes).toBeLessThan(60);
    expect(drain(2).msEach).toBeLessThan(1);
  });

  test('do not hold up a successor that needs the flush', () => {
    expect(drain(200, { reveals: true }).msEach).toBeLessThan(1);
  });
});

describe('a key that is inserted after another has freed it', () => {
  function reuse(count) {
    const node = new TestNode();
    node.fill(keys(count), 'old');
    const transaction = node.begin('repeatable read');
    transaction.snapshot().release();
    const deleter = node.begin();
    for (const name of keys(count)) deleter.delete(name);
    node.commit(deleter);
    const savepoint = transaction.savepoint();
    for (const name of keys(count)) node.run(transaction.insert(name, 'new'));
    return { node, transaction, savepoint };
  }

  test('leaves the old value to be found, and not to be locked', () => {
    const { node, transaction } = reuse(2);
    const [{ standIn, value }] = transaction.hiddenValues({ start: key(1), end: 'l' });
    const outcome = node.run(
      transaction.lockRow(standIn, RowLockMode.share, true, transaction.snapshot()),
    );
    expect([value, outcome.kind]).toEqual(['old', 'deleted']);
  });

  test('makes reads fail once there are too many, until those are undone', () => {
    const { node, transaction, savepoint } = reuse(1100);
    expect(() => transaction.hiddenValues(table)).toThrow(SerializationError);
    expect(transaction.hiddenValues({ start: 'l', end: 'm' })).toEqual([]);
    node.run(transaction.rollbackTo(savepoint));
    expect(transaction.hidesValues()).toBe(false);
  });
});
