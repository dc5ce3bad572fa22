-- Text types, bytea and uuid: lengths, padding, order and spellings.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT v FROM unnest(ARRAY['b', 'B', 'a ', 'a', '', 'é', '😀', 'ｚ', 'a😀', 'aｚ']) v ORDER BY v;
SELECT 'abcdef'::varchar(3), '😀😀😀'::varchar(2), 'a'::char(3), '😀'::char(2), 'abc'::char, 'a'::char(3) || '|', concat('a'::char(3), '|');
SELECT 'a'::char(3) = 'a ', 'a'::char(3) = 'a '::text, 'a'::char(3) = 'a '::varchar, length('a'::char(3)), octet_length('a'::char(3)), 'a'::char(3) LIKE 'a', E'a\t'::char(3) > 'a'::char(3);
CREATE TABLE t (v varchar(3), c char(3));
INSERT INTO t VALUES ('abc   ', 'abc   '), ('😀😀😀', '😀'), (12, true::int) RETURNING *;
INSERT INTO t (v) VALUES ('abcd');
INSERT INTO t (c) VALUES ('abc d');
SELECT 'a'::varchar(0);
SELECT 'a'::char(10485761);
SELECT octet_length(repeat('é', 40)::name), 'a'::name = 'a'::text, pg_typeof('a'::varchar || 'b'), pg_typeof(min('a'::varchar));
SELECT 'abc'::"char", ''::"char", 'é'::"char", 65::"char", 'é'::"char"::int, ''::"char"::int, 'a'::"char" < 'b';
SELECT format('SELECT %L::bytea', v) FROM unnest(ARRAY['\x', '\xDE ad', 'aé', 'a\\b\001', '\x1', '\xzz', '\9', '\400']) v \gexec
SELECT v FROM unnest('{"\\x00","\\x","\\x0000","\\xff","\\x0001"}'::bytea[]) v ORDER BY v;
SELECT '\x0102'::bytea || '\xff', length('é'::bytea), substr('\x010203'::bytea, 2, 1), position('\x02'::bytea IN '\x0102'), btrim('\x000100'::bytea, '\x00'), '\x01ff'::bytea LIKE '_%';
SELECT get_byte('\x01ff', 1), set_byte('\x0102', 0, 257), get_bit('\x80'::bytea, 7), set_bit('\x00'::bytea, 1, 1);
SELECT get_byte('\x01', 1);
SELECT format('SELECT %L::uuid', v) FROM unnest(ARRAY['A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', '{a0eebc999c0b4ef8bb6d6bb9bd380a11}', 'a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11', 'a0eebc99', ' a0eebc999c0b4ef8bb6d6bb9bd380a11']) v \gexec
SELECT gen_random_uuid() = gen_random_uuid(), gen_random_uuid()::text ~ '^[0-9a-f]{8}-[0-9a-f]{4}-4';
