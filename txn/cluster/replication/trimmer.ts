/**
 * Keeps the logs short. Each node says under `stored/<node>` how far its own disk has come, and a
 * part is deleted once every replica and every running node has it there.
 */
import { prefixSpan } from '../../../engine/bytes.ts';
import type { Task } from '../../task.ts';
import { interruptible } from '../../waits.ts';
import { consensusLimits, keySpan, transact, type Operation } from '../consensus.ts';
import { doesChores, type ClusterContext } from '../context.ts';
import { directoryKey, parseDirectory } from './directory.ts';
import { partsSpan, type LogId } from './etcd-log.ts';
import type { Cursors } from './replica.ts';

const storedPrefix = 'stored/';
const timing = { pauseMs: 100, trimMs: 250, checkpointMs: 10_000 };

export class Trimmer {
  readonly #context: ClusterContext;
  readonly #logBytes: () => number;
  readonly #checkpointBytes: number;
  readonly #trimmed = new Map<LogId, number>();
  #stored: { cursors: Cursors; bytes: number; atMs: number } | undefined;

  /** `logBytes` counts what this node has appended and read. */
  constructor(context: ClusterContext, logBytes: () => number, quotaBytes: number) {
    this.#context = context;
    this.#logBytes = logBytes;
    this.#checkpointBytes = quotaBytes / 32;
  }

  start(): void {
    this.#context.workers.repeat(timing.pauseMs, () => this.#publish());
    this.#context.workers.repeat(timing.trimMs, () => this.#trim());
  }

  *#publish(): Task<void> {
    const { environment, consensus, store, replica, self } = this.#context;
    const now = {
      cursors: replica.cursors,
      bytes: this.#logBytes(),
      atMs: environment.monotonicMs(),
    };
    const last = this.#stored;
    if (last?.cursors === now.cursors) return;
    const isLarge = !last || now.bytes - last.bytes >= this.#checkpointBytes;
    if (!isLarge && now.atMs - last.atMs < timing.checkpointMs) return;
    yield interruptible((wake) => store.checkpoint(wake));
    const key = storedPrefix + self.holder;
    yield* transact(consensus, {
      operations: [{ kind: 'put', key, value: JSON.stringify(now.cursors) }],
    });
    this.#stored = now;
  }

  *#trim(): Task<void> {
    const { consensus, mesh } = this.#context;
    if (!doesChores(this.#context)) return;
    const { reads } = yield* transact(consensus, {
      operations: [
        { kind: 'read', span: prefixSpan(storedPrefix) },
        { kind: 'read', span: keySpan(directoryKey) },
      ],
    });
    const stored = new Map(reads[0].map(({ key, value }) => [key, value]));
    const running = mesh.membership
      .members()
      .filter(({ state }) => state === 'live' || state === 'joining');
    const replicas = parseDirectory(reads[1][0].value).ranges.flatMap((range) => range.replicas);
    const readers = [...new Set([...replicas, ...running.map(({ id }) => id)])].map(
      (node) => new Map(JSON.parse(stored.get(storedPrefix + node) ?? '[]') as Cursors),
    );
    const due = [...readers[0].keys()]
      .map((log) => [log, Math.min(...readers.map((cursors) => cursors.get(log) ?? 0))])
      .filter(([log, until]) => until > (this.#trimmed.get(log) ?? 0))
      .slice(0, consensusLimits.operations);
    if (due.length === 0) return;
    const operations = due.map(([log, until]): Operation => ({
      kind: 'delete',
      span: partsSpan(log, 0, until),
    }));
    yield* transact(consensus, { operations });
    for (const [log, until] of due) this.#trimmed.set(log, until);
  }
}
