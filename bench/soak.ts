/** A long mixed load on data of a steady size. Memory, disk use and throughput must stay level. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { databaseUrl, failure, rows, scalar, withClient } from '../tests/support/clients.ts';
import { directoryBytes } from '../tests/support/disk-use.ts';
import { spawnLatchkey, type LatchkeyProcess } from '../tests/support/latchkey-process.ts';
import { runPgbench } from '../tests/support/pgbench.ts';
import { atLeast, atMost, figure, type Benchmark, type Result } from './benchmark.ts';
import { loadArguments } from './pgbench.ts';
import { withDirectory } from './servers.ts';
import { numbers, probeArguments, trend } from './trend.ts';

/** Twenty minutes at the default length of a run. */
const runsLong = 120;
const samples = 120;
const jobs = 20_000;
const choreRows = 10_000;
/** Chores keep step with the short transactions, so that the mix is the same at any speed. */
const flushedEntriesPerChore = 20_000;

const schema = (accounts: number): string => `
  CREATE TABLE account (id int PRIMARY KEY, branch int, balance bigint, touched int, note text);
  INSERT INTO account SELECT i, i % 1000, 0, 0, md5(i::text) FROM generate_series(1, ${accounts}) i;
  CREATE INDEX ON account (branch);
  CREATE TABLE total (id int PRIMARY KEY, balance bigint);
  INSERT INTO total SELECT generate_series(1, 10), 0;
  CREATE TABLE job (id bigserial PRIMARY KEY, token uuid UNIQUE, payload jsonb);
  INSERT INTO job (token, payload) SELECT gen_random_uuid(), '{}' FROM generate_series(1, ${jobs})`;

const scripts = [
  {
    weight: 40,
    text: `\\set id random(1, :accounts)
      \\set total random(1, 10)
      \\set amount random(-100, 100)
      BEGIN;
      UPDATE account SET balance = balance + :amount WHERE id = :id;
      UPDATE total SET balance = balance + :amount WHERE id = :total;
      COMMIT;`,
  },
  { weight: 40, text: '\\set id random(1, :accounts)\nSELECT * FROM account WHERE id = :id;' },
  {
    weight: 15,
    text: `BEGIN;
      DELETE FROM job WHERE id = (SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);
      INSERT INTO job (token, payload) VALUES (gen_random_uuid(), jsonb_build_object('at', now()));
      COMMIT;`,
  },
  {
    weight: 4,
    text: `\\set id random(1, :accounts)
      BEGIN;
      UPDATE account SET note = 'never' WHERE id = :id;
      ROLLBACK;`,
  },
  {
    weight: 1,
    text: `\\set branch random(0, 999)
      SELECT id, balance FROM account WHERE branch = :branch ORDER BY balance DESC LIMIT 10;`,
  },
];

/** On a new connection, with names never seen before: DDL, a large transaction and a long read. */
function chore(url: string, number: number, accounts: number): Promise<void> {
  return withClient(url, async (client) => {
    const table = `report_${number}`;
    const first = (number * choreRows) % accounts;
    const slice = `id > ${first} AND id <= ${first + choreRows}`;
    await client.query(`CREATE TABLE ${table} AS SELECT * FROM account WHERE ${slice}`);
    await client.query(`CREATE INDEX ON ${table} (note)`);
    await client.query(`CREATE TEMP TABLE scrap AS SELECT id FROM ${table} LIMIT 100`);
    await client.query(`UPDATE account SET touched = touched + 1 WHERE ${slice}`);
    assert.equal((await failure(client.query(`SELECT 1 / 0 FROM ${table}`))).code, '22012');
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
    const total = await scalar(client, 'SELECT sum(balance) FROM total');
    assert.equal(await scalar(client, 'SELECT sum(balance) FROM account'), total);
    await client.query(`COMMIT; DROP TABLE ${table}`);
  });
}

async function runChores(url: string, accounts: number, signal: AbortSignal): Promise<number> {
  const entries = "SELECT value FROM latchkey.log_counters WHERE name = 'entries'";
  let done = 0;
  await withClient(url, async (client) => {
    while (!signal.aborted) {
      const due = Number(await scalar(client, entries)) / flushedEntriesPerChore;
      await (done < due ? chore(url, done++, accounts) : sleep(100));
    }
  });
  return done;
}

function scriptArguments(directory: string): string[] {
  return scripts.map(({ weight, text }, index) => {
    const path = join(directory, `${index}.sql`);
    writeFileSync(path, `${text}\n`);
    return `--file=${path}@${weight}`;
  });
}

/** Transactions for each second of the server's CPU time, which other programs affect less. */
function perCpuSecond(rates: number[], cpuMicros: number[], intervalSeconds: number): number[] {
  return cpuMicros
    .slice(1, rates.length + 1)
    .map((micros, index) => (1e6 * rates[index] * intervalSeconds) / (micros - cpuMicros[index]));
}

async function measure(
  server: LatchkeyProcess,
  directory: string,
  seconds: number,
  accounts: number,
): Promise<Result[]> {
  const url = databaseUrl(server);
  const length = runsLong * seconds;
  const intervalSeconds = length / samples;
  await withClient(url, (client) => client.query(schema(accounts)));

  const diskMegabytes: number[] = [];
  const sample = (): void => {
    process.kill(server.pid, 'SIGUSR2');
    diskMegabytes.push(directoryBytes(join(directory, 'data')) / 1e6);
  };
  sample();
  const sampler = setInterval(sample, 1000 * intervalSeconds);
  const ended = new AbortController();
  const load = runPgbench(url, [
    '--no-vacuum',
    `--define=accounts=${accounts}`,
    `--progress=${intervalSeconds}`,
    ...scriptArguments(directory),
    ...loadArguments(16, length),
  ]).finally(() => {
    clearInterval(sampler);
    ended.abort();
  });
  const [{ output, transactions }, chores] = await Promise.all([
    load,
    runChores(url, accounts, ended.signal),
  ]);
  const facts = `SELECT (SELECT sum(balance) FROM account) = (SELECT sum(balance) FROM total),
    (SELECT count(*)::int FROM job), (SELECT count(*)::int FROM account WHERE note = 'never')`;
  assert.deepEqual(await withClient(url, (client) => rows(client, facts)), [[true, jobs, 0]]);

  const rates = numbers(output, /s, ([\d.]+) tps/g);
  const efficiency = perCpuSecond(
    rates,
    numbers(server.output(), /cpu µs (\d+)/g),
    intervalSeconds,
  );
  const buffers = numbers(server.output(), /buffers (\d+)/g);
  const heap = numbers(server.output(), /live heap (\d+)/g).map(
    (bytes, index) => (bytes + buffers[index]) / 1e6,
  );
  const work = `mixed, 16 clients, ${length} s`;
  const rising = [
    trend(`${work}: live heap and buffers`, 'MB', heap),
    trend(`${work}: disk use`, 'MB', diskMegabytes),
  ];
  const falling = [
    trend(`${work}: throughput`, 'tps', rates),
    trend(`${work}: for each second of CPU`, 'transactions', efficiency),
  ];
  return [
    { work, measured: `${figure(transactions)} transactions, ${figure(chores)} rounds of DDL` },
    ...falling.map((result) => ({ ...result, ...atLeast(result.ratio, 0.9) })),
    ...rising.map((result) => ({ ...result, ...atMost(result.ratio, 1.25) })),
  ];
}

export const soak: Benchmark = {
  name: 'soak',
  run: ({ seconds, size }) =>
    withDirectory(async (directory) => {
      const dataDirectory = join(directory, 'data');
      const server = await spawnLatchkey({ dataDirectory, nodeArgs: probeArguments });
      try {
        return await measure(server, directory, seconds, Math.ceil(200_000 * size));
      } finally {
        await server.close();
      }
    }),
};
