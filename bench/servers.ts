/** The two servers that are compared, both durable, and taking turns between them. */
import assert from 'node:assert/strict';
import type pg from 'pg';
import { databaseUrl, withClient } from '../tests/support/clients.ts';
import {
  spawnLatchkey,
  type LatchkeyProcess,
  type ProcessOptions,
} from '../tests/support/latchkey-process.ts';
import { startPostgres } from '../tests/support/postgres.ts';
import { scratch } from '../tests/support/scratch.ts';
import { figure, median, type Result } from './benchmark.ts';

export interface Pair<T> {
  readonly latchkey: T;
  readonly postgres: T;
}

export async function withDirectory<T>(use: (directory: string) => Promise<T>): Promise<T> {
  const { directory, remove } = scratch('bench');
  try {
    return await use(directory);
  } finally {
    remove();
  }
}

export function withLatchkey<T>(
  options: ProcessOptions,
  use: (url: string, server: LatchkeyProcess) => Promise<T>,
): Promise<T> {
  return withDirectory(async (dataDirectory) => {
    const server = await spawnLatchkey({ ...options, dataDirectory });
    try {
      return await use(databaseUrl(server), server);
    } finally {
      await server.close();
    }
  });
}

export async function withBoth<T>(use: (urls: Pair<string>) => Promise<T>): Promise<T> {
  const postgres = await startPostgres({
    fsync: 'on',
    shared_buffers: '1GB',
    max_connections: '600',
  });
  try {
    return await withLatchkey({}, (latchkey) => use({ latchkey, postgres: databaseUrl(postgres) }));
  } finally {
    await postgres.close();
  }
}

/** Measures each server `rounds` times. They take turns at going first, so neither is favoured. */
export async function alternate<T>(
  urls: Pair<string>,
  rounds: number,
  measure: (url: string) => Promise<T>,
): Promise<Pair<T[]>> {
  const samples: Pair<T[]> = { latchkey: [], postgres: [] };
  const order: (keyof Pair<T>)[] = ['postgres', 'latchkey'];
  for (let round = 0; round < rounds; round++, order.reverse()) {
    for (const server of order) samples[server].push(await measure(urls[server]));
  }
  return samples;
}

/** Runs the statements on both servers, and leaves their tables vacuumed and analysed. */
export async function load(urls: Pair<string>, statements: string): Promise<void> {
  await alternate(urls, 1, (url) =>
    withClient(url, async (client) => {
      await client.query(statements);
      await client.query('VACUUM ANALYZE');
    }),
  );
}

export type Comparison = Result & { readonly ratio: number };

/** The ratio is Latchkey's median over PostgreSQL's. */
export function compare(work: string, unit: string, samples: Pair<number[]>): Comparison {
  const [latchkey, postgres] = [median(samples.latchkey), median(samples.postgres)];
  return {
    work,
    measured: `${figure(latchkey)} ${unit}`,
    baseline: `PostgreSQL ${figure(postgres)} ${unit}`,
    ratio: latchkey / postgres,
  };
}

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Times a statement that must give the same answer every time on both servers, and undoes it. */
export async function timeStatement(
  urls: Pair<string>,
  rounds: number,
  sql: string,
): Promise<Pair<number[]>> {
  const answers: unknown[] = [];
  const times = await alternate(urls, rounds, (url) =>
    withClient(url, async (client) => {
      await client.query('BEGIN');
      return elapsedMs(async () => {
        const results: pg.QueryResult[] = [await client.query(sql)].flat();
        answers.push(results.map(({ rowCount, rows }) => ({ rowCount, rows })));
      });
    }),
  );
  for (const answer of answers) assert.deepEqual(answer, answers[0], sql);
  return times;
}
