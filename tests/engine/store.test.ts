import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { allKeys } from '../../engine/bytes.ts';
import { DiskFailure } from '../simulation/disk.ts';
import { key, keys, TestNode, tinyBudgets } from '../txn/test-node.ts';

const version = (name, value, timestamp) => ({
  space: 'versions',
  key: name,
  value,
  timestamp,
  trail: value === undefined ? 'gone' : '',
});

function scanAll(store, timestamp, span, limit, reverse) {
  const entries = [];
  for (let rest = span; rest;) {
    const page = store.scan({ span: rest, limit, reverse }, timestamp, true);
    entries.push(...page.keys.map((name, index) => [name, page.values[index]]));
    rest = page.rest;
  }
  return entries;
}

/** The entries written, each with its position and timestamp, and nothing ever forgotten. */
class Model {
  entries = [];

  at(timestamp) {
    const state = new Map();
    for (const { mutations } of this.entries.filter((entry) => entry.timestamp <= timestamp)) {
      for (const mutation of mutations) state.set(mutation.key, mutation.value);
    }
    const live = [...state].filter(([, value]) => value !== undefined);
    return live.toSorted(([a], [b]) => (a < b ? -1 : 1));
  }

  versionsOf(name) {
    return this.entries.flatMap(({ mutations }) => mutations.filter((m) => m.key === name));
  }
}

const anyKey = fc.nat(11).map(key);
const command = fc.oneof(
  { weight: 8, arbitrary: fc.tuple(fc.constant('write'), fc.uniqueArray(anyKey), fc.nat()) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('pin')) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('release'), fc.nat()) },
  { weight: 6, arbitrary: fc.tuple(fc.constant('step'), fc.nat(12)) },
  { weight: 4, arbitrary: fc.tuple(fc.constant('check'), anyKey, anyKey, fc.nat(4), fc.boolean()) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('crash')) },
);

function runAgainstModel(seed, commands) {
  const node = new TestNode({ ...tinyBudgets, memtableBytes: 1500 }, seed);
  const model = new Model();
  let pins = [];
  let clock = 0;
  const actions = {
    write(names, bits) {
      const timestamp = ++clock;
      const mutations = names.map((name, index) =>
        version(name, (bits >> (2 * index)) & 3 ? `${name}@${timestamp}` : undefined, timestamp),
      );
      model.entries.push({ timestamp, mutations, position: node.store.write(mutations) });
    },
    pin: () => pins.push(node.store.snapshots.pin(clock)),
    release: (index) => pins.splice(index % (pins.length || 1), 1)[0]?.release(),
    step(count) {
      for (let done = 0; done < count; done++) node.scheduler.step();
    },
    check(start, end, limit, reverse) {
      for (const timestamp of [...pins.map((pin) => pin.timestamp), clock]) {
        const state = model.at(timestamp);
        const inSpan = state.filter(([name]) => name >= start && name < end);
        const scanned = scanAll(node.store, timestamp, { start, end }, limit + 1, reverse);
        expect(scanned).toEqual(reverse ? inSpan.toReversed() : inSpan);
        expect(node.store.read(start, timestamp)?.value).toBe(new Map(state).get(start));
        const newer = model.versionsOf(start).filter((found) => found.timestamp > timestamp);
        expect(node.store.newerThan(start, timestamp)?.timestamp).toBe(newer.at(-1)?.timestamp);
        expect(node.store.trailsFrom(start, timestamp + 1).map((found) => found.timestamp)).toEqual(
          newer.filter((found) => found.trail).map((found) => found.timestamp),
        );
      }
    },
    crash() {
      const { durable } = node.store.log;
      node.crash();
      pins = [];
      // Opening writes one entry of its own.
      const recovered = node.store.log.last - 1;
      expect(recovered).toBeGreaterThanOrEqual(durable);
      model.entries = model.entries.filter((entry) => entry.position <= recovered);
      expect(scanAll(node.store, clock, allKeys, 5, false)).toEqual(model.at(clock));
    },
  };
  for (const [name, ...parameters] of commands) actions[name](...parameters);
  for (const name of keys(12)) actions.check(name, 'z', 2, false);
  expect(node.failures).toEqual([]);
}

test('the store agrees with a model through moves, collection and crashes', () => {
  const commands = fc.array(command, { minLength: 20, maxLength: 120, size: 'max' });
  fc.assert(fc.property(fc.nat(), commands, runAgainstModel), { seed: 1, numRuns: 200 });
});

describe('old versions', () => {
  test('are kept on disk only for open snapshots, and collected afterwards', () => {
    const node = new TestNode();
    const { store, backingStore } = node;
    store.write([version('a', 'first', 1), version('b', 'doomed', 1)]);
    const pin = store.snapshots.pin(1);
    store.write([version('b', undefined, 2)]);
    for (let timestamp = 2; timestamp < 50; timestamp++) {
      store.write([version('a', `value ${timestamp}`, timestamp)]);
      node.checkpoint();
    }
    expect([store.read('a', 1).value, store.read('b', 1).value]).toEqual(['first', 'doomed']);
    expect(backingStore.keys('history')).toHaveLength(3);
    pin.release();
    node.checkpoint();
    expect(backingStore.keys('history')).toEqual([]);
    expect(backingStore.keys('versions')).toEqual(['a']);
  });

  test('cannot be read once nothing holds them', () => {
    const { store } = new TestNode();
    store.write([version('a', 'first', 1)]);
    store.write([version('a', 'second', 2)]);
    expect(() => store.read('a', 1)).toThrow(/collected/);
  });
});

test('commits of one turn share a flush', () => {
  const node = new TestNode();
  const { log } = node.store;
  const before = log.counters.flushes;
  for (let n = 1; n <= 20; n++) node.store.write([version(key(n), 'v', n)]);
  node.wait((wake) => log.whenDurable(log.last, wake));
  expect(log.counters.flushes - before).toBe(1);
});

test('writers that outrun the backing store wait, and the log stays short', () => {
  const node = new TestNode(tinyBudgets);
  let waits = 0;
  for (const name of keys(400)) {
    const transaction = node.begin();
    transaction.put(name, 'x'.repeat(100));
    const commit = node.start(transaction.commit());
    if (!commit.done) waits++;
    node.finish(commit);
    expect(node.store.log.last - node.store.log.durable).toBeLessThan(40);
    expect(node.logDevice.segments().length).toBeLessThan(6);
  }
  expect(waits).toBeGreaterThan(10);
});

describe('a failed write stops the node', () => {
  test('in the log: the commit is never acknowledged, nor any later one', () => {
    const node = new TestNode();
    node.logDevice.failing = true;
    expect(() => node.fill(['a'], 'v')).toThrow(DiskFailure);
    node.logDevice.failing = false;
    expect(() => node.fill(['b'], 'v')).toThrow(DiskFailure);
    expect(node.failures).toHaveLength(1);
  });

  test('in the backing store: the log is kept, so no commit is lost', () => {
    const node = new TestNode();
    node.fill([key(1)], 'v');
    node.backingStore.failing = true;
    expect(() => node.checkpoint()).toThrow(DiskFailure);
    expect(() => node.fill([key(2)], 'v')).toThrow(DiskFailure);
    expect(node.failures).toHaveLength(1);
    node.crash();
    expect(node.contents()).toEqual({ [key(1)]: 'v' });
  });
});

test('bulk work that has filled the memtable leaves room for ordinary commits', () => {
  const node = new TestNode(tinyBudgets);
  const large = node.begin();
  for (let n = 0; node.store.hasRoomFor('bulk'); n++) node.writeIntents([key(n)], 'v', large);
  const small = node.begin();
  small.put('a', 'v');
  expect([node.start(large.relieve()).done, node.start(small.commit()).done]).toEqual([
    false,
    true,
  ]);
});

describe('the scan cache', () => {
  const roomy = { ...tinyBudgets, scanCacheBytes: 1 << 20 };

  test('serves a scan that comes again, and follows writes', () => {
    const node = new TestNode(roomy);
    node.store.write(keys(6).map((name) => version(name, 'old', 1)));
    node.checkpoint();
    scanAll(node.store, 1, allKeys, 2, false);
    node.store.write([version(key(0), undefined, 2), version(key(5), 'new', 2)]);
    node.checkpoint();
    const reads = vi.spyOn(node.backingStore, 'scan');
    const values = scanAll(node.store, 2, allKeys, 2, true).map(([, value]) => value);
    expect(values).toEqual(['new', 'old', 'old', 'old', 'old']);
    expect(reads).not.toHaveBeenCalled();
  });

  test('keeps nothing that a bulk load or an erasure is changing', () => {
    const node = new TestNode(roomy);
    const scan = () => scanAll(node.store, 1, allKeys, 100, false).map(([name]) => name);
    scan();
    const load = node.store.startLoad();
    load.add(keys(3), ['a', 'b', 'c'], false);
    scan();
    node.wait((wake) => load.whenReadable(wake));
    expect(scan()).toEqual(keys(3));
    node.store.eraseSlice(allKeys);
    scan();
    node.wait((wake) => node.store.syncBacking(wake));
    expect(scan()).toEqual([]);
  });
});
