import { expect, test } from 'vitest';
import { failure, rows } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

// PostgreSQL accepts each of these. When Latchkey learns one, it moves to a recorded script.
test.for([
  ['CREATE TABLE u (row_of t)', /row type/i],
  ['SELECT rank(1) WITHIN GROUP (ORDER BY id) FROM t', /within group/i],
  ['SELECT id FROM t TABLESAMPLE SYSTEM (50)', /table ?sample/i],
  ['SELECT v FROM t ORDER BY v COLLATE "en-x-icu"', /collation/i],
  ['SELECT ctid FROM t', /ctid/],
  ["SELECT to_tsvector('german', 'a')", /german/],
  ["SET LOCAL default_text_search_config = german; SELECT to_tsvector('a')", /german/],
  ["SELECT polygon '(1,1)' && '(2,2)'", /polygon && unknown/],
  ["SELECT '0/1'::pg_lsn", /pg_lsn/],
  ['SELECT xmlelement(name a)', /xml/i],
  [
    'WITH RECURSIVE r (i) AS (SELECT 1 UNION SELECT i FROM r) CYCLE i SET c USING p TABLE r',
    /cycle/i,
  ],
  ['CREATE TABLE u (id int) PARTITION BY RANGE (id)', /partition/i],
  ['CREATE TABLE u () INHERITS (t)', /inherit/i],
  ['CREATE TABLE u (id int, EXCLUDE (id WITH =))', /exclu/i],
  ['CREATE TABLE u (r int4range, EXCLUDE USING gist (r WITH -|-))', /exclusion/i],
  ['CREATE DOMAIN d AS int[]; CREATE TABLE u (many d[])', /array of a domain/i],
  ['CREATE INDEX ON t USING spgist (v)', /spgist/i],
  ['ALTER TABLE t ENABLE ROW LEVEL SECURITY', /row.*security/i],
  ['CREATE POLICY p ON t USING (false)', /policy/i],
  ['CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING', /rule/i],
  ["CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'", /plpgsql/],
  ['CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN 1', /security definer/i],
  ['CREATE FUNCTION f() RETURNS int SET search_path = public RETURN 1', /set/i],
  ["CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'TRUNCATE t'", /truncate/i],
  ['CREATE FUNCTION f() RETURNS void BEGIN ATOMIC DELETE FROM t; END', /begin atomic/i],
  [
    "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'; UPDATE t SET id = f()",
    /while its caller/,
  ],
  [
    'CREATE FUNCTION f(int) RETURNS int IMMUTABLE RETURN (SELECT 1); CREATE INDEX ON t (f(id))',
    /index/,
  ],
  [
    "CREATE FUNCTION f(int) RETURNS text IMMUTABLE RETURN set_config('a.b', 'c', true); CREATE INDEX ON t (f(id))",
    /index/,
  ],
  [
    'CREATE FUNCTION f() RETURNS int RETURN (SELECT max(id) FROM t); ALTER TABLE t ADD n int DEFAULT f()',
    /rebuilt/,
  ],
  [
    `ALTER TABLE t ADD UNIQUE (id); CREATE TABLE u AS SELECT 1 AS id; ALTER TABLE u ADD FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE;
    CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'; UPDATE u SET id = f()`,
    /while its caller/,
  ],
  ['CREATE TYPE c AS (a int); ALTER TYPE c ADD ATTRIBUTE b int', /attributes/],
  ['CREATE TYPE c AS (a int); CREATE TYPE d AS (b c); DROP TYPE c CASCADE', /composite type/],
  [`CREATE ROLE reader PASSWORD 'md5${'0'.repeat(32)}'`, /md5/i],
  ['REVOKE ALL ON FUNCTION now FROM PUBLIC', /function/i],
  ['REVOKE ALL ON pg_class FROM PUBLIC', /catalog/i],
  ["BEGIN; DELETE FROM t; PREPARE TRANSACTION 'p'", /prepare|two-phase/i],
])('%s is refused, naming the feature', async ([statement, feature]) => {
  const client = await server.client();
  await client.query("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a')");
  const error = await failure(client.query(statement));
  expect([error.code, error.message]).toEqual(['0A000', expect.stringMatching(feature)]);
  await client.query('ROLLBACK');
  expect(await rows(client, 'TABLE t')).toEqual([[1, 'a']]);
});
