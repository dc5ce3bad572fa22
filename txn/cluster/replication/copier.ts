/**
 * Makes this node a replica of a range by copying it from its holder, while both keep working.
 *
 * The follower stands still while a slice is fetched, so the slice is at least as new as all that
 * was applied, and from then on the logs are applied to it. They may repeat changes that it already
 * has, in their order, so once the follower has caught up the copy is exact.
 */
import { allKeys, type Key, type Span } from '../../../engine/bytes.ts';
import { beyond, clip } from '../../range/reads.ts';
import { erasureOf, readSlice, type Slice } from '../../range/slices.ts';
import type { Task } from '../../task.ts';
import { interruptible, nextTurn, sleep } from '../../waits.ts';
import { RangeChangeError, type ClusterRange } from '../cluster-api.ts';
import type { ClusterContext } from '../context.ts';
import { callNode, type Call, type Method } from '../network.ts';
import type { LeaseGate } from '../serving/lease-gate.ts';
import { Mutex } from '../workers.ts';
import { subtract } from './replica.ts';

const fetchSlice: Method<{ span: Span }, Slice | 'busy' | 'not served'> = { name: 'replica.slice' };

const timing = { fetchMs: 2000, retryMs: 50, retries: 40, tidyMs: 1000 };

export class Copier {
  readonly #context: ClusterContext;
  /** A copy is held before the directory lists it, and must not be tidied away meanwhile. */
  readonly #mutex = new Mutex();
  /** Whether a crash may have left keys outside what is held. */
  #mayHaveStrays = true;

  constructor(context: ClusterContext, gate: LeaseGate) {
    const { mesh, store, ranges, budgets, workers } = context;
    this.#context = context;
    mesh.network.serve(fetchSlice, ({ span }, call) => {
      workers.spawn(answer(span, call));
    });
    function* answer(span: Span, call: Call<Slice | 'busy' | 'not served'>): Task<void> {
      // The asker may have followed the logs past a joint commit that is still reserved here.
      if (!(yield* context.reservations.outlast(span))) return call.reply('not served');
      const range = ranges.rangeOf(span.start);
      if (!gate.serves(range)) return call.reply('not served');
      if (!store.prepareScan()) return call.reply('busy');
      const slice = readSlice(store, clip(span, range), 2 * budgets.sliceKeys);
      store.log.whenDurable(store.log.last, (error) => call.reply(error ? 'not served' : slice));
    }
    workers.repeat(timing.tidyMs, () => this.#mutex.run(this.#tidy()));
  }

  addReplica(key: Key): Task<void> {
    return this.#mutex.run(this.#addReplica(key));
  }

  *#addReplica(key: Key): Task<void> {
    const { ranges, follower, replica, store, clock, directory, self } = this.#context;
    yield* follower.catchUp();
    const { span, replicas } = ranges.rangeOf(key);
    if (replicas.includes(self.holder)) return;
    yield* this.#tidy();
    yield* this.#copy(span);
    yield* follower.catchUp();
    replica.raiseFloor(span, clock.now());
    yield interruptible((wake) => store.checkpoint(wake));
    const lacks = (range: ClusterRange): boolean =>
      range.span.start >= span.start &&
      range.span.end <= span.end &&
      !range.replicas.includes(self.holder);
    const listed = (range: ClusterRange): ClusterRange =>
      lacks(range) ? { ...range, replicas: [...range.replicas, self.holder] } : range;
    yield* directory.changeForCertain((all) => (all.some(lacks) ? all.map(listed) : undefined));
    yield* follower.catchUp();
    if (!ranges.rangeOf(key).replicas.includes(self.holder)) {
      throw new RangeChangeError('the range changed while it was being copied');
    }
  }

  *#copy(span: Span): Task<void> {
    const { environment, follower } = this.#context;
    let refusals = 0;
    for (let rest: Span | undefined = span; rest;) {
      yield* this.#awaitRoom();
      const covered: Span | 'busy' | 'not served' = yield* follower.mutex.run(this.#fetch(rest));
      refusals = covered === 'not served' ? refusals + 1 : 0;
      if (refusals > timing.retries)
        throw new RangeChangeError('the range has no holder to copy from');
      if (typeof covered === 'object') rest = beyond(rest, covered, false);
      yield refusals > 0 ? sleep(environment, timing.retryMs) : nextTurn(environment);
    }
  }

  *#fetch(span: Span): Task<Span | 'busy' | 'not served'> {
    const { mesh, ranges, replica } = this.#context;
    const { holder } = ranges.rangeOf(span.start);
    const slice = yield* callNode(mesh.network, holder, fetchSlice, { span }, timing.fetchMs);
    if (typeof slice === 'string') return slice;
    replica.hold(slice.covered);
    replica.apply(slice.mutations);
    return slice.covered;
  }

  /** Lets go of what the directory does not list this node for, and erases all that is not held. */
  *#tidy(): Task<void> {
    const { environment, ranges, replica, store, budgets, self } = this.#context;
    const listed = ranges.list.filter((range) => range.replicas.includes(self.holder));
    const unlisted = subtract(
      replica.held,
      listed.map((range) => range.span),
    );
    if (unlisted.length > 0) replica.drop(unlisted);
    else if (!this.#mayHaveStrays) return;
    for (const span of subtract([allKeys], replica.held)) {
      for (let rest: Span | undefined = span; rest;) {
        yield nextTurn(environment);
        yield* this.#awaitRoom();
        if (!store.prepareScan()) continue;
        const slice = readSlice(store, rest, budgets.sliceKeys);
        store.apply(erasureOf(slice));
        rest = beyond(rest, slice.covered, false);
      }
    }
    this.#mayHaveStrays = false;
  }

  *#awaitRoom(): Task<void> {
    const { store } = this.#context;
    if (!store.hasRoomFor('bulk')) yield interruptible((wake) => store.whenRoom(wake));
  }
}
