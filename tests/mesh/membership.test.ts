import { describe, expect, test } from 'vitest';
import { readKey, transact } from '../../txn/cluster/consensus.ts';
import { EtcdUpkeep } from '../../txn/cluster/etcd-upkeep.ts';
import { IncarnationEndedError } from '../../txn/cluster/mesh-errors.ts';
import { World, type Process } from './world.ts';

const states = ({ mesh }: Process) =>
  mesh.membership.members().map(({ id, incarnation, state }) => `${id}.${incarnation} ${state}`);
const serving = (...processes: Process[]) => processes.map((p) => p.mesh.membership.isServing());

describe('joining', () => {
  test.each([1, 2, 3, 4, 5])('nodes that start at once form one cluster, seed %i', (seed) => {
    const world = new World(seed);
    const all = [...'abcde'].map((address) => world.launch(address));
    expect(world.runUntil(() => all.every(({ mesh }) => mesh))).toBeLessThan(2000);
    world.runFor(100);
    for (const process of all) {
      expect(states(process)).toEqual([1, 2, 3, 4, 5].map((id) => `${id}.1 live`));
      expect(process.mesh.membership.clusterId).toBe(all[0].mesh.membership.clusterId);
    }
  });

  test('lost replies and watch events register no node twice', () => {
    const world = new World(7);
    Object.assign(world.etcd.faults, { lostReply: 0.1, lateRequest: 0.05, lostEvent: 1 });
    const [a] = world.cluster({}, {}, {});
    world.runUntil(() => states(a).join() === '1.1 live,2.1 live,3.1 live');
    expect(a.mesh.membership.member(3)).toMatchObject({ address: 'c', sqlAddress: 'c:5432' });
  });

  test('a node that left comes back at once, under its id', () => {
    const world = new World();
    const [a, b] = world.cluster({}, {});
    world.leave(b);
    world.runFor(20);
    expect(states(a)).toEqual(['1.1 live', '2.1 dead']);
    const startMs = world.nowMs;
    const again = world.join('elsewhere', { storeId: 'b' });
    expect(world.nowMs - startMs).toBeLessThan(200);
    expect(states(again)).toEqual(['1.1 live', '2.2 live']);
  });

  test('a cluster whose nodes all crashed starts again', () => {
    const world = new World();
    world.cluster({}, {}, {}).forEach((process) => world.crash(process));
    const all = [...'abc'].map((address) => world.launch(address));
    expect(world.runUntil(() => all.every(({ mesh }) => mesh))).toBeLessThan(7000);
    world.runFor(100);
    expect(states(all[0])).toEqual(['1.2 live', '2.2 live', '3.2 live']);
  });

  test('refusals name their cause, and disturb no member', () => {
    const world = new World();
    const [a] = world.cluster({});
    expect(() => world.join('x', { storeId: 'a' })).toThrow(/node 1 is running at a on a copy/);
    expect(() => world.join('x', { clusterId: 'other' })).toThrow(/belongs to cluster other/);
    expect(() => world.join('x', { settings: { maxClockOffsetMs: 5 } })).toThrow(
      /--max-clock-offset must be the same on all nodes, but is 5 here and 500 on node 1/,
    );
    world.links.cut('a', 'x');
    expect(() => world.join('x')).toThrow(/could not reach node 1 at a/);
    world.etcd.isolated.add('y');
    expect(() => world.join('y')).toThrow(/could not use etcd/);
    expect(states(a)).toEqual(['1.1 live']);
    expect(serving(a)).toEqual([true]);
  });

  test('a member does not found a second cluster in an empty etcd', () => {
    expect(() => new World().join('a', { clusterId: 'abc' })).toThrow(/etcd holds no cluster/);
  });
});

describe('liveness', () => {
  test('a crashed node is declared dead within six seconds', () => {
    const world = new World();
    const [a, b, c] = world.cluster({}, {}, {});
    world.crash(c);
    expect(world.runUntil(() => a.mesh.membership.hasEnded(3, 1))).toBeLessThan(6000);
    expect(serving(a, b)).toEqual([true, true]);
  });

  test.each(['pause', 'suspend'] as const)('a node does not serve after a long %s', (stop) => {
    const world = new World();
    const [a, b] = world.cluster({}, {});
    b.machine[stop](8000);
    world.runUntil(() => !b.machine.isPaused);
    expect(a.mesh.membership.hasEnded(2, 1)).toBe(true);
    expect(serving(b)).toEqual([false]);
    world.runUntil(() => b.error);
    expect(b.error).toBeInstanceOf(IncarnationEndedError);
  });

  test('a slow clock stops serving before a fast one, stepped ahead, declares it dead', () => {
    const world = new World();
    const settings = { maxClockOffsetMs: 1e7 };
    const [a, b] = world.cluster({ drift: 0.083, settings }, { drift: -0.083, settings });
    world.etcd.isolated.add('b');
    world.runFor(1000);
    a.machine.stepWall(60_000);
    b.machine.stepWall(-60_000);
    world.runUntil(() => a.mesh.membership.hasEnded(2, 1));
    expect(serving(b)).toEqual([false]);
  });

  test('an etcd outage stops service and ends no incarnation', () => {
    const world = new World();
    const all = world.cluster({}, {}, {});
    world.etcd.down = true;
    world.runFor(30_000);
    expect(serving(...all)).toEqual([false, false, false]);
    world.etcd.down = false;
    expect(world.runUntil(() => !serving(...all).includes(false))).toBeLessThan(3000);
    world.runFor(10_000);
    expect(states(all[0])).toEqual(['1.1 live', '2.1 live', '3.1 live']);
  });

  test('a node that reaches etcd and no peer gives up', () => {
    const world = new World();
    const [a, b, c] = world.cluster({}, {}, {});
    world.links.cut('a', 'b');
    world.links.cut('a', 'c');
    expect(world.runUntil(() => b.mesh.membership.hasEnded(1, 1))).toBeLessThan(5000);
    expect(a.error?.message).toMatch(/no other node/);
    world.runFor(10_000);
    expect(serving(a, b, c)).toEqual([false, true, true]);
  });

  test('of two nodes that lose each other one stays', () => {
    const world = new World();
    const [a, b] = world.cluster({}, {});
    world.links.cut('a', 'b');
    world.runFor(15_000);
    expect(serving(a, b)).toEqual([true, false]);
  });

  test('the last node stays when all others crash', () => {
    const world = new World();
    const [a, b, c] = world.cluster({}, {}, {});
    world.crash(a);
    world.crash(b);
    world.runFor(15_000);
    expect(states(c)).toEqual(['1.1 dead', '2.1 dead', '3.1 live']);
  });
});

test('a removed node stops and stays out, and its id is not used again', () => {
  const world = new World();
  const [a, b] = world.cluster({}, {});
  world.finish(a, a.mesh.membership.drain(2));
  world.runUntil(() => b.mesh.membership.self.draining);
  world.finish(a, a.mesh.membership.remove(2));
  world.runUntil(() => a.mesh.membership.member(2)?.state === 'removed');
  expect(b.error?.message).toMatch(/being removed/);
  expect(() => world.join('b')).toThrow(expect.objectContaining({ permanent: true }));
  expect(world.join('b', { storeId: 'empty' }).mesh.membership.self.id).toBe(3);
});

describe("etcd's quota", () => {
  const quotaBytes = 1_000_000;
  const operations = [{ kind: 'put', key: 'k', value: 'x'.repeat(10_000) } as const];

  test('upkeep lets many times the quota be written', () => {
    const world = new World(1, { quotaBytes });
    const [a] = world.cluster({});
    const consensus = world.etcd.connect(a.machine, 'a');
    const { membership } = a.mesh;
    const log = { info() {}, warn() {} };
    const upkeep = new EtcdUpkeep({
      environment: a.machine,
      consensus,
      membership,
      quotaBytes,
      log,
    });
    for (let count = 0; count < 500; count++) {
      world.finish(a, transact(consensus, { operations }));
      world.runFor(20);
    }
    expect(upkeep.pressure).toBeGreaterThan(0);
    expect(world.etcd.hasFilled).toBe(false);
  });

  test('members recover from a full etcd', () => {
    const world = new World(1, { quotaBytes });
    const [a] = world.cluster({});
    const consensus = world.etcd.connect(a.machine, 'a');
    expect(() => {
      for (;;) world.finish(a, transact(consensus, { operations }));
    }).toThrow(/space exceeded/);
    world.runFor(10_000);
    expect(serving(a)).toEqual([true]);
    expect(world.finish(a, readKey(consensus, 'k'))?.value).toHaveLength(10_000);
  });
});
