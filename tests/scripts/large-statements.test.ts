import { expect, test } from 'vitest';
import { failure, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

const list = (count, item, separator = ', ') =>
  Array.from({ length: count }, (_, at) => item(at)).join(separator);
const nested = (depth, before, core, after) => before.repeat(depth) + core + after.repeat(depth);

const chain = (count) =>
  `SELECT count(*) FROM ${list(count, (n) => `t t${n}`)} WHERE ${list(count - 1, (n) => `t${n}.id = t${n + 1}.id`, ' AND ')}`;

async function loaded() {
  const client = await server.client();
  await client.query(
    'CREATE TABLE t (id int PRIMARY KEY, a int); INSERT INTO t SELECT g, g % 10 FROM generate_series(1, 500) g',
  );
  return client;
}

// Handled naively, each of these would overflow the stack or take time that doubles with its depth.
test.for([
  ['a long IN list', `SELECT count(*) FROM t WHERE a IN (${list(30_000, (n) => n + 5)})`, '250'],
  [
    'a long list of rows',
    `SELECT count(*) FROM t WHERE (id, a) IN (${list(2000, (n) => `(${n}, 3)`)})`,
    '50',
  ],
  [
    'a long list of rows with a NULL',
    `SELECT count(*) FROM t WHERE (id, a) NOT IN (${list(20, (n) => `(${n}, 3)`)}, (7, NULL))`,
    '497',
  ],
  [
    'a long OR',
    `SELECT count(*) FROM t WHERE ${list(2000, (n) => `id = ${2 * n}`, ' OR ')}`,
    '250',
  ],
  [
    'a long UNION',
    `SELECT count(*) FROM (SELECT NULL UNION ${list(1000, (n) => `SELECT ${n % 7}`, ' UNION ')}) u`,
    '8',
  ],
  ['a join of many tables', chain(200), '500'],
  ['nested BETWEEN', `SELECT ${nested(40, '(', 'true', ' BETWEEN false AND true)')}`, true],
  ['nested CASE', `SELECT ${nested(40, 'CASE ', '1', ' WHEN 0 THEN 1 WHEN 1 THEN 0 END')}`, 1],
  [
    'nested computed columns',
    nested(40, 'SELECT a + a AS a FROM (', 'SELECT a FROM t WHERE id = 10', ') s WHERE a = 0'),
    0,
  ],
  [
    'nested correlated groups',
    `SELECT EXISTS (${nested(30, 'SELECT a FROM (', 'SELECT a FROM t', ') s WHERE a = o.a GROUP BY a')}) FROM t o WHERE id = 1`,
    true,
  ],
])('answers %s', async ([, statement, expected]) => {
  expect(await scalar(await loaded(), statement)).toBe(expected);
});

test.for([
  [
    'too many different windows',
    `SELECT ${list(1600, (n) => `sum(a) OVER (ORDER BY id + ${n})`)} FROM t`,
  ],
  [
    'views that double at each level, however long the text',
    `CREATE VIEW v0 AS TABLE t; ${list(13, (n) => `CREATE VIEW v${n + 1} AS SELECT x.id FROM v${n} x JOIN v${n} y USING (id)`, ';')} /*${' '.repeat(100_000)}*/`,
  ],
  ['a join of too many tables', chain(1000)],
  ['a sum too deep for the stack', `SELECT ${list(50_000, () => '1', '+')}`],
  [
    'rows that double at each level',
    `SELECT ${nested(40, '((', 'true', ', 1) BETWEEN (false, 0) AND (true, 2))')}`,
  ],
])('refuses %s, and the session goes on', async ([, statement]) => {
  const client = await loaded();
  expect((await failure(client.query(statement))).code).toBe('54001');
  expect(await scalar(client, 'SELECT count(*) FROM t')).toBe('500');
});
