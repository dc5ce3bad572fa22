/** How copies of a range are made, kept and dropped. */
import { describe, expect, test } from 'vitest';
import { prefixSpan } from '../../engine/bytes.ts';
import { RangeChangeError } from '../../txn/cluster/cluster-api.ts';
import { readSpan } from '../../txn/cluster/consensus.ts';
import { filled, keys, TestNode, tinyBudgets } from '../txn/test-node.ts';
import { TestCluster } from './test-cluster.ts';
import { a, b, c, copyOn, setUp, starts } from './three-nodes.ts';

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

  test('a fresh copy is not fit for the lease while an older snapshot is open', () => {
    const { cluster, one, three } = setUp();
    const reader = three.begin('repeatable read');
    three.run(reader.snapshot().get(a));
    const four = cluster.add();
    one.run(one.admin.addReplica(b, four.id));
    cluster.pass(3000);
    expect(() => one.run(one.admin.requireHistory(b, four.id))).toThrow(RangeChangeError);
    reader.rollback();
    cluster.pass(3000);
    one.run(one.admin.requireHistory(b, four.id));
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
