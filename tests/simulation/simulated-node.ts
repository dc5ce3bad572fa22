import { openClusterNode, type ClusterNode } from '../../txn/cluster/cluster-node.ts';
import { ConsensusError } from '../../txn/cluster/consensus.ts';
import { IncarnationEndedError, MembershipError } from '../../txn/cluster/mesh-errors.ts';
import { NetworkError } from '../../txn/cluster/network.ts';
import { UnavailableError } from '../../txn/errors.ts';
import { Fiber, type Task } from '../../txn/task.ts';
import type { Client } from './client.ts';
import { SimulatedBackingStore } from './disk.ts';
import { Machine, type MachineOptions } from './machine.ts';
import type { Random } from './random.ts';
import type { Scenario } from './scenario.ts';
import type { Scheduler } from './scheduler.ts';
import type { SimulatedEtcd } from './simulated-etcd.ts';
import type { SimulatedLinks } from './simulated-links.ts';

export interface World {
  readonly random: Random;
  readonly scenario: Scenario;
  readonly scheduler: Scheduler;
  readonly etcd: SimulatedEtcd;
  readonly links: SimulatedLinks;
  note(text: string): void;
  fail(error: unknown): void;
  onOpen(node: ClusterNode): void;
}

/** What the server answers by starting the node again. */
export function isOutage(error: unknown): boolean {
  const kinds = [
    IncarnationEndedError,
    ConsensusError,
    NetworkError,
    UnavailableError,
    MembershipError,
  ];
  return kinds.some((kind) => error instanceof kind);
}

/** A data directory, and the processes that run on it one after another. */
export class SimulatedNode {
  readonly name: string;
  readonly backing: SimulatedBackingStore;
  readonly clients = new Set<Client>();
  machine: Machine | undefined;
  /** Set while it serves clients. */
  open: ClusterNode | undefined;
  readonly #world: World;
  readonly #clocks: MachineOptions;

  constructor(world: World, name: string, clocks: MachineOptions) {
    this.name = name;
    this.backing = new SimulatedBackingStore(world.random, world.scenario.storeLatencyMs);
    this.#world = world;
    this.#clocks = clocks;
  }

  start(): void {
    if (this.machine) return;
    const machine = (this.machine = new Machine(this.#world.scheduler, this.#clocks));
    this.backing.powerOn(machine);
    this.run(this.#open(machine), (error) => error && this.#restart(machine, error));
  }

  crash(): void {
    this.machine?.crash();
    this.#world.links.detach(this.name);
    this.backing.losePower();
    this.machine = this.open = undefined;
    this.clients.clear();
  }

  /** `done` is not called if the process dies first. */
  run(task: Task<void>, done: (error?: unknown) => void): void {
    const { machine } = this;
    if (machine) machine.defer(() => new Fiber((resume) => machine.defer(resume)).run(task, done));
  }

  *#open(machine: Machine): Task<void> {
    const { name } = this;
    const world = this.#world;
    const note = (message: string): void => world.note(`${name}: ${message}`);
    this.open = yield* openClusterNode({
      environment: machine,
      backingStore: this.backing,
      consensus: world.etcd.connect(machine, name),
      links: world.links.attach(machine, name),
      log: { info: note, warn: note },
      onFatal: (error) => this.#restart(machine, error),
      sqlAddress: name,
      budgets: world.scenario.budgets,
    });
    world.onOpen(this.open);
  }

  /** It may come in the middle of the node's work, so the process dies just after. */
  #restart(machine: Machine, error: unknown): void {
    const world = this.#world;
    if (!isOutage(error)) return world.fail(error);
    world.note(`${this.name} restarts: ${error}`);
    machine.crash();
    world.scheduler.setTimer(0, () => {
      if (this.machine !== machine) return;
      this.crash();
      world.scheduler.setTimer(200, () => this.start());
    });
  }
}
