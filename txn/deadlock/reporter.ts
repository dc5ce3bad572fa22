import type { DeadlockEdge } from '../errors.ts';
import type { Waiter } from '../locks/wait-queue.ts';
import { KeyNodeEncoder, TransactionEdgeEncoder, type Encoder } from './encoders.ts';
import {
  sameTerm,
  type CycleStep,
  type GraphChange,
  type Notice,
  type Probe,
  type Report,
  type ReportBody,
  type Term,
} from './messages.ts';

const defaultOutboxMax = 4096;

export interface DetectorChannel extends Term {
  readonly source: number;
  /** How many reports may await acknowledgement. Past that, one replay takes their place. */
  readonly outboxMax?: number;
  /** May lose, delay or repeat the report, or deliver it and its answers before returning. */
  send(report: Report): void;
}

/** What the reporter needs of its lock table. */
export interface ReportedTable {
  /** Oldest first. */
  waiters(): Iterable<Waiter>;
  /** Describes the step if it is true at this moment. */
  confirm(step: CycleStep, next: CycleStep): DeadlockEdge | undefined;
  abort(waitId: number, cycle: DeadlockEdge[]): void;
  letPass(waitId: number): void;
}

/**
 * Keeps the detector's picture of one lock table right. Waits have no time limit, so a report is
 * kept until it is acknowledged or a replay has made it needless.
 */
export class WaitReporter {
  /** The lock table tells this of its changes, then calls `flush`. */
  encoder: Encoder;
  readonly #table: ReportedTable;
  #channel: DetectorChannel = { version: 2, epoch: 0, source: 0, send: () => {} };
  /** By sequence, from `#acknowledged` or the last replay up to `#queued`. */
  readonly #outbox = new Map<number, Report>();
  #queued = 0;
  #sent = 0;
  #acknowledged = 0;
  #lastReplay = 0;
  #replayDue = false;
  /** Collects the encoder's output during a replay. */
  #replayed: GraphChange[] | undefined;
  #flushing = false;
  readonly #totals = { messages: 0, replays: 0, deadlocks: 0, queue_passes: 0, stale_cycles: 0 };

  constructor(table: ReportedTable) {
    this.#table = table;
    this.encoder = this.#newEncoder();
  }

  get epoch(): number {
    return this.#channel.epoch;
  }

  get isCaughtUp(): boolean {
    return this.#outbox.size === 0 && !this.#replayDue;
  }

  counters(): Record<string, number> {
    const { version, epoch } = this.#channel;
    return { ...this.#totals, protocol_version: version, epoch, outbox: this.#outbox.size };
  }

  /** Replays the table's waits over a new connection, to a new host or in a new version. */
  connect(channel: DetectorChannel): void {
    if (channel.epoch < this.epoch) return;
    this.#channel = channel;
    this.encoder = this.#newEncoder();
    this.#queueReplay();
    this.flush();
  }

  /** Sends again what is unacknowledged. Call it at intervals if the channel can lose messages. */
  retry(): void {
    if (this.#replayDue) this.#queueReplay();
    this.#sent = Math.max(this.#acknowledged, this.#lastReplay - 1);
    this.flush();
  }

  receive(notice: Notice): void {
    if (!sameTerm(notice, this.#channel)) return;
    const { body } = notice;
    if (body.kind === 'probe') {
      this.#queue({ kind: 'verdict', probeId: body.probeId, cycle: this.#examine(body) });
    } else {
      while (this.#acknowledged < body.sequence) this.#outbox.delete(++this.#acknowledged);
    }
    this.flush();
  }

  flush(): void {
    // An answer that arrives within `send` leaves its reports to the loop that is already running.
    if (this.#flushing) return;
    this.#flushing = true;
    for (;;) {
      // One replay at a time, or a silent detector would be sent the whole table over and over.
      if (this.#replayDue && this.#acknowledged >= this.#lastReplay) this.#queueReplay();
      if (this.#sent === this.#queued) break;
      const report = this.#outbox.get(++this.#sent);
      if (!report) continue;
      this.#totals.messages++;
      this.#channel.send(report);
    }
    this.#flushing = false;
  }

  #newEncoder(): Encoder {
    const emit = (change: GraphChange): void => {
      if (this.#replayed) this.#replayed.push(change);
      else this.#queue(change);
    };
    return this.#channel.version === 1
      ? new TransactionEdgeEncoder(emit)
      : new KeyNodeEncoder(emit);
  }

  #queue(body: ReportBody): void {
    if (this.#replayDue) return;
    const { version, epoch, source, outboxMax = defaultOutboxMax } = this.#channel;
    if (this.#outbox.size >= outboxMax) {
      this.#outbox.clear();
      this.#replayDue = true;
      return;
    }
    const sequence = ++this.#queued;
    this.#outbox.set(sequence, { version, epoch, source, sequence, body });
  }

  #queueReplay(): void {
    const changes: GraphChange[] = (this.#replayed = []);
    this.encoder.replay(this.#table.waiters());
    this.#replayed = undefined;
    this.#replayDue = false;
    this.#outbox.clear();
    this.#queue({ kind: 'replay', changes });
    this.#lastReplay = this.#queued;
    this.#totals.replays++;
  }

  /** Returns the cycle with this table's steps confirmed, if other tables still have to look. */
  #examine({ cycle }: Probe): CycleStep[] | undefined {
    const steps: CycleStep[] = [];
    for (const [index, step] of cycle.entries()) {
      const next = cycle[(index + 1) % cycle.length];
      const mine = step.source === this.#channel.source;
      const edge = mine ? this.#table.confirm(step, next) : step.edge;
      if (mine && !edge) {
        this.#totals.stale_cycles++;
        return undefined;
      }
      steps.push({ ...step, edge });
    }
    const [first] = steps;
    if (first.source !== this.#channel.source) return steps;
    if (first.queued) {
      this.#totals.queue_passes++;
      this.#table.letPass(first.waitId);
    } else {
      this.#totals.deadlocks++;
      const edges = steps.flatMap(({ edge }) => edge ?? []);
      this.#table.abort(first.waitId, edges);
    }
    return undefined;
  }
}
