/** Nodes that run the real membership, network and cluster locks, on a simulated world. */
import { ClusterLocks } from '../../txn/cluster/cluster-locks.ts';
import { joinMesh } from '../../txn/cluster/mesh.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import { LockOwner } from '../../txn/locks/lock-table.ts';
import { Fiber } from '../../txn/task.ts';
import { Machine } from '../simulation/machine.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';
import { SimulatedEtcd } from '../simulation/simulated-etcd.ts';
import { SimulatedLinks } from '../simulation/simulated-links.ts';

const log = { info() {}, warn() {} };

export class LockNodes {
  random;
  world;
  links;
  /** By name, from `n1`. */
  nodes = new Map();
  #etcd;
  #lastSessionId = 0;

  constructor(seed = 1, count = 3) {
    this.random = new Random(seed);
    this.world = new Scheduler(this.random, 1e12);
    this.links = new SimulatedLinks(this.world, this.random);
    this.#etcd = new SimulatedEtcd(this.world, this.random);
    for (let id = 1; id <= count; id++) this.start(`n${id}`);
    this.run(300);
  }

  /** Returns once the node has joined. */
  start(name, detectorVersions = [1, 2]) {
    const environment = new Machine(this.world);
    const consensus = this.#etcd.connect(environment, name);
    const links = this.links.attach(environment, name);
    const identity = { storeId: name, sqlAddress: name, clusterId: undefined, issued: 0 };
    const options = { environment, consensus, log };
    const joining = this.spawn(
      environment,
      joinMesh({ ...options, ...identity, links, detectorVersions, onFatal: fail }),
    );
    this.until(() => joining.state !== 'waiting');
    if (joining.error) throw joining.error;
    const mesh = joining.value;
    const node = { name, environment, mesh, locks: new ClusterLocks({ ...options, mesh }) };
    this.nodes.set(name, node);
    return node;
  }

  crash(name) {
    this.nodes.get(name).environment.crash();
    this.links.detach(name);
    this.nodes.delete(name);
  }

  /** `state` becomes `done` or the name of the error. */
  spawn(environment, task) {
    const fiber = new Fiber((resume) => environment.defer(resume));
    const call = { state: 'waiting', value: undefined, error: undefined, fiber };
    const keepValue = function* () {
      call.value = yield* task;
    };
    fiber.run(keepValue(), (error) => {
      call.error = error;
      call.state = error ? error.constructor.name : 'done';
    });
    return call;
  }

  session(nodeName) {
    const node = this.nodes.get(nodeName);
    const { named } = node.locks;
    const owner = new LockOwner(++this.#lastSessionId);
    const acquire = (name, mode, options = {}) => {
      const target = { space: 'table', name };
      const defaults = { scope: 'transaction', wait: true, timeoutMs: 0 };
      return named.acquire(owner, { target, mode, ...defaults, ...options });
    };
    return {
      node,
      owner,
      acquire,
      /** Lets all settle that can within a few round trips. */
      lock: (name, mode, options?) => {
        const call = this.spawn(node.environment, acquire(name, LockMode[mode], options));
        this.run(20);
        return call;
      },
      commit: () => named.releaseTransaction(owner),
    };
  }

  run(durationMs) {
    let over = false;
    this.world.setTimer(durationMs, () => (over = true));
    this.until(() => over, Infinity);
  }

  until(condition, limitMs = 15_000) {
    let late = false;
    const cancel = this.world.setTimer(limitMs, () => (late = true));
    while (!condition()) {
      if (late) throw new Error(`still waiting, with ${JSON.stringify(this.allLocks())}`);
      this.world.step();
    }
    cancel();
  }

  allLocks() {
    return [...this.nodes.values()].flatMap(({ name, locks }) =>
      locks.table.list().map((lock) => ({ node: name, ...lock })),
    );
  }

  counter(name) {
    return [...this.nodes.values()].map(({ locks }) => locks.counters()[name]);
  }
}

function fail(error) {
  throw error;
}
