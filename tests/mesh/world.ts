/** Members without ranges, in virtual time, on a simulated etcd and network. */
import type { Mesh } from '../../txn/cluster/mesh-api.ts';
import type { MeshSettings } from '../../txn/cluster/mesh-settings.ts';
import { joinMesh } from '../../txn/cluster/mesh.ts';
import { Fiber, type Task } from '../../txn/task.ts';
import { Machine, type MachineOptions } from '../simulation/machine.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';
import { SimulatedEtcd } from '../simulation/simulated-etcd.ts';
import { SimulatedLinks } from '../simulation/simulated-links.ts';

export interface NodeOptions extends MachineOptions {
  readonly settings?: Partial<MeshSettings>;
  readonly issued?: number;
  readonly clusterId?: string;
  /** Names the data directory. By default the address does. */
  readonly storeId?: string;
}

export interface Process {
  readonly address: string;
  readonly machine: Machine;
  readonly log: string[];
  /** Set once it has joined. */
  mesh: Mesh;
  /** Why it could not join, or stopped. */
  error?: Error;
  crashed?: boolean;
}

/** Reading a clock takes no time, so that clocks can be compared at one instant. */
class Calm extends Random {
  override chance(): boolean {
    return false;
  }
}

export class World {
  readonly random: Random;
  readonly scheduler: Scheduler;
  readonly etcd: SimulatedEtcd;
  readonly links: SimulatedLinks;
  readonly processes: Process[] = [];
  afterEachEvent = (): void => {};

  constructor(seed = 1, etcdOptions: { quotaBytes?: number } = {}) {
    this.random = new Random(seed);
    this.scheduler = new Scheduler(new Calm(seed + 1), Date.UTC(2030, 0));
    this.etcd = new SimulatedEtcd(this.scheduler, this.random, etcdOptions);
    this.links = new SimulatedLinks(this.scheduler, this.random);
  }

  get nowMs(): number {
    return this.scheduler.monotonicMs();
  }

  /** Those that have joined and neither crashed nor stopped. */
  get members(): Process[] {
    return this.processes.filter(({ mesh, error, crashed }) => mesh && !error && !crashed);
  }

  /** Starts a process, which joins as time passes. */
  launch(address: string, options: NodeOptions = {}): Process {
    const machine = new Machine(this.scheduler, options);
    const process = { address, machine, log: [] } as unknown as Process;
    const record = (message: string): void => void process.log.push(message);
    const joining = joinMesh({
      environment: machine,
      consensus: this.etcd.connect(machine, address),
      links: this.links.attach(machine, address),
      storeId: options.storeId ?? address,
      clusterId: options.clusterId,
      issued: options.issued ?? 0,
      settings: options.settings,
      sqlAddress: `${address}:5432`,
      detectorVersions: [1, 2],
      log: { info: record, warn: record },
      onFatal: (error) => {
        process.error = error;
        this.spawn(process, process.mesh.leave());
      },
    });
    this.spawn(process, joining, (mesh, error) => Object.assign(process, { mesh, error }));
    this.processes.push(process);
    return process;
  }

  /** Throws what kept it from joining. */
  join(address: string, options: NodeOptions = {}): Process {
    const process = this.launch(address, options);
    this.runUntil(() => process.mesh || process.error);
    if (process.error) throw process.error;
    return process;
  }

  /** Members a, b, c and so on, settled. */
  cluster(...nodes: NodeOptions[]): Process[] {
    const joined = nodes.map((options, index) => this.join('abcdefg'[index], options));
    this.runFor(200);
    return joined;
  }

  crash(process: Process): void {
    process.crashed = true;
    process.machine.crash();
    this.links.detach(process.address);
  }

  leave(process: Process): void {
    process.error = new Error('it has left');
    this.finish(process, process.mesh.leave());
  }

  /** Without `done`, an error in the task fails the test. */
  spawn<T>(process: Process, task: Task<T>, done?: (result?: T, error?: Error) => void): Fiber {
    let result: T | undefined;
    function* keepResult(): Task<void> {
      result = yield* task;
    }
    const fiber = new Fiber((resume) => process.machine.defer(resume));
    fiber.run(keepResult(), (error) => {
      if (done) done(result, error as Error | undefined);
      else if (error) throw error;
    });
    return fiber;
  }

  finish<T>(process: Process, task: Task<T>): T {
    let outcome: { result?: T; error?: Error } | undefined;
    this.spawn(process, task, (result, error) => (outcome = { result, error }));
    this.runUntil(() => outcome);
    if (outcome?.error) throw outcome.error;
    return outcome?.result as T;
  }

  /** Gives the virtual time that it took. */
  runUntil(condition: () => unknown, limitMs = 120_000): number {
    const startMs = this.nowMs;
    while (!condition()) {
      if (!this.scheduler.step() || this.nowMs - startMs > limitMs) {
        throw new Error(`never happened: ${condition}`);
      }
      this.afterEachEvent();
    }
    return this.nowMs - startMs;
  }

  runFor(durationMs: number): void {
    let over = false;
    this.scheduler.setTimer(durationMs, () => (over = true));
    this.runUntil(() => over, Infinity);
  }
}
