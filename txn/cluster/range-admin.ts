import type { Key, Span } from '../../engine/bytes.ts';
import { latestTimestamp } from '../clock.ts';
import { RangeDirectory } from '../range-directory.ts';
import { sameSite } from '../requests.ts';
import type { Task } from '../task.ts';
import { nextTurn } from '../waits.ts';
import {
  type Measurement,
  RangeChangeError,
  type ClusterRange,
  type RangeAdmin,
} from './cluster-api.ts';
import { keySpan, readSpan } from './consensus.ts';
import type { ClusterContext } from './context.ts';
import { callNode, type Method, type NodeId } from './network.ts';
import type { Copier } from './replication/copier.ts';
import { directoryKey } from './replication/directory.ts';
import type { LeaseGate } from './serving/lease-gate.ts';
import type { Leases } from './serving/leases.ts';

/** A change that only one node can make. It replies with why it could not, if so. */
type Errand = Method<{ key: Key; node: NodeId }, string | undefined>;

const copyRange: Errand = { name: 'ranges.copy' };
const handOverLease: Errand = { name: 'ranges.handOver' };
const checkHistory: Errand = { name: 'ranges.history' };

const samplesMax = 1024;

export interface AdminParts {
  readonly gate: LeaseGate;
  readonly copier: Copier;
  readonly leases: Leases;
  readonly pressure: () => number;
}

export class ClusterRangeAdmin implements RangeAdmin {
  readonly #context: ClusterContext;
  readonly #parts: AdminParts;

  constructor(context: ClusterContext, parts: AdminParts) {
    this.#context = context;
    this.#parts = parts;
    this.#serve(copyRange, (key) => parts.copier.addReplica(key));
    this.#serve(handOverLease, (key, node) => parts.leases.handOver(key, node));
    context.mesh.network.serve(checkHistory, ({ key }, call) => {
      const { ranges, replica, store } = context;
      const reaches = replica.canReadAt(ranges.rangeOf(key).span, store.snapshots.oldest);
      call.reply(reaches ? undefined : 'a snapshot may be older than the copy on that node');
    });
  }

  get logPressure(): number {
    return this.#parts.pressure();
  }

  list(): readonly ClusterRange[] {
    return this.#context.ranges.list;
  }

  *refresh(): Task<void> {
    // The follower would wait out an outage of etcd, and the caller is to hear of it.
    yield* readSpan(this.#context.consensus, keySpan(directoryKey));
    yield* this.#context.follower.catchUp();
  }

  *turnAwayLeases(): Task<void> {
    yield* this.#context.directory.change((all) => all);
  }

  split(key: Key): Task<void> {
    return this.#edit((ranges) => ranges.split(key));
  }

  merge(key: Key): Task<void> {
    return this.#edit((ranges) => {
      const left = ranges.rangeOf(key);
      const right = ranges.list.at(ranges.list.indexOf(left) + 1);
      if (!right) throw new RangeChangeError('the range is the last one');
      const replicasOf = (range: ClusterRange): string => range.replicas.toSorted().join();
      if (!sameSite(left, right) || replicasOf(left) !== replicasOf(right)) {
        throw new RangeChangeError('the two ranges differ in their holder or their replicas');
      }
      ranges.merge(key);
    });
  }

  addReplica(key: Key, node: NodeId): Task<void> {
    return this.#send(node, copyRange, key, node);
  }

  removeReplica(key: Key, node: NodeId): Task<void> {
    return this.#edit((ranges) => {
      const range = ranges.rangeOf(key);
      if (!range.replicas.includes(node)) return;
      if (range.holder === node) throw new RangeChangeError(`node ${node} has the range's lease`);
      const replicas = range.replicas.filter((other) => other !== node);
      if (replicas.length === 0) throw new RangeChangeError('it is the only replica');
      ranges.list = ranges.list.with(ranges.list.indexOf(range), { ...range, replicas });
    });
  }

  *moveLease(key: Key, node: NodeId): Task<void> {
    yield* this.refresh();
    yield* this.#send(this.#context.ranges.rangeOf(key).holder, handOverLease, key, node);
  }

  requireHistory(key: Key, node: NodeId): Task<void> {
    return this.#send(node, checkHistory, key, node);
  }

  bytesWritten(range: ClusterRange): number {
    return this.#parts.gate.bytesWritten(range);
  }

  *measure(span: Span): Task<Measurement> {
    const { environment, store, budgets, records } = this.#context;
    const hadIntents = records.mayHaveIntentsIn(span);
    /** Every `stride`th key, with the bytes before it. */
    let samples: { key: Key; before: number }[] = [];
    let [bytes, count, stride] = [0, 0, 1];
    for (let rest: Span | undefined = span; rest;) {
      yield nextTurn(environment);
      if (!store.prepareScan()) continue;
      const page = store.scan(
        { span: rest, limit: budgets.sliceKeys, reverse: false },
        latestTimestamp,
      );
      for (const [index, key] of page.keys.entries()) {
        if (count++ % stride === 0) samples.push({ key, before: bytes });
        bytes += key.length + page.values[index].length;
      }
      for (; samples.length > samplesMax; stride *= 2) {
        samples = samples.filter((_, index) => index % 2 === 0);
      }
      rest = page.rest;
    }
    const later = samples.slice(1);
    return {
      bytes,
      middle: (later.find(({ before }) => before >= bytes / 2) ?? later.at(-1))?.key,
      provisional: hadIntents || records.mayHaveIntentsIn(span),
    };
  }

  *#edit(edit: (ranges: RangeDirectory<ClusterRange>) => void): Task<void> {
    yield* this.#context.directory.change((list) => {
      const ranges = new RangeDirectory(list);
      edit(ranges);
      return ranges.list === list ? undefined : ranges.list;
    });
    yield* this.#context.follower.catchUp();
  }

  *#send(to: NodeId, errand: Errand, key: Key, node: NodeId): Task<void> {
    const refusal = yield* callNode(
      this.#context.mesh.network,
      to,
      errand,
      { key, node },
      Infinity,
    );
    if (refusal !== undefined) throw new RangeChangeError(refusal);
    yield* this.refresh();
  }

  /** The errand is seen to its end, also when its caller has gone. */
  #serve(errand: Errand, run: (key: Key, node: NodeId) => Task<void>): void {
    const { mesh, workers } = this.#context;
    mesh.network.serve(errand, ({ key, node }, call) => {
      function* runAndReply(): Task<void> {
        yield* run(key, node);
        call.reply(undefined);
      }
      workers.spawn(runAndReply(), (error) => call.reply(error.message));
    });
  }
}
