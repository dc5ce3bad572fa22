import { expect, test } from 'vitest';
import { databaseUrl, failure, rows, scalar, withClient } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test('a copy has what was committed in its template, and outlives it', async () => {
  const admin = await server.client();
  await admin.query('CREATE DATABASE original');
  await withClient(databaseUrl(server, 'original'), async (client) => {
    await client.query(`
      CREATE SCHEMA app;
      CREATE TYPE app.state AS ENUM ('open', 'done');
      CREATE TABLE owner (id serial PRIMARY KEY, name text UNIQUE, a int, b int, c int, d int CHECK (d > 0));
      CREATE TABLE app.task (owner_id int REFERENCES owner, state app.state DEFAULT 'open', past app.state[], about regclass);
      CREATE INDEX ON app.task (state) WHERE state <> 'done';
      CREATE VIEW pending AS SELECT name, past, about FROM app.task JOIN owner ON id = owner_id WHERE state = 'open'::app.state;
      INSERT INTO owner (name) SELECT 'user ' || g FROM generate_series(1, 3000) g;
      INSERT INTO app.task VALUES (7, 'open', '{done}', 'owner');
      CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0);
      CREATE TABLE pairs (n even);
      CREATE MATERIALIZED VIEW counted AS SELECT (2 * count(*))::even FROM pairs;
      CREATE TEMP TABLE passing ()`);
    await client.query(`BEGIN; UPDATE owner SET name = 'uncommitted' WHERE id = 7`);
    await admin.query('CREATE DATABASE copy TEMPLATE original');
    await client.query('COMMIT');
  });
  await admin.query('DROP DATABASE original');

  await withClient(databaseUrl(server, 'copy'), async (client) => {
    const code = async (sql: string) => (await failure(client.query(sql))).code;
    expect(await rows(client, 'SELECT * FROM pending')).toEqual([['user 7', '{done}', 'owner']]);
    expect(await scalar(client, `SELECT id FROM owner WHERE name = 'user 2999'`)).toBe(2999);
    expect(await scalar(client, 'INSERT INTO owner DEFAULT VALUES RETURNING id')).toBe(3001);
    expect(await scalar(client, 'INSERT INTO app.task VALUES (1) RETURNING state')).toBe('open');
    expect(await code(`INSERT INTO owner (name) VALUES ('user 1')`)).toBe('23505');
    expect(await code('INSERT INTO owner (d) VALUES (0)')).toBe('23514');
    expect(await code('DELETE FROM owner WHERE id = 7')).toBe('23503');
    expect(await code('INSERT INTO pairs VALUES (1)')).toBe('23514');
    await client.query('INSERT INTO pairs VALUES (2); REFRESH MATERIALIZED VIEW counted');
    expect(await scalar(client, 'TABLE counted')).toBe(2);
    expect(await code('DROP TYPE app.state')).toBe('2BP01');
    await client.query('DROP SCHEMA app CASCADE; DROP TABLE owner');
    expect(await scalar(client, `SELECT to_regclass('owner_id_seq')`)).toBeNull();
  });
});

test('the first database can be a template', async () => {
  await withClient(databaseUrl(server), async (client) => {
    await client.query('CREATE TABLE t (a int, b int, c int, d int, e int, f int CHECK (f > 0))');
    await client.query('CREATE DATABASE second TEMPLATE postgres');
  });
  await withClient(databaseUrl(server, 'second'), async (client) => {
    expect((await failure(client.query('INSERT INTO t (f) VALUES (0)'))).code).toBe('23514');
  });
});
