-- Text functions count characters, whatever their size in bytes or UTF-16.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT length('a😀é'), octet_length('a😀é'), bit_length('é'), upper('aéßǆ'), lower('AÉΣİ'), initcap('o''neil mc-dONALD 1st élan'), reverse('a😀b'), ascii('😀'), ascii(''), chr(128512);
SELECT n, substr('a😀cd', n), substr('a😀cd', n, 2), left('a😀cd', n), right('a😀cd', n), lpad('a😀', n, 'x😀'), rpad('a😀', n), repeat('ab', n) FROM generate_series(-5, 5) n;
SELECT substr('abc', 1, -1);
SELECT substring('abc' FROM 2 FOR 2147483647), substring('abc' FOR 2), position('c' IN 'a😀c'), strpos('abc', ''), overlay('abcdef' PLACING 'XY' FROM 2), overlay('abcdef' PLACING 'X' FROM 2 FOR 4), starts_with('abc', 'ab');
SELECT overlay('abc' PLACING 'x' FROM 0);
SELECT trim('  a  '), trim(LEADING 'x😀' FROM '😀xa😀'), rtrim('a😀😀', '😀'), btrim('xx', 'x'), replace('a.b.', '.', '$&'), replace('ab', '', 'x'), translate('abca😀', 'aa😀c', '12é');
SELECT split_part('a,b,c', ',', 2), split_part('a,b,c', ',', -1), split_part('a,b', ',', 5), split_part('ab', '', 1);
SELECT split_part('a', ',', 0);
SELECT chr(0);
SELECT chr(55296);
SELECT repeat('ab', 1000000000);
SELECT lpad('a', 2000000000, 'b');
SELECT concat('a', NULL, 1.50, ARRAY[1], date '2024-01-01'), concat(NULL), concat_ws('-', 'a', NULL, 2), concat_ws(NULL, 'a'), 'a' || NULL, 1.5 || 'a';
SELECT format('%s %I %I %L %L %% %2$s %s', 1, 'a b', 'select', 'it''s', NULL), format('|%5s|%-5s|%*s|%*2$s|', 'a', 3, -3, 'c'), format(NULL);
SELECT format('%s %s', 1);
SELECT format('%d', 1);
SELECT format('100%');
SELECT format('%I', NULL);
SELECT quote_ident('a'), quote_ident('A"'), quote_literal('a''\'), quote_literal(1.5), quote_nullable(NULL), quote_nullable(true);
SELECT normalize(U&'e\0301') = 'é', U&'e\0301' IS NFD NORMALIZED;
SELECT md5('é'), md5('\x00'::bytea), sha224('a'), sha256('a'), length(sha512('a'));
SELECT encode('é\000\\', 'escape'), encode('é', 'hex'), encode(repeat('a', 60)::bytea, 'base64'), encode(repeat('a', 57)::bytea, 'base64'), decode('w6 k=', 'base64'), convert_from('\xc3a9', 'UTF8'), convert_to('é', 'utf-8');
SELECT hashtext(left('abcdefghijklmnopqrstuvwxyzé', n)), hashtextextended(left('abcdefghijklmnopqrstuvwxyzé', n), n % 2 * -9007199254740993) FROM generate_series(0, 27) n;
SELECT decode('w6k', 'base64');
SELECT decode('w6k!', 'base64');
SELECT encode('a', 'rot13');
SELECT convert_from('\xc328', 'UTF8');
SELECT convert_from('\x00', 'UTF8');
