import fc from 'fast-check';
import { parseSync } from 'libpg-query';
import { beforeAll, expect, test } from 'vitest';
import { parse, parserReady } from '../../sql/parser/parse.ts';
import { liftRows } from '../../sql/parser/value-lists.ts';

beforeAll(parserReady);

const plain = fc.oneof(
  fc.integer().map(String),
  fc
    .string({ unit: fc.constantFrom(..."a'é😀,()-\\\n") })
    .map((s) => `'${s.replaceAll("'", "''")}'`),
  fc.constantFrom('0', '-0', '007', '1.50', '-0.5', '2147483648', '-2147483648', '$1', '$20'),
  fc.constantFrom('NULL', 'null', 'True', 'false', 'DEFAULT'),
);
const other = fc.constantFrom(
  '1e5',
  '- 1',
  '.5',
  'nullx',
  "'a'\n'b'",
  "E'\\''",
  '1+1',
  "'",
  '*/',
  '',
);
const item = fc.oneof({ weight: 200, arbitrary: plain }, other);
const blank = fc.constantFrom('', ' ', '\r\n\t');
const row = fc
  .tuple(fc.array(item, { minLength: 1, maxLength: 4 }), blank)
  .map(([items, gap]) => `${gap}(${items.join(`${gap},${gap}`)})`);
const surroundings = fc.constantFrom(
  ['INSERT INTO "é" VALUES ', ''],
  ['SELECT 1; INSERT INTO t (a) values', " ON CONFLICT DO NOTHING RETURNING 'é'; SELECT 2"],
  ['INSERT INTO t VALUES ', ' UNION SELECT 1'],
  ['INSERT INTO t VALUES ', ' oops'],
  ['/* VALUES ', ' */ INSERT INTO t VALUES (1)'],
  ['INSERT INTO t SELECT $$ VALUES ', '$$'],
  ['-- VALUES ', '\nINSERT INTO t VALUES (1)'],
);

function outcome(read) {
  try {
    return read();
  } catch (error) {
    return error.message;
  }
}

test('long lists of rows give the tree, or the error, that the parser gives', () => {
  let lifted = 0;
  const rows = fc.array(row, { minLength: 20, maxLength: 40 });
  const agree = (list, [before, after]) => {
    const text = before + list.join(',') + after;
    if (liftRows(text)) lifted++;
    expect(outcome(() => parse(text).next().value)).toEqual(
      outcome(() => parseSync(text).stmts ?? []),
    );
  };
  fc.assert(fc.property(rows, surroundings, agree), { seed: 1, numRuns: 400 });
  expect(lifted).toBeGreaterThan(200);
});
