-- The functions of uuid-ossp and pgcrypto, and intervals in ISO 8601.
\set ECHO queries
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA public;
CREATE EXTENSION pgcrypto;
SELECT uuid_generate_v5(uuid_ns_url(), 'é'), uuid_generate_v3(uuid_ns_x500(), 'a'), uuid_nil(), uuid_ns_dns(), uuid_ns_oid();
SELECT digest('é', 'sha1'), hmac('a'::bytea, 'k', 'SHA256'), length(gen_random_bytes(4));
SELECT digest('a', 'x');
CREATE TABLE t (id uuid DEFAULT public.uuid_generate_v4());
INSERT INTO t DEFAULT VALUES RETURNING substr(id::text, 15, 1);
SET IntervalStyle = iso_8601;
SELECT i, to_json(i), i::text::interval = i FROM unnest('{0,1 year -14 months 3 days -04:05:06.70,-0.5 s,100 hours,2 weeks,2562047788 hours}'::interval[]) i;
