-- money, macaddr8, and the functions of hardware addresses
\set ECHO queries
SELECT v::money FROM unnest(ARRAY['0', '', '1234567.891', '$1,000.005', '-$5', '$-5.5', '(12.30)', '12-', ' + 7 $', '.5', '92233720368547758.07', '-92233720368547758.08']) v;
SELECT '92233720368547758.08'::money;
SELECT '1e3'::money;
SELECT 12.345::money, (-12.345)::money, 7::money, 7::bigint::money, '$1.10'::money::numeric, '1234'::money::text, to_json('1'::money);
SELECT 1.5::float8::money;
SELECT '1'::money::int;
SELECT 'NaN'::numeric::money;
SELECT 9223372036854775807::money;
CREATE TABLE prices (price money PRIMARY KEY, old money[] DEFAULT '{1000,2}', fee money DEFAULT 0 CHECK (fee >= '0'));
INSERT INTO prices (price) VALUES (10), (-0.05), ('1,000.25'), (0.15);
INSERT INTO prices (price) VALUES ('$10.00');
SELECT price, price + '1', price - '0.5', price * 3, 2.5 * price, price / 2, price / 2.0, price / '4'::money, price * 0.5::real FROM prices ORDER BY 1;
SELECT sum(price), min(price), max(price), min(old), count(DISTINCT fee) FROM prices WHERE price > '0';
SELECT avg(price) FROM prices;
SELECT price > 1 FROM prices;
SELECT price / 0 FROM prices;
SELECT '92233720368547758.07'::money + '0.01';
SELECT '1'::money * 'Infinity'::float8;
SELECT sum(price) OVER (ORDER BY price RANGE '1' PRECEDING) FROM prices;
CREATE INDEX ON prices ((price::numeric));
\d prices
SELECT v::macaddr8 FROM unnest('{08:00:2B:01:02:03:04:05,08-00-2b-01-02-03,08002b:0102030405,0800.2b01.0203.0405,08002b0102030405,08002b01:02030405}'::text[]) v;
SELECT '08:00-2b:01:02:03'::macaddr8;
SELECT '08:00:2b:01:02:03:04'::macaddr8;
CREATE TABLE cards (long macaddr8 PRIMARY KEY, short macaddr);
INSERT INTO cards VALUES ('08:00:2b:01:02:03'::macaddr, '08:00:2b:01:02:03'), ('01:02:03:04:05:06:07:08', 'ff:00:00:00:00:01');
SELECT ~long, ~short, long & 'ff:ff:00:00:ff:ff:00:0f', short | '00:00:00:00:ff:00', trunc(long), trunc(short), macaddr8_set7bit(long) FROM cards ORDER BY long;
SELECT long::macaddr FROM cards WHERE long > '02:00:00:00:00:00';
SELECT long::macaddr FROM cards;
SELECT abbrev(v), abbrev(v::inet) FROM unnest('{10.1/16,0/0,10.1.2.128/25,1.2.3.4,::/0,2001:db8::/32,2001:db8::/64,fe80::/10,1:0:0:2::/64,::1,::ffff:1.2.3.0/120}'::cidr[]) v;
