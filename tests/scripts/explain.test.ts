import { beforeAll, expect, test } from 'vitest';
import { connect, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();
let database;

beforeAll(async () => {
  database = await server.database();
  const client = await connect(database.url);
  await client.query(`
    CREATE TABLE author (id int PRIMARY KEY, name text UNIQUE, land int);
    CREATE TABLE book (id int PRIMARY KEY, author_id int, year int, title text);
    CREATE INDEX book_author ON book (author_id, year DESC);
    INSERT INTO author SELECT g, 'a' || g, g % 7 FROM generate_series(1, 500) g;
    INSERT INTO book SELECT g, g % 500 + 1, 1900 + g % 100, 'b' || g FROM generate_series(1, 5000) g;
    ANALYZE`);
  await client.end();
});

async function plan(statement, options = 'COSTS off') {
  const lines = await rows(await database.connect(), `EXPLAIN (${options}) ${statement}`);
  return lines.join('\n');
}

test.for([
  [
    'SELECT * FROM book WHERE id = 5',
    /^Index Scan using book_pkey on book\n +Index Cond: \(id = 5\)$/,
  ],
  ['SELECT * FROM book WHERE year = 1950', /^Seq Scan on book\n +Filter: \(year = 1950\)$/],
  ['SELECT * FROM book WHERE id < 3 OR id > 4998', /Index Cond: \(id < 3\) OR \(id > 4998\)/],
  ["SELECT * FROM author WHERE name LIKE 'a12%'", /Index Scan using author_name_key/],
  ["SELECT * FROM author WHERE name LIKE '%12'", /Seq Scan/],
  [
    'SELECT * FROM book WHERE author_id = 1 ORDER BY year LIMIT 1',
    /^Limit\n +-> +Index Scan Backward using book_author/,
  ],
  ['SELECT max(id) FROM book', /Limit\n +-> +Index Scan Backward using book_pkey/],
  [
    'SELECT * FROM (SELECT id, year + 1 AS next FROM book) b WHERE id = 5',
    /Index Cond: \(id = 5\)/,
  ],
  [
    "SELECT * FROM book b JOIN author a ON a.id = b.author_id WHERE a.name = 'a1'",
    /^Nested Loop\n.*author_name_key.*\n.*\n.*book_author/,
  ],
  [
    'SELECT * FROM book b JOIN author a ON a.id = b.author_id',
    /^Hash Join\n.*\n.*on book\n.*on author$/,
  ],
  [
    'SELECT EXISTS (SELECT FROM book WHERE title = a.name) FROM author a',
    /SubPlan 1\n +-> +Hash Join/,
  ],
])('plans %s', async ([statement, expected]) => {
  expect(await plan(statement)).toMatch(expected);
});

test('ANALYZE runs the statement and counts its rows; plain EXPLAIN does not run it', async () => {
  const update = 'UPDATE author SET land = -1 WHERE id <= 3';
  const changed = async () =>
    scalar(await database.connect(), 'SELECT count(*)::int FROM author WHERE land = -1');
  await plan(update);
  expect(await changed()).toBe(0);
  const analyzed = await plan(update, 'ANALYZE, COSTS off, TIMING off, SUMMARY off');
  expect(analyzed).toMatch(/^Update on author \(actual rows=3 loops=1\)/);
  expect(await changed()).toBe(3);
});

test('the JSON format names the index, with parameters bound', async () => {
  const client = await database.connect();
  const result = await client.query('EXPLAIN (FORMAT json) SELECT * FROM book WHERE id = $1', [7]);
  expect(result.rows[0]['QUERY PLAN'][0].Plan).toMatchObject({
    'Node Type': 'Index Scan',
    'Index Name': 'book_pkey',
    'Index Cond': '(id = 7)',
  });
});
