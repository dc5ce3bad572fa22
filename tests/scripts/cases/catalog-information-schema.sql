-- information_schema and pg_catalog describe every kind of object as PostgreSQL's do.
\set QUIET on
\i tests/pg-catalog/schema.sql
\set ECHO queries
\set own '(''public'', ''shop'')'
SELECT table_schema, table_name, table_type, is_typed, table_catalog = current_database() AS here FROM information_schema.tables WHERE table_schema IN :own ORDER BY 1, 2;
SELECT table_name, column_name, ordinal_position, column_default, is_nullable, data_type, character_maximum_length, character_octet_length, numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision, interval_type, udt_schema, udt_name, is_identity, identity_generation, identity_start, identity_maximum, identity_cycle, is_generated, generation_expression FROM information_schema.columns WHERE table_schema IN :own ORDER BY 1, 3;
SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'pg_class' AND column_name = 'relispartition';
SELECT schema_name, schema_owner FROM information_schema.schemata WHERE schema_name !~ 'toast' ORDER BY 1;
SELECT sequence_name, data_type, numeric_precision, start_value, maximum_value, increment, cycle_option FROM information_schema.sequences ORDER BY 1;
SELECT table_name, regexp_replace(constraint_name, '^\d+_\d+', '') AS name, constraint_type, is_deferrable, initially_deferred, nulls_distinct FROM information_schema.table_constraints WHERE table_schema IN :own ORDER BY 1, 2;
SELECT constraint_name, table_name, column_name, ordinal_position, position_in_unique_constraint FROM information_schema.key_column_usage WHERE table_schema IN :own ORDER BY 1, 4;
SELECT constraint_name, table_schema, table_name, column_name FROM information_schema.constraint_column_usage WHERE table_schema IN :own ORDER BY 1, 4;
SELECT constraint_name, unique_constraint_schema, unique_constraint_name, match_option, update_rule, delete_rule FROM information_schema.referential_constraints ORDER BY 1;
SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = 'public' ORDER BY 1;
SELECT schemaname, tablename, tableowner, hasindexes, hastriggers FROM pg_tables WHERE schemaname IN :own ORDER BY 2;
SELECT indexdef FROM pg_indexes WHERE schemaname IN :own ORDER BY indexname;
SELECT nextval('shop.ticket');
SELECT * FROM pg_sequences ORDER BY sequencename;
SELECT indexrelid::regclass::text, indkey, indkey[0], indoption, indnatts, indnkeyatts, 3 = ANY (indkey) AS email, indkey::int2[], pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid), pg_get_indexdef(indexrelid, 1, true) FROM pg_index WHERE indrelid = 'customers'::regclass ORDER BY 1;
SELECT a.attname, k.place, o.opcname FROM pg_index i, unnest(i.indkey) WITH ORDINALITY k (number, place), pg_attribute a, pg_opclass o WHERE indexrelid = 'shop.orders_pkey'::regclass AND a.attrelid = indrelid AND a.attnum = k.number AND o.oid = i.indclass[k.place - 1] ORDER BY 2;
SELECT string_to_array(indkey::text, ' '), array_to_string(indkey, ','), array_length(indkey, 1) FROM pg_index WHERE indexrelid = 'shop.orders_pkey'::regclass;
SELECT conname, connamespace::regnamespace, contype, conkey, confkey, confrelid::regclass, confupdtype, confdeltype, convalidated, obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE connamespace IN ('public'::regnamespace, 'shop'::regnamespace) ORDER BY 1;
SELECT attname, attnum, format_type(atttypid, atttypmod), attlen, attbyval, attalign, attstorage, attndims, atthasdef, attisdropped FROM pg_attribute WHERE attrelid = 'customers'::regclass AND attnum > 0 ORDER BY attnum;
SELECT t.typname, t.typtype, t.typcategory, e.enumlabel FROM pg_type t JOIN pg_enum e ON e.enumtypid = t.oid ORDER BY 1, e.enumsortorder;
SELECT oid, typname, typname[0], typarray, typelem, typlen, typcategory, typcollation FROM pg_type WHERE typname IN ('int4', '_text', 'jsonb', 'timestamptz', 'uuid') ORDER BY 1;
SELECT tableoid::regclass, c.tableoid, relkind, relowner::regrole FROM pg_class c WHERE oid = 'pg_catalog.pg_type'::regclass;
SELECT has_schema_privilege('shop', 'USAGE'), has_table_privilege(current_user, 'notes', 'SELECT'), pg_table_is_visible('shop.orders'::regclass), pg_get_indexdef(0), pg_get_constraintdef(0);
SELECT has_table_privilege('missing', 'SELECT');
SELECT 'missing'::regnamespace;
-- A transaction sees its own changes, and loses them with its rollback.
BEGIN;
CREATE TABLE fresh ();
SELECT count(*) FROM pg_class WHERE relname = 'fresh';
ROLLBACK;
SELECT count(*) FROM pg_class WHERE relname = 'fresh';
SET search_path = shop;
SELECT column_default FROM information_schema.columns WHERE column_name IN ('id', 'mood', 'ticket') ORDER BY 1;
