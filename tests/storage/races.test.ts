import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backendPid, failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { waitUntilBlocked } from '../support/wait.ts';

const server = useLatchkey();

async function sessions(count, setup) {
  const database = await server.database();
  const clients = await Promise.all(Array.from({ length: count }, () => database.connect()));
  await clients[0].query(setup);
  return clients;
}

/** Starts a query and returns once it waits for a lock. The outcome is 'ok' or a SQLSTATE. */
async function blocked(observer, client, text) {
  const pid = await backendPid(client);
  const outcome = client.query(text).then(
    () => 'ok',
    (error) => error.code,
  );
  await waitUntilBlocked(observer, pid);
  return { outcome };
}

test('violations carry the fields that drivers map to their own errors', async () => {
  const [client] = await sessions(
    1,
    `CREATE SCHEMA s; CREATE TABLE s.p (id int PRIMARY KEY); INSERT INTO s.p VALUES (1);
     CREATE TABLE c (p int NOT NULL REFERENCES s.p CHECK (p > 0)); INSERT INTO c VALUES (1)`,
  );
  const fields = async (text) => {
    const { code, schema, table, column, constraint } = await failure(client.query(text));
    return [code, schema, table, column ?? constraint].join(' ');
  };
  expect(await fields('INSERT INTO s.p VALUES (1)')).toBe('23505 s p p_pkey');
  expect(await fields('INSERT INTO c VALUES (NULL)')).toBe('23502 public c p');
  expect(await fields('INSERT INTO c VALUES (0)')).toBe('23514 public c c_p_check');
  expect(await fields('INSERT INTO c VALUES (2)')).toBe('23503 public c c_p_fkey');
  expect(await fields('DELETE FROM s.p')).toBe('23503 public c c_p_fkey');
});

test.each([
  ["INSERT INTO t VALUES (2, 'b')", 'b', 'COMMIT', '23505'],
  ["INSERT INTO t VALUES (2, 'b')", 'b', 'ROLLBACK', 'ok'],
  ['DELETE FROM t', 'a', 'COMMIT', 'ok'],
  ['DELETE FROM t', 'a', 'ROLLBACK', '23505'],
  ["UPDATE t SET u = 'b'", 'a', 'COMMIT', 'ok'],
  ['UPDATE t SET id = 5', 'a', 'COMMIT', '23505'],
  ['UPDATE t SET n = 1', 'a', 'COMMIT', '23505'],
  ['UPDATE t SET n = 1', 'a', 'DELETE FROM t; COMMIT', 'ok'],
])('after %s, an insert of %s waits for %s and ends %s', async (first, value, ending, expected) => {
  const [a, b] = await sessions(
    2,
    "CREATE TABLE t (id int PRIMARY KEY, u text UNIQUE, n int); INSERT INTO t VALUES (1, 'a')",
  );
  await a.query(`BEGIN; ${first}`);
  const { outcome } = await blocked(a, b, `INSERT INTO t VALUES (9, '${value}')`);
  await a.query(ending);
  expect(await outcome).toBe(expected);
  expect(await scalar(a, `SELECT count(*)::int FROM t WHERE u = '${value}'`)).toBe(1);
});

test.each(['', 'CREATE INDEX ON c (p)'])(
  'a cascade follows a child that moves %s',
  async (index) => {
    const [a, b] = await sessions(
      2,
      `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
     CREATE TABLE c (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE);
     INSERT INTO c VALUES (5, 1); ${index}`,
    );
    await a.query('BEGIN; UPDATE c SET id = 1');
    const { outcome } = await blocked(a, b, 'DELETE FROM p');
    await a.query('COMMIT');
    expect(await outcome).toBe('ok');
    expect(await rows(a, 'SELECT * FROM c')).toEqual([]);
  },
);

test('a long cascade takes along a child that was added while it ran', async () => {
  const [a, b] = await sessions(
    2,
    `CREATE TABLE chain (id int PRIMARY KEY, previous int REFERENCES chain ON DELETE CASCADE);
     INSERT INTO chain SELECT n, nullif(n - 1, 0) FROM generate_series(1, 3000) n`,
  );
  await a.query('BEGIN; INSERT INTO chain VALUES (5000, 2000), (5001, 5000)');
  const { outcome } = await blocked(a, b, 'DELETE FROM chain WHERE id = 1');
  await a.query('COMMIT');
  expect(await outcome).toBe('ok');
  expect(await rows(a, 'SELECT * FROM chain')).toEqual([]);
});

const statements = fc
  .tuple(fc.nat(5), fc.nat(5), fc.nat(11))
  .chain(([p, q, c]) =>
    fc.constantFrom(
      `INSERT INTO p VALUES (${p}, ${q}) ON CONFLICT DO NOTHING`,
      `INSERT INTO p VALUES (${p}, ${p})`,
      `UPDATE p SET id = ${q} WHERE id = ${p}`,
      `UPDATE p SET code = ${q} WHERE id = ${p}`,
      `DELETE FROM p WHERE code = ${p}`,
      `INSERT INTO by_id VALUES (${c}, ${p})`,
      `INSERT INTO by_code VALUES (${c}, ${p})`,
      `UPDATE by_id SET id = ${c} WHERE p = ${p}`,
      `UPDATE by_id SET p = ${p} WHERE id = ${c}`,
      `UPDATE by_code SET id = ${c} WHERE code = ${p}`,
      `DELETE FROM by_code WHERE code = ${p}`,
    ),
  );

const faults = `SELECT
  (SELECT count(*) FROM by_id WHERE p NOT IN (SELECT id + 0 FROM p)) +
  (SELECT count(*) FROM by_code WHERE code NOT IN (SELECT code + 0 FROM p)) +
  (SELECT count(*) - count(DISTINCT code + 0) FROM p) +
  abs((SELECT count(*) FROM p) - (SELECT count(*) FROM p WHERE code BETWEEN 0 AND 5))`;

test.each(['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'])(
  'racing writers leave no orphan and no duplicate under %s',
  async (level) => {
    const clients = await sessions(
      6,
      `CREATE TABLE p (id int PRIMARY KEY, code int UNIQUE);
       CREATE TABLE by_id (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE);
       CREATE TABLE by_code (id int PRIMARY KEY, code int REFERENCES p (code) DEFERRABLE INITIALLY DEFERRED);
       CREATE INDEX ON by_code (code)`,
    );
    const expected = ['23503', '23505', '40P01', ...(level === 'READ COMMITTED' ? [] : ['40001'])];
    const transactions = fc.array(statements, { minLength: 1, maxLength: 3 });
    let commits = 0;
    await Promise.all(
      clients.map(async (client, seed) => {
        for (const transaction of fc.sample(transactions, { seed, numRuns: 120 })) {
          try {
            await client.query(`BEGIN ISOLATION LEVEL ${level}`);
            for (const text of transaction) await client.query(text);
            await client.query('COMMIT');
            commits++;
          } catch (error) {
            expect(expected, error.message).toContain(error.code);
            await client.query('ROLLBACK');
          }
          expect(await scalar(client, faults)).toBe('0');
        }
      }),
    );
    expect(commits).toBeGreaterThan(50);
  },
);
