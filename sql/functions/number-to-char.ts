/** `to_char` for numbers and `to_number`, in the C locale. */
import { SqlError } from '../errors.ts';
import {
  float4Type,
  float8Type,
  int4Type,
  int8Type,
  numericType,
  textType,
} from '../types/builtin.ts';
import { Decimal, powerOfTen } from '../types/decimal.ts';
import { roundToEven, toSignificant } from '../types/float.ts';
import { checkInt4 } from '../types/integer.ts';
import { type Numeric, parseNumeric, signOrSpecial } from '../types/numeric.ts';
import { trimZeros, zeroPad } from '../types/scanning.ts';
import { floatToNumeric, numericToInteger } from './conversions.ts';
import { ordinalSuffix, templateParser } from './datetime-template.ts';
import { defineScalar, stable } from './define.ts';

interface Item {
  /** In upper case, with D as `.` and G as `,`. Empty for literal text. */
  readonly name: string;
  readonly text: string;
}

interface Template {
  readonly items: Item[];
  /** The 9s and 0s on each side of the point. */
  readonly whole: string;
  readonly fraction: string;
  /** The digits after V, which multiply the value by ten each. */
  readonly shift: number;
  has(name: string): boolean;
}

const isCell = ({ name }: Item): boolean => name === '9' || name === '0' || name === '.';

const itemPattern =
  /(EEEE|FM|MI|PL|PR|RN|SG|TH|[BCDGLSV]|eeee|fm|mi|pl|pr|rn|sg|th|[bcdglsv]|[90.,])|"((?:\\.|[^"])*)"?|\\"|./gsu;

const parseTemplate = templateParser((template): Template => {
  const items = [...template.matchAll(itemPattern)].map(([all, name = '', quoted]) => ({
    name: name.toUpperCase().replace(/^D$/, '.').replace(/^G$/, ','),
    text: quoted?.replace(/\\(.)/gs, '$1') ?? (all === '\\"' ? '"' : all),
  }));
  const names = items.map(({ name }) => name);
  const present = new Set(names);
  const has = (name: string): boolean => present.has(name);
  const [whole, fraction = '', ...more] = items
    .filter(isCell)
    .map(({ name }) => name)
    .join('')
    .split('.');
  if (more.length > 0) throw new SqlError('42601', 'multiple decimal points');
  if (has('V') && has('.'))
    throw new SqlError('42601', 'cannot use "V" and decimal point together');
  if (has('EEEE') && ['FM', 'MI', 'PL', 'PR', 'RN', 'SG', 'B', 'S', 'V'].some(has)) {
    throw new SqlError('42601', '"EEEE" is incompatible with other formats');
  }
  if (has('EEEE') && names.findLast((name) => name !== '') !== 'EEEE') {
    throw new SqlError('42601', '"EEEE" must be the last pattern used');
  }
  const shift = has('V')
    ? names.slice(names.indexOf('V')).filter((name) => name === '9').length
    : 0;
  return { items, whole, fraction, shift, has };
});

/** What the 9s, 0s and point of the template print, from the first that is not blank, and its index. */
function layDigits(
  value: Numeric,
  { whole, fraction, has }: Template,
): { cells: string; first: number } {
  const compact = has('FM');
  let [integer, decimals = ''] = (
    typeof value === 'number' ? String(Math.abs(value)) : value.abs().toString()
  ).split('.');
  const zeros = whole.includes('0') ? whole.length - whole.indexOf('0') : 0;
  if (compact && typeof value !== 'number')
    decimals = trimZeros(decimals).padEnd(fraction.lastIndexOf('0') + 1, '0');

  if (integer.length > whole.length || integer === 'Infinity')
    [integer, decimals] = ['#'.repeat(whole.length), '#'.repeat(fraction.length)];
  if (integer === '0' && decimals !== '') integer = '';
  integer = integer.padStart(zeros, '0');
  const first = whole.length - integer.length;
  const point = (fraction !== '' || integer[0] === '#') && !integer.endsWith('NaN') ? '.' : '';
  return { cells: point ? integer + point + decimals : integer, first };
}

const romanNumerals = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
});
const romanWidth = 15;

function formatRoman(value: Numeric, { items, has }: Template): string {
  let rest = checkInt4(numericToInteger(value, int4Type));
  let numeral = rest < 1 || rest > 3999 ? '#'.repeat(romanWidth) : '';
  for (const [letters, worth] of numeral ? [] : romanNumerals) {
    for (; rest >= worth; rest -= worth) numeral += letters;
  }
  if (!has('FM')) numeral = numeral.padStart(romanWidth);
  return items
    .map(({ name, text }) =>
      text === 'rn' && name ? numeral.toLowerCase() : name === 'RN' ? numeral : name ? '' : text,
    )
    .join('');
}

function formatScientific(value: Numeric, { whole, fraction }: Template): string {
  if (typeof value === 'number')
    return ` ${'#'.repeat(whole.length)}.${'#'.repeat(fraction.length + 4)}`;
  const exponent = value.sign === 0 ? 0 : value.digits.length - value.scale - 1;
  const mantissa = new Decimal(value.units, value.scale + exponent).round(fraction.length);
  return `${value.sign < 0 ? '' : ' '}${mantissa}e${exponent < 0 ? '-' : '+'}${zeroPad(Math.abs(exponent), 2)}`;
}

function formatNumber(given: Numeric, template: Template): string {
  const { items, has } = template;
  if (has('RN')) return formatRoman(given, template);
  if (has('EEEE')) return formatScientific(given, template);
  const value =
    typeof given === 'number'
      ? given
      : (template.shift === 0
          ? given
          : given.multiply(Decimal.of(powerOfTen(template.shift)))
        ).round(template.fraction.length);
  const negative = signOrSpecial(value) < 0;
  const blank = has('FM') ? '' : ' ';
  const explicitSign = negative ? '-' : '+';
  const { cells, first } = layDigits(value, template);

  const lastCell = items.findLastIndex(isCell);
  let [before, after] = [negative ? '-' : blank, ''];
  if (has('PR')) [before, after] = negative ? ['<', '>'] : [blank, blank];
  else if (has('MI') || has('SG')) before = '';
  else if (has('S')) {
    const trailing =
      items.findIndex(({ name }) => name === 'S') >
      Math.min(lastCell, items.findIndex(({ name }) => name === '.') >>> 0);
    [before, after] = trailing ? ['', explicitSign] : [explicitSign, ''];
  }
  let result = '';
  let cell = -first;
  for (let i = 0; i < items.length; i++) {
    const { name, text } = items[i];
    if (isCell(items[i])) {
      result += cell < 0 ? blank : (cell === 0 ? before : '') + cells.charAt(cell);
      if (i === lastCell) result += after;
      cell++;
    } else if (name === '') result += text;
    else if (name === ',') result += cell > 0 ? ',' : blank;
    else if (name === 'MI') result += negative ? '-' : blank;
    else if (name === 'PL') result += negative ? blank : '+';
    else if (name === 'SG') result += explicitSign;
    else if (name === 'L') result += ' ';
    else if (name === 'TH' && !negative && !has('.') && !cells.includes('#')) {
      result += ordinalSuffix(String(value), text);
    }
  }
  return result;
}

/** A float has only so many digits, and the template's places beyond them are left out. */
function formatFloat(value: number, digits: number, text: string): string {
  const template = parseTemplate(text);
  if (!Number.isFinite(value)) return formatNumber(value, template);
  if (template.has('RN')) return formatRoman(Decimal.of(roundToEven(value)), template);
  if (template.has('EEEE')) {
    const rounded = toSignificant(value, Math.min(template.fraction.length + 1, 60));
    return formatScientific(Decimal.parse(rounded) as Decimal, template);
  }
  const places = Math.max(0, digits - BigInt(Math.round(Math.abs(value))).toString().length);
  const fraction = template.fraction.slice(0, places);
  const exact = floatToNumeric(value, 60) as Decimal;
  const below = exact.round(fraction.length + template.shift, 'truncate');
  const isHalf = exact.scale === below.scale + 1 && exact.digits.endsWith('5');
  return formatNumber(isHalf && below.bigUnits % 2n === 0n ? below : exact, {
    ...template,
    fraction,
  });
}

defineScalar(
  'to_char',
  [numericType, textType],
  textType,
  (_, value, template) => formatNumber(value, parseTemplate(template)),
  stable,
);
for (const type of [int4Type, int8Type]) {
  defineScalar(
    'to_char',
    [type, textType],
    textType,
    (_, value, template) => formatNumber(Decimal.of(value), parseTemplate(template)),
    stable,
  );
}
defineScalar(
  'to_char',
  [float4Type, textType],
  textType,
  (_, value, template) => formatFloat(value, 6, template),
  stable,
);
defineScalar(
  'to_char',
  [float8Type, textType],
  textType,
  (_, value, template) => formatFloat(value, 15, template),
  stable,
);

/** Each item of the template takes about one character, and what is no digit or sign is passed over. */
function readNumber(text: string, { items, fraction, shift, has }: Template): Numeric {
  if (has('RN') || has('EEEE')) {
    throw new SqlError('0A000', `"${has('RN') ? 'RN' : 'EEEE'}" not supported for input`);
  }
  let [at, sign, digits, decimals] = [0, ' ', '', -1];
  for (const item of items) {
    const { name, text: literal } = item;
    if (at >= text.length) break;
    if (isCell(item)) {
      if (text[at] === ' ') at++;
      if (digits === '' && /[-+<]/.test(text[at] ?? '')) sign = text[at++] === '+' ? '+' : '-';
      const character = text[at++] ?? '';
      if (/\d/.test(character) && decimals < fraction.length) {
        digits += character;
        if (decimals >= 0) decimals++;
      } else if (character === '.' && has('.') && decimals < 0)
        [digits, decimals] = [`${digits}.`, 0];
      const trailing = has('S') ? text[at] : has('MI') || has('PL') || has('SG') ? character : '';
      if (sign === ' ' && digits !== '' && trailing === '-') sign = '-';
    } else if (name === ',') at += text[at] === ',' ? 1 : 0;
    else if (name === 'MI' || name === 'SG' || name === 'PL') {
      if (text[at] === '-' && name !== 'PL') sign = '-';
      if (!/[\d.,]/.test(text[at])) at++;
    } else if (name === 'L' || name === 'TH') at += /[-+\d.,]/.test(text[at]) ? 0 : name.length;
    else if (name === '') at += literal.length;
  }
  const value = parseNumeric(sign + digits) as Decimal;
  return shift === 0 ? value : value.divide(Decimal.of(powerOfTen(shift)), value.scale + 16);
}

defineScalar(
  'to_number',
  [textType, textType],
  numericType,
  (_, text, template) => (template === '' ? null : readNumber(text, parseTemplate(template))),
  stable,
);
