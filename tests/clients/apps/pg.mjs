// A small shop on node-postgres, with pg-cursor and pg-copy-streams.
import pg from 'pg';
import Cursor from 'pg-cursor';
import copy from 'pg-copy-streams';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { url, step, eq, fails, run } from './helper.mjs';

const pool = new pg.Pool({ connectionString: url, application_name: 'shop' });
const rows = async (sql, values, c = pool) =>
  (await c.query({ text: sql, values, rowMode: 'array' })).rows;
const session = async (fn) => {
  const c = await pool.connect();
  try {
    return await fn(c);
  } finally {
    c.release(true);
  }
};

step('create schema in one multi-statement query', async () => {
  const results = await pool.query(`
    CREATE TABLE customers (id serial PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, name text NOT NULL, prefs jsonb NOT NULL DEFAULT '{}', created_at timestamptz NOT NULL DEFAULT now());
    CREATE TABLE products (sku text PRIMARY KEY, price numeric(10,2) NOT NULL, stock int NOT NULL CHECK (stock >= 0));
    CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, customer_id int NOT NULL REFERENCES customers ON DELETE CASCADE, sku text NOT NULL REFERENCES products, qty int NOT NULL, placed_at timestamptz NOT NULL);
    CREATE INDEX ON orders (customer_id, placed_at DESC)`);
  eq(
    results.map((r) => r.command),
    ['CREATE', 'CREATE', 'CREATE', 'CREATE'],
  );
});
step('insert, returning, bulk insert from arrays', async () => {
  const r = await pool.query(
    'INSERT INTO customers (email, name, prefs) VALUES ($1, $2, $3), ($4, $5, DEFAULT) RETURNING id, name',
    ['ann@x.io', 'Ann', { theme: 'dark' }, 'bo@x.io', "Bø O'Neil"],
  );
  eq(
    [r.rowCount, r.rows, r.fields.map((f) => f.dataTypeID)],
    [
      2,
      [
        { id: 1, name: 'Ann' },
        { id: 2, name: "Bø O'Neil" },
      ],
      [23, 25],
    ],
  );
  eq(
    (
      await pool.query(
        'INSERT INTO products SELECT * FROM unnest($1::text[], $2::numeric[], $3::int[])',
        [
          ['pen', 'ink'],
          [1.5, 12],
          [10, 5],
        ],
      )
    ).rowCount,
    2,
  );
});
step('named prepared statement, upsert', () =>
  session(async (c) => {
    for (const values of [
      [1, 'pen', 2, '2024-01-31T23:30:00Z'],
      [1, 'ink', 1, '2024-02-01T10:00:00Z'],
      [1, 'pen', 4, '2024-02-09T08:00:00Z'],
    ])
      await c.query({
        name: 'order',
        text: 'INSERT INTO orders (customer_id, sku, qty, placed_at) VALUES ($1, $2, $3, $4)',
        values,
      });
    eq(
      await rows(
        'INSERT INTO products VALUES ($1, $2, $3) ON CONFLICT (sku) DO UPDATE SET stock = products.stock + excluded.stock RETURNING price, stock',
        ['pen', 9, 5],
      ),
      [['1.50', 15]],
    );
  }),
);
step('joins, aggregates, windows, keyset pagination', async () => {
  eq(
    await rows(
      'SELECT c.id, count(o.id), coalesce(sum(o.qty * p.price), 0) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id LEFT JOIN products p USING (sku) WHERE c.id = ANY($1) GROUP BY c.id ORDER BY c.id',
      [[1, 2]],
    ),
    [
      [1, '3', '21.00'],
      [2, '0', '0'],
    ],
  );
  eq(await rows('SELECT sum(qty) OVER (ORDER BY placed_at) FROM orders ORDER BY placed_at'), [
    ['2'],
    ['3'],
    ['7'],
  ]);
  eq(
    await rows(
      'SELECT id FROM orders WHERE (placed_at, id) > ($1, $2) ORDER BY placed_at, id LIMIT $3',
      [new Date('2024-01-31T23:30:00Z'), 1, 1],
    ),
    [['2']],
  );
});
step('types round-trip', async () => {
  const v = [
    true,
    '9007199254740993',
    0.1,
    Buffer.from([0, 255, 92]),
    ['a,b', null, '"q"'],
    new Date('2024-02-29T12:00:00.123Z'),
    '5f0c6a52-8a3b-4c0e-9d57-0123456789ab',
    null,
  ];
  eq(
    await rows(
      'SELECT $1::bool, $2::int8, $3::float8, $4::bytea, $5::text[], $6::timestamptz, $7::uuid, $8::int',
      v,
    ),
    [v],
  );
});
step('JSON and dates', async () => {
  eq(
    await rows(
      `UPDATE customers SET prefs = jsonb_set(prefs, '{size}', $1) WHERE prefs @> $2 RETURNING prefs, prefs->>'theme'`,
      ['14', { theme: 'dark' }],
    ),
    [[{ size: 14, theme: 'dark' }, 'dark']],
  );
  eq(
    await rows(
      `SELECT to_char(date_trunc('month', placed_at AT TIME ZONE 'Europe/Oslo'), 'YYYY-MM'), count(*)::int FROM orders GROUP BY 1`,
    ),
    [['2024-02', 3]],
  );
  eq(
    { ...(await rows('SELECT max(placed_at) - min(placed_at) FROM orders'))[0][0] },
    { days: 8, hours: 8, minutes: 30 },
  );
});
step('errors carry SQLSTATE and fields', async () => {
  const e = await fails(
    '23505',
    pool.query('INSERT INTO customers (email, name) VALUES ($1, $2)', ['ann@x.io', 'Twin']),
  );
  eq(
    [e.table, e.constraint, e.detail],
    ['customers', 'customers_email_key', 'Key (email)=(ann@x.io) already exists.'],
  );
  eq(
    (await fails('23502', pool.query(`INSERT INTO customers (email) VALUES ('n@x.io')`))).column,
    'name',
  );
  await fails('23503', pool.query(`DELETE FROM products WHERE sku = 'pen'`));
  await fails('22P02', pool.query('SELECT * FROM customers WHERE id = $1', ['abc']));
  await fails('42P01', pool.query('SELECT * FROM nowhere'));
  eq((await fails('42601', pool.query('SELECT 1 FROM FROM'))).position, '15');
});
step('transaction with a savepoint', () =>
  session(async (c) => {
    await c.query(`BEGIN; UPDATE products SET stock = stock - 1 WHERE sku = 'ink'; SAVEPOINT more`);
    await fails('23514', c.query(`UPDATE products SET stock = stock - 100 WHERE sku = 'ink'`));
    await fails('25P02', c.query('SELECT 1'));
    await c.query('ROLLBACK TO more');
    eq(await rows(`SELECT stock FROM products WHERE sku = 'ink'`), [[5]]);
    await c.query('COMMIT');
    eq(await rows(`SELECT stock FROM products WHERE sku = 'ink'`), [[4]]);
  }),
);
step('row locks: NOWAIT, SKIP LOCKED, waiting writer', () =>
  session(async (c) => {
    await c.query(`BEGIN; UPDATE products SET stock = 20 WHERE sku = 'pen'`);
    await fails('55P03', pool.query(`SELECT * FROM products WHERE sku = 'pen' FOR UPDATE NOWAIT`));
    eq(await rows('SELECT sku FROM products FOR UPDATE SKIP LOCKED'), [['ink']]);
    const waiting = rows(`UPDATE products SET stock = stock + 1 WHERE sku = 'pen' RETURNING stock`);
    await c.query('SELECT pg_sleep(0.1); COMMIT');
    eq(await waiting, [[21]]);
  }),
);
step('serialization failure and statement timeout', () =>
  session(async (c) => {
    await c.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM products');
    await pool.query(`UPDATE products SET price = 13 WHERE sku = 'ink'`);
    await fails('40001', c.query(`UPDATE products SET price = 14 WHERE sku = 'ink'`));
    eq((await c.query('COMMIT')).command, 'ROLLBACK');
    await c.query(`SET statement_timeout = '100ms'`);
    await fails('57014', c.query('SELECT pg_sleep(3)'));
  }),
);
step('COPY in and out', () =>
  session(async (c) => {
    const into = c.query(copy.from('COPY products FROM STDIN WITH (FORMAT csv, HEADER)'));
    await pipeline(Readable.from(['sku,price,stock\n"pad, A4",3.', '25,7\nclip,0.1,900\n']), into);
    eq(into.rowCount, 2);
    eq(
      await text(
        c.query(
          copy.to(
            'COPY (SELECT sku, price FROM products WHERE stock IN (7, 900) ORDER BY sku) TO STDOUT',
          ),
        ),
      ),
      'clip\t0.10\npad, A4\t3.25\n',
    );
  }),
);
step('cursor reads in batches', () =>
  session(async (c) => {
    const cursor = c.query(new Cursor('SELECT n FROM generate_series(1, $1::int) n', [7]));
    eq([await cursor.read(2), await cursor.read(1)], [[{ n: 1 }, { n: 2 }], [{ n: 3 }]]);
    await cursor.close();
    eq(await rows('SHOW application_name', [], c), [['shop']]);
  }),
);
step('LISTEN and NOTIFY', () =>
  session(async (c) => {
    await c.query('LISTEN restock');
    const [[note]] = await Promise.all([
      once(c, 'notification'),
      pool.query('SELECT pg_notify($1, $2)', ['restock', 'ink']),
    ]);
    eq([note.channel, note.payload], ['restock', 'ink']);
  }),
);
step('alter, introspect, cascade delete', async () => {
  await pool.query(
    'ALTER TABLE customers ADD COLUMN vip boolean NOT NULL DEFAULT false, DROP COLUMN prefs; ALTER TABLE customers RENAME name TO full_name',
  );
  eq(
    await rows(
      'SELECT column_name, data_type FROM information_schema.columns WHERE table_name = $1 ORDER BY ordinal_position',
      ['customers'],
    ),
    [
      ['id', 'integer'],
      ['email', 'character varying'],
      ['full_name', 'text'],
      ['created_at', 'timestamp with time zone'],
      ['vip', 'boolean'],
    ],
  );
  eq(await rows('DELETE FROM customers WHERE id = 1 RETURNING vip'), [[false]]);
  eq(await rows('SELECT count(*) FROM orders'), [['0']]);
});
await run(() => pool.end());
