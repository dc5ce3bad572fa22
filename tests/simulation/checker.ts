/**
 * Judges one life of a node against a plain model: a list of commits, each applied whole.
 *
 * - A snapshot shows exactly the commits up to its timestamp and its own earlier writes, which rules
 *   out G0, G1a, G1b, G1c and OTV. Above READ COMMITTED a transaction has one timestamp, which rules
 *   out PMP and G-single. A row lock reports every change since the snapshot, which rules out P4.
 * - What a SERIALIZABLE writer read, present or absent, is unchanged when it commits. The order of
 *   timestamps is then a serial order, which rules out G2-item and G2.
 * - No two sessions hold conflicting locks, and timestamps respect real time.
 * - Recovery keeps a prefix of the commits, and in it all that any client was told of.
 */
import { isDeepStrictEqual } from 'node:util';
import { spanContains, type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import type { Isolation, LockOutcome, Timestamp } from '../../txn/api.ts';
import { conflictMasks } from '../../txn/lock-modes.ts';
import { rowOf, Violation, type Entry, type Event, type Life, type Rule } from './history.ts';

type EventOf<Kind> = Extract<Event, { kind: Kind }>;

interface Write {
  readonly time: number;
  readonly key: Key;
  readonly value: Bytes | undefined;
}

interface Commit {
  readonly time: number;
  readonly timestamp: Timestamp;
  readonly writes: Map<Key, Bytes | undefined>;
}

/** For each key, its value and the time of the commit that changed it last. */
type State = Map<Key, { value: Bytes | undefined; time: number }>;

interface Transaction {
  readonly isolation: Isolation;
  /** The newest commit that had been acknowledged when it began. */
  readonly after: Timestamp;
  timestamp?: Timestamp;
  writes: Write[];
  /** For SERIALIZABLE, each read as a test of whether a key was part of it. */
  readonly reads: ((key: Key) => boolean)[];
  /** The time of the last commit that it has learned of. */
  learned: number;
  commit?: Commit;
}

export function check(initial: Entry[], life: Life): void {
  new Checker(initial, life.events).run(life.recovered);
}

/** A snapshot may have to show a commit that was announced after it, so these are gathered first. */
function gatherCommits(initial: Entry[], events: Event[]): Commit[] {
  const commits: Commit[] = [{ time: -1, timestamp: 0, writes: new Map(initial) }];
  const open = new Map<number, Write[]>();
  events.forEach((event, time) => {
    const writes = track(open.get(event.session) ?? [], event, time, commits);
    open.set(event.session, writes);
    if (event.kind !== 'commit' || writes.length === 0) return;
    const { timestamp } = event;
    commits.push({
      time,
      timestamp,
      writes: new Map(writes.map(({ key, value }) => [key, value])),
    });
  });
  return commits;
}

/** A transaction's writes after `event`. */
function track(writes: Write[], event: Event, time: number, commits: Commit[]): Write[] {
  switch (event.kind) {
    case 'begin':
      return [];
    case 'write':
      return [...writes, { time, key: event.key, value: event.value }];
    case 'rollbackTo':
      return writes.filter((write) => write.time < event.savepoint);
    case 'drop': {
      const earlier = commits.filter((commit) => commit.time < time);
      const keys = [...stateOf(earlier).keys(), ...writes.map(({ key }) => key)];
      const dropped = keys.filter((key) => spanContains(event.span, key));
      return [...writes, ...dropped.map((key) => ({ time, key, value: undefined }))];
    }
    default:
      return writes;
  }
}

function stateOf(commits: Commit[], own: Write[] = []): State {
  const state: State = new Map();
  for (const { time, writes } of commits) {
    for (const [key, value] of writes) {
      if (state.get(key)?.value !== value) state.set(key, { value, time });
    }
  }
  for (const { key, value } of own) state.set(key, { value, time: -1 });
  return state;
}

function entriesOf(state: State, span?: Span): Entry[] {
  const entries: Entry[] = [];
  for (const [key, { value }] of state) {
    if (value !== undefined && (!span || spanContains(span, key))) entries.push([key, value]);
  }
  return entries.toSorted(([a], [b]) => (a < b ? -1 : 1));
}

class Checker {
  readonly #events: Event[];
  readonly #commits: Commit[];
  readonly #transactions = new Map<number, Transaction>();
  #holds: (EventOf<'hold'> & { time: number })[] = [];
  #time = 0;
  /** The last commit that was acknowledged, and the last that any reply depended on. */
  #acknowledgedTime = -1;
  #revealedTime = -1;
  #acknowledgedTimestamp = 0;

  constructor(initial: Entry[], events: Event[]) {
    this.#events = events;
    this.#commits = gatherCommits(initial, events);
  }

  run(recovered: Entry[] | undefined): void {
    for (const [time, event] of this.#events.entries()) {
      this.#time = time;
      if (event.kind === 'begin') {
        const { isolation } = event;
        this.#transactions.set(event.session, {
          isolation,
          after: this.#acknowledgedTimestamp,
          writes: [],
          reads: [],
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
        return this.#snapshot(transaction, event);
      case 'read':
        return this.#read(transaction, event);
      case 'lockRow':
        return this.#lockRow(transaction, event);
      case 'hold':
        return this.#hold(event);
      case 'rollbackTo':
        return this.#release(event.session, (hold) => hold.time > event.savepoint);
      case 'unlockSession':
        return this.#release(event.session, () => true);
      case 'commit':
        this.#commit(transaction);
        return this.#release(event.session, (hold) => !hold.forSession);
      case 'abort':
        return this.#release(event.session, (hold) => !hold.forSession);
      case 'error':
        if (event.name !== 'SerializationError' || transaction.isolation === 'serializable') return;
        return this.#fail('needless abort', `${transaction.isolation} is not validated`);
      case 'reveal':
        return this.#reveal(transaction);
    }
  }

  #snapshot(transaction: Transaction, { timestamp, fresh }: EventOf<'snapshot'>): void {
    const shared = !fresh && transaction.isolation !== 'read committed';
    if (shared && transaction.timestamp !== undefined) {
      if (timestamp !== transaction.timestamp) this.#fail('reads', 'the timestamp has moved');
      return;
    }
    if (shared) transaction.timestamp = timestamp;
    if (timestamp < this.#acknowledgedTimestamp) {
      this.#fail('real time', `the commit at ${this.#acknowledgedTimestamp} was acknowledged`);
    }
  }

  #read(transaction: Transaction, { snapshot, since, span, entries }: EventOf<'read'>): void {
    const own = transaction.writes.filter(({ time }) => time < (snapshot ?? Infinity));
    const taken =
      snapshot === undefined ? undefined : (this.#events[snapshot] as EventOf<'snapshot'>);
    const visible = taken
      ? this.#commits.filter(({ timestamp }) => timestamp <= taken.timestamp)
      : this.#commitsSoFar();
    let state = stateOf(visible, own);
    while (visible[visible.length - 1].time > (since ?? Infinity)) {
      if (isDeepStrictEqual(entries, entriesOf(state, span))) break;
      visible.pop();
      state = stateOf(visible, own);
    }
    this.#expect('reads', entries, entriesOf(state, span));
    for (const [key, { time }] of state) {
      if (spanContains(span, key)) transaction.learned = Math.max(transaction.learned, time);
    }
    if (transaction.isolation === 'serializable' && taken && !taken.fresh) {
      transaction.reads.push(
        (key) => spanContains(span, key) && !own.some((write) => write.key === key),
      );
    }
  }

  #lockRow(transaction: Transaction, { snapshot, seen, outcome }: EventOf<'lockRow'>): void {
    if (outcome.kind === 'busy') return;
    const locate = (state: State): Entry | undefined =>
      entriesOf(state).find(([, value]) => rowOf(value) === rowOf(seen[1]));
    const commits = this.#commitsSoFar();
    const { writes } = transaction;
    const ownWhenSeen = writes.some(({ value }) => value === seen[1]);
    const beneath = ownWhenSeen ? seen : locate(stateOf(commits));
    const overwritten = writes.some(
      ({ key, time }) => key === beneath?.[0] && (!ownWhenSeen || time > snapshot),
    );
    let expected: LockOutcome;
    if (!beneath) expected = { kind: 'deleted' };
    else if (overwritten) expected = { kind: 'rewritten' };
    else if (beneath[1] === seen[1]) expected = { kind: 'unchanged' };
    else expected = { kind: 'changed', key: beneath[0], value: beneath[1] };
    this.#expect('lock outcome', outcome, expected);
    if (expected.kind !== 'changed' && expected.kind !== 'deleted') return;
    const cause = commits.find((_, index) => {
      const then = locate(stateOf(commits.slice(0, index + 1)));
      return (
        then?.[1] === beneath?.[1] &&
        commits[index].timestamp > (this.#events[snapshot] as EventOf<'snapshot'>).timestamp
      );
    });
    transaction.learned = Math.max(transaction.learned, cause?.time ?? -1);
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

  #release(session: number, ends: (hold: { time: number; forSession?: true }) => boolean): void {
    this.#holds = this.#holds.filter((hold) => hold.session !== session || !ends(hold));
  }

  #commit(transaction: Transaction): void {
    const commit = this.#commits.find(({ time }) => time === this.#time);
    if (!commit) return;
    transaction.commit = commit;
    if (commit.timestamp <= (transaction.timestamp ?? transaction.after)) {
      this.#fail('real time', 'it commits before it began');
    }
    for (const other of this.#commits) {
      const keys = [...other.writes.keys()];
      if (other.time < commit.time && other.timestamp >= commit.timestamp) {
        if (keys.some((key) => commit.writes.has(key))) {
          this.#fail('real time', `it goes beneath the commit of ${other.time} on the same key`);
        }
      }
      const between =
        other.timestamp > (transaction.timestamp ?? Infinity) && other.timestamp < commit.timestamp;
      if (between && keys.some((key) => transaction.reads.some((covers) => covers(key)))) {
        this.#fail('serializability', `the commit of ${other.time} changed what it read`);
      }
    }
  }

  #reveal({ learned, commit }: Transaction): void {
    this.#revealedTime = Math.max(this.#revealedTime, learned);
    if (!commit) return;
    this.#acknowledgedTime = Math.max(this.#acknowledgedTime, commit.time);
    this.#acknowledgedTimestamp = Math.max(this.#acknowledgedTimestamp, commit.timestamp);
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

  #commitsSoFar(): Commit[] {
    return this.#commits.filter(({ time }) => time < this.#time);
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
