/** What a test suite pays: starting on an empty directory, idle memory, and copying a database. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { databaseUrl, scalar, withClient } from '../tests/support/clients.ts';
import { startPostgres } from '../tests/support/postgres.ts';
import { atLeast, figure, median, type Benchmark, type Result } from './benchmark.ts';
import { alternate, elapsedMs, withBoth, withDirectory, withLatchkey } from './servers.ts';

const run = promisify(execFile);
const idleMegabytesMax = 160;

const pgliteScript = `
  const { PGlite } = await import('@electric-sql/pglite');
  await new PGlite(process.argv[1]).query('SELECT 1');
  process.exit();`;

function firstAnswerAt(url: string): Promise<number> {
  return withClient(url, (client) => client.query('SELECT 1').then(() => performance.now()));
}

const starters = {
  async Latchkey(): Promise<number> {
    const started = performance.now();
    return (await withLatchkey({}, firstAnswerAt)) - started;
  },
  async 'initdb and PostgreSQL'(): Promise<number> {
    const started = performance.now();
    const postgres = await startPostgres();
    return (await firstAnswerAt(databaseUrl(postgres)).finally(() => postgres.close())) - started;
  },
  PGlite: (): Promise<number> =>
    withDirectory((directory) =>
      elapsedMs(() =>
        run(process.execPath, ['--input-type=module', '-e', pgliteScript, directory]),
      ),
    ),
};

/** The ratio is how many times sooner Latchkey is done. */
function sooner(
  work: string,
  ours: number[],
  peer: string,
  theirs: number[],
  least: number,
): Result {
  const baseline = `${peer} ${figure(median(theirs))} ms`;
  return {
    work,
    measured: `${figure(median(ours))} ms`,
    baseline,
    ...atLeast(median(theirs) / median(ours), least),
  };
}

async function starting(rounds: number): Promise<Result[]> {
  const times = Object.values(starters).map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, start] of Object.values(starters).entries()) times[at].push(await start());
  }
  const [ours, postgres, pglite] = times;
  const work = 'process start to first answer';
  return [
    sooner(work, ours, 'initdb and PostgreSQL', postgres, 2),
    sooner(work, ours, 'PGlite', pglite, 5),
  ];
}

function idleMemory(): Promise<Result> {
  return withLatchkey({}, async (url, { pid }) => {
    await firstAnswerAt(url);
    await setTimeout(2000);
    const megabytes = Number((await run('ps', ['-o', 'rss=', '-p', String(pid)])).stdout) / 1024;
    const target = { text: `under ${idleMegabytesMax} MB`, met: megabytes < idleMegabytesMax };
    return { work: 'resident memory when idle', measured: `${figure(megabytes)} MB`, target };
  });
}

function copying(rounds: number): Promise<Result> {
  const tables = Array.from(
    { length: 30 },
    (_, n) => `
    CREATE TABLE t${n} (id serial PRIMARY KEY, name text UNIQUE, parent int REFERENCES t0);
    INSERT INTO t${n} (name) SELECT 'row ' || g FROM generate_series(1, 34) g;`,
  );
  return withBoth(async (urls) => {
    const inDatabase = (url: string, name: string): string => new URL(`/${name}`, url).href;
    for (const url of Object.values(urls)) {
      await withClient(url, (client) => client.query('CREATE DATABASE migrated'));
      await withClient(inDatabase(url, 'migrated'), (client) => client.query(tables.join('')));
    }
    const times = await alternate(urls, 10 * rounds, (url) =>
      withClient(url, async (client) => {
        const ms = await elapsedMs(() => client.query('CREATE DATABASE copied TEMPLATE migrated'));
        const count = await withClient(inDatabase(url, 'copied'), (copy) =>
          scalar(copy, 'SELECT count(*) FROM t29'),
        );
        assert.equal(count, '34');
        await client.query('DROP DATABASE copied WITH (FORCE)');
        return ms;
      }),
    );
    return sooner(
      'copying 30 tables with 1,020 rows',
      times.latchkey,
      'PostgreSQL',
      times.postgres,
      2,
    );
  });
}

export const embedding: Benchmark = {
  name: 'embedding',
  run: async ({ rounds }) => [
    ...(await starting(rounds)),
    await idleMemory(),
    await copying(rounds),
  ],
};
