import type { Environment } from '../../../engine/environment.ts';
import { DeadlockDetector } from '../../deadlock/detector.ts';
import type { Notice, Report } from '../../deadlock/messages.ts';
import type { LockTable } from '../../locks/lock-table.ts';
import type { Mesh } from '../mesh-api.ts';
import type { Method, NodeId, Sender } from '../network.ts';
import { flushTimeoutMs } from './claim-book.ts';
import type { Office } from './detector-election.ts';
import { flushMethod } from './methods.ts';
import { presentPeers } from './peers.ts';

// On a hot row every handoff is reported and acknowledged, and almost none closes a cycle.
const reportsMethod: Method<readonly Report[]> = { name: 'detector.reports', canWait: true };
const noticeMethod: Method<{ incarnation: number; notice: Notice }> = {
  name: 'detector.notice',
  canWait: true,
};

/** So many repairs without an answer, and the host counts as out of this node's reach. */
const unansweredRepairsMax = 50;

/** Carries this node's reports to the detector's host, and is that host when its turn comes. */
export class DetectorLink {
  readonly #environment: Environment;
  readonly #mesh: Pick<Mesh, 'membership' | 'network'>;
  readonly #table: LockTable;
  #host: NodeId = 0;
  #unansweredRepairs = 0;
  /** The reports of this turn, which leave as one message. */
  #batch: Report[] = [];
  #detector: DeadlockDetector | undefined;
  /** On the host, the incarnation that each source stands for. */
  readonly #sources = new Map<NodeId, number>();
  readonly #heldProbes = new Set<string>();
  /** The last acknowledgement of a batch covers the others. */
  #acknowledgement: Notice | undefined;

  constructor(
    environment: Environment,
    mesh: Pick<Mesh, 'membership' | 'network'>,
    table: LockTable,
  ) {
    this.#environment = environment;
    this.#mesh = mesh;
    this.#table = table;
    mesh.network.receive(reportsMethod, (reports, from) => this.#receiveReports(reports, from));
    mesh.network.receive(noticeMethod, ({ incarnation, notice }) => {
      if (incarnation !== mesh.membership.self.incarnation) return;
      this.#unansweredRepairs = 0;
      if (notice.body.kind === 'probe') this.#afterReleases(notice, notice.body.probeId);
      else table.reporter.receive(notice);
    });
  }

  follow({ host, incarnation, version, epoch }: Office): void {
    const { self } = this.#mesh.membership;
    const isHost = host === self.id && incarnation === self.incarnation;
    this.#detector = isHost
      ? new DeadlockDetector({ version, epoch }, this.#fromDetector)
      : undefined;
    this.#sources.clear();
    this.#host = host;
    this.#unansweredRepairs = 0;
    if (!self.detectorVersions.includes(version)) return;
    this.#table.reporter.connect({ version, epoch, source: self.id, send: this.#report });
  }

  get hostIsSilent(): boolean {
    return this.#unansweredRepairs > unansweredRepairsMax;
  }

  repair(): void {
    this.#unansweredRepairs = this.#table.reporter.isCaughtUp ? 0 : this.#unansweredRepairs + 1;
    this.#table.reporter.retry();
    for (const [node, incarnation] of this.#sources) {
      if (this.#mesh.membership.hasEnded(node, incarnation)) this.#removeSource(node);
    }
    this.#detector?.retry();
  }

  counters(): Record<string, number> {
    return { ...this.#detector?.counters, host: this.#host };
  }

  /**
   * A session may be waiting in its next transaction while the end of its last is still on its way
   * here, and that looks like a cycle. So a probe is examined once all such messages have arrived.
   */
  #afterReleases(notice: Notice, probeId: number): void {
    const { membership, network } = this.#mesh;
    const probe = `${notice.epoch} ${probeId}`;
    if (this.#heldProbes.has(probe)) return;
    const peers = presentPeers(membership);
    let awaited = peers.length + 1;
    const arrive = (): void => {
      if (--awaited > 0) return;
      this.#heldProbes.delete(probe);
      this.#table.reporter.receive(notice);
    };
    this.#heldProbes.add(probe);
    for (const { id } of peers) {
      network.request(id, flushMethod, membership.self.id, flushTimeoutMs, arrive);
    }
    arrive();
  }

  readonly #report = (report: Report): void => {
    if (this.#batch.push(report) > 1) return;
    this.#environment.defer(() => {
      const batch = this.#batch;
      this.#batch = [];
      this.#mesh.network.send(this.#host, reportsMethod, batch);
    });
  };

  #receiveReports(reports: readonly Report[], { node, incarnation }: Sender): void {
    const known = this.#sources.get(node) ?? incarnation;
    if (!this.#detector || incarnation < known) return;
    if (incarnation > known) this.#removeSource(node);
    this.#sources.set(node, incarnation);
    for (const report of reports) this.#detector.receive(report);
    if (this.#acknowledgement) this.#notify(node, this.#acknowledgement);
    this.#acknowledgement = undefined;
  }

  #removeSource(node: NodeId): void {
    this.#sources.delete(node);
    this.#detector?.removeSource(node);
  }

  readonly #fromDetector = (node: NodeId, notice: Notice): void => {
    if (notice.body.kind === 'acknowledge') this.#acknowledgement = notice;
    else this.#notify(node, notice);
  };

  #notify(node: NodeId, notice: Notice): void {
    const incarnation = this.#sources.get(node);
    if (incarnation !== undefined)
      this.#mesh.network.send(node, noticeMethod, { incarnation, notice });
  }
}
