import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prefixOf } from '../../engine/bytes.ts';
import { encodeKeyPart, keyspacePrefix, nonNullSpan } from '../../sql/storage/keys.ts';
import { decodeRows, encodeRow, rowFiller, wholeRowDecoder } from '../../sql/storage/row-codec.ts';
import { readableKey } from '../../sql/system-views/readable-key.ts';
import * as types from '../../sql/types/builtin.ts';
import { narrow } from '../../sql/types/integer.ts';

const runs = { seed: 20_150, numRuns: 500 };
const bufferType = { send: (value) => value, receive: (bytes) => Buffer.from(bytes) };
const format = { timeZone: 'UTC', extraFloatDigits: 1, transactionTime: 0 };

const text = fc
  .tuple(
    fc.oneof(fc.string({ maxLength: 200, size: 'max' }), fc.string({ unit: 'binary' })),
    fc.oneof(fc.nat(6), fc.nat(400)),
  )
  .map(([body, blanks]) => body.replaceAll('\0', '') + ' '.repeat(blanks));

const readableKinds = [
  { type: types.int4Type, values: fc.oneof(fc.integer(), fc.integer({ min: -300, max: 300 })) },
  { type: types.int8Type, values: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(narrow) },
  { type: types.boolType, values: fc.boolean() },
  { type: types.textType, values: text },
  { type: types.uuidType, values: fc.uuid().map((id) => types.uuidType.input(id, format)) },
];
const kinds = [
  ...readableKinds,
  { type: types.float8Type, values: fc.double() },
  {
    type: types.byteaType,
    values: fc.uint8Array().map((bytes) => types.byteaType.receive(Buffer.from(bytes))),
  },
  {
    type: types.intervalType,
    values: fc
      .record({ months: fc.nat(30), days: fc.integer({ min: -99, max: 99 }), micros: fc.integer() })
      .map((parts) => ({ ...parts })),
  },
];

const cell = fc
  .constantFrom(...kinds)
  .chain(({ type, values }) => fc.record({ type: fc.constant(type), value: fc.option(values) }));

const tableOf = (cells) => ({
  columns: cells.map(({ type, value }, i) => ({ name: `c${i}`, type, missing: value })),
});

test('any choice of columns reads back, and added columns read as their missing value', () => {
  const cells = fc.array(fc.tuple(cell, fc.boolean()), { maxLength: 12 });
  fc.assert(
    fc.property(cells, fc.nat(12), (picks, storedCount) => {
      const all = picks.map(([each]) => each);
      const row = all.map(({ value }) => value);
      const bytes = encodeRow(tableOf(all.slice(0, storedCount)), row);
      const table = tableOf(
        all.map((each, i) => (i < storedCount ? { ...each, value: '?' } : each)),
      );
      const positions = picks.flatMap(([, wanted], i) => (wanted ? i : []));
      const filled = [];
      rowFiller(table, positions)(bytes, filled);
      expect(filled).toEqual(positions.map((i) => row[i]));
      expect(wholeRowDecoder(table)(bytes)).toEqual(row);
    }),
    runs,
  );
});

test('rows around and beyond the size of the shared buffer read back', () => {
  const { textType } = types;
  const table = { columns: [textType, textType, bufferType, textType].map((type) => ({ type })) };
  for (let length = 65_490; length < 65_540; length += 3) {
    const row = [
      'x'.repeat(length),
      '€    ',
      Buffer.alloc(length, 7),
      `é${' '.repeat(length + 9)}`,
    ];
    const bytes = encodeRow(table, row);
    const [first, second] = decodeRows(table, bytes + bytes);
    expect(JSON.stringify([first, second]) === JSON.stringify([row, row])).toBe(true);
  }
});

test('the stored forms do not change', () => {
  const row = [null, true, 5, -2, 70_000, 0.5, 2n ** 60n, 'aé', '€', 'a     ', Buffer.from([255])];
  const table = { columns: row.map(() => ({ type: bufferType })) };
  const hex = (bytes) => Buffer.from(bytes, 'latin1').toString('hex');
  expect(hex(encodeRow(table, row))).toBe(
    '00 02 15 03feff 0470110100 05000000000000e03f 071300000031313532393231353034363036383436393736'
      .concat('8261e9 0903000000e282ac 0605008161 0a01000000ff')
      .replaceAll(' ', ''),
  );
  expect([0, 223, 224, 256].map((id) => hex(keyspacePrefix(id)))).toEqual([
    '10',
    'ef',
    'f1e0',
    'f20100',
  ]);
});

const keyOf = (type, id = 0) =>
  fc.record({
    expression: fc.constant({ kind: 'column', id, type }),
    descending: fc.boolean(),
    nullsFirst: fc.boolean(),
  });

test('key parts sort as the index does, whatever follows them', () => {
  const pairs = fc
    .constantFrom(...kinds)
    .chain(({ type, values }) => fc.tuple(keyOf(type), fc.option(values), fc.option(values)));
  fc.assert(
    fc.property(pairs, ([key, a, b]) => {
      const order =
        a === null || b === null
          ? (Number(a === null) - Number(b === null)) * (key.nullsFirst ? -1 : 1)
          : key.expression.type.ordering.compare(a, b) * (key.descending ? -1 : 1);
      const [left, right] = [encodeKeyPart(a, key), encodeKeyPart(b, key)];
      if (order === 0) expect(left).toBe(right);
      else expect(order < 0 ? `${left}\xff` < right : `${right}\xff` < left).toBe(true);
      const { start, end } = nonNullSpan('');
      expect(start <= left && left < end).toBe(a !== null);
    }),
    runs,
  );
});

test('keyspaces keep their order and never overlap', () => {
  const keyspace = fc.oneof(fc.nat(600), fc.maxSafeNat());
  fc.assert(
    fc.property(keyspace, keyspace, (a, b) => {
      expect(`${keyspacePrefix(a)}\xff` < keyspacePrefix(b)).toBe(a < b);
      expect(prefixOf(`${keyspacePrefix(a)}rest`)).toBe(keyspacePrefix(a));
      expect(keyspacePrefix(a) >= '\x10' && keyspacePrefix(a) < '\xfe').toBe(true);
    }),
    runs,
  );
});

test('a key of the common types can be shown to people', () => {
  const part = (id) =>
    fc
      .constantFrom(...readableKinds)
      .chain(({ type, values }) => fc.tuple(keyOf(type, id), values));
  fc.assert(
    fc.property(fc.tuple(part(0), part(1)), (parts) => {
      const keys = parts.map(([key]) => key);
      const bytes = parts.map(([key, value]) => encodeKeyPart(value, key)).join('');
      const shown = parts.map(([key, value]) => key.expression.type.output(value, format));
      const table = { columns: [{ name: 'a' }, { name: 'b' }] };
      expect(readableKey(bytes, table, { keys }, format)).toBe(`(a, b)=(${shown.join(', ')})`);
    }),
    runs,
  );
});
