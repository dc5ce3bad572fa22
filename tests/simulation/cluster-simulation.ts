/**
 * Runs three to five real nodes on a simulated network and etcd, all from one seed. Transactions
 * come in bursts, and each burst is struck by changes and faults. Then all is healed, and the cluster
 * has to finish every transaction, tidy up and show data that explains all that the clients saw.
 */
import { keyAfter, prefixSpan, type Key, type Span } from '../../engine/bytes.ts';
import type { Timestamp } from '../../txn/api.ts';
import type { Cluster } from '../../txn/cluster/cluster-api.ts';
import type { ClusterNode } from '../../txn/cluster/cluster-node.ts';
import type { Task } from '../../txn/task.ts';
import { check } from './checker.ts';
import { Client } from './client.ts';
import type { ClusterPlant } from './cluster-plants.ts';
import { Violation, type Entry, type Event, type Life } from './history.ts';
import { changes, faults, Nemesis, type Upset } from './nemesis.ts';
import { Random } from './random.ts';
import { drawScenario, type Scenario } from './scenario.ts';
import { Scheduler } from './scheduler.ts';
import { settle } from './settle.ts';
import { SimulatedEtcd } from './simulated-etcd.ts';
import { SimulatedLinks } from './simulated-links.ts';
import type { SimulatedNode, World } from './simulated-node.ts';
import { readSpan } from './simulation.ts';
import { catalogKey, rowKey, rowSpan, spanNamedBy } from './workload.ts';

/** One lies below the rows and one above, so that a marker often shares a node with the rest. */
const markerPrefixes = ['m', 'z'];
const recoveryMs = 30_000;
const outageErrors = new Set(['UnavailableError', 'CommitUnknownError']);

export class ClusterSimulation implements World {
  readonly random: Random;
  readonly scenario: Scenario;
  readonly scheduler: Scheduler;
  readonly etcd: SimulatedEtcd;
  readonly links: SimulatedLinks;
  readonly onOpen: (node: ClusterNode) => void;
  readonly lives: [Life] = [{ events: [] }];
  /** What the nodes logged and what was done to them, each with the history's time. */
  readonly notes: string[] = [];
  readonly reached: Record<string, number> = {};
  readonly #events = this.lives[0].events;
  readonly #nemesis = new Nemesis(this);
  /** Without faults, nobody may be aborted on the cluster's account. */
  readonly #faults: Upset[];
  readonly #markerStamps = new Map<Key, Timestamp>();
  #failure: unknown;
  #serial = 0;

  constructor(seed: number, planted?: Pick<ClusterPlant, 'plant' | 'faults'>) {
    const random = (this.random = new Random(seed));
    this.scenario = drawScenario(random);
    this.scheduler = new Scheduler(random, 1e12);
    this.etcd = new SimulatedEtcd(this.scheduler, random);
    this.links = new SimulatedLinks(this.scheduler, random);
    this.onOpen = (node) => {
      this.#watchMarkers(node);
      planted?.plant(node);
    };
    const drawn = random.chance(0.25) ? [] : faults.filter(() => random.chance(0.4));
    this.#faults = planted?.faults ?? drawn;
  }

  run(): this {
    const { random } = this;
    this.#form();
    for (let bursts = random.integer(4, 8); bursts > 0; bursts--) {
      this.#burst();
      for (let strikes = random.integer(1, 4); strikes > 0; strikes--) {
        this.#pass(random.delay(10));
        const isFault = this.#faults.length > 0 && random.chance(0.3);
        const upset = random.pick(isFault ? this.#faults : changes);
        this.#nemesis.strike(upset, () => this.#count(upset));
      }
      this.#pass(random.pick(this.#faults.length > 0 ? [30, 200, 1500, 5000] : [30, 200]));
      if (random.chance(0.5)) this.#nemesis.heal();
    }
    this.#nemesis.heal();
    this.#awaitCalm();
    this.#burst();
    this.#awaitCalm();
    this.#judge(this.#audit());
    this.#expectTidy();
    return this;
  }

  readonly note = (text: string): void => {
    this.notes.push(
      `${this.#events.length} at ${Math.round(this.scheduler.wallMs() - 1e12)} ms: ${text}`,
    );
  };

  fail(error: unknown): void {
    this.#failure ??= error;
  }

  get #open(): ClusterNode[] {
    return this.#nemesis.nodes.flatMap(({ open }) => open ?? []);
  }

  /** Three replicas of a few ranges, with their leases spread. */
  #form(): void {
    const { random } = this;
    const nemesis = this.#nemesis;
    for (let count = random.integer(3, 4); count > 0; count--) {
      nemesis.addNode();
      this.#until('a node to join', () => this.#open.length === nemesis.nodes.length);
    }
    const keys = [1, 2, 3].map(() => rowKey(random.integer(1, this.scenario.keyCount)));
    this.#complete(nemesis.nodes[0], function* ({ coordinator }) {
      const { ranges } = coordinator.cluster as Cluster;
      for (const node of [2, 3]) yield* ranges.addReplica(keys[0], node);
      for (const key of keys) yield* ranges.split(key);
      for (const key of keys) yield* ranges.moveLease(key, random.integer(1, 3));
    });
  }

  #burst(): void {
    const { random, scenario } = this;
    for (const node of this.#nemesis.nodes) {
      const { machine, open, clients } = node;
      if (!machine || !open || machine.isPaused || clients.size > 1) continue;
      for (let count = random.integer(1, 2); count > 0; count--) {
        const client = new Client({
          coordinator: open.coordinator,
          environment: machine,
          random,
          scenario,
          events: this.#events,
          serial: () => ++this.#serial,
          newSessionId: () => this.#newSessionId(open),
          newMarker: () => random.pick(markerPrefixes) + ++this.#serial,
          onRead: () => this.#checkBound(open),
        });
        clients.add(client);
        client.fiber.run(
          client.run((done) => done < 3),
          (error) => {
            clients.delete(client);
            if (error && node.open === open) this.fail(error);
          },
        );
      }
    }
  }

  #newSessionId(node: ClusterNode): number {
    return ++this.#serial * 1024 + clusterOf(node).mesh.membership.self.id;
  }

  #checkBound(reader: ClusterNode): void {
    const serving = this.#open
      .map((node) => clusterOf(node).mesh)
      .filter(({ membership }) => membership.isServing());
    const { mesh } = clusterOf(reader);
    if (!serving.includes(mesh)) return;
    const highest = Math.max(...serving.map(({ clock }) => clock.now()));
    const limit = mesh.uncertainty.limit();
    if (highest > limit) this.fail(new Violation('clock bound', `${highest} is above ${limit}`));
  }

  /** Calm has to last, since a node that was paused may yet find that it has expired. */
  #awaitCalm(): void {
    const isCalm = (): boolean =>
      this.#nemesis.nodes.every(
        ({ open, machine, clients }) =>
          open &&
          !machine?.isPaused &&
          clients.size === 0 &&
          clusterOf(open).mesh.membership.isServing(),
      );
    do {
      this.#until('every node to serve and every client to finish', isCalm);
      this.#pass(600);
    } while (!isCalm());
  }

  /** Reads everything as one more client, and returns the markers with their timestamps. */
  #audit(): Map<Key, Timestamp> {
    const events = this.#events;
    const markers: Key[] = [];
    const newSessionId = (node: ClusterNode): number => this.#newSessionId(node);
    this.#complete(this.random.pick(this.#nemesis.nodes), function* (node) {
      const session = newSessionId(node);
      const connection = node.coordinator.openSession(session);
      const view = connection.begin('repeatable read').snapshot();
      events.push({ session, kind: 'begin', isolation: 'repeatable read' });
      const snapshot = events.push({ session, kind: 'snapshot', fresh: false }) - 1;
      function* read(span: Span): Task<Entry[]> {
        const entries = yield* readSpan(view, span);
        events.push({ session, kind: 'read', snapshot, timestamp: view.timestamp, span, entries });
        return entries;
      }
      yield* read(rowSpan);
      const catalog = yield* read({ start: catalogKey, end: keyAfter(catalogKey) });
      for (const [, name] of catalog) yield* read(spanNamedBy(name));
      for (const prefix of markerPrefixes) {
        markers.push(...(yield* readSpan(view, prefixSpan(prefix))).map(([key]) => key));
      }
      events.push({ session, kind: 'reveal' });
      connection.close();
    });
    const stamps = this.#markerStamps;
    this.#until('the markers to be resolved', () => markers.every((key) => stamps.has(key)));
    return new Map(markers.map((key) => [key, stamps.get(key) as Timestamp]));
  }

  /** A copy of a range has no timestamps, so they are noted as the markers are first stored. */
  #watchMarkers({ store }: ClusterNode): void {
    const apply = store.apply.bind(store);
    store.apply = (mutations, position) => {
      for (const mutation of mutations) {
        if (mutation.space !== 'versions' || !markerPrefixes.includes(mutation.key[0])) continue;
        if (mutation.timestamp > 0) this.#markerStamps.set(mutation.key, mutation.timestamp);
      }
      apply(mutations, position);
    };
  }

  #judge(markers: Map<Key, Timestamp>): void {
    const healthy = this.#faults.length === 0;
    const events = settle(this.#events, markers).map((event, time): Event => {
      this.#count(event.kind === 'error' ? event.name : event.kind);
      if (event.kind !== 'error') return event;
      if (healthy && outageErrors.has(event.name)) {
        throw new Violation('needless abort', `at ${time}, ${event.name} in a healthy cluster`);
      }
      return healthy ? event : { session: event.session, kind: 'void' };
    });
    this.#count('commits that nobody heard of', events.length - this.#events.length);
    check([], { events });
  }

  #expectTidy(): void {
    const leftovers = (): string[] =>
      this.#nemesis.nodes.flatMap(({ name, open }) => {
        const left = (open?.coordinator.locks() ?? []).map((lock) => JSON.stringify(lock));
        open?.store.scanPlain('intents', { start: '', end: '\xff' }, false, (key, value) => {
          if (value !== undefined) left.push(`intent on ${key}`);
          return true;
        });
        return left.map((what) => `${name}: ${what}`);
      });
    for (let waitedMs = 0; leftovers().length > 0; waitedMs += 250) {
      if (waitedMs > recoveryMs) throw new Violation('leftovers', leftovers().join(', '));
      this.#pass(250);
    }
  }

  #complete(node: SimulatedNode, task: (open: ClusterNode) => Task<void>): void {
    let done = false;
    node.run(task(node.open as ClusterNode), (error) => (error ? this.fail(error) : (done = true)));
    this.#until(`a task on ${node.name}`, () => done);
  }

  #pass(durationMs: number): void {
    let over = false;
    this.scheduler.setTimer(durationMs, () => (over = true));
    this.#until('time to pass', () => over);
  }

  #until(what: string, condition: () => unknown): void {
    const cancel = this.scheduler.setTimer(recoveryMs, () => {
      const locks = JSON.stringify(this.#open.map(({ coordinator }) => coordinator.locks()));
      this.fail(new Violation('progress', `waited in vain for ${what}, with locks ${locks}`));
    });
    while (!this.#failure && !condition()) this.scheduler.step();
    cancel();
    if (this.#failure) throw this.#failure;
  }

  #count(name: string, count = 1): void {
    this.reached[name] = (this.reached[name] ?? 0) + count;
  }
}

function clusterOf({ coordinator }: ClusterNode): Cluster {
  return coordinator.cluster as Cluster;
}
