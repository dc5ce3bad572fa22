/** Keeps the samples behind the bound fresh, and waits on it. */
import type { Environment } from '../../engine/environment.ts';
import type { Timestamp } from '../api.ts';
import type { Task, Wait } from '../task.ts';
import { Signal } from '../waits.ts';
import { prevailingClock, type MeasuredClock } from './clock-agreement.ts';
import { isCounted, type ClockBound, type ClockBoundParts } from './clock-bound.ts';
import type { ClockReport, Uncertainty } from './mesh-api.ts';
import { NetworkError, type NodeId } from './network.ts';
import { ping, type PeerNetwork } from './peer-network.ts';

/**
 * While statements arrive, a sample is renewed at five times its round trip, within these limits.
 * Each millisecond costs R − 1, so by then its age has widened the window as much as the trip did.
 */
const busyAge = { roundTrips: 5, leastMs: 5, mostMs: 50 };
/** An older offset is no ground to stop on. */
const offsetAgeMs = 1000;

export interface ClockSamplerParts extends ClockBoundParts {
  readonly environment: Environment;
  readonly bound: ClockBound;
  readonly network: PeerNetwork;
}

export class ClockSampler implements Uncertainty {
  readonly maxOffsetMs: number;
  /** Notified after every reply to a ping. */
  readonly #sampled = new Signal();
  readonly #parts: ClockSamplerParts;
  /** One ping at a time goes to a peer. True if another is to follow at once. */
  readonly #pinging = new Map<NodeId, boolean>();

  constructor(parts: ClockSamplerParts) {
    this.#parts = parts;
    this.maxOffsetMs = parts.settings.maxClockOffsetMs;
    const { network, bound, physical, roster } = parts;
    network.serve(ping, (_, call) => {
      const { node, incarnation } = call.from;
      const peer = bound.peers.get(node);
      const counted = peer?.record.incarnation === incarnation && isCounted(peer);
      if (peer && !peer.pong) this.#ping(node);
      call.reply({ physical: physical.now(), rosterRevision: roster.revision, counted });
    });
  }

  limit(): Timestamp {
    const { bound, stopwatch } = this.#parts;
    const nowMs = stopwatch.nowMs();
    for (const peer of bound.peers.values()) {
      if (!peer.pong) continue;
      const { roundTrips, leastMs, mostMs } = busyAge;
      const ageMs = Math.min(Math.max(roundTrips * peer.pong.roundTripMs, leastMs), mostMs);
      // Other replies are samples too. While they come, a better but older one may stand for longer.
      const isOld = nowMs - peer.lastAskedAtMs > ageMs || nowMs - peer.askedAtMs > 2 * ageMs;
      if (isOld) this.#ping(peer.record.id);
    }
    return bound.limit(nowMs);
  }

  /**
   * The clock observes every reading, so once each member has answered a request sent after the
   * call it is past them all. That is often sooner than physical time gets to the bound.
   */
  *waitOut(): Task<void> {
    const { bound, stopwatch, clock } = this.#parts;
    const sinceMs = stopwatch.nowMs();
    let limit = bound.limit(sinceMs);
    if (clock.now() >= limit) return;
    for (const node of bound.peers.keys()) {
      if (this.#pinging.has(node)) this.#pinging.set(node, true);
      else this.#ping(node);
    }
    do {
      yield this.#nextSampleOr(limit);
      // A bound taken later holds for the earlier moment too.
      limit = Math.min(limit, bound.limit(stopwatch.nowMs()));
    } while (clock.now() < limit && !bound.hasHeardAllSince(sinceMs));
  }

  *waitUntilPast(timestamp: Timestamp): Task<void> {
    while (this.#parts.clock.now() <= timestamp) {
      yield this.#nextSampleOr(timestamp);
    }
  }

  waitOutDead(): Task<void> {
    return this.waitUntilPast(this.#parts.bound.departedCeiling);
  }

  report(): ClockReport {
    return this.#parts.bound.report();
  }

  pingAll(): void {
    for (const node of this.#parts.bound.peers.keys()) this.#ping(node);
  }

  /** Says whose clock is too far from ours, if it is for this node to stop. */
  clockFault(id: NodeId, live: boolean): string | undefined {
    const nowMs = this.#parts.stopwatch.nowMs();
    const peers: MeasuredClock[] = [];
    for (const { record, pong } of this.#parts.bound.peers.values()) {
      if (!pong || nowMs - pong.askedAtMs > offsetAgeMs) continue;
      const measured = { offsetMs: pong.offsetMs, errorMs: pong.roundTripMs / 2 };
      peers.push({ id: record.id, live: record.state === 'live', ...measured });
    }
    const wallLeadMs = this.#parts.environment.wallMs() - this.#parts.physical.now() / 1000;
    const self = { id, live, offsetMs: 0, errorMs: 0 };
    const other = prevailingClock(self, peers, this.maxOffsetMs, wallLeadMs);
    if (!other) return undefined;
    const gap = `${Math.round(Math.abs(other.offsetMs))} ms ${other.offsetMs > 0 ? 'behind' : 'ahead of'}`;
    return `this node's clock is ${gap} node ${other.id}'s, and --max-clock-offset is ${this.maxOffsetMs} ms`;
  }

  #ping(node: NodeId): void {
    if (this.#pinging.has(node)) return;
    this.#pinging.set(node, false);
    this.#parts.network.request(node, ping, undefined, Infinity, (reply) => {
      const again = this.#pinging.get(node);
      this.#pinging.delete(node);
      if (reply instanceof NetworkError) return;
      if (again) this.#ping(node);
      this.#sampled.notify();
    });
  }

  /** The clock may also get there by what it observes, so a long wait looks again. */
  #delayUntil(timestamp: Timestamp): number {
    const delayMs = (timestamp + 1 - this.#parts.clock.now()) / 1000;
    return Math.min(Math.max(delayMs, 0.1), this.maxOffsetMs);
  }

  #nextSampleOr(timestamp: Timestamp): Wait {
    return (wake) => {
      const stop = (): void => {
        cancelTimer();
        leave?.();
      };
      const finish = (): void => {
        stop();
        wake();
      };
      const cancelTimer = this.#parts.environment.setTimer(this.#delayUntil(timestamp), finish);
      const leave = this.#sampled.wait(finish);
      return stop;
    };
  }
}
