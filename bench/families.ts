/** A statement for each family of SQL features. `$rows` stands for the size of `sale`. */
export const schema = `
  DROP TABLE IF EXISTS line, sale, customer;
  CREATE TABLE customer (id int, name text, region int);
  CREATE TABLE sale (id int, customer_id int, amount int, price numeric(10, 2), at timestamp,
    note text, tags int[], details jsonb);
  INSERT INTO customer SELECT i, 'customer ' || i, i % 10 FROM generate_series(0, $rows / 10 - 1) i;
  INSERT INTO sale SELECT i, i * 7919::bigint % ($rows / 10), i % 1009, i % 997 / 4.0,
    timestamp '2024-01-01' + i * interval '31 seconds', md5(i::text), ARRAY[i % 7, i % 11],
    jsonb_build_object('kind', i % 5, 'gift', i % 2 = 0) FROM generate_series(1, $rows) i;
  ALTER TABLE customer ADD PRIMARY KEY (id);
  ALTER TABLE sale ADD PRIMARY KEY (id);
  CREATE INDEX ON sale (customer_id);
  ALTER TABLE sale ADD FOREIGN KEY (customer_id) REFERENCES customer ON DELETE CASCADE`;

/** `$list` stands for a hundredth as many numbers as there are rows. */
export const families: Record<string, string> = {
  count: 'SELECT count(*) FROM sale',
  filter: "SELECT sum(amount) FROM sale WHERE note LIKE '%7' AND amount > 100",
  'index-range': 'SELECT sum(amount) FROM sale WHERE customer_id < $rows / 100',
  'in-list': 'SELECT count(*) FROM sale WHERE amount IN ($list)',
  'any-array': "SELECT count(*) FROM sale WHERE id + 0 <> ALL ('{$list}')",
  'group-few': 'SELECT amount % 10, count(*), avg(amount) FROM sale GROUP BY 1 ORDER BY 1',
  'group-many': 'SELECT max(n) FROM (SELECT note, count(*) AS n FROM sale GROUP BY note) s',
  distinct: 'SELECT count(DISTINCT customer_id) FROM sale',
  'distinct-on': `SELECT sum(id) FROM
    (SELECT DISTINCT ON (customer_id) id FROM sale ORDER BY customer_id, at DESC) s`,
  sort: 'SELECT id FROM sale ORDER BY note OFFSET $rows - 1',
  'top-ten': 'SELECT id FROM sale ORDER BY amount DESC, id LIMIT 10',
  join: `SELECT region, max(amount) FROM sale JOIN customer c ON c.id = customer_id
    GROUP BY 1 ORDER BY 1`,
  'join-unindexed': 'SELECT count(*) FROM sale a FULL JOIN sale b ON a.note = b.note',
  'join-order': `SELECT count(*) FROM sale a, sale b, customer c
    WHERE a.customer_id = c.id AND b.customer_id = c.id AND c.name = 'customer 7'`,
  'join-range': `SELECT count(*) FROM customer c
    JOIN sale s ON s.id BETWEEN c.id * 10 AND c.id * 10 + 2`,
  lateral: `SELECT sum(amount) FROM customer c,
    LATERAL (SELECT amount FROM sale WHERE customer_id = c.id ORDER BY at DESC LIMIT 1) s`,
  'in-subquery': 'SELECT count(*) FROM sale WHERE amount IN (SELECT id * 2 FROM customer)',
  'not-in-subquery': 'SELECT count(*) FROM sale WHERE id NOT IN (SELECT id * 2 FROM customer)',
  exists: 'SELECT count(*) FROM customer c WHERE EXISTS (SELECT FROM sale WHERE amount = c.id)',
  'not-exists': `SELECT count(*) FROM sale a
    WHERE NOT EXISTS (SELECT FROM sale b WHERE b.note = a.note AND b.id <> a.id)`,
  'scalar-subquery': `SELECT max((SELECT sum(amount) FROM sale WHERE customer_id = c.id))
    FROM customer c`,
  'set-operation': 'SELECT count(*) FROM (SELECT id FROM sale EXCEPT SELECT id FROM customer) s',
  'shared-cte': `WITH total AS (SELECT customer_id AS id, sum(amount) AS n FROM sale GROUP BY 1)
    SELECT count(*) FROM total a JOIN total b ON a.id = b.id + 1 WHERE a.n > b.n`,
  'recursive-cte': `WITH RECURSIVE chain (id) AS
    (SELECT 0 UNION SELECT c.id FROM chain JOIN customer c ON c.id = chain.id + 1)
    SELECT count(*) FROM chain`,
  'window-rank': `SELECT sum(r) FROM
    (SELECT rank() OVER (PARTITION BY customer_id ORDER BY amount) AS r FROM sale) s`,
  'window-frame': `SELECT max(total) FROM
    (SELECT sum(amount) OVER (ORDER BY id ROWS $rows / 100 PRECEDING) AS total FROM sale) s`,
  text: "SELECT max(upper(substr(note, 3, 8)) || replace(note, 'a', '-')) FROM sale",
  regex: "SELECT count(*) FROM sale WHERE note ~ '^[a-f]+[0-9]{3}.*f$'",
  numeric: 'SELECT sum(price * amount), avg(round(price / 3, 2)) FROM sale',
  dates: `SELECT date_trunc('month', at + interval '1 day'), max(to_char(at, 'DD HH24')) FROM sale
    GROUP BY 1 ORDER BY 1`,
  jsonb: `SELECT sum((details ->> 'kind')::int) FROM sale WHERE details @> '{"gift": true}'`,
  arrays: 'SELECT sum(tag) FROM sale, unnest(tags) AS tag WHERE tags && ARRAY[1, 2]',
  collecting: "SELECT length(string_agg(note, ',')), cardinality(array_agg(id)) FROM sale",
  'insert-select': `CREATE TABLE line (id int PRIMARY KEY, sale_id int REFERENCES sale);
    INSERT INTO line SELECT id, id FROM sale WHERE id % 10 = 0`,
  update: 'UPDATE sale SET amount = amount + 1 WHERE id % 10 = 0',
  'update-from': 'UPDATE sale SET amount = region FROM customer c WHERE c.id = sale.id',
  upsert: `INSERT INTO customer SELECT id * 2, name FROM customer
    ON CONFLICT (id) DO UPDATE SET name = excluded.name`,
  merge: `MERGE INTO customer c USING generate_series(0, $rows / 5, 2) i ON c.id = i
    WHEN MATCHED THEN UPDATE SET region = 0 WHEN NOT MATCHED THEN INSERT VALUES (i)`,
  cascade: 'DELETE FROM customer WHERE region = 0',
  'create-index': 'CREATE INDEX ON sale (note)',
  'alter-type': 'ALTER TABLE customer ALTER COLUMN region TYPE bigint',
};
