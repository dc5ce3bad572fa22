import { expect, onTestFinished, test, vi } from 'vitest';
import { failure, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test.for([
  ["repeat('a', 300000000)", '54000'],
  ["initcap(repeat('a', 20000000))", '54000'],
  ["normalize('a' || repeat(U&'\\0301\\0316', 500000))", '54000'],
  ["format('%2000000000s', 'a')", '54000'],
  ["replace(repeat('a', 100000), 'a', repeat('b', 100000))", '54000'],
  ["array_fill(0, '{5000,5000}')", '54000'],
  ["to_char(now(), repeat('YYYY', 10000))", '54000'],
  ["('[' || repeat('1e100000,', 1000) || '1]')::jsonb", '54000'],
  ['gcd(1e6000, 3e6000)', '54000'],
  ["repeat('[', 100000)::jsonb", '54001'],
  ['repeat(\'{"a":\', 100000)::json', '54001'],
  ["jsonb_build_array((repeat('[', 1000) || repeat(']', 1000))::jsonb)", '54001'],
  ["repeat('(', 100000)::jsonpath", '54001'],
  ["repeat('{', 100000)::int[]", '54000'],
  ["'a' ~ '((a{255}){255}){255}'", '2201B'],
  ["'a' ~ (repeat('(', 20000) || repeat(')', 20000))", '2201B'],
  ["repeat('ab', 3000) ~ ANY (ARRAY['(.+)(.+)\\2\\1(.)\\3'])", '54000'],
  ["'a'::tsquery @> 'b'", '0A000'],
  ["repeat('(', 1000000)::tsquery", '54001'],
  ["plainto_tsquery(repeat('cat ', 3000))", '54001'],
  ["to_ascii('a')", '0A000'],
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

test.for([
  "regexp_count(repeat('a', 5000000), 'a|a.*b')",
  "regexp_matches(repeat('a', 5000000), 'a|a.*b', 'g')",
  "repeat('ab', 3000) ~ '(.+)(.+)\\2\\1(.)\\3'",
])('%s, which would take hours, lets others work and cancel it', async (expression) => {
  const database = await server.database();
  const [client, other] = [await database.connect(), await database.connect()];
  const pid = await scalar(client, 'SELECT pg_backend_pid()');
  const stopped = failure(client.query(`SELECT ${expression}`));
  const state = `SELECT state FROM pg_stat_activity WHERE pid = ${pid}`;
  await vi.waitUntil(async () => (await scalar(other, state)) === 'active', 30_000);
  await other.query(`SELECT pg_cancel_backend(${pid})`);
  expect((await stopped).code).toBe('57014');
  expect(await scalar(client, "SELECT regexp_count('aaa', 'a|a.*b')")).toBe(3);
});

test('a call that holds the thread for too long fails, and one that pauses does not', async () => {
  const client = await server.client();
  let user = 0;
  const clock = vi
    .spyOn(process, 'cpuUsage')
    .mockImplementation(() => ({ user: (user += 3e6), system: 0 }));
  onTestFinished(() => clock.mockRestore());
  const endless = "SELECT array_fill(1e100000, '{1000000}')::text";
  expect(await failure(client.query(endless))).toMatchObject({
    code: '54000',
    message: 'statement is holding up the server',
  });
  const paced = 'SELECT count(repeat(g::text, 100000)) FROM generate_series(1000, 1200) g';
  expect(await scalar(client, paced)).toBe('201');
});

test.for([
  ["strpos(repeat('a', 4000000), repeat('a', 1000000) || 'b' || repeat('a', 1000000))", 0],
  [
    "length((repeat('[', 999) || to_json(repeat('a', 20000000)) || repeat(',1]', 999))::jsonb::text)",
    20_004_997,
  ],
  ["length(to_tsvector(repeat('<!-- ', 200000)))", 0],
  ["length(to_tsvector('simple', repeat('a_', 100000) || repeat('/.', 100000)))", 1],
])('%s takes linear time', async ([expression, expected]) => {
  expect(await scalar(await server.client(), `SELECT ${expression}`)).toBe(expected);
});

test.for([
  'SELECT count(*) FROM t WHERE length(md5(repeat(a::text, 4000000))) = 0',
  'SELECT sum(length(md5(repeat(a::text, 4000000)))) FROM t',
  'SELECT count(*) FROM t JOIN (VALUES (1), (2)) v(b) ON length(md5(repeat(a::text, 4000000 + b))) = 0',
  'UPDATE t SET a = length(md5(repeat(a::text, 4000000)))',
  'INSERT INTO checked SELECT a FROM t',
])('a timeout stops %s within its first batch of rows', async (statement) => {
  const client = await server.client();
  await client.query(`CREATE TABLE t AS SELECT generate_series(1, 100) AS a;
    CREATE TABLE checked (a int CHECK (md5(repeat(a::text, 4000000)) <> ''));
    SET statement_timeout = 1`);
  expect((await failure(client.query(statement))).code).toBe('57014');
});
