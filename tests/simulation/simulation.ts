/**
 * Runs the real `txn/` and `engine/` code through several lives, all from one seed. A life ends in a
 * power loss, a failed flush or a clean stop. The last one has to run to its end and tidy up.
 */
import { isDeepStrictEqual } from 'node:util';
import { keyAfter, type Span } from '../../engine/bytes.ts';
import type { Reader } from '../../txn/api.ts';
import { openKvNode, type KvNode } from '../../txn/kv-node.ts';
import type { LockTable } from '../../txn/locks/lock-table.ts';
import type { RangeContext } from '../../txn/range/context.ts';
import { packPrefixes } from '../../txn/range/packs.ts';
import { recordKey } from '../../txn/range/records.ts';
import { Later, type Transport } from '../../txn/requests.ts';
import { Fiber, type Task } from '../../txn/task.ts';
import { Signal, sleep } from '../../txn/waits.ts';
import { check } from './checker.ts';
import { Cancelled, Client, Disconnected } from './client.ts';
import { DiskFailure, SimulatedBackingStore, SimulatedLog } from './disk.ts';
import { Violation, type Entry, type Life } from './history.ts';
import { Random } from './random.ts';
import { drawScenario, type Scenario } from './scenario.ts';
import { Scheduler } from './scheduler.ts';
import { catalogKey, rowKey, rowSpan, spanNamedBy } from './workload.ts';

/** Tampers with a node as it starts. It may return a transport to use in place of the server. */
export type Plant = (server: Transport, context: RangeContext) => Transport | void;

/** A healthy life takes a few thousand. */
const eventsMax = 200_000;

export class Simulation {
  readonly scenario: Scenario;
  readonly lives: Life[] = [];
  /** How often each notable thing has happened, to show what a set of seeds reaches. */
  readonly reached: Record<string, number> = {};
  readonly #random: Random;
  readonly #plant: Plant | undefined;
  readonly #log: SimulatedLog;
  readonly #backing: SimulatedBackingStore;
  #scheduler!: Scheduler;
  #node: KvNode | undefined;
  #locks: LockTable | undefined;
  #clients: Client[] = [];
  #failure: unknown;
  #serial = 0;
  /** What the last of `lives` began with. */
  #initial: Entry[] = [];

  constructor(seed: number, plant?: Plant) {
    const random = (this.#random = new Random(seed));
    this.scenario = drawScenario(random);
    this.#plant = plant;
    this.#log = new SimulatedLog(random, this.scenario.logLatencyMs);
    this.#backing = new SimulatedBackingStore(random, this.scenario.storeLatencyMs);
  }

  /** Throws a `Violation`, or whatever the node threw. */
  run(): this {
    const random = this.#random;
    for (let life = 1; life < this.scenario.lives; life++) {
      // Now and then the power goes again during recovery.
      if (random.chance(0.3)) this.#live(this.#serve(false), random.integer(1, 30));
      this.#live(this.#serve(false), random.integer(20, random.pick([200, 1500])));
    }
    this.#live(this.#serve(true), Infinity);
    this.#live(this.#recover(), Infinity);
    return this;
  }

  #live(task: Task<unknown>, crashAfter: number): void {
    const random = this.#random;
    // A restart may find the wall clock set back.
    const scheduler = (this.#scheduler = new Scheduler(random, 1e12 + random.integer(0, 500)));
    const devices = [this.#log, this.#backing];
    for (const device of devices) device.powerOn(scheduler);
    const diskFails = random.chance(0.2);
    let running = true;
    this.#start(new Fiber((resume) => scheduler.defer(resume)), task, () => (running = false));
    for (let events = 0; !this.#failure; events++) {
      if (!running) break;
      if (events === crashAfter) {
        if (!diskFails) break;
        random.pick(devices).failing = true;
      }
      if (events > eventsMax || !scheduler.step()) this.#failure ??= this.#stuck();
      if (random.chance(this.scenario.upsetChance)) this.#upset();
    }
    this.#finishLife(running);
    for (const device of devices) device.losePower();
  }

  #finishLife(crashed: boolean): void {
    const failure = this.#failure;
    if (failure && !(failure instanceof DiskFailure)) {
      // An anomaly in the history is more likely the cause than the effect.
      this.#judge(undefined);
      throw failure;
    }
    this.#count(failure ? 'failed flushes' : crashed ? 'power losses' : 'clean stops');
    for (const component of ['detector', 'resolver'] as const) {
      const counters = this.#node?.coordinator.counters(component) ?? {};
      for (const [name, count] of Object.entries(counters)) this.#count(name, count);
    }
    this.#failure = this.#node = this.#locks = undefined;
    this.#clients = [];
  }

  #start(fiber: Fiber, task: Task<unknown>, done: () => void): void {
    fiber.run(task as Task<void>, (error) => {
      this.#failure ??= error;
      done();
    });
  }

  *#recover(): Task<KvNode> {
    const node = (this.#node = yield* openKvNode({
      environment: this.#scheduler,
      logDevice: this.#log,
      backingStore: this.#backing,
      budgets: this.scenario.budgets,
      onFatal: (error) => (this.#failure ??= error),
      connect: (server, context) => {
        this.#locks = context.locks;
        return this.#delaying(this.#plant?.(server, context) ?? server);
      },
    }));
    const recovered = yield* readEverything(node);
    this.#judge(recovered);
    this.#initial = recovered;
    this.lives.push({ events: [] });
    return node;
  }

  *#serve(tidy: boolean): Task<void> {
    const node = yield* this.#recover();
    const { events } = this.lives[this.lives.length - 1];
    const shared = {
      coordinator: node.coordinator,
      environment: this.#scheduler,
      random: this.#random,
      scenario: this.scenario,
      events,
      serial: () => ++this.#serial,
      newSessionId: () => ++this.#serial,
    };
    const finished = new Signal();
    const running = new Set<Client>();
    while (running.size < this.scenario.clients) running.add(new Client(shared));
    this.#clients = [...running];
    for (const client of this.#clients) {
      this.#start(
        client.fiber,
        client.run((done) => done < this.scenario.transactions),
        () => {
          running.delete(client);
          finished.notify();
        },
      );
    }
    while (running.size > 0) yield finished.wait;
    if (!tidy) return yield* node.close();
    yield* node.idle();
    const entries = yield* readEverything(node);
    // Each checkpoint collects only so much of the history.
    yield (wake) => node.store.checkpoint(wake);
    for (let rounds = this.#backing.keys('history').length; rounds > 0; rounds--) {
      yield (wake) => node.store.checkpoint(wake);
    }
    yield* node.close();
    this.#expectTidy(node, entries);
  }

  #judge(recovered: Entry[] | undefined): void {
    const life = this.lives.at(-1);
    if (!life) return;
    life.recovered = recovered;
    check(this.#initial, life);
    for (const event of life.events)
      this.#count(
        event.kind === 'error'
          ? event.name
          : event.kind === 'lockRow'
            ? `row ${event.outcome.kind}`
            : event.kind,
      );
  }

  #expectTidy(node: KvNode, entries: Entry[]): void {
    const backing = this.#backing;
    const live = new Set(entries.map(([key]) => key));
    const leftovers = {
      locks: node.coordinator.locks(),
      snapshots: [node.store.snapshots.oldest].filter(Number.isFinite),
      intents: backing.keys('intents'),
      records: backing.keys('records').filter((key) => key.startsWith(recordKey(''))),
      packs: backing.keys('records').filter((key) => Object.values(packPrefixes).includes(key[0])),
      history: backing.keys('history'),
      versions: backing.keys('versions').filter((key) => !live.has(key)),
    };
    for (const [kind, left] of Object.entries(leftovers)) {
      if (!isDeepStrictEqual(left, []))
        throw new Violation('leftovers', `${kind} ${JSON.stringify(left)}`);
    }
  }

  #stuck(): Violation {
    return new Violation(
      'progress',
      `stuck with ${JSON.stringify(this.#node?.coordinator.locks())}`,
    );
  }

  #upset(): void {
    const random = this.#random;
    const key = rowKey(random.integer(0, this.scenario.keyCount));
    const upsets = {
      cancel: () => random.pick(this.#clients)?.fiber.interrupt(new Cancelled()),
      disconnect: () => random.pick(this.#clients)?.fiber.interrupt(new Disconnected()),
      split: () => this.#node?.ranges.split(key),
      merge: () => this.#node?.ranges.merge(key),
      newEpoch: () => this.#locks?.detectLocally(random.pick([1, 2])),
      stepClock: () => (this.#scheduler.wallOffsetMs += random.integer(-1000, 1000)),
    };
    random.pick(Object.values(upsets))();
  }

  /** Turns some requests away for a while. An abort is the one request that nobody would repeat. */
  #delaying(transport: Transport): Transport {
    const random = this.#random;
    return {
      send: (range, kind, request) =>
        kind !== 'abortRecord' &&
        kind !== 'commitRecord' &&
        random.chance(this.scenario.delayChance)
          ? new Later(sleep(this.#scheduler, random.delay(0.3)))
          : transport.send(range, kind, request),
    };
  }

  #count(name: string, count = 1): void {
    this.reached[name] = (this.reached[name] ?? 0) + count;
  }
}

function* readEverything({ coordinator }: KvNode): Task<Entry[]> {
  const session = coordinator.openInternalSession();
  const snapshot = session.begin('repeatable read').snapshot();
  const catalog = yield* readSpan(snapshot, { start: catalogKey, end: keyAfter(catalogKey) });
  const rows = yield* readSpan(snapshot, rowSpan);
  const rebuilt = catalog.length > 0 ? yield* readSpan(snapshot, spanNamedBy(catalog[0][1])) : [];
  session.close();
  return [...catalog, ...rows, ...rebuilt];
}

export function* readSpan(reader: Reader, span: Span): Task<Entry[]> {
  const entries: Entry[] = [];
  for (let left: Span | undefined = span; left;) {
    const { keys, values, rest } = yield* reader.scan(left, 100, false);
    entries.push(...keys.map((key, index): Entry => [key, values[index]]));
    left = rest;
  }
  return entries;
}
