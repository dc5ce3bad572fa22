/** How long point reads take while another client does something large, or does nothing. */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { withClient } from '../tests/support/clients.ts';
import { runPgbench } from '../tests/support/pgbench.ts';
import { figure, percentile, type Benchmark, type Result } from './benchmark.ts';
import { withDirectory, withLatchkey } from './servers.ts';

const p99MsMax = 20;
const readsPerSecond = 500;
/** Enough that a read does not wait for its client's last one. */
const readers = 16;
const accounts = 10_000;
const crowd = 16;
const scan = "SELECT count(*) FROM sale WHERE note LIKE '%77%'";

interface Neighbour {
  readonly name: string;
  /** Repeated for as long as the reads go on. */
  act(client: pg.Client, reading: Promise<unknown>, url: string): Promise<unknown>;
}

function* copyChunks(rowCount: number): Iterable<string> {
  for (let id = 0; id < rowCount;) {
    let text = '';
    for (; id < rowCount && text.length < 65_536; id++) {
      text += `${id}\t${(id * 7919) % 1_000_003}\tsale number ${id}\n`;
    }
    yield text;
  }
}

function load(client: pg.Client, table: string, rowCount: number): Promise<void> {
  return pipeline(copyChunks(rowCount), client.query(copyFrom(`COPY ${table} FROM STDIN`)));
}

function drain(client: pg.Client, copy: string): Promise<void> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  return pipeline(client.query(copyTo(copy)), nowhere);
}

function running(name: string, text: string): Neighbour {
  return { name, act: (client) => client.query(text) };
}

function neighboursOf(rowCount: number): Neighbour[] {
  return [
    { name: 'nothing', act: (_, reading) => reading },
    running('a scan', scan),
    {
      name: `${crowd} scans at once`,
      act: (_client, _reading, url) =>
        Promise.all(Array.from({ length: crowd }, () => withClient(url, (one) => one.query(scan)))),
    },
    running(
      'a filter whose rows are slow',
      "SELECT count(*) FROM account WHERE md5(repeat(id::text, 10000)) = ''",
    ),
    {
      name: 'a sort',
      act: (client) => drain(client, 'COPY (SELECT * FROM sale ORDER BY amount, note) TO STDOUT'),
    },
    running('a grouping', 'SELECT count(*) FROM (SELECT note FROM sale GROUP BY note) AS notes'),
    {
      name: 'COPY into a table in use',
      async act(client) {
        await client.query(
          'DROP TABLE IF EXISTS twin; CREATE TABLE twin (LIKE sale INCLUDING ALL)',
        );
        await client.query("INSERT INTO twin VALUES (-1, 0, '')");
        await load(client, 'twin', rowCount);
      },
    },
    { name: 'COPY out', act: (client) => drain(client, 'COPY sale TO STDOUT') },
    running('an index build', 'CREATE INDEX built ON sale (amount, note); DROP INDEX built'),
    running(
      'a recursive query',
      `WITH RECURSIVE walk(n) AS (SELECT 1 UNION SELECT n + 1 FROM walk WHERE n < ${rowCount})
       SELECT count(*) FROM walk`,
    ),
    { name: 'a backup', act: (client) => drain(client, 'COPY latchkey.backup TO STDOUT') },
    {
      name: 'a client that does not read',
      async act(client, reading) {
        const result = drain(client, 'COPY sale TO STDOUT');
        client.connection.stream.pause();
        await reading;
        client.connection.stream.resume();
        await result;
      },
    },
    {
      name: 'an open transaction that has written every row read',
      async act(client, reading) {
        await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
        await client.query('UPDATE account SET balance = balance + 1');
        await reading;
        await client.query('ROLLBACK');
      },
    },
  ];
}

/** Reads arrive at a set rate and count from when they were due, so a stall shows in full. */
function readLatenciesMs(url: string, seconds: number): Promise<number[]> {
  return withDirectory(async (directory) => {
    const script = `\\set id random(1, ${accounts})\nSELECT * FROM account WHERE id = :id;\n`;
    const args = [`--client=${readers}`, `--rate=${readsPerSecond}`, `--time=${seconds}`];
    await runPgbench(url, [...args, '--log', `--log-prefix=${join(directory, 'read')}`], script);
    const [log] = readdirSync(directory);
    const lines = readFileSync(join(directory, log), 'utf8').split('\n').filter(Boolean);
    return lines.map((line) => Number(line.split(' ')[2]) / 1000);
  });
}

/** Goes on reading until the neighbour has got through its work at least once. */
async function measure(url: string, { name, act }: Neighbour, seconds: number): Promise<Result> {
  const first = readLatenciesMs(url, seconds);
  const state = { firstEnded: false, acting: true };
  const readOn = async (): Promise<number[]> => {
    const latencies = await first.finally(() => (state.firstEnded = true));
    while (state.acting) latencies.push(...(await readLatenciesMs(url, 1)));
    return latencies;
  };
  const actOn = withClient(url, async (client) => {
    while (!state.firstEnded) await act(client, first, url);
  }).finally(() => (state.acting = false));
  const [latencies] = await Promise.all([readOn(), actOn]);
  assert(latencies.length > 0);
  const p99 = percentile(latencies, 0.99);
  return {
    work: `point reads beside ${name}`,
    measured: `p99 ${figure(p99)} ms, longest ${figure(percentile(latencies, 1))} ms`,
    target: { text: `p99 under ${p99MsMax} ms`, met: p99 < p99MsMax },
  };
}

export const neighbours: Benchmark = {
  name: 'neighbours',
  run: ({ seconds, size }) =>
    withLatchkey({}, async (url) => {
      const rowCount = Math.ceil(1_000_000 * size);
      await withClient(url, async (client) => {
        await client.query(`BEGIN;
          CREATE TABLE account (id int PRIMARY KEY, balance int);
          INSERT INTO account SELECT generate_series(1, ${accounts}), 0;
          CREATE TABLE sale (id int PRIMARY KEY, amount int, note text)`);
        await load(client, 'sale', rowCount);
        await client.query('COMMIT');
      });
      const results: Result[] = [];
      for (const neighbour of neighboursOf(rowCount)) {
        results.push(await measure(url, neighbour, seconds));
      }
      return results;
    }),
};
