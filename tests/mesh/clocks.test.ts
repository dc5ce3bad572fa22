/** Each condition that the bound on the clocks rests on, and then all of them at random. */
import { describe, expect, test } from 'vitest';
import { PhysicalClock, Stopwatch } from '../../txn/cluster/local-time.ts';
import { defaultMeshSettings } from '../../txn/cluster/mesh-settings.ts';
import { callNode, type Method } from '../../txn/cluster/network.ts';
import type { Task } from '../../txn/task.ts';
import { Machine } from '../simulation/machine.ts';
import { World, type Process } from './world.ts';

const { maxClockDrift } = defaultMeshSettings;
const report = ({ mesh }: Process) => mesh.uncertainty.report();

/**
 * After every event, each member that serves issues a timestamp, and each running member's limit
 * must be at or above all that were ever issued. Looking sends nothing, so samples grow old.
 */
function watchedWorld(seed = 1) {
  const world = new World(seed);
  const watch = { newest: 0, checks: 0, narrow: 0 };
  world.afterEachEvent = () => {
    const running = world.members.filter(({ machine }) => !machine.isPaused);
    for (const { mesh } of running) {
      if (mesh.membership.isServing()) watch.newest = Math.max(watch.newest, mesh.clock.now());
    }
    for (const process of running.filter(({ mesh }) => mesh.membership.isServing())) {
      const { windowMs, fallback, violations } = report(process);
      const short = watch.newest - (process.mesh.clock.now() + Math.round(windowMs * 1000));
      if (short > 0 || violations > 0) {
        const state = `${short} µs short, ${violations} violations, fallback: ${fallback}`;
        throw new Error(`seed ${seed}, ${process.address} at ${world.nowMs} ms: ${state}`);
      }
      watch.checks++;
      if (fallback === undefined) watch.narrow++;
    }
  };
  return { world, watch };
}

describe('local time', () => {
  test.each([3_600_000, -3_600_000])('physical time slews after a step of %i ms', (stepMs) => {
    const world = new World();
    const machine = new Machine(world.scheduler);
    const physical = new PhysicalClock(machine);
    const start = physical.now();
    machine.stepWall(stepMs);
    world.runFor(1000);
    expect((physical.now() - start) / 1000).toBeCloseTo(1000 + 10 * Math.sign(stepMs), 1);
  });

  test('physical time meets the wall clock again', () => {
    const world = new World();
    const machine = new Machine(world.scheduler);
    const physical = new PhysicalClock(machine);
    machine.stepWall(-80);
    world.runFor(20_000);
    expect(Math.abs(physical.now() / 1000 - machine.wallMs())).toBeLessThan(2);
  });

  test('the stopwatch counts a suspend, also after the wall clock was set back', () => {
    const world = new World();
    const machine = new Machine(world.scheduler);
    const stopwatch = new Stopwatch(machine);
    const startMs = stopwatch.nowMs();
    machine.stepWall(-5000);
    expect(stopwatch.nowMs()).toBe(startMs);
    machine.suspend(300);
    world.runFor(300);
    expect(stopwatch.nowMs() - startMs).toBeGreaterThanOrEqual(300);
    expect(stopwatch.nowMs() - startMs).toBeLessThan(303);
  });
});

describe('the window', () => {
  test('one node has none', () => {
    const world = new World();
    const [{ mesh }] = world.cluster({});
    expect(mesh.uncertainty.limit()).toBe(mesh.clock.now());
    expect(mesh.uncertainty.waitOut().next().done).toBe(true);
  });

  test('is a few milliseconds on a busy node, and never feeds the clock', () => {
    const { world } = watchedWorld();
    Object.assign(world.links.faults, { latencyMs: 0.5, jitterMs: 0 });
    const [a, b] = world.cluster({}, { skewMs: 2 }, { skewMs: 1 });
    for (let step = 0; step < 2000; step++) {
      const windowMs = (a.mesh.uncertainty.limit() - a.mesh.clock.now()) / 1000;
      if (step > 10) expect(windowMs).toBeLessThan(5);
      if (step % 50 === 0) world.finish(b, b.mesh.uncertainty.waitOut());
      world.runFor(0.5);
    }
    expect(a.mesh.clock.now() / 1000 - world.scheduler.wallMs()).toBeLessThan(4);
    expect(report(a).samples.get(2)?.offsetMs).toBeGreaterThan(0.9);
    expect(report(a).samples.get(2)?.roundTripMs).toBeCloseTo(1, 0);
  });

  test('ends at the maximum offset where that is lower', () => {
    const { world } = watchedWorld();
    world.links.faults.latencyMs = 50;
    const settings = { maxClockOffsetMs: 10 };
    const [a] = world.cluster({ settings }, { settings, skewMs: 5 });
    expect(report(a)).toMatchObject({ windowMs: 10, fallback: undefined });
  });

  test('is the maximum offset while a sample is stale', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({}, {}, {});
    world.links.cut('a', 'b');
    world.runFor(2500);
    expect(report(a).fallback).toBe('a sample is missing');
    expect(report(a).windowMs).toBeCloseTo(500, -1);
    world.links.heal();
    world.runUntil(() => report(a).windowMs < 30);
  });

  test('is not widened by the reply to a long wait', () => {
    const { world } = watchedWorld();
    const [a, b] = world.cluster({}, {});
    const slow: Method<null, null> = { name: 'slow' };
    b.mesh.network.serve(slow, (_, call) => b.machine.setTimer(3000, () => call.reply(null)));
    world.finish(a, callNode(a.mesh.network, 2, slow, null, Infinity));
    expect(report(a).windowMs).toBeLessThan(30);
  });

  test('is waited out in a round trip, however far ahead a clock is', () => {
    const { world, watch } = watchedWorld();
    Object.assign(world.links.faults, { latencyMs: 0.5, jitterMs: 0 });
    const [a] = world.cluster({}, { skewMs: 400 }, {});
    world.runFor(50);
    const [startMs, issued] = [world.nowMs, watch.newest];
    world.finish(a, a.mesh.uncertainty.waitOut());
    expect(a.mesh.clock.now()).toBeGreaterThanOrEqual(issued);
    expect(world.nowMs - startMs).toBeLessThan(3);
  });
});

describe('the bound stays above every clock', () => {
  test('when the fastest clock that is allowed meets the slowest', () => {
    const { world, watch } = watchedWorld();
    const [a, b] = world.cluster({}, { skewMs: 20 });
    a.machine.setDrift(-maxClockDrift);
    b.machine.setDrift(maxClockDrift);
    b.machine.stepWall(1000);
    world.links.cut('a', 'b');
    world.runFor(1500);
    expect(report(a).fallback).toBeUndefined();
    expect(watch.narrow).toBeGreaterThan(0);
  });

  test('when replies are slow, because time counts from the request', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({}, { skewMs: 200 });
    for (let step = 0; step < 20; step++) {
      a.mesh.uncertainty.limit();
      a.machine.pause(60);
      world.runFor(70);
    }
    expect(report(a).fallback).toBeUndefined();
  });

  test('when this node has been suspended', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({}, { skewMs: 100 });
    a.machine.suspend(300);
    world.runFor(2000);
    expect(report(a).fallback).toBeUndefined();
  });

  test('when a suspend has put this node beyond the maximum offset', () => {
    const { world } = watchedWorld();
    const [, , c] = world.cluster({}, {}, {});
    c.machine.suspend(2500);
    world.runUntil(() => c.error);
    expect(c.error?.message).toMatch(/clock is \d+ ms behind/);
  });

  test('when the suspended node is the one that a tie would keep', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({}, {});
    a.machine.suspend(2500);
    world.runUntil(() => a.error, 5000);
    expect(a.error?.message).toMatch(/clock is \d+ ms behind/);
  });

  test('when a node joins ahead of a member that is slow to hear of it', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({}, {});
    world.etcd.isolated.add('a');
    const late = world.launch('c', { skewMs: 300 });
    world.runFor(1500);
    expect(late.mesh).toBeUndefined();
    expect(report(a).fallback).toBeUndefined();
    world.etcd.isolated.clear();
    world.runUntil(() => late.mesh);
    world.runFor(500);
  });

  test('when the fastest node leaves, having passed its time on to a third', () => {
    const { world } = watchedWorld();
    const [a, b, c] = world.cluster({}, {}, { skewMs: 400 });
    world.links.cut('a', 'c');
    world.runFor(1000);
    world.links.cut('a', 'b');
    world.leave(c);
    world.runFor(600);
    expect(report(a).fallback).toBe('a member has left');
    world.links.heal();
    world.runUntil(() => report(a).windowMs < 30 && report(b).windowMs < 30);
  });

  test('when a node dies with timestamps that no peer has heard', () => {
    const { world, watch } = watchedWorld();
    const [a, b] = world.cluster({}, { skewMs: 400 });
    world.links.cut('a', 'b');
    world.runUntil(() => a.mesh.membership.hasEnded(2, 1));
    const served = watch.newest;
    expect(a.mesh.clock.now()).toBeLessThan(b.mesh.clock.now());
    world.finish(a, a.mesh.uncertainty.waitOutDead());
    expect(a.mesh.clock.now()).toBeGreaterThan(served);
    expect(report(a).windowMs).toBe(0);
  });

  test('when a node restarts behind its data, for it waits and does not jump', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({});
    const issued = a.mesh.clock.now() + 3_000_000;
    const startMs = world.nowMs;
    const b = world.join('b', { issued });
    expect(world.nowMs - startMs).toBeGreaterThan(2990);
    expect(b.mesh.clock.now()).toBeGreaterThan(issued);
    expect(() => world.join('c', { issued: issued + 3.6e9 })).toThrow(/s behind its newest data/);
  });

  test('when a node restarts with its clock set back, past reads that it served', () => {
    const { world } = watchedWorld();
    const [a] = world.cluster({});
    world.leave(a);
    expect(world.join('a', { skewMs: -400 }).mesh.clock.now()).toBeGreaterThan(a.mesh.clock.now());
  });
});

describe('a broken assumption', () => {
  test('a clock that runs too fast is logged and counted, and the window falls back', () => {
    const world = new World();
    const [a, b] = world.cluster({}, {});
    b.machine.setDrift(0.5);
    world.runFor(300);
    b.machine.setDrift(0);
    expect(report(a)).toMatchObject({ violations: 1, fallback: 'a timestamp was above the bound' });
    expect(a.log.at(-1)).toMatch(/node 2 sent a timestamp .* above the bound/);
    expect(a.mesh.uncertainty.limit()).toBeGreaterThan(b.mesh.clock.now());
    world.runUntil(() => report(a).fallback === undefined);
  });

  test.each([0.05, -0.05])('a node that drifts past the maximum offset stops, %f', (drift) => {
    const { world } = watchedWorld();
    const [a, b, c] = world.cluster({}, {}, {});
    a.machine.setDrift(drift);
    world.runFor(15_000);
    expect(a.error?.message).toMatch(/clock is 4\d\d ms .* --max-clock-offset is 500 ms/);
    expect(world.members).toEqual([b, c]);
  });

  test.each([600, -600, 3.6e6])(
    'a node that is %i ms off cannot join, or move a clock',
    (skewMs) => {
      const { world } = watchedWorld();
      const [a] = world.cluster({});
      expect(() => world.join('b', { skewMs })).toThrow(/this node's clock is \d+ ms/);
      world.runFor(100);
      expect(Math.abs(a.mesh.clock.now() / 1000 - a.machine.wallMs())).toBeLessThan(2);
      expect(report(a).windowMs).toBe(0);
      expect(world.join('b').mesh.membership.isServing()).toBe(true);
    },
  );

  test('a timestamp beyond the maximum offset is not taken', () => {
    const world = new World();
    const [a, b] = world.cluster({}, {});
    const hello: Method<null, null> = { name: 'hello' };
    a.mesh.network.serve(hello, (_, call) => call.reply(null));
    b.mesh.clock.observe(b.mesh.clock.now() + 3.6e9);
    expect(() => world.finish(b, callNode(b.mesh.network, 1, hello, null, 100))).toThrow();
    world.runFor(500);
    expect(a.mesh.clock.now() / 1000 - a.machine.wallMs()).toBeLessThan(5);
  });
});

describe('under random faults', () => {
  const seeds = Array.from({ length: Number(process.env.CLOCK_SEEDS ?? 10) }, (_, index) => index);

  test.each(seeds)('the bound holds and waiting out passes all clocks, seed %i', (seed) => {
    const { world, watch } = watchedWorld(seed);
    const { random, links, etcd } = world;
    const addresses = [...'abcde'].slice(0, random.integer(3, 5));
    const launch = (address: string) => world.launch(address, { skewMs: random.integer(-80, 80) });
    const current = new Map(addresses.map((address) => [address, launch(address)]));
    Object.assign(links.faults, { jitterMs: random.pick([0.2, 5]), loss: random.pick([0, 0.002]) });
    Object.assign(etcd.faults, { lostReply: 0.01, lateRequest: 0.01, lostEvent: 0.3 });

    function* read(process: Process): Task<void> {
      const { clock, uncertainty, membership } = process.mesh;
      const issued = watch.newest;
      yield* uncertainty.waitOut();
      if (membership.isServing()) expect(clock.now()).toBeGreaterThanOrEqual(issued);
    }
    // Steps and drift lead back towards true time, so that the clocks keep within the offset.
    const back = ({ machine }: Process) => Math.sign(world.scheduler.wallMs() - machine.wallMs());
    const faults: Record<string, (process: Process) => unknown> = {
      read: (process) => process.machine.isPaused || world.spawn(process, read(process)),
      drift: (process) => process.machine.setDrift(maxClockDrift * back(process)),
      // A step back during a suspend would hide the suspend from both clocks.
      step: (process) =>
        process.machine.isPaused ||
        process.machine.stepWall(random.integer(5, 100) * back(process)),
      pause: ({ machine }) => machine.pause(random.pick([20, 300, 6000])),
      suspend: (process) => back(process) < 0 && process.machine.suspend(random.integer(5, 100)),
      cut: ({ address }) => links.cut(address, random.pick(addresses)),
      isolate: ({ address }) => etcd.isolated.add(address),
      heal: () => [links.heal(), etcd.isolated.clear()],
      crash: (process) => world.crash(process),
      leave: (process) => {
        process.error = new Error('it has left');
        world.spawn(process, process.mesh.leave());
      },
    };
    const weights = { read: 60, drift: 15, step: 8, pause: 2, suspend: 3, heal: 5 };
    for (let round = 0; round < 300; round++) {
      world.runFor(random.integer(1, 150));
      for (const [address, process] of current) {
        if (Math.abs(world.scheduler.wallMs() - process.machine.wallMs()) > 80)
          faults.drift(process);
        if (!(process.error || process.crashed) || !random.chance(0.2)) continue;
        world.crash(process);
        current.set(address, launch(address));
      }
      const fault = random.weighted({ ...weights, cut: 1, isolate: 1, crash: 0.5, leave: 1.5 });
      if (world.members.length > 0) faults[fault](random.pick(world.members));
    }
    expect(watch.narrow).toBeGreaterThan(1000);
  });
});
