/**
 * The bound B on every timestamp in the cluster, from readings of the peers' clocks:
 *
 *     B = max over all members of (reading + R × time since it was asked for) + a tick
 *
 * A timestamp starts as some node's physical time and is then only passed on or ticked. Physical
 * time never steps and runs at most R times as fast as our stopwatch, so each term bounds what its
 * member can originate. Only the maximum bounds what a member may have heard from others.
 */
import type { Timestamp } from '../api.ts';
import type { HybridClock } from '../clock.ts';
import type { Revision } from './consensus.ts';
import type { PhysicalClock, Stopwatch } from './local-time.ts';
import type { ClockReport, ClockSample } from './mesh-api.ts';
import { rateBound, type MeshLog, type MeshSettings } from './mesh-settings.ts';
import type { NodeId } from './network.ts';
import { isRunning, type MemberRecord, type Roster } from './roster.ts';

/** Logical ticks borrow microseconds. A commit takes longer than that, so they never add up. */
const tickAllowance = 100;
const staleAfterMs = 2000;
const distrustMs = 30_000;

export interface ClockBoundParts {
  readonly settings: MeshSettings;
  readonly log: MeshLog;
  readonly roster: Roster;
  readonly clock: HybridClock;
  readonly physical: PhysicalClock;
  readonly stopwatch: Stopwatch;
  /** A node that may have expired knows neither who has joined nor who still counts it. */
  readonly isServing: () => boolean;
  readonly selfId: () => NodeId | undefined;
}

/** What a heartbeat's reply tells beyond the reading that every reply has. */
export interface Pong {
  readonly physical: Timestamp;
  /** The replier takes no timestamps from incarnations that had ended by this revision. */
  readonly rosterRevision: Revision;
  /** The replier counts the asker. */
  readonly counted: boolean;
}

/** One incarnation of another member. Times are the stopwatch's. */
export interface PeerClock {
  record: MemberRecord;
  /** The reading that gives the lowest term, and when it was asked for. */
  reading: Timestamp;
  askedAtMs: number;
  /** When the newest request that it has answered was sent. */
  lastAskedAtMs: number;
  pong: (Pong & Omit<ClockSample, 'ageMs'> & { readonly askedAtMs: number }) | undefined;
}

export class ClockBound {
  readonly #parts: ClockBoundParts;
  /** R, in microseconds a millisecond. */
  readonly #rate: number;
  readonly #maxOffset: number;
  readonly #peers = new Map<NodeId, PeerClock>();
  /** The last incarnation of each node whose end has been allowed for. */
  readonly #departed = new Map<NodeId, number>();
  #departureRevision: Revision = 0;
  #departedCeiling: Timestamp = 0;
  #distrustUntilMs = -Infinity;
  #violations = 0;

  constructor(parts: ClockBoundParts) {
    this.#parts = parts;
    this.#rate = rateBound(parts.settings) * 1000;
    this.#maxOffset = Math.ceil(parts.settings.maxClockOffsetMs * 1000);
  }

  /** The other members that are joining or live. */
  get peers(): ReadonlyMap<NodeId, PeerClock> {
    return this.#peers;
  }

  /** At or above all that the incarnations which have ended can have issued or served. */
  get departedCeiling(): Timestamp {
    return this.#departedCeiling;
  }

  /** Call it whenever the roster has changed, before anyone else can act on the change. */
  followRoster(): void {
    for (const { record, revision } of this.#parts.roster.entries.values()) {
      const { id, incarnation } = record;
      const running = isRunning(record);
      const lastEnded = running ? incarnation - 1 : incarnation;
      if (lastEnded > (this.#departed.get(id) ?? 0)) {
        this.#departed.set(id, lastEnded);
        this.#noteDeparture(record, revision);
      }
      const peer = this.#peers.get(id);
      if (!running || id === this.#parts.selfId()) this.#peers.delete(id);
      else if (peer?.record.incarnation === incarnation) peer.record = record;
      else this.#peers.set(id, unsampled(record));
    }
  }

  /**
   * Lets the clock observe a timestamp from a peer. False, and it does not, if that is further
   * ahead than the maximum offset allows.
   */
  admit(from: NodeId, timestamp: Timestamp): boolean {
    const { clock, stopwatch, log } = this.#parts;
    if (timestamp <= clock.now()) return true;
    const nowMs = stopwatch.nowMs();
    const excess = this.#fallback(nowMs) === undefined ? timestamp - this.#bound(nowMs) : 0;
    if (excess > 0) {
      this.#violations++;
      this.#distrustUntilMs = nowMs + distrustMs;
      log.warn(
        `node ${from} sent a timestamp ${excess / 1000} ms above the bound on all clocks: ` +
          'some clock runs faster or slower than --max-clock-drift allows',
      );
    }
    if (timestamp > this.#ceiling()) return false;
    clock.observe(timestamp);
    return true;
  }

  /** `reading` came in the reply to a request that was sent at `askedAtMs`. */
  sample(node: NodeId, askedAtMs: number, reading: Timestamp): void {
    const peer = this.#peers.get(node);
    if (!peer?.pong) return;
    peer.lastAskedAtMs = Math.max(peer.lastAskedAtMs, askedAtMs);
    // The reply to a long wait says little. One that overtakes the term kept must replace it.
    const lower = reading < this.#term(peer, askedAtMs);
    if (!lower && reading <= this.#term(peer, this.#parts.stopwatch.nowMs())) return;
    peer.reading = reading;
    peer.askedAtMs = askedAtMs;
  }

  /** A node that is still joining gives no `reading`, and its physical time stands in. */
  samplePong(node: NodeId, askedAtMs: number, reading: Timestamp, pong: Pong): void {
    const peer = this.#peers.get(node);
    if (!peer) return;
    const roundTripMs = this.#parts.stopwatch.nowMs() - askedAtMs;
    const offsetMs = (pong.physical - this.#parts.physical.now()) / 1000 + roundTripMs / 2;
    // An earlier reading may lack what the peer has since heard from a node that is gone.
    if (!peer.pong || peer.pong.rosterRevision < this.#departureRevision) peer.reading = Infinity;
    peer.pong = { ...pong, offsetMs, roundTripMs, askedAtMs };
    this.sample(node, askedAtMs, Math.max(reading, pong.physical));
  }

  /** B, or the maximum offset if that is lower or B cannot be had. */
  limit(nowMs: number): Timestamp {
    const bound = this.#fallback(nowMs) === undefined ? this.#bound(nowMs) : Infinity;
    return Math.max(this.#parts.clock.now(), Math.min(bound, this.#ceiling()));
  }

  /** Whether the clock has observed every member's reading as of `sinceMs` or later. */
  hasHeardAllSince(sinceMs: number): boolean {
    const now = this.#parts.clock.now();
    for (const peer of this.#peers.values()) {
      if (isCounted(peer) && (peer.lastAskedAtMs < sinceMs || peer.reading > now)) return false;
    }
    return this.#fallback(this.#parts.stopwatch.nowMs()) === undefined;
  }

  report(): ClockReport {
    const nowMs = this.#parts.stopwatch.nowMs();
    const samples = new Map<NodeId, ClockSample>();
    for (const [id, { pong, lastAskedAtMs }] of this.#peers) {
      if (!pong) continue;
      const { offsetMs, roundTripMs } = pong;
      samples.set(id, { offsetMs, roundTripMs, ageMs: nowMs - lastAskedAtMs });
    }
    const windowMs = Math.max(0, this.limit(nowMs) - this.#parts.clock.now()) / 1000;
    return { windowMs, fallback: this.#fallback(nowMs), violations: this.#violations, samples };
  }

  #noteDeparture(record: MemberRecord, revision: Revision): void {
    this.#departureRevision = Math.max(this.#departureRevision, revision);
    // Its last commits may be known to nobody but the log, so no reading need cover them.
    const ceiling = record.finalClock ?? this.#parts.physical.now() + this.#maxOffset;
    this.#departedCeiling = Math.max(this.#departedCeiling, ceiling);
  }

  #term(peer: PeerClock, atMs: number): number {
    return peer.reading + this.#rate * (atMs - peer.askedAtMs);
  }

  #bound(nowMs: number): Timestamp {
    const own = this.#parts.clock.now();
    let bound = -Infinity;
    for (const peer of this.#peers.values()) {
      if (peer.pong) bound = Math.max(bound, own, this.#term(peer, nowMs));
    }
    return Math.max(own, Math.ceil(bound) + tickAllowance);
  }

  /** Measured from physical time, or clocks could push each other ahead without end. */
  #ceiling(): Timestamp {
    const { physical, stopwatch } = this.#parts;
    return physical.now() + this.#maxOffset + Math.ceil(stopwatch.recentlyLostMs * 1000);
  }

  /** Why B does not hold at present, if it does not. */
  #fallback(nowMs: number): string | undefined {
    if (!this.#parts.isServing()) return 'this node is not serving';
    if (nowMs < this.#distrustUntilMs) return 'a timestamp was above the bound';
    if (this.#parts.clock.now() <= this.#departedCeiling) return 'a member has left';
    for (const peer of this.#peers.values()) {
      if (!isCounted(peer)) continue;
      if (!peer.pong || nowMs - peer.lastAskedAtMs > staleAfterMs) return 'a sample is missing';
      if (peer.pong.rosterRevision < this.#departureRevision) return 'a member has left';
    }
    return undefined;
  }
}

/** A joining node waits for each member to have sampled it, and until then influences nothing. */
export function isCounted(peer: PeerClock): boolean {
  return peer.pong !== undefined || peer.record.state === 'live';
}

function unsampled(record: MemberRecord): PeerClock {
  return { record, reading: Infinity, askedAtMs: 0, lastAskedAtMs: -Infinity, pong: undefined };
}
