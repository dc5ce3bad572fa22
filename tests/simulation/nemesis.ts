import { RangeChangeError, type Cluster } from '../../txn/cluster/cluster-api.ts';
import { moveLeaseTo } from '../../txn/cluster/range-moves.ts';
import type { Task } from '../../txn/task.ts';
import { Cancelled, Disconnected } from './client.ts';
import { isOutage, SimulatedNode, type World } from './simulated-node.ts';
import { rowKey } from './workload.ts';

const nodesMax = 5;

/** None of these may cost anybody a transaction, other than the one that is cancelled. */
export const changes = [
  'split',
  'merge',
  'moveLease',
  'addReplica',
  'removeReplica',
  'join',
  'detector',
  'cancel',
  'stepClock',
] as const;
export const faults = [
  'crash',
  'restart',
  'pause',
  'suspend',
  'cut',
  'isolate',
  'loseMessages',
  'loseEtcd',
  'upsetEtcd',
] as const;
export type Upset = (typeof changes)[number] | (typeof faults)[number];

/** Changes the cluster, and breaks it. */
export class Nemesis {
  readonly nodes: SimulatedNode[] = [];
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** Its clocks stay within the default limits for as long as a run lasts. */
  addNode(): void {
    const { random } = this.#world;
    const skewMs = random.pick([0, 2, 40]) * (2 * random.next() - 1);
    const drift = random.pick([0, 0.001]) * (2 * random.next() - 1);
    const node = new SimulatedNode(this.#world, `n${this.nodes.length + 1}`, { skewMs, drift });
    this.nodes.push(node);
    node.start();
  }

  /** `made` is not called for a change that the cluster refuses. */
  strike(upset: Upset, made: () => void): void {
    const { random, links, etcd, note } = this.#world;
    const [node, other] = [random.pick(this.nodes), random.pick(this.nodes)];
    const key = random.pick(['c', 's', 'z', ...Array.from({ length: 9 }, () => this.#rowKey())]);
    const target = other.open?.coordinator.cluster?.mesh.membership.self.id ?? 1;
    const durationMs = random.pick([20, 1000, 6000]);
    let isSteered = false;
    const steer = (change: (cluster: Cluster) => Task<void>): void => {
      isSteered = true;
      this.#steer(node, change, made);
    };
    const upsets: Record<Upset, () => unknown> = {
      split: () => steer(({ ranges }) => ranges.split(key)),
      merge: () => steer(({ ranges }) => ranges.merge(key)),
      moveLease: () => steer((cluster) => moveLeaseTo(cluster, key, target)),
      addReplica: () => steer(({ ranges }) => ranges.addReplica(key, target)),
      removeReplica: () => steer(({ ranges }) => ranges.removeReplica(key, target)),
      detector: () => steer(({ locks }) => locks.chooseDetectorVersion(random.pick([1, 2]))),
      join: () => this.nodes.length < nodesMax && this.addNode(),
      cancel: () =>
        random
          .pick([...node.clients])
          ?.fiber.interrupt(random.pick([new Cancelled(), new Disconnected()])),
      stepClock: () =>
        node.machine?.isPaused === false && node.machine.stepWall(random.integer(-40, 40)),
      crash: () => node.crash(),
      restart: () => [node.crash(), node.start()],
      pause: () => node.machine?.pause(durationMs),
      suspend: () => node.machine?.suspend(durationMs),
      cut: () => node !== other && links.cut(node.name, other.name),
      isolate: () => {
        for (const peer of this.nodes) if (peer !== node) links.cut(node.name, peer.name);
        if (random.chance(0.7)) etcd.isolated.add(node.name);
      },
      loseMessages: () => (links.faults.loss = 0.01),
      loseEtcd: () => (random.chance(0.5) ? (etcd.down = true) : etcd.isolated.add(node.name)),
      upsetEtcd: () => Object.assign(etcd.faults, etcdFaults(0.02)),
    };
    note(`${upset} ${node.name} (other ${other.name}, key ${key}, ${durationMs} ms)`);
    upsets[upset]();
    if (!isSteered) made();
  }

  #steer(node: SimulatedNode, change: (cluster: Cluster) => Task<void>, made: () => void): void {
    const cluster = node.open?.coordinator.cluster;
    if (!cluster) return;
    node.run(change(cluster), (error) => {
      if (error && !(error instanceof RangeChangeError || isOutage(error))) this.#world.fail(error);
      if (error) this.#world.note(`${node.name} could not steer: ${error}`);
      else made();
    });
  }

  heal(): void {
    const { links, etcd, note } = this.#world;
    note('heal');
    links.heal();
    links.faults.loss = 0;
    etcd.down = false;
    etcd.isolated.clear();
    Object.assign(etcd.faults, etcdFaults(0));
    for (const node of this.nodes) node.start();
  }

  #rowKey(): string {
    const { random, scenario } = this.#world;
    return rowKey(random.integer(0, scenario.keyCount));
  }
}

function etcdFaults(chance: number): object {
  return { lostRequest: chance, lateRequest: chance, lostReply: chance, lostEvent: 10 * chance };
}
