import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { SqlError } from '../sql/errors.ts';
import { isUnreachable } from '../sql/session/client-error.ts';
import { SqlServer } from '../sql/session/sql-server.ts';
import type { Coordinator } from '../txn/api.ts';
import { IncarnationEndedError, MembershipError } from '../txn/cluster/mesh-errors.ts';
import { joinCluster, settleLoneData, type JoinOptions } from './cluster-node.ts';
import { shuttingDown, type Listener } from './listener.ts';
import { runTask } from './node.ts';
import { Resources } from './resources.ts';
import { StartupError } from './startup-error.ts';

const retryMs = 250;

const rejoining = new SqlError(
  '57P03',
  'terminating connection because this node lost its place in the cluster',
  {
    hint: 'Connect again, to this node or another.',
  },
);

function isPassing(error: unknown): error is Error {
  if (error instanceof MembershipError) return !error.permanent;
  return error instanceof IncarnationEndedError || isUnreachable(error);
}

/**
 * Keeps a server in its cluster. What a node holds in memory is void once the others have given it
 * up for dead, so each incarnation is a new stack, from the store to the sessions.
 */
export class ClusterMember {
  readonly #options: JoinOptions;
  readonly #listener: Listener;
  readonly #closing = new AbortController();
  #ended: Promise<void> | undefined;
  #hasJoined = false;
  /** Set until clients are first served. */
  #onReady: (() => void) | undefined;

  constructor(options: JoinOptions, listener: Listener) {
    this.#options = options;
    this.#listener = listener;
  }

  /** Resolves when clients are first served. `signal` counts only until then. */
  join(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    const giveUp = (): void => this.#closing.abort(signal?.reason);
    signal?.addEventListener('abort', giveUp);
    return new Promise<void>((resolve, reject) => {
      this.#onReady = resolve;
      this.#ended = this.#run().then(
        () => reject(this.#closing.signal.reason),
        (error: Error) => (this.#onReady ? reject(error) : this.#options.onFatal(error)),
      );
    }).finally(() => signal?.removeEventListener('abort', giveUp));
  }

  /** Ends the sessions, hands the leases to other nodes and leaves. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#ended;
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    await settleLoneData(this.#options);
    while (!signal.aborted) {
      try {
        await this.#liveOnce();
      } catch (error) {
        if (error === signal.reason) return;
        // At first the likely cause is a wrong flag, and someone is there to read about it.
        if (!this.#hasJoined && (error instanceof MembershipError || isPassing(error))) {
          throw new StartupError(`Cannot join the cluster: ${error.message}.`, { cause: error });
        }
        if (!isPassing(error)) throw error;
        this.#options.logger.warn(`joining the cluster again: ${error.message}`);
        await setTimeout(retryMs);
      }
    }
  }

  /** One incarnation. Always throws, with the reason for its end. */
  async #liveOnce(): Promise<never> {
    const closing = this.#closing.signal;
    const life = new AbortController();
    const end = (): void => life.abort(closing.reason);
    closing.addEventListener('abort', end);
    const resources = new Resources();
    try {
      const onFatal = (error: Error): void => life.abort(error);
      const node = await joinCluster({ ...this.#options, onFatal }, resources, life.signal);
      this.#hasJoined = true;
      const sql = await this.#openSql(node.coordinator, life.signal);
      this.#listener.serve(sql);
      this.#onReady?.();
      this.#onReady = undefined;
      if (!life.signal.aborted) await once(life.signal, 'abort');

      const orderly = life.signal.reason === closing.reason;
      // A node that has lost its place fails its waits by closing, so its sessions cannot go first.
      const withdrawn = this.#listener.withdraw(orderly ? shuttingDown : rejoining);
      if (orderly) {
        await withdrawn;
        await runTask(sql.close()).catch(
          (error: unknown) => isUnreachable(error) || Promise.reject(error),
        );
        await runTask(node.balancer.handOver());
      }
      await Promise.all([resources.close(), withdrawn]);
      throw life.signal.reason;
    } finally {
      closing.removeEventListener('abort', end);
      await resources.close();
    }
  }

  /** The catalog may be on nodes that have yet to start, and that need this one to be up. */
  async #openSql(coordinator: Coordinator, signal: AbortSignal): Promise<SqlServer> {
    for (;;) {
      signal.throwIfAborted();
      try {
        return await runTask(SqlServer.open(coordinator, this.#options.directory), signal);
      } catch (error) {
        if (!isUnreachable(error)) throw error;
        this.#options.logger.warn(`waiting for the catalog: ${error.message}`);
        await setTimeout(retryMs);
      }
    }
  }
}
