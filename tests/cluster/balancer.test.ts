/** The balancer's policy, with each node's balancer running against one model of the ranges. */
import { expect, test } from 'vitest';
import { Balancer } from '../../txn/cluster/balancer.ts';
import { RangeChangeError } from '../../txn/cluster/cluster-api.ts';
import { evacuate } from '../../txn/cluster/range-moves.ts';
import { Fiber } from '../../txn/task.ts';
import { sleep } from '../../txn/waits.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';

const settings = { rangeBytesMax: 100, rangeBytesMin: 10, mergeDelayMs: 300_000 };
const keyOf = (n) => String(n).padStart(5, '0');

/** Holds `RangeAdmin`'s rules, delays each change and refuses some. Every key weighs one byte. */
class Model {
  list = [
    {
      id: 1,
      generation: 1,
      span: { start: '', end: '~' },
      holder: 1,
      incarnation: 1,
      replicas: [1],
    },
  ];
  members = [];
  keys = [];
  logPressure = 0;
  changes = 0;
  balancers = new Map();
  #written = [];
  #lastId = 1;

  constructor(seed) {
    this.random = new Random(seed);
    this.world = new Scheduler(this.random, 0);
  }

  join() {
    const self = { id: this.members.length + 1, incarnation: 1, state: 'live', draining: false };
    this.members.push(self);
    const log = { info() {} };
    const balancer = new Balancer({
      environment: this.world,
      cluster: this.cluster(self),
      log,
      settings,
    });
    this.balancers.set(self.id, balancer);
    balancer.start();
  }

  kill(id) {
    this.members[id - 1].state = 'dead';
    for (const range of this.list) {
      if (range.holder === id)
        this.#edit(range, { holder: range.replicas.find((node) => this.isLive(node)) });
    }
  }

  fill(count) {
    this.keys = Array.from({ length: count }, (_, n) => keyOf(n));
    this.#written.push(...this.keys);
  }

  isLive = (id) => this.members[id - 1].state === 'live';
  keysIn = ({ start, end }, keys = this.keys) => keys.filter((key) => key >= start && key < end);
  leases = (id) => this.list.filter(({ holder }) => holder === id).length;
  replicas = (id) => this.list.filter(({ replicas }) => replicas.includes(id)).length;

  advance(seconds) {
    let over = false;
    this.world.setTimer(seconds * 1000, () => (over = true));
    while (this.world.step()) if (over) return;
  }

  finish(task) {
    const outcome = [];
    new Fiber((resume) => this.world.defer(resume)).run(task, (error) => outcome.push(error));
    while (outcome.length === 0) this.world.step();
    if (outcome[0]) throw outcome[0];
  }

  cluster(self) {
    const { members } = this;
    const pressure = () => this.logPressure;
    const measure = (span) => this.keysIn(span);
    const membership = {
      self,
      members: () => this.members,
      isServing: () => self.state === 'live',
      onChange: () => () => {},
      *drain(id) {
        members[id - 1].draining = true;
      },
    };
    const ranges = {
      list: () => [...this.list],
      *refresh() {},
      *turnAwayLeases() {},
      *requireHistory() {},
      get logPressure() {
        return pressure();
      },
      bytesWritten: ({ span }) => this.keysIn(span, this.#written).length,
      *measure(span) {
        const keys = measure(span);
        return { bytes: keys.length, middle: keys[keys.length >> 1] };
      },
      split: this.#change(({ span }, key) => key !== span.start && this.#split(key)),
      merge: this.#change((range) => this.#merge(range)),
      addReplica: this.#change((range, _, node) => {
        refuseUnless(this.isLive(node));
        this.#edit(range, { replicas: [...new Set([...range.replicas, node])].toSorted() });
      }),
      removeReplica: this.#change((range, _, node) => {
        refuseUnless(range.holder !== node);
        this.#edit(range, { replicas: range.replicas.filter((each) => each !== node) });
      }),
      moveLease: this.#change((range, _, node) => {
        refuseUnless(range.replicas.includes(node) && this.isLive(node));
        refuseUnless(this.random.chance(0.8));
        this.#edit(range, { holder: node });
      }),
    };
    return { mesh: { membership }, ranges };
  }

  #change(apply) {
    return (key, node) => this.#delayed(() => apply(this.#at(key), key, node));
  }

  *#delayed(change) {
    yield sleep(this.world, this.random.delay(30));
    change();
    this.changes++;
  }

  #at(key) {
    return this.list.findLast(({ span }) => span.start <= key);
  }

  #edit(range, fields) {
    this.list[this.list.indexOf(range)] = { ...range, ...fields };
  }

  #split(key) {
    const range = this.#at(key);
    const { start, end } = range.span;
    const both = { ...range, generation: range.generation + 1 };
    const right = { ...both, id: ++this.#lastId, span: { start: key, end } };
    this.list.splice(this.list.indexOf(range), 1, { ...both, span: { start, end: key } }, right);
  }

  #merge(left) {
    const at = this.list.indexOf(left);
    const right = this.list[at + 1];
    refuseUnless(left.holder === right?.holder && `${left.replicas}` === `${right.replicas}`);
    const span = { start: left.span.start, end: right.span.end };
    this.list.splice(at, 2, { ...left, generation: left.generation + 1, span });
  }
}

function refuseUnless(allowed) {
  if (!allowed) throw new RangeChangeError('refused');
}

function loaded(seed, nodes) {
  const model = new Model(seed);
  for (let i = 0; i < nodes; i++) model.join();
  model.advance(2);
  model.fill(1200);
  model.advance(240);
  return model;
}

function expectBalanced(model) {
  const live = model.members.map(({ id }) => id).filter(model.isLive);
  const spread = (count) => Math.max(...live.map(count)) - Math.min(...live.map(count));
  for (const { span, replicas } of model.list) {
    expect(model.keysIn(span).length).toBeLessThanOrEqual(settings.rangeBytesMax);
    expect(replicas.filter(model.isLive)).toEqual(replicas);
    expect(replicas).toHaveLength(Math.min(3, live.length));
  }
  expect(spread(model.leases)).toBeLessThanOrEqual(2);
  expect(spread(model.replicas)).toBeLessThanOrEqual(2);
  const { changes } = model;
  model.advance(400);
  expect(model.changes).toBe(changes);
}

test.each([1, 2, 3])('ranges split, spread, heal and merge, then stand still (seed %i)', (seed) => {
  const model = loaded(seed, 3);
  expect(model.list).toHaveLength(16);
  expectBalanced(model);
  model.join();
  model.join();
  model.advance(300);
  expectBalanced(model);
  model.kill(2);
  model.advance(300);
  expectBalanced(model);
  model.keys = model.keys.slice(0, 150);
  model.advance(900);
  expect(model.list).toHaveLength(2);
});

test('a dead node keeps its replicas for a while, unless the log is filling up', () => {
  const model = loaded(1, 4);
  const before = model.replicas(4);
  model.kill(4);
  model.advance(50);
  expect(model.replicas(4)).toBe(before);
  model.logPressure = 0.3;
  model.advance(5);
  expect(model.replicas(4)).toBe(0);
  expect(model.list.every(({ replicas }) => replicas.length === 3)).toBe(true);
});

test('a split and a lease move made by hand are not undone at once', () => {
  const model = new Model(1);
  model.join();
  model.join();
  model.advance(5);
  const { ranges } = model.cluster(model.members[0]);
  model.finish(ranges.split('a'));
  model.advance(100);
  const [first, second] = model.list;
  expect(first.holder).not.toBe(second.holder);
  model.list[0] = { ...first, holder: second.holder };
  model.advance(5);
  expect(model.list[0].holder).toBe(second.holder);
  model.advance(100);
  expect(model.list).toHaveLength(2);
  model.advance(200);
  expect(model.list).toHaveLength(1);
});

test('a node hands over its leases before it stops, and everything before it is removed', () => {
  const model = loaded(1, 4);
  const replicas = model.replicas(1);
  model.finish(model.balancers.get(1).handOver());
  expect([model.leases(1), model.replicas(1)]).toEqual([0, replicas]);
  model.finish(evacuate(model.cluster(model.members[1]), 1));
  model.members[0].state = 'removed';
  expect(model.list.every((range) => range.replicas.length >= 3)).toBe(true);
  model.advance(300);
  expectBalanced(model);
});
