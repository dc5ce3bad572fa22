/** An application on a node-postgres pool: parameterised statements, jsonb and a join. */
import assert from 'node:assert/strict';
import pg from 'pg';
import { atLeast, type Benchmark } from './benchmark.ts';
import { alternate, compare, load, withBoth } from './servers.ts';

const connections = 16;
const authors = 10_000;

const schema = `DROP TABLE IF EXISTS post, author;
  CREATE TABLE author (id serial PRIMARY KEY, email text UNIQUE NOT NULL, profile jsonb);
  CREATE TABLE post (id serial PRIMARY KEY, author_id int NOT NULL REFERENCES author, title text,
    details jsonb, created timestamptz NOT NULL DEFAULT now());
  CREATE INDEX ON post (author_id, id);
  INSERT INTO author (email, profile) SELECT i || '@example.com',
    jsonb_build_object('name', 'Author ' || i, 'plan', i % 3) FROM generate_series(1, ${authors}) i;
  INSERT INTO post (author_id, title, details) SELECT 1 + i % ${authors}, md5(i::text),
    jsonb_build_object('views', i % 100, 'tags', ARRAY['a', 'b'])
    FROM generate_series(1, ${10 * authors}) i`;

const statementsPerVisit = 5;

async function visit(pool: pg.Pool, author: number): Promise<void> {
  const created = await pool.query(
    'INSERT INTO post (author_id, title, details) VALUES ($1, $2, $3) RETURNING id',
    [author, `Post by ${author}`, { views: 0, tags: ['draft'] }],
  );
  const [{ id }] = created.rows;
  await pool.query('UPDATE post SET details = details || $2 WHERE id = $1', [id, { views: 1 }]);
  const read = await pool.query('SELECT * FROM post WHERE id = $1', [id]);
  assert.equal(read.rows[0].details.views, 1);
  const listed = await pool.query(
    `SELECT p.id, p.title, p.details ->> 'views' AS views, a.profile ->> 'name' AS name
     FROM author a JOIN post p ON p.author_id = a.id WHERE a.email = $1 ORDER BY p.id DESC LIMIT 5`,
    [`${author}@example.com`],
  );
  assert.equal(listed.rowCount, 5);
  assert.equal((await pool.query('DELETE FROM post WHERE id = $1', [id])).rowCount, 1);
}

async function statementsPerSecond(url: string, seconds: number): Promise<number> {
  const pool = new pg.Pool({ connectionString: url, max: connections });
  const started = performance.now();
  let visits = 0;
  const visitors = Array.from({ length: connections }, async () => {
    while (performance.now() - started < seconds * 1000) {
      await visit(pool, 1 + ((visits++ * 7919) % authors));
    }
  });
  await Promise.all(visitors);
  const elapsedSeconds = (performance.now() - started) / 1000;
  await pool.end();
  return (visits * statementsPerVisit) / elapsedSeconds;
}

export const crud: Benchmark = {
  name: 'crud',
  run: ({ seconds, rounds }) =>
    withBoth(async (urls) => {
      await load(urls, schema);
      const rates = await alternate(urls, rounds, (url) => statementsPerSecond(url, seconds));
      const result = compare(`node-postgres CRUD, pool of ${connections}`, 'queries/s', rates);
      return [{ ...result, ...atLeast(result.ratio, 1.5) }];
    }),
};
