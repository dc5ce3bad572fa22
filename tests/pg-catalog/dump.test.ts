import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  createDatabase,
  databaseUrl,
  failure,
  rows,
  scalar,
  withClient,
} from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { startPostgres } from '../support/postgres.ts';
import { run } from '../support/programs.ts';
import { describeWith, temporaryDirectory } from '../support/suites.ts';

const schema = readFileSync(join(import.meta.dirname, 'schema.sql'), 'utf8');

const content = `
  INSERT INTO customers (email, "Full Name", photo, born, seen, made, token)
    SELECT n || '@example.com', E'tab\\t"é"\\n\\\\', '\\x00ff', '2020-02-29', '2020-02-29 12:00+01', 'infinity', NULL
    FROM generate_series(1, 3) n;
  INSERT INTO shop.orders (line, customer, price) VALUES (1, 1, 12.50), (2, 2, 19.1), (3, 2, 70);
  INSERT INTO notes VALUES (1, 100, 'hello');
  CREATE VIEW tricky AS
    WITH "odd ones" AS (SELECT id, (active OR NULL) IS NULL AS unsure FROM customers WHERE mood > 'sad')
    SELECT * FROM "odd ones" UNION ALL SELECT -(1 + 2), (true OR false) IN (false);
  ALTER TYPE shop.mood RENAME VALUE 'sad' TO 'low';
  ALTER TABLE customers RENAME active TO enabled;
  ALTER SCHEMA shop OWNER TO keeper;
  ALTER TABLE shop.orders OWNER TO keeper;
  ALTER TYPE shop.mood OWNER TO keeper;
  ALTER VIEW big SET (security_barrier, security_invoker = false);
  REVOKE TRUNCATE ON shop.orders FROM keeper;
  REVOKE USAGE ON TYPE "Size" FROM PUBLIC;
  GRANT CREATE ON SCHEMA public TO keeper;
  GRANT USAGE ON ALL SEQUENCES IN SCHEMA public, shop TO "Front desk";
  GRANT SELECT, UPDATE (email) ON customers TO keeper WITH GRANT OPTION;
  SET ROLE keeper;
  GRANT SELECT ON customers TO "Front desk";
  ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO PUBLIC;
  ALTER DEFAULT PRIVILEGES REVOKE USAGE ON TYPES FROM PUBLIC;`;

const roles = 'CREATE ROLE keeper; CREATE ROLE "Front desk";';

async function succeed(program, args, input = '') {
  const { exitCode, output } = await run(program, args, { input });
  expect(exitCode, output).toBe(0);
  return output;
}

const psql = (url, input) => succeed('psql', ['-Xq', '-v', 'ON_ERROR_STOP=1', url], input);

/** What a database holds, apart from how its views and checks are spelled. */
async function summary(url) {
  const dump = await succeed('pg_dump', [url]);
  const views = await withClient(url, async (client) => [
    await rows(client, 'SELECT * FROM spending ORDER BY 1'),
    await rows(client, 'SELECT * FROM tricky ORDER BY 1'),
    await rows(client, 'SELECT * FROM big, shop.everything ORDER BY 1'),
  ]);
  const text = dump
    .replaceAll(/^(\\(un)?restrict|-- Dumped).*$/gm, '')
    .replaceAll(/^(CREATE (?:OR REPLACE )?VIEW \S+)[^;]*;/gm, '$1')
    .replaceAll(/ CHECK .*/g, (line) => line.replaceAll(/[()]|::text(\[])?/g, ''));
  return { text, views };
}

/** The rows of every relation, and every column, index and constraint but the text of checks. */
function contents(url) {
  const own = `relnamespace::regnamespace::text IN ('public', 'audit')`;
  return withClient(url, async (client) => {
    const lines = async (query) =>
      (await rows(client, `SELECT t::text FROM (${query}) t`)).flat().toSorted();
    const found = {
      columns:
        await lines(`SELECT relname, attname, format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE ${own} AND relkind = 'r'`),
      indexes: await lines(
        `SELECT pg_get_indexdef(oid) FROM pg_class WHERE ${own} AND relkind = 'i'`,
      ),
      constraints:
        await lines(`SELECT conname, CASE WHEN contype <> 'c' THEN pg_get_constraintdef(oid) END
        FROM pg_constraint WHERE ${own.replace('rel', 'con')}`),
    };
    const relations = `SELECT oid::regclass FROM pg_class WHERE ${own} AND relkind IN ('r', 'v', 'm')`;
    for (const [name] of await rows(client, relations)) found[name] = await lines(`TABLE ${name}`);
    return found;
  });
}

describeWith(['psql', 'pg_dump', 'pg_restore', 'postgres'], 'dumps', () => {
  const latchkey = useLatchkey();
  let postgres;
  let original;
  let expected;

  beforeAll(async () => {
    postgres = await startPostgres();
    original = await createDatabase(postgres);
    await psql(databaseUrl(latchkey), roles);
    await psql(original, roles + schema + content);
    expected = await summary(original);
  });
  afterAll(() => postgres?.close());

  test("PostgreSQL's dump restores into Latchkey", async () => {
    const { url } = await latchkey.database();
    await psql(url, await succeed('pg_dump', [original]));
    expect(await summary(url)).toEqual(expected);
  });

  test("Latchkey's dump restores into both, in the plain and the custom format", async () => {
    const { url } = await latchkey.database();
    await psql(url, schema + content);
    expect(await summary(url)).toEqual(expected);

    const plainCopy = await createDatabase(postgres);
    await psql(plainCopy, await succeed('pg_dump', [url]));
    expect(await summary(plainCopy)).toEqual(expected);

    const archive = join(temporaryDirectory(), 'archive');
    const { url: customCopy } = await latchkey.database();
    await succeed('pg_dump', ['-Fc', '-f', archive, url]);
    for (const options of [[], ['--clean', '--if-exists', '--single-transaction']]) {
      await succeed('pg_restore', ['--exit-on-error', ...options, '-d', customCopy, archive]);
      expect(await summary(customCopy)).toEqual(expected);
    }
  });

  test("objects that call an extension's functions go in and come out again", async () => {
    const source = await createDatabase(postgres);
    await psql(
      source,
      `CREATE EXTENSION "uuid-ossp"; CREATE EXTENSION pgcrypto;
       CREATE TABLE t (id uuid DEFAULT uuid_generate_v4());
       CREATE VIEW hashed AS SELECT length(digest(id::text, 'sha1')) FROM t`,
    );
    const { url } = await latchkey.database();
    await psql(url, await succeed('pg_dump', ['--clean', '--if-exists', source]));
    const dump = await succeed('pg_dump', ['--clean', '--if-exists', url]);
    for (const target of [await createDatabase(postgres), url]) {
      await psql(target, `${dump} INSERT INTO public.t DEFAULT VALUES`);
      expect(await withClient(target, (client) => scalar(client, 'TABLE hashed'))).toBe(20);
    }
  });

  test.for(['bookings', 'listings', 'tracker'])(
    'the schema of %s goes in and comes out again',
    async (name) => {
      const source = await createDatabase(postgres);
      await psql(
        source,
        readFileSync(join(import.meta.dirname, 'applications', `${name}.sql`), 'utf8'),
      );
      const { url } = await latchkey.database();
      await psql(url, await succeed('pg_dump', [source]));
      const returned = await createDatabase(postgres);
      await psql(returned, await succeed('pg_dump', [url]));
      const held = await contents(source);
      expect(await contents(url)).toEqual(held);
      expect(await contents(returned)).toEqual(held);
    },
  );

  test('views over citext mean the same when they have left for PostgreSQL', async () => {
    const { url } = await latchkey.database();
    await psql(url, readFileSync(join(import.meta.dirname, 'applications', 'tracker.sql'), 'utf8'));
    const copy = await createDatabase(postgres);
    await psql(copy, await succeed('pg_dump', [url]));
    expect(await contents(copy)).toEqual(await contents(url));
  });

  test.for(['views', 'routines'])(
    '%s of every form restore into both, and are copied',
    async (name) => {
      const script = readFileSync(join(import.meta.dirname, `${name}.sql`), 'utf8');
      const { url } = await latchkey.database();
      await psql(url, script);
      const held = await contents(url);
      const dump = await succeed('pg_dump', [url]);
      for (const copy of [await createDatabase(postgres), (await latchkey.database()).url]) {
        await psql(copy, dump);
        expect(await contents(copy)).toEqual(held);
      }
      await psql(url, `CREATE DATABASE copied_${name} TEMPLATE ${new URL(url).pathname.slice(1)}`);
      expect(await contents(url.replace(new URL(url).pathname, `/copied_${name}`))).toEqual(held);
    },
  );

  test("PostgreSQL's functions and composite types come out as they went in", async () => {
    const source = await createDatabase(postgres);
    await psql(source, readFileSync(join(import.meta.dirname, 'routines.sql'), 'utf8'));
    const { url } = await latchkey.database();
    await psql(url, await succeed('pg_dump', [source]));
    const returned = await createDatabase(postgres);
    await psql(returned, await succeed('pg_dump', [url]));
    expect(await contents(url)).toEqual(await contents(source));
    const text = async (database) =>
      (await succeed('pg_dump', ['--schema-only', database])).replaceAll(
        /^\\(un)?restrict.*$/gm,
        '',
      );
    expect(await text(returned)).toBe(await text(source));
  });

  test('views print whatever the rights, settings and functions of the session that asks', async () => {
    const database = await latchkey.database();
    const [owner, reader] = [await database.connect(), await database.connect()];
    await owner.query(`
      CREATE SCHEMA closed;
      CREATE TABLE closed.t (n int);
      CREATE VIEW v AS SELECT concat(n, 1), '0.1234567890123456'::float8 AS f FROM closed.t;
      CREATE FUNCTION concat(int, int) RETURNS text RETURN 'mine';
      CREATE TEMP TABLE scratch (n int);
      CREATE TEMP VIEW w AS TABLE scratch;
      CREATE ROLE onlooker`);
    await reader.query('SET ROLE onlooker; SET extra_float_digits = 0');
    const listed = "SELECT definition FROM pg_views WHERE viewname IN ('v', 'w') ORDER BY viewname";
    expect(await rows(reader, listed)).toEqual([
      [expect.stringMatching(/pg_catalog\.concat.*FROM closed\.t/s)],
      [expect.stringMatching(/FROM pg_temp_\d+\.scratch/)],
    ]);
    expect(await failure(reader.query('TABLE closed.t'))).toMatchObject({
      message: 'permission denied for schema closed',
    });
  });

  test('deeply nested views print, unless their text would double with each level', async () => {
    const client = await latchkey.client();
    const definitionOf = async (wrap) => {
      const nested = Array.from({ length: 30 }).reduce(wrap, '1');
      await client.query(`CREATE OR REPLACE VIEW deep AS SELECT ${nested} AS n`);
      return scalar(client, "SELECT pg_get_viewdef('deep')");
    };
    expect(await definitionOf((inner) => `CASE ${inner} WHEN 1 THEN 2 WHEN 2 THEN 1 END`)).toMatch(
      /CASE/,
    );
    expect(await definitionOf((inner) => `(SELECT ${inner} ORDER BY 1)`)).toMatch(/ORDER BY 1/);
    const doubling = definitionOf((inner) => `(SELECT (${inner} BETWEEN 0 AND 1)::int)`);
    expect(await failure(doubling)).toMatchObject({ code: '54001' });
  });

  test('a dump by several jobs under load is of one moment', async () => {
    const database = await latchkey.database();
    const writer = await database.connect();
    await writer.query('CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n');
    const archive = join(temporaryDirectory(), 'archive');
    const dumping = succeed('pg_dump', ['-Fd', '--jobs=2', '-f', archive, database.url]);
    const progress = { done: false };
    void dumping.finally(() => (progress.done = true));
    while (!progress.done) await writer.query('UPDATE a SET n = n + 1; UPDATE b SET n = n - 1');
    const copy = await latchkey.database();
    await dumping;
    await succeed('pg_restore', ['--exit-on-error', '--jobs=2', '-d', copy.url, archive]);
    expect(await scalar(await copy.connect(), 'SELECT a.n + b.n FROM a, b')).toBe(0);
  });
});
