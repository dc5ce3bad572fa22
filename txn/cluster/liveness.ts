/**
 * Heartbeats, and the expiry of those who send none. A heartbeat is a conditional write, and lets
 * its node serve for `livenessMs` from when it was *sent*. A peer that has seen no new one for R
 * times as long ends the incarnation, on condition that there still is none. Either the heartbeat or
 * the expiry fails, so this rests on clock rates alone. etcd's leases would add its own timers, and
 * renewals by a deposed leader, to what has to be trusted.
 */
import type { Environment } from '../../engine/environment.ts';
import type { Task } from '../task.ts';
import { ask, ConsensusError, despiteOutage, type Consensus, type Revision } from './consensus.ts';
import type { Stopwatch } from './local-time.ts';
import { rateBound, type MeshLog, type MeshSettings } from './mesh-settings.ts';
import type { NodeId, Sender } from './network.ts';
import { isRunning, type Roster } from './roster.ts';

const beatsPerLiveness = 8;

export interface LivenessParts {
  readonly environment: Environment;
  readonly consensus: Consensus;
  readonly settings: MeshSettings;
  readonly log: MeshLog;
  readonly roster: Roster;
  readonly stopwatch: Stopwatch;
}

export class Liveness {
  readonly intervalMs: number;
  readonly #parts: LivenessParts;
  readonly #silences = new Map<NodeId, { readonly beat: Revision; lengthMs: number }>();
  #roundAtMs = 0;
  #heldUntilMs = -Infinity;
  #reclaimedAtMs = -Infinity;
  #failing = false;

  constructor(parts: LivenessParts) {
    this.#parts = parts;
    this.intervalMs = parts.settings.livenessMs / beatsPerLiveness;
  }

  /** Whether nobody can have ended this incarnation. */
  isHeld(): boolean {
    return this.#parts.stopwatch.nowMs() < this.#heldUntilMs;
  }

  /** Whether that member's heartbeats are reaching etcd. */
  isBeating(id: NodeId): boolean {
    return (this.#silences.get(id)?.lengthMs ?? 0) < this.#parts.settings.livenessMs / 2;
  }

  /** Beats for `self`, if there is one, and expires the silent. */
  *round(self: Sender | undefined): Task<void> {
    const { roster, log } = this.#parts;
    try {
      yield* self ? this.beat(self) : roster.refresh();
      if (this.#failing) log.info('etcd answers again');
      this.#failing = false;
      yield* this.#expireSilent();
    } catch (error) {
      if (!(error instanceof ConsensusError)) throw error;
      if (!this.#failing) log.warn(`could not use etcd: ${error.message}`);
      this.#failing = true;
      yield* this.recoverFrom(error);
    }
  }

  *beat({ node, incarnation }: Sender): Task<void> {
    const { roster, stopwatch, settings } = this.#parts;
    const untilMs = stopwatch.nowMs() + settings.livenessMs;
    if (!(yield* roster.beat(node, incarnation))) return;
    this.#heldUntilMs = Math.max(this.#heldUntilMs, untilMs);
  }

  /** A full etcd takes no heartbeats, so making room cannot be left to nodes that serve. */
  *recoverFrom({ failure }: ConsensusError): Task<void> {
    const { environment, settings } = this.#parts;
    const nowMs = environment.monotonicMs();
    if (failure !== 'full' || nowMs - this.#reclaimedAtMs < settings.livenessMs) return;
    this.#reclaimedAtMs = nowMs;
    yield* despiteOutage(this.#makeRoom());
  }

  *#makeRoom(): Task<void> {
    const { consensus, roster } = this.#parts;
    yield* roster.refresh();
    yield* ask((done) => consensus.compact(roster.revision, done));
    yield* ask((done) => consensus.reclaim(done));
  }

  *#expireSilent(): Task<void> {
    const { environment, roster, log } = this.#parts;
    const nowMs = environment.monotonicMs();
    // Time in which we could not reach etcd hardly counts, so that an outage expires nobody.
    const passedMs = Math.min(nowMs - this.#roundAtMs, 2 * this.intervalMs);
    this.#roundAtMs = nowMs;
    const expired = [...roster.entries.values()].filter(({ record, beat }) => {
      const silence = this.#silences.get(record.id);
      if (silence?.beat !== beat) {
        this.#silences.set(record.id, { beat, lengthMs: 0 });
        return false;
      }
      silence.lengthMs += passedMs;
      const { settings } = record;
      return isRunning(record) && silence.lengthMs > settings.livenessMs * rateBound(settings);
    });
    for (const entry of expired) {
      if (yield* roster.expire(entry))
        log.warn(`node ${entry.record.id} has stopped its heartbeats`);
    }
  }
}
