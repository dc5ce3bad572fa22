import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rows } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

const numbers = ['-1', '0', '1', '2', '255', '256', 'NULL'];
const texts = ["''", "'a'", "'a '", "'ab'", "'ｚ'", "'😀'", 'NULL'];
const otherNumbers = ['1.5', '2.0', '4294967297', '1::smallint', '0.5::float8', "'2'"];

function comparisonOn(column, values) {
  const value = fc.constantFrom(...values);
  const operator = fc.constantFrom('=', '=', '<>', '<', '<=', '>', '>=', 'IS NOT DISTINCT FROM');
  return fc.oneof(
    fc.tuple(operator, value).map(([op, a]) => `${column} ${op} ${a}`),
    fc.tuple(operator, value).map(([op, a]) => `${a} ${op} ${column}`),
    fc.tuple(value, value).map(([a, b]) => `${column} BETWEEN ${a} AND ${b}`),
    fc.tuple(value, value).map(([a, b]) => `${column} IN (${a}, ${b})`),
    fc.constantFrom(`${column} IS NULL`, `${column} IS NOT NULL`),
  );
}

const comparison = fc.oneof(
  comparisonOn('n', [...numbers, ...otherNumbers]),
  comparisonOn('t', texts),
  comparisonOn('id', ['0', '7', '20', '48', '7.5']),
);
const conjunction = fc.array(comparison, { minLength: 1, maxLength: 3 });
const condition = fc
  .array(conjunction, { minLength: 1, maxLength: 2 })
  .map((branches) => branches.map((terms) => terms.join(' AND ')).join(' OR '));
const direction = fc.constantFrom('', 'DESC', 'NULLS FIRST', 'DESC NULLS LAST');
const order = fc
  .tuple(fc.shuffledSubarray(['n', 't']), fc.array(direction, { minLength: 3, maxLength: 3 }))
  .map(([columns, directions]) => [...columns, 'id'].map((c, i) => `${c} ${directions[i]}`).join());

test.for([
  'ALTER TABLE indexed ADD PRIMARY KEY (id); CREATE INDEX ON indexed (n, t)',
  'CREATE INDEX ON indexed (t DESC, n NULLS FIRST, id); CREATE INDEX ON indexed (n DESC, id DESC)',
  'CREATE UNIQUE INDEX ON indexed (t, n DESC NULLS LAST)',
])('no query gives another answer after %s', async (indexing) => {
  const client = await server.client();
  const tuples = numbers
    .flatMap((n) => texts.map((t) => [n, t]))
    .map((row, id) => `(${id}, ${row})`);
  for (const table of ['plain', 'indexed']) {
    await client.query(`CREATE TABLE ${table} (id int, n int, t text);
      INSERT INTO ${table} VALUES ${tuples}`);
  }
  await client.query(indexing);

  const limit = fc.constantFrom('ALL', '3');
  const property = fc.asyncProperty(condition, order, limit, async (where, orderBy, count) => {
    const query = (table) =>
      rows(client, `SELECT * FROM ${table} WHERE ${where} ORDER BY ${orderBy} LIMIT ${count}`);
    expect(await query('indexed')).toEqual(await query('plain'));
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
