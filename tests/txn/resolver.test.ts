import { describe, expect, test } from 'vitest';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { Later } from '../../txn/requests.ts';
import { Resolver } from '../../txn/resolver.ts';
import { filled, key, keys, readAll, table, TestNode, tinyBudgets } from './test-node.ts';

const budgets = { ...tinyBudgets, memtableBytes: 1 << 20 };
const even = keys(20, 2);

/** Rows 0 to 39 hold 'old', and an open transaction has intents on the even ones. */
function withIntents(options = budgets, seed = 1) {
  const node = new TestNode(options, seed);
  node.fill(keys(40), 'old');
  return { node, large: node.writeIntents(even, 'new') };
}

const committed = { ...filled(keys(40), 'old'), ...filled(even, 'new') };
const sent = (node, kind) => node.requests.filter((request) => request.kind === kind);

/** Stops right after the first scan, before its keys are resolved. */
function pauseBetweenSteps(node) {
  node.stepUntil(() => node.counters.chunks === 1);
  expect(node.counters).toMatchObject({ intents_found: 4, point_latches: 0 });
}

function expectClean(node) {
  node.idle();
  expect(node.intentKeys()).toEqual([]);
  expect(node.context.records.list()).toEqual([]);
  expect(node.failures).toEqual([]);
}

test('keys condense to a few spans, and only the keys with intents are latched', () => {
  const { node, large } = withIntents();
  expect(node.context.records.list()[0].intentSpans.spans.length).toBeLessThanOrEqual(2);
  node.commit(large);
  expectClean(node);
  expect(node.contents()).toEqual(committed);
  expect(node.counters).toMatchObject({ intents_resolved: 20, point_latches: 20, span_latches: 0 });
});

test.each(['commit', 'rollback'])(
  '%s returns before resolution, and nobody waits for it',
  (end) => {
    const { node, large } = withIntents();
    if (end === 'commit') node.run(large.commit());
    else large.rollback();
    expect(node.intentKeys()).toEqual(even);

    const other = node.begin();
    const snapshot = other.snapshot();
    const value = end === 'commit' ? 'new' : 'old';
    expect(node.start(snapshot.get(key(2)))).toMatchObject({ done: true, value });
    expect(node.start(other.lockRow(key(2), RowLockMode.update, true, snapshot))).toMatchObject({
      done: true,
      value: { kind: 'unchanged' },
    });
    other.put(key(2), 'newer');
    expect(node.start(other.commit()).done).toBe(true);
    expectClean(node);
    expect(node.contents()).toMatchObject({ [key(0)]: value, [key(2)]: 'newer' });
  },
);

test('the keys in between are read and written at every moment without a wait', () => {
  const { node, large } = withIntents();
  node.run(large.commit());
  for (let n = 0; node.counters.transactions === 0; n++) {
    const small = node.begin();
    expect(node.start(small.snapshot().get(key(1))).value).toBe(n === 0 ? 'old' : `${n - 1}`);
    small.put(key(1), `${n}`);
    expect(node.start(small.commit()).done).toBe(true);
    node.scheduler.step();
  }
  expect(node.counters.latch_waits).toBe(0);
});

test('a span that is already resolved takes no latch and writes nothing', () => {
  const { node, large } = withIntents();
  node.commit(large);
  node.idle();
  const [position, latches] = [node.store.log.last, node.counters.point_latches];
  const resolver = new Resolver(node.scheduler, node.node.ranges, node.server);
  node.run(resolver.resolve(large.header.id, table));
  expect(resolver.counters.empty_chunks).toBe(resolver.counters.chunks);
  expect([node.store.log.last, node.counters.point_latches]).toEqual([position, latches]);
});

describe('between the scan and the latches', () => {
  test('the intent vanishes, and the newer version stays', () => {
    const { node, large } = withIntents();
    node.run(large.commit());
    pauseBetweenSteps(node);
    const other = node.begin();
    other.put(key(0), 'newer');
    expect(node.start(other.commit()).done).toBe(true);
    expectClean(node);
    expect(node.contents()).toEqual({ ...committed, [key(0)]: 'newer' });
    expect(node.counters).toMatchObject({ intents_found: 20, intents_resolved: 19 });
  });

  test.each(['commit', 'rollback'])('the intent becomes that of one who will %s', (end) => {
    const { node, large } = withIntents();
    node.run(large.commit());
    pauseBetweenSteps(node);
    const other = node.writeIntents([key(0)], 'newer');
    expect(node.counters.point_latches).toBe(0);
    node.idle();
    expect(node.intentKeys()).toEqual([key(0)]);
    expect(node.contents()).toEqual(committed);
    if (end === 'commit') node.commit(other);
    else other.rollback();
    expectClean(node);
    expect(node.contents()[key(0)]).toBe(end === 'commit' ? 'newer' : 'new');
  });

  test.each([
    ['splits', (ranges) => ranges.split(key(3))],
    ['merges', (ranges) => ranges.merge(key(0))],
  ])('the range %s, and the chunk is done again', (_, change) => {
    const { node, large } = withIntents();
    node.node.ranges.split(key(30));
    node.run(large.commit());
    pauseBetweenSteps(node);
    change(node.node.ranges);
    expectClean(node);
    expect(node.contents()).toEqual(committed);
    expect(node.counters).toMatchObject({ repeated_chunks: 1, point_latches: 20 });
  });
});

test('resolving a shared lock leaves those of the other sharers', () => {
  const node = new TestNode(budgets);
  node.fill(keys(1), 'old');
  const [ending, staying, writer] = [node.begin(), node.begin(), node.begin()];
  const lock = (transaction, mode) =>
    node.run(transaction.lockRow(key(0), mode, false, transaction.snapshot())).kind;
  for (const sharer of [ending, staying]) {
    lock(sharer, RowLockMode.share);
    node.run(sharer.relieve());
  }
  node.commit(ending);
  node.idle();
  expect(lock(writer, RowLockMode.update)).toBe('busy');
  staying.rollback();
  expect(lock(writer, RowLockMode.update)).toBe('unchanged');
  writer.rollback();
  expectClean(node);
});

test('a write that arrives after its transaction has ended leaves no intent', () => {
  const { node, large } = withIntents();
  const { range, request } = sent(node, 'writeIntents')[0];
  large.rollback();
  node.stepUntil(() => node.counters.intents_resolved >= 8);
  expect(node.server.send(range, 'writeIntents', request)).toBe(false);
  node.idle();
  expect(node.server.send(range, 'writeIntents', request)).toBe(false);
  expectClean(node);
});

test('the resolver holds no latch while it waits for one', () => {
  const { node, large } = withIntents();
  const { latches } = node.context;
  node.run(large.commit());
  const release = latches.acquireKeys([key(4)]);
  node.pass();
  expect(node.counters).toMatchObject({ latch_waits: 1, intents_resolved: 0 });
  const alsoInChunk = latches.acquireKeys([key(0), key(2), key(6)]);
  expect(alsoInChunk).not.toBeInstanceOf(Later);
  alsoInChunk();
  release();
  expectClean(node);
});

describe('a chunk is bounded', () => {
  test('by the intents of others that it passes', () => {
    const node = new TestNode({ ...budgets, intentSpans: 1 });
    node.writeIntents(keys(300).slice(1), 'open');
    node.commit(node.writeIntents([key(0), key(300)], 'new'));
    node.idle();
    expect(node.counters.empty_chunks).toBeGreaterThan(5);
    expect(node.intentKeys()).toHaveLength(299);
  });

  test('by time', () => {
    const node = new TestNode({ ...budgets, resolveKeys: 1000, intentSpans: 1 });
    node.commit(node.writeIntents(keys(300), 'new'));
    const monotonicMs = node.scheduler.monotonicMs.bind(node.scheduler);
    let lostMs = 0;
    node.scheduler.monotonicMs = () => monotonicMs() + (lostMs += 1);
    node.requests = [];
    expectClean(node);
    for (const { request } of sent(node, 'resolveIntents')) {
      expect(request.keys.length).toBeLessThanOrEqual(16);
    }
    expect(node.counters.chunks).toBeGreaterThan(10);
  });
});

test('each range resolves its own part, once', () => {
  const { node, large } = withIntents();
  for (const start of keys(8, 5)) node.node.ranges.split(start);
  node.commit(large);
  expectClean(node);
  const chunks = sent(node, 'resolveIntents');
  expect(chunks.flatMap(({ request }) => request.keys)).toEqual(even);
  for (const { range, request } of chunks) {
    for (const name of request.keys) expect(node.node.ranges.rangeOf(name)).toBe(range);
  }
});

test('an old snapshot sees the same rows before, during and after resolution', () => {
  const { node, large } = withIntents(tinyBudgets);
  const snapshot = node.begin('repeatable read').snapshot();
  node.run(large.commit());
  do {
    expect(Object.fromEntries(node.run(readAll(snapshot)))).toEqual(filled(keys(40), 'old'));
    expect(node.contents()).toEqual(committed);
  } while (node.scheduler.step());
  expect(node.intentKeys()).toEqual([]);
});

describe('intents in key order', () => {
  const packing = { ...budgets, bufferKeys: 100, bufferBytes: 1e4, packKeysMin: 3, packsMax: 100 };

  test('are stored in packs, each of which is resolved as one chunk', () => {
    const { node, large } = withIntents(packing);
    expect(node.context.intents.packs.size).toBe(5);
    expect(node.intentKeys()).toEqual([]);
    node.commit(large);
    expect(node.contents()).toEqual(committed);
    expectClean(node);
    expect(node.contents()).toEqual(committed);
    expect(node.context.intents.packs.size).toBe(0);
    expect(node.counters).toMatchObject({ intents_resolved: 20, point_latches: 20 });
  });

  test('do not come back from their pack over a later write, also after a crash', () => {
    for (let steps = 0; steps < 40; steps++) {
      const { node, large } = withIntents({ ...packing, memtableBytes: 2000 }, steps);
      node.run(large.commit());
      node.fill([key(2), key(26)], 'newer');
      for (let done = 0; done < steps; done++) node.scheduler.step();
      node.crash();
      expectClean(node);
      expect(node.contents()).toEqual({ ...committed, [key(2)]: 'newer', [key(26)]: 'newer' });
    }
  });

  test('are stored one by one once there are too many packs', () => {
    const { node, large } = withIntents({ ...packing, packsMax: 5 });
    const later = keys(60).slice(50);
    node.writeIntents(later, 'new', large);
    expect(node.intentKeys()).toEqual(later);
  });
});

describe('after a crash at any moment', () => {
  test('a committed record has outlived its intents, and recovery resolves the rest', () => {
    let interrupted = 0;
    for (let steps = 0; steps < 120; steps++) {
      const { node, large } = withIntents(tinyBudgets, steps);
      node.commit(large);
      for (let done = 0; done < steps; done++) node.scheduler.step();
      node.crash();
      if (node.intentKeys().length > 0) interrupted++;
      expect(node.contents()).toEqual(committed);
      expectClean(node);
      expect(node.contents()).toEqual(committed);
    }
    expect(interrupted).toBeGreaterThan(10);
    expect(interrupted).toBeLessThan(120);
  });

  test('an unacknowledged commit is whole or absent', () => {
    const seen = new Set();
    for (let seed = 0; seed < 60; seed++) {
      const { node, large } = withIntents(tinyBudgets, seed);
      node.start(large.commit());
      for (let done = 0; done < seed % 15; done++) node.scheduler.step();
      node.crash();
      expectClean(node);
      const contents = node.contents();
      seen.add(contents[key(0)]);
      expect(contents).toEqual(contents[key(0)] === 'new' ? committed : filled(keys(40), 'old'));
    }
    expect(seen.size).toBe(2);
  });
});
