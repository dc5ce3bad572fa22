import type pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { connect, databaseUrl, failure, rows, scalar, withClient } from '../support/clients.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { startLatchkey } from '../support/latchkey.ts';
import { temporaryDirectory } from '../support/suites.ts';

/** Starts a server, gives `use` a client, and shuts down cleanly. */
async function boot(dataDirectory: string, use: (client: pg.Client) => unknown, database?: string) {
  const server = await startLatchkey({ dataDirectory });
  try {
    await withClient(databaseUrl(server, database), async (client) => use(client));
  } finally {
    await server.close();
  }
}

test('composite types and functions survive a restart, also in a table that is older than they', async () => {
  const directory = temporaryDirectory();
  const define = `
    CREATE TABLE old (id int);
    CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE TYPE part AS (moods mood[], price numeric(4, 1));
    CREATE TYPE whole AS (parts part[], main part);
    CREATE FUNCTION price(w whole, more int DEFAULT 1) RETURNS numeric IMMUTABLE RETURN (w.main).price + more;
    INSERT INTO old VALUES (1);
    ALTER TABLE old ADD w whole DEFAULT '(,"({glad},1.25)")' CHECK (w IS NULL OR price(w) > 0);
    CREATE UNIQUE INDEX ON old (price(w));
    CREATE VIEW priced AS SELECT id, w::text, price(more => 2, w => w)::text FROM old;
    SELECT txid_current() AS id`;
  let lastId;
  await boot(
    directory,
    async (client) => (lastId = (await client.query(define)).at(-1).rows[0].id),
  );
  await boot(directory, async (client) => {
    expect(await rows(client, 'TABLE priced')).toEqual([[1, '(,"({glad},1.3)")', '3.3']]);
    expect((await failure(client.query('INSERT INTO old VALUES (2)'))).code).toBe('23505');
    expect(await scalar(client, `SELECT txid_current() > ${lastId}`)).toBe(true);
  });
});

test('every kind of descriptor survives a restart', async () => {
  const directory = temporaryDirectory();
  await boot(directory, (client) => client.query('CREATE DATABASE "lägér"'));
  const define = `
    BEGIN;
    SET TIME ZONE 'Asia/Tokyo';
    SET extra_float_digits = -10;
    CREATE SCHEMA shop;
    CREATE SEQUENCE shop.down START -9007199254740993 INCREMENT -2;
    CREATE TABLE shop.kind (name text PRIMARY KEY);
    INSERT INTO shop.kind VALUES ('größe');
    CREATE TABLE shop.item (
      id int GENERATED ALWAYS AS IDENTITY (START 5),
      scrap int,
      serial bigint DEFAULT nextval('shop.down'),
      kind varchar(5) NOT NULL DEFAULT 'größe' REFERENCES shop.kind ON UPDATE CASCADE,
      opens timestamptz DEFAULT '2030-01-01 09:00',
      ratio float8 DEFAULT '0.12345678901234566',
      tags text[] DEFAULT '{a,NULL}',
      code text CHECK (code IN ('x', 'X', 'y') OR coalesce(length(code), 0) = 0));
    CREATE UNIQUE INDEX one_code ON shop.item (lower(code) DESC) WHERE code <> 'y';
    INSERT INTO shop.item (code) VALUES ('x');
    ALTER TABLE shop.item DROP scrap, ADD price numeric(5, 2) DEFAULT 1.5, ADD PRIMARY KEY (id);
    ALTER TABLE shop.item ALTER price SET DEFAULT 2;
    CREATE TABLE dropped (id serial PRIMARY KEY);
    DROP TABLE dropped;
    COMMIT;
    BEGIN;
    CREATE TABLE uncommitted ()`;
  await boot(directory, (client) => client.query(define), 'lägér');

  await boot(
    directory,
    async (client) => {
      const refusal = async (sql: string) => (await failure(client.query(sql))).constraint;
      await client.query(`INSERT INTO shop.item (code) VALUES ('y')`);
      await client.query(`UPDATE shop.kind SET name = 'size'`);
      const opens = new Date('2030-01-01T00:00Z');
      expect(await rows(client, 'SELECT * FROM shop.item ORDER BY id')).toEqual([
        [5, '-9007199254740993', 'size', opens, 0.12345678901234566, ['a', null], 'x', '1.50'],
        [6, '-9007199254740995', 'size', opens, 0.12345678901234566, ['a', null], 'y', '2.00'],
      ]);
      const insert = 'INSERT INTO shop.item (kind, code) VALUES';
      expect(await refusal(`${insert} ('size', 'X')`)).toBe('one_code');
      expect(await refusal(`${insert} ('size', 'z')`)).toBe('item_code_check');
      expect(await refusal(`${insert} ('none', 'y')`)).toBe('item_kind_fkey');
      expect((await failure(client.query('DROP SEQUENCE shop.down'))).code).toBe('2BP01');
      const names = `SELECT to_regclass('dropped_pkey'), to_regclass('uncommitted'),
        pg_get_serial_sequence('shop.item', 'id')`;
      expect(await rows(client, names)).toEqual([[null, null, 'shop.item_id_seq']]);
    },
    'lägér',
  );
});

test('views, enums, generated columns and comments survive a restart', async () => {
  const directory = temporaryDirectory();
  await boot(directory, (client) =>
    client.query(`
      CREATE TABLE task (n int, twice int GENERATED ALWAYS AS (n * 2) STORED);
      CREATE TYPE state AS ENUM ('open', 'done');
      ALTER TABLE task ADD state state DEFAULT 'open', ADD past state[] DEFAULT '{done}';
      CREATE VIEW pending AS SELECT * FROM task WHERE state < 'done'::state;
      INSERT INTO task VALUES (1);
      ALTER TYPE state RENAME VALUE 'done' TO 'closed';
      ALTER TYPE state ADD VALUE 'busy' BEFORE 'closed';
      COMMENT ON VIEW pending IS 'to do'`),
  );
  await boot(directory, async (client) => {
    await client.query(`INSERT INTO task (n, state) VALUES (2, 'closed'), (3, 'busy')`);
    expect(await rows(client, 'SELECT * FROM pending ORDER BY state')).toEqual([
      [1, 2, 'open', '{closed}'],
      [3, 6, 'busy', '{closed}'],
    ]);
    expect(await scalar(client, `SELECT obj_description('pending'::regclass)`)).toBe('to do');
    const mismatch = await failure(client.query('SELECT state + 1 FROM task'));
    expect(mismatch.message).toBe('operator does not exist: state + integer');
  });
});

test('temporary tables do not survive kill -9', async () => {
  const dataDirectory = temporaryDirectory();
  const server = await spawnLatchkey({ dataDirectory });
  onTestFinished(() => server.kill('SIGKILL'));
  const client = await connect(databaseUrl(server));
  await client.query(`CREATE TYPE state AS ENUM (); CREATE TEMP TABLE t (s state)`);
  await server.kill('SIGKILL');
  await boot(dataDirectory, async (later) => {
    expect((await later.query('DROP TYPE state')).command).toBe('DROP');
  });
});

test('a clean restart leaves no gap in a sequence and reuses no id', async () => {
  const directory = temporaryDirectory();
  const ids = new Set();
  for (let round = 1; round <= 3; round++) {
    await boot(directory, async (client) => {
      await client.query('CREATE SEQUENCE IF NOT EXISTS s; CREATE TABLE t (n int)');
      expect(await scalar(client, `SELECT nextval('s')::int`)).toBe(round);
      expect(await scalar(client, 'SELECT count(*)::int FROM t')).toBe(0);
      ids.add(await scalar(client, `SELECT 't'::regclass::oid`));
      await client.query('INSERT INTO t VALUES (1); DROP TABLE t');
    });
  }
  expect(ids.size).toBe(3);
});

test('a value that a client has seen is not handed out again after kill -9', async () => {
  const dataDirectory = temporaryDirectory();
  let highest = 0;
  for (const count of [1, 300, 1]) {
    const server = await spawnLatchkey({ dataDirectory });
    onTestFinished(() => server.kill('SIGKILL'));
    const client = await connect(databaseUrl(server));
    await client.query('CREATE SEQUENCE IF NOT EXISTS s');
    await client.query('BEGIN');
    const draw = `SELECT nextval('s')::int FROM generate_series(1, ${count})`;
    const values = (await rows(client, draw)).flat() as number[];
    expect(values[0]).toBeGreaterThan(highest);
    highest = values.at(-1)!;
    await server.kill('SIGKILL');
  }
});
