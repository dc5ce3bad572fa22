/** How long tools take to read the catalogs, in a small and in a large schema. */
import assert from 'node:assert/strict';
import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { withClient } from '../tests/support/clients.ts';
import { run } from '../tests/support/programs.ts';
import { atMost, type Benchmark, type Result } from './benchmark.ts';
import { alternate, compare, elapsedMs, withBoth } from './servers.ts';

const describeRepeats = 20;

function tableDefinition(n: number): string {
  return `CREATE TABLE IF NOT EXISTS t${n} (
    id serial PRIMARY KEY, name varchar(80) NOT NULL UNIQUE, parent int REFERENCES t${n >> 1},
    price numeric(10, 2) DEFAULT 0 CHECK (price >= 0), made timestamptz DEFAULT now(), info jsonb)`;
}

async function psqlDescribe(url: string): Promise<void> {
  const { output } = await run('psql', ['-X', url], { input: '\\d t7\n'.repeat(describeRepeats) });
  assert.match(output, /t7_parent_fkey/);
}

async function kysely(url: string, tables: number): Promise<void> {
  const pool = new pg.Pool({ connectionString: url });
  const database = new Kysely({ dialect: new PostgresDialect({ pool }) });
  assert.equal((await database.introspection.getTables()).length, tables);
  await database.destroy();
}

async function typeorm(url: string, tables: number): Promise<void> {
  const source = await new DataSource({ type: 'postgres', url }).initialize();
  const names = Array.from({ length: tables }, (_, n) => `t${n}`);
  assert.equal((await source.createQueryRunner().getTables(names)).length, tables);
  await source.destroy();
}

async function pgDump(url: string): Promise<void> {
  assert.equal((await run('pg_dump', ['--schema-only', url])).exitCode, 0);
}

const tools = {
  [`psql \\d, ${describeRepeats} times`]: psqlDescribe,
  "Kysely's getTables": kysely,
  "TypeORM's getTables": typeorm,
  'pg_dump --schema-only': pgDump,
};

export const introspection: Benchmark = {
  name: 'introspection',
  run: ({ rounds, size }) =>
    withBoth(async (urls) => {
      const results: Result[] = [];
      for (const tables of [20, Math.max(Math.round(500 * size), 21)]) {
        for (const url of Object.values(urls)) {
          await withClient(url, async (client) => {
            for (let n = 0; n < tables; n++) await client.query(tableDefinition(n));
            await client.query('ANALYZE');
          });
        }
        for (const [name, tool] of Object.entries(tools)) {
          const times = await alternate(urls, rounds, (url) => elapsedMs(() => tool(url, tables)));
          const result = compare(`${name}, ${tables} tables`, 'ms', times);
          results.push({ ...result, ...atMost(result.ratio, 2) });
        }
      }
      return results;
    }),
};
