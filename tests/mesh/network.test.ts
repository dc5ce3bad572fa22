import { expect, test } from 'vitest';
import { callNode, NetworkError, type Call, type Method } from '../../txn/cluster/network.ts';
import { World, type Process } from './world.ts';

const double: Method<number, number> = { name: 'double' };
const note: Method<number> = { name: 'note' };

function pair(seed = 1) {
  const world = new World(seed);
  const [a, b] = world.cluster({}, {});
  const ask = (to = 2, timeoutMs = Infinity) =>
    world.finish(a, callNode(a.mesh.network, to, double, 21, timeoutMs));
  return { world, a, b, ask };
}

/** Leaves every call unanswered, and counts those that are abandoned. */
function stall({ mesh }: Process) {
  const stalled = { calls: [] as Call<number>[], abandoned: 0 };
  mesh.network.serve(double, (_, call) => {
    stalled.calls.push(call);
    call.onAbandoned = () => stalled.abandoned++;
  });
  return stalled;
}

const failure = (name: string) => expect.objectContaining({ failure: name });

test('a request is answered by a peer, or by the node itself', () => {
  const { a, b, ask } = pair();
  expect(ask).toThrow(failure('unsent'));
  b.mesh.network.serve(double, (value, call) => call.reply(2 * value + call.from.node));
  a.mesh.network.serve(double, (value, call) => call.reply(2 * value));
  expect([ask(2), ask(1)]).toEqual([43, 42]);
  expect(() => ask(9)).toThrow(failure('unsent'));
});

test('a message for a part of the node that has not started fails no request', () => {
  const { a, b, ask } = pair();
  b.mesh.network.serve(double, (value, call) => call.reply(2 * value));
  a.mesh.network.send(2, note, 1);
  expect(ask()).toBe(42);
});

test('a long wait lasts until it times out or is interrupted, which the server hears', () => {
  const { world, a, b, ask } = pair();
  const stalled = stall(b);
  expect(() => ask(2, 20_000)).toThrow(failure('timeout'));
  world.runUntil(() => stalled.abandoned === 1);

  const errors: unknown[] = [];
  const waiting = callNode(a.mesh.network, 2, double, 1, Infinity);
  const fiber = world.spawn(a, waiting, (_, error) => errors.push(error?.message));
  world.runFor(30_000);
  fiber.interrupt(new Error('cancelled'));
  world.runUntil(() => stalled.abandoned === 2);
  stalled.calls[1].reply(0);
  world.runFor(100);
  expect(errors).toEqual(['cancelled']);
});

test.each(['crash', 'pause', 'cut'])('a wait without a deadline ends after a %s', (fault) => {
  const { world, a, b, ask } = pair();
  stall(b);
  const broken: string[] = [];
  a.mesh.network.onBroken((node, direction) => broken.push(`${direction} ${node}`));
  world.scheduler.setTimer(10, () => {
    if (fault === 'crash') world.crash(b);
    else if (fault === 'pause') b.machine.pause(60_000);
    else world.links.cut('a', 'b');
  });
  const startMs = world.nowMs;
  expect(ask).toThrow(failure('broken'));
  expect(world.nowMs - startMs).toBeLessThan(5000);
  world.runFor(500);
  expect(new Set(broken)).toEqual(new Set(['to 2', 'from 2']));
});

test.each([1, 2, 3, 4, 5])('every gap is announced, and nothing comes twice, seed %i', (seed) => {
  const { world, a, b } = pair(seed);
  Object.assign(world.links.faults, { loss: 0.01, jitterMs: 30 });
  const ran = new Set<number>();
  const outcomes = new Map<number, unknown>();
  let last = 0;
  let announced = false;
  let gaps = 0;
  const arrive = (number: number): void => {
    expect(number).toBeGreaterThan(last);
    if (number > last + 1) expect(announced && ++gaps).toBeTruthy();
    [last, announced] = [number, false];
  };
  b.mesh.network.onBroken((_, direction) => (announced ||= direction === 'from'));
  b.mesh.network.receive(note, arrive);
  b.mesh.network.serve(double, (number, call) => {
    arrive(number);
    ran.add(number);
    call.reply(2 * number);
  });
  for (let number = 1; number <= 2000; number++) {
    if (number % 2) a.mesh.network.send(2, note, number);
    else a.mesh.network.request(2, double, number, Infinity, (got) => outcomes.set(number, got));
    world.runFor(world.random.delay(5));
  }
  world.runUntil(() => outcomes.size === 1000);
  expect(gaps).toBeGreaterThan(0);
  for (const [number, outcome] of outcomes) {
    if (!(outcome instanceof NetworkError)) expect(outcome).toBe(2 * number);
    else if (outcome.failure === 'unsent') expect(ran.has(number)).toBe(false);
  }
});

test('a node that has been declared dead is not listened to', () => {
  const { world, a, b } = pair();
  const notes: number[] = [];
  a.mesh.network.receive(note, (number) => notes.push(number));
  world.etcd.isolated.add('b');
  world.runUntil(() => a.mesh.membership.hasEnded(2, 1));
  for (const number of [1, 2, 3]) {
    b.mesh.network.send(1, note, number);
    world.runFor(200);
  }
  expect(notes).toEqual([]);
});

test('a link that was lost whole is announced to the receiver too', () => {
  const { world, a, b } = pair();
  const events: unknown[] = [];
  const lose = (): void => {
    let broken = false;
    const stop = a.mesh.network.onBroken((_, direction) => (broken ||= direction === 'to'));
    world.links.faults.loss = 1;
    a.mesh.network.send(2, note, 0);
    world.runUntil(() => broken);
    stop();
  };
  b.mesh.network.receive(note, (number) => events.push(number));
  lose();
  lose();
  world.links.faults.loss = 0;
  b.mesh.network.onBroken((_, direction) => direction === 'from' && events.push('broken'));
  a.mesh.network.send(2, note, 1);
  world.runUntil(() => events.includes(1));
  expect(events).toEqual(['broken', 1]);
});
