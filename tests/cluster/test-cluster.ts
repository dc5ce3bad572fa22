/** Real cluster nodes on a simulated etcd, network and disks, driven one event at a time. */
import { openClusterNode } from '../../txn/cluster/cluster-node.ts';
import { Fiber } from '../../txn/task.ts';
import { SimulatedBackingStore } from '../simulation/disk.ts';
import { Machine } from '../simulation/machine.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';
import { SimulatedEtcd } from '../simulation/simulated-etcd.ts';
import { SimulatedLinks } from '../simulation/simulated-links.ts';
import { readAll, table } from '../txn/test-node.ts';

/** A data directory and the process that runs on it. */
class Member {
  failures = [];
  #sessions = 0;

  constructor(cluster, name, clocks, backingStore) {
    Object.assign(this, { cluster, name, clocks });
    this.backingStore = backingStore ?? new SimulatedBackingStore(cluster.random, 0.5);
  }

  open() {
    const { cluster, name, backingStore } = this;
    const environment = (this.machine = new Machine(cluster.scheduler, this.clocks));
    backingStore.powerOn(environment);
    this.node = this.run(
      openClusterNode({
        environment,
        backingStore,
        consensus: cluster.etcd.connect(environment, name),
        links: cluster.links.attach(environment, name),
        log: { info() {}, warn() {} },
        onFatal: (error) => this.failures.push(error),
        sqlAddress: name,
        ...cluster.options,
      }),
    );
    this.context = this.node.context;
    this.id = this.context.self.holder;
    this.admin = this.node.coordinator.cluster.ranges;
    return this;
  }

  crash() {
    this.machine.crash();
    this.cluster.links.detach(this.name);
    this.backingStore.losePower();
  }

  start(task) {
    const { machine } = this;
    const fiber = new Fiber((resume) => machine.defer(resume));
    const state = { done: false, value: undefined, error: undefined, fiber };
    function* keepValue() {
      state.value = yield* task;
    }
    fiber.run(keepValue(), (error) => Object.assign(state, { done: true, error }));
    return state;
  }

  run(task) {
    return this.cluster.finish(this.start(task));
  }

  begin(isolation = 'read committed') {
    return this.node.coordinator.openSession(++this.#sessions * 1024 + this.id).begin(isolation);
  }

  *committing(transaction) {
    yield* transaction.commit();
    const durability = transaction.session.durability();
    if (durability) yield durability;
  }

  commit(transaction) {
    this.run(this.committing(transaction));
  }

  fill(names, value) {
    const transaction = this.begin();
    for (const name of names) transaction.put(name, value);
    this.commit(transaction);
  }

  contents(span = table) {
    const transaction = this.begin();
    const entries = this.run(readAll(transaction.snapshot(), span, 100));
    transaction.session.close();
    return Object.fromEntries(entries);
  }
}

export class TestCluster {
  members = [];

  constructor({ seed = 1, ...options } = {}) {
    this.options = options;
    this.random = new Random(seed);
    this.scheduler = new Scheduler(this.random, 1_700_000_000_000);
    this.etcd = new SimulatedEtcd(this.scheduler, this.random, { quotaBytes: options.quotaBytes });
    this.links = new SimulatedLinks(this.scheduler, this.random);
  }

  add(clocks = {}, backingStore = undefined) {
    const member = new Member(this, `node ${this.members.length + 1}`, clocks, backingStore);
    this.members.push(member);
    return member.open();
  }

  /** Three nodes that all hold everything. The nth has the lease from the nth of `starts` on. */
  spread(starts, clocks = []) {
    const members = [0, 1, 2].map((index) => this.add(clocks[index]));
    const [first] = members;
    for (const { id } of members) first.run(first.admin.addReplica('', id));
    for (const start of starts) first.run(first.admin.split(start));
    starts.forEach((start, index) => first.run(first.admin.moveLease(start, members[index].id)));
    this.pass(300);
    return members;
  }

  stepUntil(condition, limitMs = 60_000) {
    let expired = false;
    const cancel = this.scheduler.setTimer(limitMs, () => (expired = true));
    while (!condition()) {
      if (expired) throw new Error('the cluster is stuck');
      this.scheduler.step();
    }
    cancel();
  }

  pass(durationMs) {
    let passed = false;
    this.scheduler.setTimer(durationMs, () => (passed = true));
    this.stepUntil(() => passed, durationMs + 1);
  }

  finish(state) {
    this.stepUntil(() => state.done);
    if (state.error) throw state.error;
    return state.value;
  }
}
