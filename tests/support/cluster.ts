/** A throwaway cluster of real processes on a real etcd. Needs `npm run build`. */
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { databaseUrl, rows, scalar, withClient } from './clients.ts';
import { startEtcd } from './etcd.ts';
import { spawnLatchkey, type LatchkeyProcess } from './latchkey-process.ts';
import { freePorts } from './ports.ts';
import { waitUntil } from './wait.ts';

export interface ClusterOptions {
  readonly etcdMembers?: 1 | 3;
  readonly quotaBytes?: number;
  /** More arguments for each node, by its index. */
  readonly args?: (index: number) => readonly string[];
  /** Code that a node runs before it starts, by its index. */
  readonly preload?: (index: number) => string;
  /** By index, how far each node's wall clock is ahead. */
  readonly skewsMs?: readonly number[];
}

const nodesMax = 5;

/** Nodes are known by their index here, which need not be their id in the cluster. */
export class LocalCluster {
  readonly etcd: Awaited<ReturnType<typeof startEtcd>>;
  readonly secret = randomBytes(16).toString('hex');
  /** The newest process at each index, whether or not it still runs. */
  readonly nodes: LatchkeyProcess[] = [];
  /** By index. Clients and peers go on dialling a killed node, so no other test may get its ports. */
  readonly ports: readonly { readonly sql: number; readonly peer: number }[];
  readonly #root = mkdtempSync(join(tmpdir(), 'latchkey-cluster-'));
  readonly #started: LatchkeyProcess[] = [];
  readonly #options: ClusterOptions;

  /** Starts etcd, and no node yet. */
  static async create(options: ClusterOptions = {}): Promise<LocalCluster> {
    const { etcdMembers: members = 1, quotaBytes } = options;
    const ports = await freePorts(2 * nodesMax);
    return new LocalCluster(await startEtcd({ members, quotaBytes }), ports, options);
  }

  private constructor(etcd: LocalCluster['etcd'], ports: number[], options: ClusterOptions) {
    this.ports = ports
      .slice(0, nodesMax)
      .map((sql, index) => ({ sql, peer: ports[nodesMax + index] }));
    this.etcd = etcd;
    this.#options = options;
  }

  directory(index: number): string {
    return join(this.#root, `node-${index + 1}`);
  }

  url(index: number): string {
    return databaseUrl(this.nodes[index]);
  }

  /** Starts nodes at once, or starts them again on what their directories hold. */
  async start(...indexes: number[]): Promise<void> {
    const results = await Promise.allSettled(indexes.map((index) => this.#start(index)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** Runs one statement through a node, on a connection of its own. */
  query(index: number, text: string, values?: unknown[]): Promise<unknown[][]> {
    return withClient(this.url(index), (client) => rows(client, text, values));
  }

  async nodeId(index: number): Promise<number> {
    return Number(await this.query(index, 'SELECT node_id FROM latchkey.nodes WHERE is_self'));
  }

  /** Waits until every range has a copy on three live nodes. */
  async replicated(index = 0): Promise<void> {
    const text = `SELECT bool_and((SELECT count(*) FROM latchkey.nodes
      WHERE state = 'live' AND node_id = ANY (r.replicas)) >= 3) FROM latchkey.ranges r`;
    await withClient(this.url(index), (client) =>
      waitUntil('all ranges are replicated', () => scalar(client, text), 100),
    );
  }

  /** Starts a range at each of a table's keys, and deals their leases out to the nodes in turn. */
  async spread(table: string, keys: readonly number[]): Promise<void> {
    for (const key of keys) await this.query(0, `SELECT latchkey.split_range('${table}', ${key})`);
    for (const [position, key] of keys.entries()) {
      const node = await this.nodeId(position % this.nodes.length);
      await this.query(
        0,
        `SELECT latchkey.move_lease(latchkey.range_of('${table}', ${key}), ${node})`,
      );
    }
  }

  /** Everything that every process has printed or logged. */
  output(): string {
    return this.#started.map((node) => node.output()).join('\n');
  }

  async close(): Promise<void> {
    await Promise.all(this.#started.map((node) => node.kill('SIGKILL')));
    await this.etcd.close();
    rmSync(this.#root, { recursive: true });
  }

  async #start(index: number): Promise<void> {
    const { quotaBytes, args, preload, skewsMs } = this.#options;
    const skew = `const { now } = Date; Date.now = () => now() + ${skewsMs?.[index] ?? 0};`;
    const scripts = [skewsMs && skew, preload?.(index)].flatMap((script) => script || []);
    const node = await spawnLatchkey({
      dataDirectory: this.directory(index),
      env: { LATCHKEY_CLUSTER_SECRET: this.secret },
      nodeArgs: scripts.map(
        (script) => `--import=data:text/javascript,${encodeURIComponent(script)}`,
      ),
      args: [
        `--etcd=${this.etcd.urls.join(',')}`,
        `--port=${this.ports[index].sql}`,
        `--cluster-port=${this.ports[index].peer}`,
        ...(quotaBytes === undefined ? [] : [`--etcd-quota-bytes=${quotaBytes}`]),
        ...(args?.(index) ?? []),
      ],
    });
    this.#started.push(node);
    this.nodes[index] = node;
  }
}

/** Three nodes, each with a copy of every range. */
export async function startCluster(options: ClusterOptions = {}): Promise<LocalCluster> {
  const cluster = await LocalCluster.create(options);
  try {
    await cluster.start(0, 1, 2);
    await cluster.replicated();
    return cluster;
  } catch (error) {
    await cluster.close();
    throw error;
  }
}
