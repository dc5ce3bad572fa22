/** Work that a crash interrupts. Each kind remembers what it was told, and judges the recovery. */
import { finished } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { expect } from 'vitest';
import { failure, rows, scalar } from '../support/clients.ts';

interface Workload {
  readonly clients: number;
  readonly schema: string;
  /** Runs one transaction. */
  step(client: pg.Client): Promise<void>;
  check(client: pg.Client): Promise<void>;
}

/** Small transactions that fight over five rows, and write down what they did. */
export class Transfers implements Workload {
  readonly clients = 4;
  readonly schema = `
    CREATE TABLE account (id int PRIMARY KEY, balance int NOT NULL);
    CREATE TABLE ledger (id serial PRIMARY KEY, source int, target int, amount int);
    INSERT INTO account SELECT generate_series(0, 4), 0`;
  /** Acknowledged to the writer, or shown to a reader. */
  readonly #committed = new Set<unknown>();
  /** COMMIT was sent. */
  readonly #possible = new Set<unknown>();
  #count = 0;

  async step(client: pg.Client): Promise<void> {
    const amount = ++this.#count;
    const [source, target] = [amount % 2, 2 + (amount % 3)];
    await client.query('BEGIN');
    await client.query(`UPDATE account SET balance = balance - ${amount} WHERE id = ${source}`);
    await client.query(`UPDATE account SET balance = balance + ${amount} WHERE id = ${target}`);
    const id = await scalar(
      client,
      'INSERT INTO ledger (source, target, amount) VALUES ($1, $2, $3) RETURNING id',
      [source, target, amount],
    );
    if (amount % 7 === 0) return void (await client.query('ROLLBACK'));
    this.#possible.add(id);
    await client.query('COMMIT');
    this.#committed.add(id);
    this.#committed.add(await scalar(client, 'SELECT id FROM ledger ORDER BY id DESC LIMIT 1'));
  }

  async check(client: pg.Client): Promise<void> {
    const present = new Set((await rows(client, 'SELECT id FROM ledger')).flat());
    expect(
      [...this.#committed].filter((id) => !present.has(id)),
      'lost',
    ).toEqual([]);
    expect(
      [...present].filter((id) => !this.#possible.has(id)),
      'never committed',
    ).toEqual([]);
    for (const id of present) this.#committed.add(id);
    const unbalanced = `SELECT * FROM account WHERE balance <>
      (SELECT coalesce(sum(amount), 0) FROM ledger WHERE target = account.id) -
      (SELECT coalesce(sum(amount), 0) FROM ledger WHERE source = account.id)`;
    expect(await rows(client, unbalanced)).toEqual([]);
  }
}

/** One client moves the database from version to version. A crash may leave only the last two. */
abstract class Versions {
  readonly clients = 1;
  #acknowledged = 0;
  #attempted = 0;
  #count = 0;

  protected abstract advance(client: pg.Client, version: number): Promise<void>;
  /** Checks that one version is there whole, and returns it. */
  protected abstract inspect(client: pg.Client): Promise<number>;

  async step(client: pg.Client): Promise<void> {
    const version = this.#acknowledged + 1;
    await client.query('BEGIN');
    await this.advance(client, version);
    if (++this.#count % 3 === 0) return void (await client.query('ROLLBACK'));
    this.#attempted = version;
    await client.query('COMMIT');
    this.#acknowledged = version;
  }

  async check(client: pg.Client): Promise<void> {
    const version = await this.inspect(client);
    expect([this.#acknowledged, this.#attempted]).toContain(version);
    this.#acknowledged = this.#attempted = version;
  }
}

/** Transactions that outgrow a small write buffer, so that their writes become intents. */
export class LargeUpdates extends Versions implements Workload {
  readonly schema = `
    CREATE TABLE wide (id int PRIMARY KEY, version int, padding text);
    CREATE INDEX ON wide (version);
    INSERT INTO wide SELECT generate_series(1, 600), 0, repeat('x', 200)`;

  protected async advance(client: pg.Client, version: number): Promise<void> {
    await client.query(`UPDATE wide SET version = ${version} WHERE id <= 300`);
    await client.query('SAVEPOINT s; DELETE FROM wide WHERE id % 2 = 0; ROLLBACK TO s');
    await client.query(`UPDATE wide SET version = ${version} WHERE id > 300`);
  }

  protected async inspect(client: pg.Client): Promise<number> {
    const groups = await rows(client, 'SELECT version, count(*)::int FROM wide GROUP BY version');
    expect(groups).toEqual([[expect.any(Number), 600]]);
    const indexed = 'SELECT version, count(*)::int FROM wide WHERE version >= 0 GROUP BY version';
    expect(await rows(client, indexed)).toEqual(groups);
    return Number(groups[0][0]);
  }
}

/** Each transaction replaces a table with a filled and indexed copy under the next name. */
export class SchemaChanges extends Versions implements Workload {
  readonly schema = `
    CREATE TABLE head (version int);
    INSERT INTO head VALUES (0);
    CREATE TABLE copy_0 (id int PRIMARY KEY, value int UNIQUE);
    INSERT INTO copy_0 SELECT i, i FROM generate_series(1, 100) i`;

  protected async advance(client: pg.Client, version: number): Promise<void> {
    const [old, fresh] = [`copy_${version - 1}`, `copy_${version}`];
    await client.query(`CREATE TABLE ${fresh} (id int, value int)`);
    await client.query(`INSERT INTO ${fresh} SELECT * FROM ${old}`);
    await client.query(`ALTER TABLE ${fresh} ADD PRIMARY KEY (id)`);
    await client.query(`CREATE UNIQUE INDEX ON ${fresh} (value)`);
    await client.query(`DROP TABLE ${old}`);
    await client.query(`TRUNCATE head; INSERT INTO head VALUES (${version})`);
  }

  protected async inspect(client: pg.Client): Promise<number> {
    const heads = await rows(client, 'SELECT version FROM head');
    expect(heads).toHaveLength(1);
    const version = Number(heads[0][0]);
    const total = `SELECT sum(id)::int FROM copy_${version} WHERE value > 0`;
    expect(await scalar(client, total)).toBe(5050);
    const duplicate = client.query(`INSERT INTO copy_${version} VALUES (0, 50)`);
    expect((await failure(duplicate)).code).toBe('23505');
    for (const absent of [version - 1, version + 1]) {
      expect((await failure(client.query(`TABLE "copy_${absent}"`))).code).toBe('42P01');
    }
    return version;
  }
}

const loadedRows = 2500;

/** A bulk load, which bypasses the log, and then more writes than even the default buffer holds. */
export class BulkLoads extends Versions implements Workload {
  readonly schema = `
    CREATE TABLE cargo (id int PRIMARY KEY, version int);
    CREATE INDEX ON cargo (version, id);
    INSERT INTO cargo SELECT generate_series(1, ${loadedRows}), 0`;

  protected async advance(client: pg.Client, version: number): Promise<void> {
    await client.query('TRUNCATE cargo');
    const lines = Array.from({ length: loadedRows }, (_, index) => `${index + 1}\t-1\n`);
    await finished(client.query(copyFrom('COPY cargo FROM STDIN')).end(lines.join('')));
    await client.query(`UPDATE cargo SET version = ${version} WHERE id % 3 > 0`);
  }

  protected async inspect(client: pg.Client): Promise<number> {
    const version = Number(await scalar(client, 'SELECT max(version) FROM cargo'));
    const expected = `CASE WHEN ${version} > 0 AND id % 3 = 0 THEN -1 ELSE ${version} END`;
    const count = `SELECT count(*)::int FROM cargo WHERE version + 0 = ${expected}`;
    expect(await scalar(client, count)).toBe(loadedRows);
    expect(await scalar(client, `${count} AND version >= -1`)).toBe(loadedRows);
    return version;
  }
}

/** A window of rows under keys that the node makes up, with an index whose keys are long. */
export class Appends extends Versions implements Workload {
  readonly schema = `
    CREATE TABLE event (version int, label text UNIQUE);
    INSERT INTO event SELECT i, repeat('x', 2000) || i FROM generate_series(-49, 0) i`;

  protected async advance(client: pg.Client, version: number): Promise<void> {
    await client.query(`INSERT INTO event VALUES (${version}, repeat('x', 2000) || ${version})`);
    await client.query(`DELETE FROM event WHERE label = repeat('x', 2000) || (${version - 50})`);
  }

  protected async inspect(client: pg.Client): Promise<number> {
    const version = Number(await scalar(client, 'SELECT max(version) FROM event'));
    const window = Array.from({ length: 50 }, (_, index) => version - 49 + index);
    for (const source of ['event', "event WHERE label > 'x'"]) {
      const found = await rows(client, `SELECT version FROM ${source} ORDER BY version`);
      expect(found.flat()).toEqual(window);
    }
    return version;
  }
}
