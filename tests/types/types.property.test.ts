import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { civilFromDays, daysFromCivil, unixEpochDays } from '../../sql/types/calendar.ts';
import { parseJsonb } from '../../sql/types/jsonb-input.ts';
import { formatJsonb } from '../../sql/types/jsonb-output.ts';
import { LazyArray, LazyObject } from '../../sql/types/jsonb-value.ts';
import { recordType, SqlRecord } from '../../sql/types/record.ts';
import { search } from '../../sql/types/search.ts';
import { compareText } from '../../sql/types/unicode.ts';
import { context, samples } from './values.ts';

const settings = { seed: 15, numRuns: 60 };

expect.addEqualityTesters([
  function lazyObjects(left, right, testers) {
    if (!(left instanceof LazyObject)) return undefined;
    const found = [...right].map(([key]) => [key, left.get(key)]);
    return this.equals(found, [...right], testers) && this.equals([...left], [...right], testers);
  },
  function lazyArrays(left, right, testers) {
    if (!(left instanceof LazyArray)) return undefined;
    const found = Array.from({ length: left.length }, (_, index) => left.at(index));
    return this.equals(found, [...right], testers) && this.equals([...left], [...right], testers);
  },
]);

describe.for(samples)('$name', ({ type, values }) => {
  test('keys and hash keys agree with comparison, and no key begins another', () => {
    const { compare, encodeKey, hashKey } = type.ordering;
    const agree = (left, right) => {
      const [a, b] = [encodeKey(left), encodeKey(right)];
      const order = Math.sign(compare(left, right));
      return (
        order === Number(a > b) - Number(a < b) &&
        (order === 0) === new Set([hashKey(left)]).has(hashKey(right)) &&
        (order === 0 || !a.startsWith(b)) &&
        !/[\u0100-\uffff]/.test(a)
      );
    };
    const lists = fc.array(values, { minLength: 8, maxLength: 8 });
    fc.assert(
      fc.property(lists, (list) => list.every((a) => list.every((b) => agree(a, b)))),
      settings,
    );
  });

  test('text and binary formats give the value back', () => {
    fc.assert(
      fc.property(values, (value) => {
        expect(type.input(type.output(value, context), context)).toEqual(value);
        expect(type.receive(type.send(value))).toEqual(value);
        expect(type.receive(type.send(value, context), context)).toEqual(value);
        const record = new SqlRecord(['a', 'b'], [type, type], [value, null]);
        expect(recordType.receive(recordType.send(record))).toEqual(record);
      }),
      settings,
    );
  });

  test('damaged binary input is a value or an SQL error', () => {
    fc.assert(
      fc.property(values, fc.nat(), fc.nat(255), fc.nat(2), (value, at, byte, cut) => {
        const bytes = Buffer.from(type.send(value, context)).subarray(cut);
        if (bytes.length > 0) bytes[at % bytes.length] = byte;
        let code = '00000';
        try {
          type.output(type.receive(bytes, context), context);
        } catch (error) {
          code = error.code;
        }
        expect(code).toMatch(/^[0-9A-Z]{5}$/);
      }),
      settings,
    );
  });
});

test('text sorts as its UTF-8 bytes do', () => {
  const { values } = samples.find(({ name }) => name === 'text');
  fc.assert(
    fc.property(
      values,
      values,
      (a, b) => Math.sign(compareText(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b)),
    ),
    { ...settings, numRuns: 2000 },
  );
});

test('the calendar agrees with Date on every day of a 400-year cycle', () => {
  const wrong = [];
  for (let days = -800_000; days < -650_000; days++) {
    const date = new Date((days - unixEpochDays) * 86_400_000);
    const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
    const civil = civilFromDays(days);
    const same = civil.year === year && civil.month === month && civil.day === day;
    if (!same || daysFromCivil(year, month, day) !== days) wrong.push(days);
  }
  expect(wrong).toEqual([]);
});

test('jsonb input orders keys, keeps the last of a repeated one, and rewrites numbers', () => {
  const keys = fc.string({
    unit: fc.constantFrom('a', 'b', 'é', '\uffee', '😀', '"'),
    maxLength: 3,
  });
  const numbers = fc.constantFrom(
    ...Object.entries({
      '-0': '0',
      '-0.50': '-0.50',
      '-0.0': '0.0',
      '12e1': '120',
      '1.5E-2': '0.015',
      7: '7',
    }),
  );
  const bytes = (key) => Buffer.from(key);
  fc.assert(
    fc.property(fc.array(fc.tuple(keys, numbers), { maxLength: 60, size: 'max' }), (members) => {
      const text = members.map(([key, [number]]) => `${JSON.stringify(key)}:[${number}]`).join();
      const printed = [...new Map(members)]
        .toSorted(([a], [b]) => bytes(a).length - bytes(b).length || bytes(a).compare(bytes(b)))
        .map(([key, [, number]]) => `${JSON.stringify(key)}: [${number}]`);
      expect(formatJsonb(parseJsonb(`{${text}}`))).toBe(`{${printed.join(', ')}}`);
    }),
    settings,
  );
});

test('a search for a long part finds what indexOf finds', () => {
  const runs = (maxLength) =>
    fc
      .array(fc.constantFrom('a'.repeat(130), 'a'.repeat(131), 'b'), { minLength: 3, maxLength })
      .map((parts) => parts.join(''));
  fc.assert(
    fc.property(runs(30), runs(5), fc.nat(300), (text, part, from) => {
      expect(search(text, part, from)).toBe(text.indexOf(part, from));
    }),
    settings,
  );
});
