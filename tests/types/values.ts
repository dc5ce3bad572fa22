/** Generators of values of every storable type. They go through input, as users' values do. */
import fc from 'fast-check';
import { SqlArray } from '../../sql/types/array-value.ts';
import { arrayOf, findType } from '../../sql/types/registry.ts';

export const context = { timeZone: 'Europe/Amsterdam', extraFloatDigits: 1, transactionTime: 0 };

const integer = (min, max) => fc.integer({ min, max });
const signed = (bits) =>
  fc.oneof(
    integer(-300, 300).map(String),
    fc.tuple(fc.bigInt(), integer(1, bits)).map(([n, width]) => String(BigInt.asIntN(width, n))),
  );
// These sit on both sides of each place where UTF-8 and UTF-16 disagree, or quoting is needed.
const text = fc.string({
  unit: fc.constantFrom(...'ab \t\u0001",\\{}é\u07ff\ud7ff\ue000\uffff😀\u{10ffff}'),
  maxLength: 5,
});
const digits = fc.string({ unit: fc.constantFrom(...'00019'), minLength: 1, maxLength: 12 });
const decimal = fc
  .tuple(fc.constantFrom('', '-'), digits, digits, fc.oneof(integer(-3, 3), integer(-300, 300)))
  .map(([sign, whole, fraction, exponent]) => `${sign}${whole}.${fraction}e${exponent}`);
const float = (numbers) => numbers.map((value) => (Object.is(value, -0) ? '-0' : String(value)));
const clock = fc
  .tuple(integer(0, 23), integer(0, 59), integer(0, 59), integer(0, 999999))
  .map(([hour, minute, second, fraction]) => `${hour}:${minute}:${second}.${fraction}`);
const day = fc
  .tuple(
    fc.oneof(integer(1700, 2300), integer(1, 4700)),
    integer(1, 12),
    integer(1, 28),
    fc.constantFrom('', '', ' BC'),
  )
  .map(([year, month, date, era]) => `${String(year).padStart(4, '0')}-${month}-${date}${era}`);
const orInfinite = (texts) =>
  fc.oneof({ arbitrary: texts, weight: 8 }, fc.constantFrom('infinity', '-infinity'));
const timestamp = orInfinite(fc.tuple(day, clock).map((parts) => parts.join(' ')));
const json = fc
  .letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(fc.constantFrom(null, true, false), integer(-2, 2), text),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(text, tie('value'), { maxKeys: 2 }),
    ),
  }))
  .value.map((value) => JSON.stringify(value));

const range = (bound) =>
  fc.oneof(
    fc.constant('empty'),
    fc
      .tuple(
        fc.constantFrom('[', '('),
        fc.option(bound),
        fc.option(bound),
        fc.constantFrom(']', ')'),
      )
      .filter(([, lower, upper]) => lower === null || upper === null || lower <= upper)
      .map(
        ([opening, lower, upper, closing]) => `${opening}${lower ?? ''},${upper ?? ''}${closing}`,
      ),
  );

const spellings = {
  citext: text,
  inet: fc
    .tuple(
      fc.oneof(fc.ipV4(), fc.constantFrom('::', '::1', '1:0:0:2::', '0.0.0.0')),
      integer(0, 32),
    )
    .map((parts) => parts.join('/')),
  varbit: fc.string({ unit: fc.constantFrom('0', '1'), maxLength: 10 }),
  timetz: fc.tuple(clock, fc.constantFrom('Z', '+01', '-09:30')).map((parts) => parts.join('')),
  int4range: range(integer(-3, 3)),
  numrange: range(integer(-3, 3)),
  bool: fc.constantFrom('t', 'f'),
  int2: signed(16),
  int4: signed(32),
  int8: signed(64),
  oid: signed(32),
  float4: float(fc.float()),
  float8: float(fc.double()),
  numeric: fc.oneof(orInfinite(decimal), fc.constantFrom('NaN', '0', '0.00', '1', '1.0')),
  text,
  bpchar: text,
  char: text,
  bytea: fc
    .array(fc.constantFrom('00', '01', '5c', 'ff'), { maxLength: 4 })
    .map((bytes) => `\\x${bytes.join('')}`),
  uuid: fc.uuid(),
  date: orInfinite(day),
  time: clock,
  timestamp,
  timestamptz: timestamp,
  interval: fc
    .tuple(
      integer(-2, 2),
      fc.constantFrom(0, 1, -1, 30, -30, 2e9),
      fc.constantFrom(0, 24, -720, 2e9),
      fc.constantFrom(0, -0.000001, 1.5),
    )
    .map(([months, days, hours, seconds]) => `${months} mon ${days} d ${hours} h ${seconds} s`),
  jsonb: json,
};

export const samples = Object.entries(spellings).flatMap(([name, texts]) => {
  const type = findType(name);
  const values = texts.map((one) => type.input(one, context));
  const arrays = fc
    .tuple(fc.array(fc.option(values), { maxLength: 3 }), integer(0, 1), fc.boolean())
    .map(([elements, lowerBound, nested]) => {
      const array = SqlArray.of(elements, lowerBound);
      return nested ? SqlArray.stack([array]) : array;
    });
  return [
    { name, type, values },
    { name: `${name}[]`, type: arrayOf(type), values: arrays },
  ];
});
