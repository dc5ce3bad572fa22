import type { Key } from '../../engine/bytes.ts';
import type { Position } from '../../engine/version.ts';
import type { Timestamp } from '../api.ts';
import { CommitUnknownError, RangeMovedError, LocksLostError } from '../errors.ts';
import {
  Later,
  sameSite,
  type Outcome,
  type RangeDescriptor,
  type Reply,
  type Request,
  type RequestKind,
  type Site,
  type TxnHeader,
  type TxnId,
} from '../requests.ts';
import { again, settle } from '../router.ts';
import type { Task } from '../task.ts';
import { Signal } from '../waits.ts';
import type { Sequencer } from './sequencer.ts';
import type { JointCommit, JointLog, Services } from './services.ts';

/** What a transaction has at one site. */
export interface Branch {
  /** Any range that the site had the lease on. */
  readonly site: RangeDescriptor;
  readonly isLocal: boolean;
  holdsLocks: boolean;
  hasRecord: boolean;
  /** Whether it has been asked to reserve writes. */
  mayHaveReserved: boolean;
  /** The last sequence number at which it got something that only the site can undo. */
  changedAt: number;
  /** Where a rollback to a savepoint begins that the site may not have heard of; else infinity. */
  undoOwedFrom: number;
  hasEnded: boolean;
}

const carryMsMax = 5000;

type LockKind = 'getAndLock' | 'lockRow' | 'lockRows' | 'lockLatest' | 'claim';

/** The sites at which a transaction has locked or written. On one node there is one at most. */
export class Branches {
  readonly list: Branch[] = [];
  /** Row locks taken on other nodes since intents were last written. */
  remoteLocks = 0;
  readonly #services: Services;
  readonly #header: TxnHeader;
  readonly #sequencer: Sequencer;
  /** Where the last lock request went. */
  #asked: Branch | undefined;
  /** Handovers that are taking some of its locks along and have not reported back. */
  #carries = 0;
  #carried: Signal | undefined;
  #isCommitting = false;

  constructor(services: Services, header: TxnHeader, sequencer: Sequencer) {
    this.#services = services;
    this.#header = header;
    this.#sequencer = sequencer;
  }

  get haveRecords(): boolean {
    return this.#header.id !== undefined && this.list.some((branch) => branch.hasRecord);
  }

  /** Those without which the transaction cannot commit. */
  get needed(): Branch[] {
    return this.list.filter((branch) => branch.holdsLocks || branch.hasRecord);
  }

  /** The branch at the site that has the lease on `key`. */
  at(key: Key): Branch {
    return this.#atSite(this.#services.router.ranges.rangeOf(key));
  }

  #atSite(site: RangeDescriptor): Branch {
    const { peers } = this.#services;
    for (const branch of this.list) if (sameSite(branch.site, site)) return branch;
    const isLocal = !peers || sameSite(peers.self, site);
    const branch = {
      site,
      isLocal,
      holdsLocks: false,
      hasRecord: false,
      mayHaveReserved: false,
      changedAt: -1,
      undoOwedFrom: Infinity,
      hasEnded: false,
    };
    this.list.push(branch);
    if (!isLocal) this.name();
    return branch;
  }

  /** Like `Router.send`, for a request that takes a lock. */
  send<Kind extends LockKind>(key: Key, kind: Kind, request: Request<Kind>): Outcome<Kind> {
    const { router } = this.#services;
    const branch = (this.#asked = this.at(key));
    this.beforeLocking(branch, 1);
    const outcome = router.transport.send(router.ranges.rangeOf(key), kind, request);
    if (!(outcome instanceof Later)) branch.holdsLocks = true;
    return outcome;
  }

  *call<Kind extends LockKind>(
    key: Key,
    kind: Kind,
    request: Request<Kind>,
    sent: Outcome<Kind> = this.send(key, kind, request),
  ): Task<Reply<Kind>> {
    for (let outcome = sent; ; outcome = this.send(key, kind, request)) {
      try {
        const reply = yield* settle<Reply<Kind>>(outcome);
        if (reply === again) continue;
        if (this.#asked) this.#asked.holdsLocks = true;
        return reply;
      } catch (error) {
        if (!(error instanceof RangeMovedError)) throw error;
      }
    }
  }

  /** Gives the locks a mark of their own, so that the range can give back just those. */
  beforeLocking(branch: Branch, count: number): void {
    const sequence = this.#sequencer.advance();
    if (branch.isLocal) return;
    branch.changedAt = sequence;
    this.remoteLocks += count;
  }

  /** Sends a request that leaves a record at the branch's site, unless it comes back `again`. */
  *write<Kind extends RequestKind>(
    branch: Branch,
    kind: Kind,
    request: Request<Kind>,
  ): Task<Reply<Kind> | typeof again> {
    if (this.#services.peers) this.requireIntact();
    this.name();
    const { hasRecord } = branch;
    branch.hasRecord = true;
    branch.changedAt = this.#sequencer.current;
    const sent = this.#services.router.transport.send(branch.site, kind, request);
    const reply = yield* settle<Reply<Kind>>(sent);
    // A site that has asked for patience may have opened the record all the same.
    if (reply === again && !branch.isLocal) branch.hasRecord = hasRecord;
    return reply;
  }

  reserve(branch: Branch, request: Request<'reserve'>): Task<Reply<'reserve'> | typeof again> {
    this.requireIntact();
    this.name();
    branch.mayHaveReserved = true;
    return settle<Reply<'reserve'>>(
      this.#services.router.transport.send(branch.site, 'reserve', request),
    );
  }

  /** The transaction's id, which it gets when it first needs one. */
  name(): TxnId {
    return (this.#header.id ??= this.#services.uniqueKeys.next());
  }

  /**
   * Some of its locks are to move to `site`. Refused, with undefined, once the commit has begun.
   * Otherwise call the result with whether they arrived.
   */
  beginCarry(site: RangeDescriptor): ((arrived: boolean) => void) | undefined {
    if (this.#isCommitting) return undefined;
    const branch = this.#atSite(site);
    branch.changedAt = this.#sequencer.current;
    this.#carries++;
    return (arrived) => void (branch.holdsLocks ||= arrived);
  }

  endCarry(from: Site, vacatedAt: number | undefined): void {
    const branch = this.list.find(({ site }) => sameSite(site, from));
    if (branch && !branch.isLocal && vacatedAt !== undefined && branch.changedAt <= vacatedAt) {
      branch.holdsLocks = false;
    }
    if (this.#carries > 0) this.#carries--;
    this.#carried?.notify();
  }

  /** Waits for locks that are on their way to another node. From then on they stay in place. */
  *beginCommit(): Task<void> {
    const { environment } = this.#services;
    if (this.#carries > 0) {
      const carried = (this.#carried = new Signal());
      const cancel = environment.setTimer(carryMsMax, () => carried.notify());
      const deadline = environment.monotonicMs() + carryMsMax / 2;
      while (this.#carries > 0 && environment.monotonicMs() < deadline) yield carried.wait;
      cancel();
      if (this.#carries > 0) throw new LocksLostError();
    }
    this.#isCommitting = true;
    this.requireIntact();
  }

  /** Fails if locks or intents have been lost with a node. */
  requireIntact(): void {
    const isBroken = (branch: Branch): boolean =>
      branch.undoOwedFrom < Infinity || this.#isLost(branch);
    if (this.needed.some(isBroken)) throw new LocksLostError();
  }

  /** Fails if reads would no longer show the transaction its own writes. */
  requireOwnWrites(): void {
    for (const branch of this.list) {
      if (branch.hasRecord && this.#isLost(branch)) throw new LocksLostError();
    }
  }

  *undo(from: number): Task<void> {
    const request = { txn: this.#header, from, to: this.#sequencer.current };
    const { transport } = this.#services.router;
    for (const branch of this.list) {
      if (branch.changedAt < from) continue;
      branch.undoOwedFrom = Math.min(branch.undoOwedFrom, from);
      const isNeeded = (): boolean => this.needed.includes(branch) && !this.#isLost(branch);
      let reply;
      do reply = yield* settle<undefined>(transport.send(branch.site, 'undoIntents', request));
      while (reply === again && isNeeded());
      if (from === branch.undoOwedFrom) branch.undoOwedFrom = Infinity;
      branch.changedAt = from - 1;
    }
  }

  /** Tells the branches of the commit, and returns where this node's log has it. */
  commit(timestamp: Timestamp): Position {
    const { router, peers, log } = this.#services;
    const { id } = this.#header;
    const prepared = this.list.filter((branch) => branch.hasRecord);
    const remote = prepared.filter((branch) => !branch.isLocal);
    const tell = ({ site }: Branch): Outcome<'commitRecord'> =>
      router.transport.send(site, 'commitRecord', { txn: this.#header, timestamp });
    if (peers && id !== undefined && remote.length > 0) {
      const position = peers.decide(id, timestamp);
      for (const branch of remote) branch.hasEnded = true;
      log.whenDurable(position, (error) => void (error || remote.forEach(tell)));
    }
    for (const branch of prepared.filter(({ isLocal }) => isLocal)) {
      tell(branch);
      branch.hasEnded = true;
    }
    return log.last;
  }

  /** Logs the commit, which cannot be interrupted, and tells the branches that have `reserved` it. */
  *commitJointly(log: JointLog, commit: JointCommit, reserved: readonly Branch[]): Task<void> {
    try {
      yield (wake) => log.append(commit, wake);
    } catch (error) {
      // They find the outcome in the logs.
      if (error instanceof CommitUnknownError)
        for (const branch of this.list) branch.hasEnded = true;
      throw error;
    }
    const request = { txn: this.#header, timestamp: commit.timestamp };
    for (const branch of reserved) {
      if (!branch.hasEnded)
        this.#services.router.transport.send(branch.site, 'commitRecord', request);
      branch.hasEnded = true;
    }
  }

  /** Ends the branches that have no part in a commit. */
  abortRemaining(): void {
    for (const { site, hasEnded, isLocal, hasRecord, mayHaveReserved } of this.list) {
      if (hasEnded || (isLocal && !hasRecord && !mayHaveReserved)) continue;
      this.#services.router.transport.send(site, 'abortRecord', { txn: this.#header });
    }
  }

  #isLost({ site, isLocal }: Branch): boolean {
    const membership = this.#services.peers?.cluster.mesh.membership;
    return !isLocal && membership?.hasEnded(site.holder, site.incarnation) === true;
  }
}
