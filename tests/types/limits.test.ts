import { expect, test } from 'vitest';
import { failure, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test.for([
  ["repeat('a', 300000000)", '54000'],
  ["reverse(repeat('a', 20000000))", '54000'],
  ["format('%2000000000s', 'a')", '54000'],
  ["replace(repeat('a', 100000), 'a', repeat('b', 100000))", '54000'],
  ["array_fill(0, '{5000,5000}')", '54000'],
  ["to_char(now(), repeat('YYYY', 10000))", '54000'],
  ['gcd(1e6000, 3e6000)', '54000'],
  ["repeat('[', 100000)::jsonb", '54001'],
  ['repeat(\'{"a":\', 100000)::json', '54001'],
  ["jsonb_build_array((repeat('[', 1000) || repeat(']', 1000))::jsonb)", '54001'],
  ["repeat('(', 100000)::jsonpath", '54001'],
  ["repeat('{', 100000)::int[]", '54000'],
  ["'a' ~ '((a{255}){255}){255}'", '2201B'],
  ["'a' ~ (repeat('(', 20000) || repeat(')', 20000))", '2201B'],
  ["'aa' ~ '(a)\\1'", '0A000'],
  ["'ab' ~ 'a(?=b)'", '0A000'],
  ["'a' @@ 'b'::text", '0A000'],
  ['sind(30)', '0A000'],
  [
    "jsonb_path_query_array(to_jsonb(array_fill(0, '{9000}')), '$[*] ? (exists($[*] ? (exists($[*]))))')",
    '54000',
  ],
])('%s is refused with %s', async ([expression, code]) => {
  const client = await server.client();
  expect((await failure(client.query(`SELECT ${expression}`))).code).toBe(code);
});

test('the deepest JSON that is accepted can be stored, compared and read back', async () => {
  const client = await server.client();
  const deep = '['.repeat(1000) + ']'.repeat(1000);
  await client.query('CREATE TABLE t (j jsonb)');
  await client.query('INSERT INTO t VALUES ($1), ($1)', [deep]);
  expect(await scalar(client, 'SELECT j::text FROM t WHERE j @> j GROUP BY j')).toBe(deep);
});

test('a search that would take hours is stopped, and its pattern still works', async () => {
  const client = await server.client();
  const count = (length) => `SELECT regexp_count(repeat('a', ${length}), 'a|a.*b')`;
  expect((await failure(client.query(count(5_000_000)))).code).toBe('54000');
  expect(await scalar(client, count(3))).toBe(3);
});
