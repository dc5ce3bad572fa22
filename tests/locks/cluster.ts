/** Lock tables that share one detector over a network which the test controls. */
import { DeadlockDetector } from '../../txn/deadlock/detector.ts';
import { LockOwner, LockTable } from '../../txn/locks/lock-table.ts';

export class LockCluster {
  tables;
  detector;
  /** Messages on their way, oldest first: `{ report }` or `{ notice, source }`. */
  inFlight = [];
  epoch = 1;
  #owners;
  #outboxMax;

  constructor({ tables = 1, version = 2, outboxMax = undefined } = {}) {
    this.tables = Array.from({ length: tables }, () => new LockTable());
    this.#owners = this.tables.map(() => new Map());
    this.#outboxMax = outboxMax;
    this.newEpoch(version);
    this.deliverAll();
  }

  /** Session `id` as table `source` knows it. */
  owner(source, id) {
    const owners = this.#owners[source];
    if (!owners.has(id)) owners.set(id, new LockOwner(id));
    return owners.get(id);
  }

  newEpoch(version) {
    const term = { version, epoch: ++this.epoch };
    // Going through JSON shows that the messages are plain data.
    const post = (message) => this.inFlight.push(JSON.parse(JSON.stringify(message)));
    this.detector = new DeadlockDetector(term, (source, notice) => post({ source, notice }));
    this.tables.forEach((table, source) => {
      const outboxMax = this.#outboxMax;
      table.reporter.connect({ ...term, source, outboxMax, send: (report) => post({ report }) });
    });
  }

  deliver({ report, notice, source }) {
    if (report) this.detector.receive(report);
    else this.tables[source].reporter.receive(notice);
  }

  deliverAll() {
    for (let delivered = 0; this.inFlight.length > 0; delivered++) {
      if (delivered > 100_000) throw new Error('the messages never end');
      this.deliver(this.inFlight.shift());
    }
  }

  retry() {
    for (const table of this.tables) table.reporter.retry();
    this.detector.retry();
  }

  total(counter) {
    return this.tables.reduce((sum, table) => sum + table.counters()[counter], 0);
  }
}
