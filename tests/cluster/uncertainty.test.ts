/** Reads from a node whose clock is behind, in the cases that have caused stale reads elsewhere. */
import { describe, expect, test } from 'vitest';
import { ReadRestartError } from '../../txn/errors.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { key } from '../txn/test-node.ts';
import { TestCluster } from './test-cluster.ts';

const [a, b, c] = [key(0), key(100), key(200)];

/** `slow` holds a, `other` b and `fast` c. The reader's snapshot has its timestamp from `slow`. */
function skewed() {
  const cluster = new TestCluster();
  const [slow, other, fast] = cluster.spread([a, b, c], [{}, {}, { skewMs: 300 }]);
  slow.fill([a, b, c], 'old');
  cluster.pass(1000);
  // Unheard for a while, the fast clock gets well ahead of what the others have observed.
  const drawAhead = (): void => {
    cluster.links.cut(slow.name, fast.name);
    cluster.links.cut(slow.name, other.name);
    cluster.pass(250);
  };
  const begin = (restartable: boolean) => {
    const snapshot = slow.begin().snapshot(restartable);
    cluster.links.heal();
    return snapshot;
  };
  const read = (snapshot, row: string) => {
    try {
      return slow.run(snapshot.get(row));
    } catch (error) {
      if (error instanceof ReadRestartError) return 'restart';
      throw error;
    }
  };
  return { cluster, slow, other, fast, drawAhead, begin, read };
}

describe.each([
  ['waits out the window', false, 'new'],
  ['may restart', true, 'restart'],
])('a snapshot that %s', (_, restartable, expected) => {
  test.each(['lease move', 'merge'])('does not miss a commit that a %s brings to it', (change) => {
    const { slow, fast, drawAhead, begin, read } = skewed();
    drawAhead();
    fast.fill([c], 'new');
    const snapshot = begin(restartable);
    expect(snapshot.timestamp).toBeLessThan(fast.node.store.newestTimestamp);
    expect(read(snapshot, a)).toBe('old');
    fast.run(fast.admin.moveLease(c, slow.id));
    if (change === 'merge') {
      fast.run(fast.admin.moveLease(b, slow.id));
      for (const _range of [b, c]) slow.run(slow.admin.merge(a));
    }
    expect(read(snapshot, c)).toBe(expected);
  });

  test('does not miss intents that commit later than they were written', () => {
    const { cluster, fast, drawAhead, begin, read } = skewed();
    const writer = fast.begin();
    writer.put(b, 'new');
    writer.put(c, 'new');
    fast.run(writer.relieve());
    drawAhead();
    fast.commit(writer);
    const snapshot = begin(restartable);
    expect(read(snapshot, a)).toBe('old');
    cluster.pass(50);
    expect([read(snapshot, b), read(snapshot, c)]).toEqual([expected, expected]);
  });

  test.each(['prepared', 'reserved'])('waits for a %s write inside its window', (state) => {
    const { cluster, slow, other, fast, drawAhead, begin, read } = skewed();
    drawAhead();
    const writer = fast.begin();
    writer.put(b, 'new');
    writer.put(c, 'new');
    if (state === 'prepared') fast.run(writer.relieve());
    // The holder of b hears of the decision neither from the gateway nor from the log.
    const { network } = fast.context.mesh;
    const send = network.send.bind(network);
    network.send = (to, method, body) => {
      if (body?.kind !== 'commitRecord') return send(to, method, body);
      cluster.links.cut(fast.name, other.name);
      cluster.etcd.isolated.add(other.name);
      send(to, method, body);
    };
    fast.commit(writer);
    const snapshot = begin(restartable);
    cluster.links.cut(fast.name, other.name);
    expect(read(snapshot, a)).toBe('old');
    const reading = slow.start(snapshot.get(b));
    cluster.pass(300);
    expect(reading.done).toBe(false);
    cluster.links.heal();
    cluster.etcd.isolated.clear();
    cluster.stepUntil(() => reading.done);
    expect(reading.error instanceof ReadRestartError ? 'restart' : reading.value).toBe(expected);
  });
});

test('the window is fixed when the statement arrives, so later commits restart nothing', () => {
  const { cluster, fast, begin, read } = skewed();
  const snapshot = begin(true);
  expect(read(snapshot, a)).toBe('old');
  cluster.pass(100);
  fast.fill([c], 'new');
  expect(read(snapshot, c)).toBe('old');
});

test('a read inside the window repeats no earlier statement, and loses no update', () => {
  const { cluster, slow, fast, drawAhead } = skewed();
  const transaction = slow.begin();
  function* append(row: string) {
    const snapshot = transaction.snapshot(true);
    cluster.links.heal();
    const value = yield* snapshot.get(row);
    const { kind } = yield* transaction.lockRow(row, RowLockMode.update, true, snapshot);
    transaction.put(row, `${value} ${kind}`);
    return snapshot.timestamp;
  }
  slow.run(append(a));
  drawAhead();
  fast.fill([c], 'new');
  const committedAt = fast.node.store.newestTimestamp;
  expect(slow.context.clock.now()).toBeLessThan(committedAt);
  expect(slow.run(append(c))).toBe(committedAt);
  slow.commit(transaction);
  expect(fast.contents()).toMatchObject({ [a]: 'old unchanged', [c]: 'new unchanged' });
});
