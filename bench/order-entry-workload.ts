/** A wholesaler's schema and its five transactions, after TPC-C but smaller, as pgbench scripts. */

const districts = 10;
const customers = 1000;
const orders = 300;
const delivered = 200;
const items = 20_000;
const linesMax = 15;

export function schema(warehouses: number): string {
  return `
  DROP TABLE IF EXISTS order_line, new_order, orders, history, stock, item, customer, district,
    warehouse;
  CREATE TABLE warehouse (id int PRIMARY KEY, name varchar(10), tax numeric(4, 4),
    ytd numeric(14, 2));
  CREATE TABLE district (w int REFERENCES warehouse, id int, name varchar(10), tax numeric(4, 4),
    ytd numeric(14, 2), next_order int, PRIMARY KEY (w, id));
  CREATE TABLE customer (w int, d int, id int, first varchar(16), last varchar(16),
    discount numeric(4, 4), balance numeric(12, 2), payments int, deliveries int, data varchar(500),
    PRIMARY KEY (w, d, id), FOREIGN KEY (w, d) REFERENCES district);
  CREATE INDEX ON customer (w, d, last, first);
  CREATE TABLE history (w int, d int, c int, at timestamp, amount numeric(6, 2),
    FOREIGN KEY (w, d, c) REFERENCES customer);
  CREATE TABLE item (id int PRIMARY KEY, name varchar(24), price numeric(5, 2), data varchar(50));
  CREATE TABLE stock (w int REFERENCES warehouse, item int REFERENCES item, quantity int, ytd int,
    order_count int, data varchar(200), PRIMARY KEY (w, item));
  CREATE TABLE orders (w int, d int, id int, c int, entered timestamp, carrier int, lines int,
    PRIMARY KEY (w, d, id), FOREIGN KEY (w, d, c) REFERENCES customer);
  CREATE INDEX ON orders (w, d, c, id);
  CREATE TABLE new_order (w int, d int, o int, PRIMARY KEY (w, d, o),
    FOREIGN KEY (w, d, o) REFERENCES orders);
  CREATE TABLE order_line (w int, d int, o int, number int, item int, delivered timestamp,
    quantity int, amount numeric(6, 2), PRIMARY KEY (w, d, o, number),
    FOREIGN KEY (w, d, o) REFERENCES orders, FOREIGN KEY (w, item) REFERENCES stock);

  INSERT INTO warehouse SELECT i, 'w' || i, 0.1, 0 FROM generate_series(1, ${warehouses}) i;
  INSERT INTO district SELECT id, i, 'd' || i, 0.05, 0, ${orders + 1}
    FROM warehouse, generate_series(1, ${districts}) i;
  INSERT INTO customer SELECT w, id, i, left(md5(i::text), 12), 'name' || i % 333, 0.2, 0, 0, 0,
    repeat(md5(i::text), 10) FROM district, generate_series(1, ${customers}) i;
  INSERT INTO item SELECT i, 'item ' || i, 1 + i % 9900 / 100.0, md5(i::text)
    FROM generate_series(1, ${items}) i;
  INSERT INTO stock SELECT w.id, i.id, 10 + i.id % 91, 0, 0, repeat(i.data, 6)
    FROM warehouse w, item i ORDER BY 1, 2;
  INSERT INTO orders SELECT w, id, i, 1 + i * 7 % ${customers}, localtimestamp,
    CASE WHEN i <= ${delivered} THEN 1 END, 10 FROM district, generate_series(1, ${orders}) i;
  INSERT INTO new_order SELECT w, d, id FROM orders WHERE carrier IS NULL;
  INSERT INTO order_line SELECT w, d, id, i, 1 + (id * 7919 + d * 31 + i * 997) % ${items},
    CASE WHEN carrier = 1 THEN entered END, 5, 10 FROM orders, generate_series(1, 10) i`;
}

/** Gives true if no transaction was applied in part. */
export const consistency = `SELECT
  (SELECT sum(ytd) FROM warehouse) = (SELECT sum(ytd) FROM district)
  AND (SELECT sum(ytd) FROM warehouse) = (SELECT sum(amount) FROM history)
  AND (SELECT sum(next_order - 1) FROM district) = (SELECT count(*) FROM orders)
  AND (SELECT sum(lines) FROM orders) = (SELECT count(*) FROM order_line)
  AND (SELECT count(*) FROM orders WHERE carrier IS NULL) = (SELECT count(*) FROM new_order)`;

function repeat(count: number, part: (number: number) => string): string {
  return Array.from({ length: count }, (_, index) => part(index + 1)).join('');
}

/** Items ascend within an order, so that two orders never deadlock. */
const orderLine = (number: number): string => `
\\if :lines >= ${number}
\\set item :item + random(1, ${Math.floor(items / linesMax)})
\\set quantity random(1, 10)
SELECT price, name, data FROM item WHERE id = :item \\gset
UPDATE stock SET ytd = ytd + :quantity, order_count = order_count + 1,
  quantity = quantity - :quantity + CASE WHEN quantity < :quantity + 10 THEN 91 ELSE 0 END
  WHERE w = :w AND item = :item RETURNING quantity, data;
INSERT INTO order_line
  VALUES (:w, :d, :o, ${number}, :item, NULL, :quantity::int, :price::numeric * :quantity::int);
\\endif`;

const newOrder = `
\\set lines random(5, ${linesMax})
\\set item 0
SELECT discount, last, tax FROM customer c JOIN warehouse ON warehouse.id = c.w
  WHERE c.w = :w AND c.d = :d AND c.id = :c;
UPDATE district SET next_order = next_order + 1 WHERE w = :w AND id = :d
  RETURNING next_order - 1 AS o, tax \\gset
INSERT INTO orders VALUES (:w, :d, :o, :c, localtimestamp, NULL, :lines);
INSERT INTO new_order VALUES (:w, :d, :o);${repeat(linesMax, orderLine)}`;

/** Six times in ten the customer is known only by name. */
const findCustomer = `
\\if random(1, 10) <= 6
\\set name random(0, 332)
SELECT id AS c FROM customer WHERE w = :w AND d = :d AND last = 'name' || :name
  ORDER BY first OFFSET 1 LIMIT 1 \\gset
\\endif`;

const payment = `
\\set amount random(1, 5000)
UPDATE warehouse SET ytd = ytd + :amount WHERE id = :w RETURNING name;
UPDATE district SET ytd = ytd + :amount WHERE w = :w AND id = :d RETURNING name;${findCustomer}
UPDATE customer SET balance = balance - :amount, payments = payments + 1
  WHERE w = :w AND d = :d AND id = :c RETURNING first, last, balance;
INSERT INTO history VALUES (:w, :d, :c, localtimestamp, :amount);`;

const orderStatus = `${findCustomer}
SELECT first, last, balance FROM customer WHERE w = :w AND d = :d AND id = :c;
\\set o 0
SELECT id AS o, entered, carrier FROM orders WHERE w = :w AND d = :d AND c = :c
  ORDER BY id DESC LIMIT 1 \\aset
SELECT item, quantity, amount, delivered FROM order_line WHERE w = :w AND d = :d AND o = :o;`;

const deliverOldest = (d: number): string => `
\\set o 0
DELETE FROM new_order WHERE w = :w AND d = ${d}
  AND o = (SELECT min(o) FROM new_order WHERE w = :w AND d = ${d}) RETURNING o \\aset
\\if :o > 0
UPDATE orders SET carrier = :d WHERE w = :w AND d = ${d} AND id = :o RETURNING c \\gset
UPDATE order_line SET delivered = localtimestamp WHERE w = :w AND d = ${d} AND o = :o;
SELECT sum(amount) AS total FROM order_line WHERE w = :w AND d = ${d} AND o = :o \\gset
UPDATE customer SET balance = balance + :total, deliveries = deliveries + 1
  WHERE w = :w AND d = ${d} AND id = :c;
\\endif`;

const stockLevel = `
SELECT next_order AS o FROM district WHERE w = :w AND id = :d \\gset
SELECT count(DISTINCT s.item) FROM order_line l JOIN stock s ON s.w = l.w AND s.item = l.item
  WHERE l.w = :w AND l.d = :d AND l.o >= :o - 20 AND l.o < :o AND s.quantity < 15;`;

/** One script that picks among the transactions in TPC-C's proportions. */
export function script(warehouses: number, isolation: string): string {
  return `
\\set w random(1, ${warehouses})
\\set d random(1, ${districts})
\\set c random(1, ${customers})
\\set kind random(1, 100)
BEGIN ISOLATION LEVEL ${isolation};
\\if :kind <= 45${newOrder}
\\elif :kind <= 88${payment}
\\elif :kind <= 92${orderStatus}
\\elif :kind <= 96${repeat(districts, deliverOldest)}
\\else${stockLevel}
\\endif
COMMIT;
`;
}
