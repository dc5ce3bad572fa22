/** `money` is a count of cents. It is written as in the C locale, the only one that there is. */
import { SqlError } from '../errors.ts';
import { invalidInput } from './errors.ts';
import { replaceCharacters } from './escaping.ts';
import { absolute, countOrdering, fitsInt8, type Int8, int8Type, narrow } from './integer.ts';
import type { SqlType } from './type.ts';

/** A sign, which may be an opening parenthesis, with a currency symbol on either side. */
const opening = /^[ \t-\r]*\$?[ \t-\r]*([-+(]?)[ \t-\r]*\$?[ \t-\r]*/;
/** The third decimal rounds, and the rest do not count. */
const amount = /^([\d,]*)(?:\.,*(?:(\d),*(?:(\d),*(\d)?\d*)?)?)?/;
const wholeDigitsMax = 17;

function parse(text: string): Int8 {
  const [before, sign] = opening.exec(text) as RegExpExecArray;
  const rest = text.slice(before.length);
  const [number, grouped, tenths = '0', hundredths = '0', thousandths = '0'] = amount.exec(
    rest,
  ) as RegExpExecArray;
  const after = rest.slice(number.length);
  // One digit too many is enough to be out of range.
  const whole = replaceCharacters(grouped.replace(/^[0,]+/, ''), /,/g, () => '').slice(
    0,
    wholeDigitsMax + 1,
  );
  const size = BigInt(whole + tenths + hundredths) + (thousandths >= '5' ? 1n : 0n);
  const cents = narrow(sign === '-' || sign === '(' || after.includes('-') ? -size : size);
  if (!fitsInt8(cents)) {
    throw new SqlError('22003', `value "${text}" is out of range for type money`);
  }
  if (/[^-+$) \t-\r]/.test(after)) throw invalidInput('money', text);
  return cents;
}

export const moneyType: SqlType<Int8> = {
  ...int8Type,
  oid: 790,
  name: 'money',
  displayName: 'money',
  input: parse,
  output(cents) {
    const digits = String(absolute(cents)).padStart(3, '0');
    const whole = digits.slice(0, -2).replaceAll(/\B(?=(?:\d{3})+$)/g, ',');
    return `${cents < 0 ? '-' : ''}$${whole}.${digits.slice(-2)}`;
  },
  ordering: countOrdering(),
};
