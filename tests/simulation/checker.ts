/**
 * Judges a history against a plain model: a list of commits, each applied whole.
 *
 * - A snapshot shows exactly the commits up to its timestamp and its own earlier writes, which rules
 *   out G0, G1a, G1b, G1c and OTV. Above READ COMMITTED a transaction has one timestamp, which rules
 *   out PMP and G-single.  A row lock reports every change since the snapshot and
 *   allows no more until the commit, which rules out P4.
 * - What a SERIALIZABLE writer read, present or absent, is unchanged when it commits. The order of
 *   timestamps is then a serial order, which rules out G2-item and G2.
 * - No two sessions hold conflicting locks, and a read sees every commit acknowledged before it.
 * - Recovery keeps a prefix of the commits, and in it all that any client was told of.
 */
import { isDeepStrictEqual } from 'node:util';
import { keyAfter, spanContains, type Key } from '../../engine/bytes.ts';
import type { Isolation, LockOutcome, Timestamp } from '../../txn/api.ts';
import { conflictMasks, RowLockMode } from '../../txn/lock-modes.ts';
import { rowOf, Violation, type Entry, type Event, type Life, type Rule } from './history.ts';
import {
  entriesOf,
  gatherCommits,
  stateOf,
  track,
  type Commit,
  type State,
  type Write,
} from './model.ts';

type EventOf<Kind> = Extract<Event, { kind: Kind }>;
type Hold = EventOf<'hold'> & { readonly time: number };

interface Transaction {
  readonly isolation: Isolation;
  /** Above READ COMMITTED, when it took its first snapshot, and the timestamp that it reads at. */
  firstSnapshot?: number;
  timestamp?: Timestamp;
  writes: Write[];
  /** For SERIALIZABLE, each read as a test of whether a key was part of it. */
  readonly reads: ((key: Key) => boolean)[];
  /** The locks that it took into its commit. */
  kept: Hold[];
  /** The time of the last commit that it has learned of. */
  learned: number;
  commit?: Commit;
}

export function check(initial: Entry[], life: Life): void {
  new Checker(initial, life.events).run(life.recovered);
}

class Checker {
  readonly #events: Event[];
  readonly #commits: Commit[];
  readonly #transactions = new Map<number, Transaction>();
  /** When each commit was acknowledged. */
  readonly #acknowledged = new Map<Commit, number>();
  #holds: Hold[] = [];
  #time = 0;
  /** The last commit that was acknowledged, and the last that any reply depended on. */
  #acknowledgedTime = -1;
  #revealedTime = -1;

  constructor(initial: Entry[], events: Event[]) {
    this.#events = events;
    this.#commits = gatherCommits(initial, events);
  }

  run(recovered: Entry[] | undefined): void {
    for (const [time, event] of this.#events.entries()) {
      this.#time = time;
      if (event.kind === 'begin') {
        const { isolation, session } = event;
        this.#transactions.set(session, {
          isolation,
          writes: [],
          reads: [],
          kept: [],
          learned: -1,
        });
      }
      const transaction = this.#transactions.get(event.session) as Transaction;
      transaction.writes = track(transaction.writes, event, time, this.#commits);
      this.#judge(transaction, event);
    }
    if (recovered) this.#recovery(recovered);
  }

  #judge(transaction: Transaction, event: Event): void {
    switch (event.kind) {
      case 'snapshot':
        if (!event.fresh && transaction.isolation !== 'read committed') {
          transaction.firstSnapshot ??= this.#time;
        }
        return;
      case 'read':
        return this.#read(transaction, event);
      case 'readLatest':
        return this.#readLatest(transaction, event);
      case 'lockRow':
        return this.#lockRow(transaction, event);
      case 'hold':
        return this.#hold(event);
      case 'rollbackTo':
        return void this.#release(event.session, (hold) => hold.time > event.savepoint);
      case 'unlockSession':
        return void this.#release(event.session, () => true);
      case 'committing':
      case 'abort':
        transaction.kept = this.#release(event.session, (hold) => !hold.forSession);
        return;
      case 'commit':
        return this.#commit(transaction);
      case 'error':
        if (event.name !== 'SerializationError' || transaction.isolation === 'serializable') return;
        return this.#fail('needless abort', `${transaction.isolation} is not validated`);
      case 'reveal':
        return this.#reveal(transaction);
    }
  }

  #read(transaction: Transaction, { snapshot, timestamp, span, entries }: EventOf<'read'>): void {
    const { fresh } = this.#events[snapshot] as EventOf<'snapshot'>;
    const own = transaction.writes.filter(({ time }) => time < snapshot);
    // A snapshot need not settle on a timestamp to show the transaction its own write.
    const isOwn = own.some(({ key }) => key === span.start && keyAfter(key) === span.end);
    const shared = fresh || isOwn ? undefined : transaction.firstSnapshot;
    if (shared !== undefined && timestamp !== (transaction.timestamp ??= timestamp)) {
      this.#fail('reads', "the transaction's timestamp has moved");
    }
    const covers = (key: Key): boolean =>
      spanContains(span, key) && !own.some((write) => write.key === key);
    const state = stateOf(
      this.#commits.filter((commit) => commit.timestamp <= timestamp),
      own,
    );
    this.#expect('reads', entries, entriesOf(state, span));
    for (const [commit, at] of this.#acknowledged) {
      const missed = at < (shared ?? snapshot) && commit.timestamp > timestamp;
      if (
        missed &&
        [...commit.writes].some(([key, value]) => covers(key) && value !== state.get(key)?.value)
      ) {
        this.#fail('real time', `the commit of ${commit.time} was acknowledged at ${at}`);
      }
    }
    for (const [key, { time }] of state) {
      if (covers(key)) transaction.learned = Math.max(transaction.learned, time);
    }
    if (transaction.isolation === 'serializable' && !fresh) transaction.reads.push(covers);
  }

  #readLatest(transaction: Transaction, { since, span, entries }: EventOf<'readLatest'>): void {
    const states = this.#commitsSince(since).map((commits) => stateOf(commits, transaction.writes));
    const read = new Map(entries);
    for (const key of new Set([...read.keys(), ...states[states.length - 1].keys()])) {
      if (!spanContains(span, key)) continue;
      const match = states.find((state) => state.get(key)?.value === read.get(key));
      if (!match) this.#expect('reads', entries, entriesOf(states[states.length - 1], span));
      transaction.learned = Math.max(transaction.learned, match?.get(key)?.time ?? -1);
    }
  }

  #lockRow(transaction: Transaction, event: EventOf<'lockRow'>): void {
    const { since, seen, outcome } = event;
    if (outcome.kind === 'busy') return;
    const candidates = this.#commitsSince(since);
    const outcomeAfter = (commits: Commit[]): LockOutcome =>
      expectedOutcome(stateOf(commits), transaction.writes, event);
    const commits =
      candidates.find((each) => isDeepStrictEqual(outcomeAfter(each), outcome)) ??
      candidates[candidates.length - 1];
    this.#expect('lock outcome', outcome, outcomeAfter(commits));
    if (outcome.kind === 'unchanged' || outcome.kind === 'rewritten') return;
    // It has learned of the commit that gave the row its present state.
    const source = commits.findIndex(({ writes }) => writes.get(seen[0]) === seen[1]);
    const cause = commits.find(
      (_, index) =>
        index > source && isDeepStrictEqual(outcomeAfter(commits.slice(0, index + 1)), outcome),
    );
    transaction.learned = Math.max(transaction.learned, cause?.time ?? -1);
  }

  /** The lists of commits that can have been in effect at some moment from `since` to now. */
  #commitsSince(since: number): Commit[][] {
    const begun = this.#commits.filter((commit) => commit.since < this.#time);
    const cuts = begun.filter(({ time }) => time >= since).map(({ timestamp }) => timestamp);
    return [0, ...cuts.toSorted((a, b) => a - b)].map((cut) =>
      begun.filter(({ time, timestamp }) => time < since || timestamp <= cut),
    );
  }

  #hold(wanted: EventOf<'hold'>): void {
    for (const { session, name, mode, time } of this.#holds) {
      if (session === wanted.session || name !== wanted.name) continue;
      if (conflictMasks[mode] & (1 << wanted.mode)) {
        this.#fail('exclusion', `session ${session} has held it since ${time}`);
      }
    }
    this.#holds.push({ ...wanted, time: this.#time });
  }

  #release(session: number, ends: (hold: Hold) => boolean): Hold[] {
    const ended = this.#holds.filter((hold) => hold.session === session && ends(hold));
    this.#holds = this.#holds.filter((hold) => !ended.includes(hold));
    return ended;
  }

  #commit(transaction: Transaction): void {
    const commit = this.#commits.find(({ time }) => time === this.#time);
    if (!commit) return;
    transaction.commit = commit;
    const readAt = transaction.timestamp;
    if (commit.timestamp <= (readAt ?? 0)) this.#fail('real time', 'it commits below its snapshot');
    const earlier = this.#commits.filter(
      (other) => other !== commit && other.timestamp <= commit.timestamp,
    );
    for (const { time, timestamp, writes } of earlier) {
      if (timestamp <= (readAt ?? Infinity)) continue;
      if ([...writes.keys()].some((key) => transaction.reads.some((covers) => covers(key)))) {
        this.#fail('serializability', `the commit of ${time} changed what it read`);
      }
    }
    const before = stateOf(earlier);
    for (const { name, mode, value, time } of transaction.kept) {
      const own = transaction.writes.some((write) => write.key === name && write.time < time);
      if (own || mode === RowLockMode.keyShare || before.get(name)?.value === value) continue;
      this.#fail('lost update', `what it locked at ${time} became ${before.get(name)?.value}`);
    }
  }

  #reveal({ learned, commit }: Transaction): void {
    this.#revealedTime = Math.max(this.#revealedTime, learned);
    if (!commit) return;
    this.#acknowledgedTime = Math.max(this.#acknowledgedTime, commit.time);
    this.#acknowledged.set(commit, this.#time);
  }

  #recovery(recovered: Entry[]): void {
    const commits = this.#commits;
    const last = commits.findLast((_, index) =>
      isDeepStrictEqual(entriesOf(stateOf(commits.slice(0, index + 1))), recovered),
    );
    if (!last) {
      throw new Violation(
        'atomicity',
        `no prefix of the commits gives ${JSON.stringify(recovered)}`,
      );
    }
    const kept = `recovery kept the commits up to ${last.time}`;
    if (last.time < this.#acknowledgedTime) {
      throw new Violation('durability', `${kept}, but ${this.#acknowledgedTime} was acknowledged`);
    }
    if (last.time < this.#revealedTime) {
      throw new Violation('revealed', `${kept}, but a client has seen ${this.#revealedTime}`);
    }
  }

  #expect(rule: Rule, actual: unknown, expected: unknown): void {
    if (!isDeepStrictEqual(actual, expected))
      this.#fail(rule, `expected ${JSON.stringify(expected)}`);
  }

  #fail(rule: Rule, reason: string): never {
    const event = JSON.stringify(this.#events[this.#time]);
    throw new Violation(rule, `at ${this.#time}, ${event}: ${reason}`);
  }
}

/** What locking the row that a snapshot showed has to report, on top of the committed `state`. */
function expectedOutcome(
  state: State,
  writes: Write[],
  { snapshot, seen, outcome }: EventOf<'lockRow'>,
): LockOutcome {
  const sawOwn = writes.some(({ value }) => value === seen[1]);
  const row = sawOwn ? seen : entriesOf(state).find(([, value]) => rowOf(value) === rowOf(seen[1]));
  // That says only that the version is no longer the newest.
  if (outcome.kind === 'superseded' && row?.[1] !== seen[1]) return outcome;
  if (!row) return { kind: 'deleted' };
  const [key, value] = row;
  const rewritten = writes.some((write) => write.key === key && write.time > snapshot);
  if (rewritten) return { kind: 'rewritten' };
  return value === seen[1] ? { kind: 'unchanged' } : { kind: 'changed', key, value };
}
