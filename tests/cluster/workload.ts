/** Bank transfers and list appends through every node, and the checks that their history must pass. */
import { setTimeout } from 'node:timers/promises';
import type pg from 'pg';
import { expect } from 'vitest';
import { connect, rows, scalar } from '../support/clients.ts';
import type { LocalCluster } from '../support/cluster.ts';
import { waitUntil } from '../support/wait.ts';

const keys = [0, 1, 2, 3, 4, 5];
const opening = 100;
const levels = ['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'];
const retryable = ['40001', '40P01', '57P03', '57P01', '40003'];

/** Moves `amount` from one account to another, and appends `id` to the list of each. */
interface Transfer {
  readonly id: number;
  readonly from: number;
  readonly to: number;
  readonly amount: number;
  outcome: 'failed' | 'unknown' | 'committed';
}

const idsOf = (list: unknown) => String(list).split(' ').slice(1).map(Number);

export class Workload {
  readonly #cluster: LocalCluster;
  readonly #transfers: Transfer[] = [];
  /** By key, the last transfer that was acknowledged, and the longest list that was read. */
  readonly #acknowledged = new Map<number, number>();
  readonly #longest = keys.map(() => '');
  readonly #violations: string[] = [];
  readonly #commitsByNode: number[];
  #workers: Promise<void>[] = [];
  #stopped = false;
  /** Otherwise the workers idle along, and leave the processor to a node that is starting. */
  #isAwaited = false;

  static async start(cluster: LocalCluster): Promise<Workload> {
    await cluster.query(0, 'CREATE TABLE accounts (id int PRIMARY KEY, balance int)');
    await cluster.query(0, 'CREATE TABLE lists (id int PRIMARY KEY, items text)');
    await cluster.query(0, `INSERT INTO accounts SELECT unnest($1::int[]), ${opening}`, [keys]);
    await cluster.query(0, `INSERT INTO lists SELECT unnest($1::int[]), ''`, [keys]);
    await cluster.spread('accounts', [0, 2, 4]);
    await cluster.spread('lists', [4, 0, 2]);
    const workload = new Workload(cluster);
    workload.#workers = [0, 1, 2, 0, 1, 2].map((node, worker) => workload.#work(node, worker));
    return workload;
  }

  constructor(cluster: LocalCluster) {
    this.#cluster = cluster;
    this.#commitsByNode = cluster.nodes.map(() => 0);
  }

  /** Waits for more commits through each of these nodes: enough to have touched every range. */
  async progress(...nodes: number[]): Promise<void> {
    const before = [...this.#commitsByNode];
    const hasProgressed = () =>
      this.#violations.length > 0 ||
      nodes.every((node) => this.#commitsByNode[node] >= before[node] + 10);
    this.#isAwaited = true;
    await waitUntil(`nodes ${nodes} commit`, hasProgressed, 20);
    this.#isAwaited = false;
    expect(this.#violations).toEqual([]);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#workers);
  }

  /** Call after `stop`. The lists say which transfers happened; all else must agree with them. */
  async check(node: number): Promise<void> {
    expect(this.#violations).toEqual([]);
    const state = await this.#cluster.query(
      node,
      'SELECT balance, items FROM accounts JOIN lists USING (id) ORDER BY id',
    );
    const present = new Set(state.flatMap(([, items]) => idsOf(items)));
    const wrong = this.#transfers.filter(
      ({ id, outcome }) => outcome === (present.has(id) ? 'failed' : 'committed'),
    );
    expect(wrong).toEqual([]);
    const happened = this.#transfers.filter(({ id }) => present.has(id));
    for (const key of keys) {
      const [balance, items] = state[key];
      const own = happened.filter(({ from, to }) => from === key || to === key);
      expect(idsOf(items).sort((a, b) => a - b)).toEqual(own.map(({ id }) => id));
      expect(balance).toBe(
        own.reduce((sum, { to, amount }) => sum + (to === key ? amount : -amount), opening),
      );
      expect(String(items).startsWith(this.#longest[key])).toBe(true);
    }
  }

  async #work(node: number, worker: number): Promise<void> {
    let client: pg.Client | undefined;
    for (let round = worker; !this.#stopped; round++) {
      if (!this.#isAwaited) await setTimeout(200);
      try {
        client ??= await connect(this.#cluster.url(node));
        await this.#transfer(client, round);
        this.#commitsByNode[node]++;
        await this.#audit(client, keys[round % keys.length]);
      } catch (error) {
        if (error.severity && !retryable.includes(error.code))
          this.#violations.push(`${error.code} ${error.message}`);
        await client?.end();
        client = undefined;
        await setTimeout(50);
      }
    }
    await client?.end();
  }

  async #transfer(client: pg.Client, round: number): Promise<void> {
    const id = this.#transfers.length;
    const from = round % keys.length;
    const to = (from + 1 + (id % (keys.length - 1))) % keys.length;
    const transfer: Transfer = { id, from, to, amount: 1 + (id % 7), outcome: 'failed' };
    this.#transfers.push(transfer);
    await client.query(`BEGIN ISOLATION LEVEL ${levels[id % levels.length]}`);
    for (const key of [from, to]) {
      const change = key === to ? transfer.amount : -transfer.amount;
      await client.query('UPDATE accounts SET balance = balance + $2 WHERE id = $1', [key, change]);
      await client.query('UPDATE lists SET items = items || $2 WHERE id = $1', [key, ` ${id}`]);
    }
    transfer.outcome = 'unknown';
    await client.query('COMMIT').catch((error) => {
      if (error.severity && error.code !== '40003') transfer.outcome = 'failed';
      throw error;
    });
    transfer.outcome = 'committed';
    this.#acknowledged.set(from, id).set(to, id);
  }

  /** A scan sees whole transfers, and a point read all that was acknowledged before it began. */
  async #audit(client: pg.Client, key: number): Promise<void> {
    const total = await scalar(client, 'SELECT sum(balance) FROM accounts');
    if (Number(total) !== opening * keys.length) this.#violations.push(`the total was ${total}`);

    const [due, known] = [this.#acknowledged.get(key), this.#longest[key]];
    const items = String(await rows(client, 'SELECT items FROM lists WHERE id = $1', [key]));
    if (!items.startsWith(known) || (due !== undefined && !idsOf(items).includes(due))) {
      this.#violations.push(`a read of list ${key} was stale`);
    }
    if (items.startsWith(this.#longest[key])) this.#longest[key] = items;
    else if (!this.#longest[key].startsWith(items)) this.#violations.push(`list ${key} has forked`);
  }
}
