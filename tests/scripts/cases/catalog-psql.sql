-- psql's describing commands print what they print for PostgreSQL.
\set QUIET on
\i tests/pg-catalog/schema.sql
\set ECHO all
\d
\dt *.orders
\di
\dv
\ds
\dn
\dn+
\dT
\dT+ shop.*
\df
\du
\d customers
\d+ customers
\d shop.orders
\d notes
\d folded
\d customers_born_seen_expr_expr1_code_idx
\d shop.ticket
\d customers_id_seq
\d spending
\dp
\dd
\dD
\dm
\df gcd
\d missing
SET search_path = shop;
\d
\d orders
\dT *.mood
