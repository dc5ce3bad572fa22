/** What the kept data directory holds. It changes only when that is written anew. */
import { fileURLToPath } from 'node:url';
import { databaseUrl, withClient } from '../support/clients.ts';

export function archivePath(version: number): string {
  return fileURLToPath(new URL(`format-${version}.tar.gz`, import.meta.url));
}

/** From version 2 on. The server is killed before it has resolved these packs. */
export const packedRows = 20_000;
export const packedStatements = [
  'CREATE TABLE packed (id int PRIMARY KEY)',
  `INSERT INTO packed SELECT generate_series(1, ${packedRows})`,
];

/** Each type gets a table with these values, and an index unless it has no order. */
export const samples: Record<string, readonly string[]> = {
  boolean: ['f', 't'],
  smallint: ['-32768', '0', '7'],
  integer: ['-2147483648', '-1', '300000'],
  bigint: ['-9223372036854775808', '9007199254740993', '12'],
  oid: ['0', '4294967295'],
  real: ['-Infinity', '1.5', 'NaN'],
  'double precision': ['-1e-300', '0', '3.141592653589793', 'Infinity'],
  numeric: ['-12345678901234567890.50', '0', '0.000001', '1e40', 'NaN'],
  'numeric(8,2)': ['-0.01', '19.99'],
  text: ['', 'plain', 'żółw', '😀', '\uffee'],
  'varchar(5)': ['a', 'abcde'],
  'char(4)': ['a', 'ab c'],
  name: ['label'],
  '"char"': ['c'],
  bytea: ['\\x', '\\x00', '\\x00ff01'],
  date: ['0044-03-15 BC', '2024-02-29', 'infinity'],
  time: ['00:00', '23:59:59.999999'],
  timestamp: ['-infinity', '1969-12-31 23:59:59.000001', '294276-01-01'],
  timestamptz: ['2024-03-31 02:30+02', 'infinity'],
  interval: ['-1 year 2 days -00:00:00.000003', '1 month', '36 hours'],
  uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  jsonb: ['null', '[1.50, "é", true]', '{"b": {"c": []}, "aa": 1}'],
  mood: ['sad', 'calm', 'glad'],
  'integer[]': ['{}', '{1,NULL}', '[0:1][2:3]={{1,2},{3,4}}'],
  'text[]': ['{a,"b c",NULL}'],
  'mood[]': ['{glad,sad}'],
  regtype: ['integer'],
  json: ['{"b":  1, "b": 2}'],
  jsonpath: ['$.a[*] ? (@ > 1)'],
};

const unordered = new Set(['json', 'jsonpath']);

const sampleTables = Object.entries(samples).map(([type, values], number) => {
  const table = `sample_${number}`;
  const indexes = `CREATE UNIQUE INDEX ON ${table} (value); CREATE INDEX ON ${table} (value DESC, id)`;
  return `CREATE TABLE ${table} (id serial PRIMARY KEY, value ${type} DEFAULT '${values[0]}');
    INSERT INTO ${table} (value) VALUES (NULL), ${values.map((value) => `('${value}')`).join()};
    ${unordered.has(type) ? '' : indexes}`;
});

/** These reach `store.mdb`. */
export const settledStatements = [
  "CREATE ROLE clerk LOGIN PASSWORD 'quill'; CREATE ROLE staff; GRANT staff TO clerk",
  "CREATE TYPE mood AS ENUM ('sad', 'glad')",
  "ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'",
  ...sampleTables,
  `CREATE SCHEMA shop;
   CREATE TABLE shop.item (
     id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
     gone text,
     name text NOT NULL UNIQUE,
     price numeric CHECK (price > 0),
     taxed numeric GENERATED ALWAYS AS (price * 1.2) STORED);
   CREATE INDEX ON shop.item (lower(name)) WHERE price > 1;
   INSERT INTO shop.item (name, price) SELECT 'Item ' || i, i FROM generate_series(1, 20) i;
   ALTER TABLE shop.item DROP gone, ADD stock int DEFAULT 5;
   CREATE TABLE shop.sale (item_id int REFERENCES shop.item ON DELETE CASCADE, amount int);
   CREATE INDEX ON shop.sale (item_id);
   INSERT INTO shop.sale SELECT i % 20 + 1, i FROM generate_series(1, 60) i;
   CREATE VIEW shop.revenue AS
     SELECT name, sum(amount * price) AS total, rank() OVER (ORDER BY name)
     FROM shop.item JOIN shop.sale ON item_id = id GROUP BY name;
   COMMENT ON TABLE shop.item IS 'for sale';
   GRANT USAGE ON SCHEMA shop TO staff;
   GRANT SELECT ON shop.revenue TO staff;
   CREATE TABLE long_key (key text PRIMARY KEY);
   INSERT INTO long_key SELECT repeat('k', 2500) || i FROM generate_series(1, 3) i;
   ANALYZE shop.item`,
  'CREATE DATABASE other',
];

/** These are only in the log. */
export const loggedStatements = [
  'UPDATE shop.item SET price = price + 100 WHERE id <= 3; DELETE FROM shop.item WHERE id = 20',
  "INSERT INTO long_key VALUES (repeat('k', 2500) || 0)",
  'CREATE TABLE late AS SELECT generate_series(1, 5) AS n',
];

export function runAll(server: { port: number }, statements: readonly string[]): Promise<void> {
  return withClient(databaseUrl(server), async (client) => {
    for (const statement of statements) await client.query(statement);
  });
}
