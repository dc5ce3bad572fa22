import { expect, test } from 'vitest';
import { rows } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test.for([
  "SELECT * FROM t WHERE id = 1 OR email = 'm2'",
  "SELECT b.id FROM t a JOIN t b ON b.grp = a.id WHERE a.email = 'm2' ORDER BY b.id DESC LIMIT 5",
  'SELECT min(id), max(id), max(grp) FROM t',
  'SELECT * FROM (SELECT id FROM t UNION SELECT grp FROM t) u WHERE id = 1',
  'SELECT * FROM (SELECT DISTINCT grp FROM t) d WHERE grp = 1',
  'SELECT * FROM (SELECT grp, rank() OVER (PARTITION BY grp ORDER BY email) FROM t) w WHERE grp = 1',
  "SELECT * FROM t WHERE ARRAY[grp, id] @> '{7}'",
  "SELECT * FROM t WHERE email ILIKE '%M12%'",
  `SELECT attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type y ON y.oid = atttypid
   WHERE relname ~ '^(t)$'`,
])('%s reads only a few rows', async (query) => {
  const client = await server.client();
  await client.query(`CREATE TABLE t (id int PRIMARY KEY, email text UNIQUE, grp int);
    CREATE INDEX ON t (grp);
    CREATE INDEX ON t USING gin ((ARRAY[grp, id]), email gin_trgm_ops);
    INSERT INTO t SELECT i, 'm' || i, i % 100 FROM generate_series(1, 1000) i;
    ANALYZE t`);
  const plan = (await rows(client, `EXPLAIN ANALYZE ${query}`)).join('\n');
  const counts = [...plan.matchAll(/actual .*?rows=(\d+)/g)].map(([, count]) => Number(count));
  expect(counts).not.toEqual([]);
  expect(Math.max(...counts), plan).toBeLessThan(100);
});

test.for([
  ['', 'EXISTS', 'Hash Semi Join'],
  ['', 'NOT EXISTS', 'Hash Anti Join'],
  ['a.id = 5 AND', 'EXISTS', 'SubPlan'],
])('WHERE %s %s is planned as a %s', async ([narrowing, words, node]) => {
  const client = await server.client();
  await client.query(`CREATE TABLE t (id int PRIMARY KEY, next int);
    INSERT INTO t SELECT i, i * 2 FROM generate_series(1, 1000) i;
    ANALYZE t`);
  const query = `SELECT * FROM t a WHERE ${narrowing} ${words} (SELECT FROM t WHERE id = a.next)`;
  expect((await rows(client, `EXPLAIN ${query}`)).join('\n')).toContain(node);
});

test('prepared statements whose names hash alike stay apart', async () => {
  const client = await server.client();
  const names = ['Aa', 'BB', 'é', 'n'.repeat(63)];
  for (const name of [...names, ...names]) {
    const result = await client.query({ name, text: `SELECT '${name}' AS name` });
    expect(result.rows).toEqual([{ name }]);
  }
});
