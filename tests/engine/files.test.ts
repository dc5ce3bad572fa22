import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { open as openLmdb } from 'lmdb';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { allKeys } from '../../engine/bytes.ts';
import { StorageError } from '../../engine/errors.ts';
import { LmdbBackingStore } from '../../engine/lmdb-backing-store.ts';
import { openNode, runTask } from '../../server/node.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { key, keys, readAll, table } from '../txn/test-node.ts';

let directory;
beforeEach(() => void (directory = temporaryDirectory()));
afterEach(() => void vi.restoreAllMocks());

describe.each([
  ['a thread of its own', true],
  ["lmdb's queue", false],
])('LMDB, written by %s', (_writer, hasOwnThread) => {
  const commit = (store) => new Promise((resolve) => store.commit(resolve));

  // Short runs of extreme bytes around the places where a long key is cut.
  const bits = fc.string({ unit: fc.constantFrom('\x00', 'a', '\xff'), maxLength: 3 });
  const stem = fc.constantFrom(1, 1898, 1899, 1900, 3799, 3800, 20_000).map((n) => 'a'.repeat(n));
  const anyKey = fc.tuple(stem, bits, fc.constantFrom('', '', 'z'.repeat(1900)), bits);
  const keyOf = anyKey.map((parts) => parts.join(''));

  test('stores whole writes while its thread is on the heels of the writer', async () => {
    const store = new LmdbBackingStore(join(directory, 'store.mdb'), false, hasOwnThread);
    for (let round = 0; round < (hasOwnThread ? 400 : 40); round++) {
      const values = Array.from({ length: 4000 }, (_, row) => `${round}:${row}`);
      for (const [row, value] of values.entries()) {
        store.put('versions', `row ${1000 + row}`, value);
        if (row % 1100 === 5) await new Promise(setImmediate);
      }
      await commit(store);
      const stored = [];
      store.scan('versions', allKeys, false, (_, value) => stored.push(value) > 0);
      expect(stored.join()).toBe(values.join());
    }
    await store.close();
  });

  test('keeps keys of any length in byte order, and nothing once they are removed', async () => {
    const path = join(directory, 'store.mdb');
    const store = new LmdbBackingStore(path, false, hasOwnThread);
    const scan = (span, reverse, limit = Infinity) => {
      const found = [];
      store.scan('versions', span, reverse, (name, value) => found.push([name, value]) < limit);
      return found;
    };
    const changes = fc.array(fc.tuple(keyOf, fc.option(bits)), { maxLength: 40, size: 'max' });
    const spans = fc.array(fc.record({ start: keyOf, end: keyOf }), { minLength: 8 });
    const property = fc.asyncProperty(changes, spans, async (writes, reads) => {
      const model = new Map();
      for (const [name, value] of writes) {
        model.set(name, value ?? undefined);
        if (value === null) store.remove('versions', name);
        else store.put('versions', name, value);
      }
      await commit(store);
      for (const [name, value] of model) expect(store.get('versions', name)).toBe(value);
      const sorted = [...model]
        .filter(([, value]) => value !== undefined)
        .toSorted(([a], [b]) => (a < b ? -1 : 1));
      for (const span of [allKeys, ...reads]) {
        const wanted = sorted.filter(([name]) => name >= span.start && name < span.end);
        expect(scan(span, false)).toEqual(wanted);
        expect(scan(span, true)).toEqual(wanted.toReversed());
        expect(scan(span, true, 2)).toEqual(wanted.toReversed().slice(0, 2));
      }
      for (const name of model.keys()) store.remove('versions', name);
    });
    await fc.assert(property, { seed: 1, numRuns: 25, endOnFailure: true });
    await commit(store);
    await store.close();

    const root = openLmdb({ path, noSubdir: true });
    for (const name of ['versions', 'branches']) {
      expect(root.openDB({ name, keyEncoding: 'binary' }).getStats().entryCount).toBe(0);
    }
    await root.close();
  });

  test('returns values of every size unchanged', async () => {
    const store = new LmdbBackingStore(join(directory, 'store.mdb'), false, hasOwnThread);
    const values = [0, 1, 4095, 70_000, 3_000_000, 5].map((n) => '\xfe\x00\x80'.repeat(n));
    values.forEach((value, n) => store.put('versions', key(n), value));
    await commit(store);
    const scanned = [];
    store.scan('versions', allKeys, false, (_, value) => scanned.push(value) > 0);
    expect(scanned.map((value, n) => value === values[n])).not.toContain(false);
    expect(values.map((value, n) => store.get('versions', key(n)) === value)).not.toContain(false);
    await store.close();
  });
});

describe('a data directory', () => {
  const open = (options = {}) =>
    openNode({
      directory,
      durable: true,
      logger: { debug() {} },
      onFatal: expect.unreachable,
      budgets: { segmentBytes: 4096, memtableBytes: 20_000 },
      ...options,
    });

  function* write(node, name, value) {
    const session = node.coordinator.openInternalSession();
    const transaction = session.begin('read committed');
    transaction.put(name, value);
    yield* transaction.commit();
    yield session.durability();
  }

  function read(node) {
    const transaction = node.coordinator.openInternalSession().begin('read committed');
    return runTask(readAll(transaction.latest, table));
  }

  test('keeps commits across a restart, and never repeats a unique key', async () => {
    const first = await open();
    for (const name of keys(200)) await runTask(write(first, name, name.repeat(20)));
    const used = first.coordinator.uniqueKey();
    await first.close();
    expect(fs.readdirSync(join(directory, 'log')).length).toBeLessThanOrEqual(2);
    const second = await open();
    expect(await read(second)).toEqual(keys(200).map((name) => [name, name.repeat(20)]));
    expect(second.coordinator.uniqueKey() > used).toBe(true);
    await second.close();
  });

  test('recovers from the log alone what had not moved yet', async () => {
    const copy = join(directory, 'copy');
    const live = join(directory, 'live');
    const node = await open({ directory: live, budgets: {} });
    for (const name of keys(20)) await runTask(write(node, name, 'v'));
    fs.cpSync(live, copy, { recursive: true });
    await node.close();
    const recovered = await open({ directory: copy });
    expect(await read(recovered)).toHaveLength(20);
    await recovered.close();
  });

  test.each([
    ['another format version', (at) => fs.writeFileSync(at('format'), '99\n'), /version "99"/],
    ['no format version', (at) => fs.rmSync(at('format')), /no format version/],
    ['no store', (at) => fs.rmSync(at('store.mdb')), /lost its file store\.mdb/],
    ['an emptied store', (at) => fs.truncateSync(at('store.mdb')), /lost its file store\.mdb/],
    ['rubbish for a store', (at) => fs.writeFileSync(at('store.mdb'), 'x'.repeat(9999)), /damaged/],
    [
      'no log segments',
      (at) => fs.readdirSync(at('log')).forEach((name) => fs.rmSync(at(`log/${name}`))),
      /lost its commit log/,
    ],
    ['no log', (at) => fs.rmSync(at('log'), { recursive: true }), /lost its commit log/],
  ])('with %s is refused', async (_, damage, message) => {
    await (await open()).close();
    damage((name) => join(directory, name));
    const error = await open().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StorageError);
    expect(error.message).toMatch(message);
  });

  test('that fails a write stops the node, which still closes', async () => {
    const failures = [];
    const node = await open({ onFatal: (error) => failures.push(error) });
    const full = new Error('no space left on device');
    vi.spyOn(fs, 'write').mockImplementation((...parameters) => parameters.at(-1)(full));
    await expect(runTask(write(node, key(1), 'x'.repeat(100)))).rejects.toBe(full);
    await node.close();
    expect(failures).toEqual([full]);
  });
});

test('the process can exit while the store is in a transaction', async () => {
  const module = new URL('../../engine/lmdb-backing-store.ts', import.meta.url);
  const script = `
    import { LmdbBackingStore } from ${JSON.stringify(module)};
    const store = new LmdbBackingStore(process.argv[1], false);
    store.put('versions', 'first', '');
    await new Promise((resolve) => store.commit(resolve));
    for (let key = 0; key < 200_000; key++) store.put('versions', String(key), 'x');
    setTimeout(() => process.exit(7), 10);`;
  const path = join(directory, 'store.mdb');
  const args = ['--import=tsx', '--input-type=module', '--eval', script, path];
  const child = spawn(process.execPath, args, { timeout: 20_000, killSignal: 'SIGKILL' });
  expect(await once(child, 'exit')).toEqual([7, null]);
}, 30_000);

test('a store that has been moved before its first write refuses it', async () => {
  const path = join(directory, 'store.mdb');
  const store = new LmdbBackingStore(path, false);
  fs.renameSync(path, `${path}.moved`);
  store.put('versions', 'key', 'value');
  const error = await new Promise((resolve) => store.commit(resolve));
  expect(error).toBeInstanceOf(StorageError);
  expect(fs.existsSync(path)).toBe(false);
  await store.close();
});
