/** A database ten times the size of the server's heap limit. Every answer is checked. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { databaseUrl, scalar, withClient } from '../tests/support/clients.ts';
import { cliPath, spawnLatchkey } from '../tests/support/latchkey-process.ts';
import { runPgbench } from '../tests/support/pgbench.ts';
import { atLeast, figure, type Benchmark, type Result } from './benchmark.ts';
import { loadArguments } from './pgbench.ts';
import { elapsedMs, withDirectory } from './servers.ts';

const heapMegabytes = 256;
const bodyBytes = 960;
const nodeArgs = [`--max-old-space-size=${heapMegabytes}`];

/** Each statement with the answer that it must give. */
function stepsFor(rowCount: number): readonly [work: string, text: string, answer?: number][] {
  const tenth = Math.floor(rowCount / 10);
  return [
    [
      'insert all rows in one transaction',
      `INSERT INTO page SELECT i, (i::bigint * 7919) % 1000003, repeat(md5(i::text), ${bodyBytes / 32})
       FROM generate_series(1, ${rowCount}) i`,
    ],
    ['scan', 'SELECT sum(length(body)) FROM page', rowCount * bodyBytes],
    ['build an index', 'CREATE INDEX ON page (rank)'],
    [
      'sort whole rows',
      `SELECT count(body) FROM (SELECT body FROM page ORDER BY body OFFSET ${tenth}) AS rest`,
      rowCount - tenth,
    ],
    ['group by whole rows', 'SELECT count(*) FROM (SELECT DISTINCT body FROM page) AS d', rowCount],
    ['update a tenth of the rows', 'UPDATE page SET rank = -1 WHERE id % 10 = 0'],
    ['count them by the index', 'SELECT count(*) FROM page WHERE rank < 0', tenth],
  ];
}

async function timed(work: string, action: () => Promise<unknown>): Promise<Result> {
  return { work, measured: `${figure((await elapsedMs(action)) / 1000)} s` };
}

async function command(...args: string[]): Promise<void> {
  await promisify(execFile)(process.execPath, [...nodeArgs, cliPath, ...args]);
}

async function exercise(url: string, rowCount: number, seconds: number): Promise<Result[]> {
  const results: Result[] = [];
  await withClient(url, async (client) => {
    await client.query('CREATE TABLE page (id int PRIMARY KEY, rank int, body text)');
    for (const [work, text, answer] of stepsFor(rowCount)) {
      const step = async (): Promise<void> => {
        assert.equal(Number(await scalar(client, text)), Number(answer), work);
      };
      results.push(await timed(work, step));
    }
  });
  const script = `\\set read random(1, ${rowCount})
    \\set written random(1, ${rowCount})
    SELECT body FROM page WHERE id = :read;
    UPDATE page SET body = reverse(body) WHERE id = :written;\n`;
  const { tps } = await runPgbench(url, loadArguments(16, seconds), script);
  return [...results, { work: 'read one row and update another', measured: `${figure(tps)} tps` }];
}

export const beyondMemory: Benchmark = {
  name: 'beyond-memory',
  run: ({ seconds, size }) =>
    withDirectory(async (directory) => {
      const rowCount = Math.ceil((10 * size * heapMegabytes * 2 ** 20) / bodyBytes);
      const [original, backup, restored] = ['data', 'backup', 'restored'].map((name) =>
        join(directory, name),
      );
      let server = await spawnLatchkey({ dataDirectory: original, nodeArgs });
      try {
        const results = await exercise(databaseUrl(server), rowCount, seconds);
        await server.kill('SIGKILL');
        results.push(
          await timed('start after kill -9', async () => {
            server = await spawnLatchkey({ dataDirectory: original, nodeArgs });
          }),
          await timed('back up', () => command('backup', backup, '--url', databaseUrl(server))),
          await timed('restore', () => command('restore', backup, '--data', restored)),
        );
        await server.close();
        server = await spawnLatchkey({ dataDirectory: restored, nodeArgs });
        const bytes = await withClient(databaseUrl(server), (client) =>
          scalar(client, 'SELECT sum(length(body)) FROM page'),
        );
        assert.equal(Number(bytes), rowCount * bodyBytes);
        const megabytes = statSync(backup).size / 2 ** 20;
        const sizes = {
          work: `${figure(rowCount)} rows`,
          measured: `${figure(megabytes)} MB of data`,
          baseline: `heap limit ${heapMegabytes} MB`,
          ...atLeast(megabytes / heapMegabytes, 10),
        };
        return [sizes, ...results];
      } catch (cause) {
        await server.close();
        const output = `exit code ${await server.exitCode}:\n${server.output()}`;
        throw new Error(`the server ended with ${output}`, { cause });
      } finally {
        await server.close();
      }
    }),
};
