/** `to_char` for numbers and `to_number`, in the C locale. */
import { SqlError, unsupported } from '../errors.ts';
import {
  float4Type,
  float8Type,
  int4Type,
  int8Type,
  numericType,
  textType,
} from '../types/builtin.ts';
import { Decimal, powerOfTen } from '../types/decimal.ts';
import { type Numeric, parseNumeric, signOrSpecial } from '../types/numeric.ts';
import { trimZeros } from '../types/scanning.ts';
import { floatToNumeric } from './conversions.ts';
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
  const has = (name: string): boolean => names.includes(name);
  const [whole, fraction = '', ...more] = items
    .filter(isCell)
    .map(({ name }) => name)
    .join('')
    .split('.');
  if (more.length > 0) throw new SqlError('42601', 'multiple decimal points');
  if (has('V') && has('.'))
    throw new SqlError('42601', 'cannot use "V" and decimal point together');
  if (has('EEEE') || has('RN')) throw unsupported(`the number format ${has('RN') ? 'RN' : 'EEEE'}`);
  const shift = has('V')
    ? names.slice(names.indexOf('V')).filter((name) => name === '9').length
    : 0;
  return { items, whole, fraction, shift, has };
});

/** What each 9, 0 and point of the template prints, and the index of the first that is not blank. */
function layDigits(
  value: Numeric,
  { whole, fraction, has }: Template,
): { cells: string[]; first: number } {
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
  const point = fraction !== '' && !integer.endsWith('NaN') ? '.' : '';
  return {
    cells: [...Array<string>(first).fill(compact ? '' : ' '), ...integer, point, ...decimals],
    first,
  };
}

function formatNumber(given: Numeric, template: Template): string {
  const { items, has } = template;
  const value =
    typeof given === 'number'
      ? given
      : given.multiply(Decimal.of(powerOfTen(template.shift))).round(template.fraction.length);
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
  const signs: Record<string, string> = {
    MI: negative ? '-' : blank,
    PL: negative ? blank : '+',
    SG: explicitSign,
    L: ' ',
  };
  let cell = 0;
  return items
    .map((item, i) => {
      const { name, text } = item;
      if (isCell(item))
        return (
          (cell === first ? before : '') + (cells[cell++] ?? '') + (i === lastCell ? after : '')
        );
      if (name === ',') return cell > first ? ',' : blank;
      if (name === 'TH')
        return negative || has('.') || cells.includes('#')
          ? ''
          : ordinalSuffix(String(value), text);
      return name === '' ? text : (signs[name] ?? '');
    })
    .join('');
}

/** A float has only so many digits, and the template's places beyond them are left out. */
function formatFloat(value: number, digits: number, text: string): string {
  const template = parseTemplate(text);
  if (!Number.isFinite(value)) return formatNumber(value, template);
  const places = Math.max(0, digits - BigInt(Math.round(Math.abs(value))).toString().length);
  const fraction = template.fraction.slice(0, places);
  const exact = floatToNumeric(value, 60) as Decimal;
  const below = exact.round(fraction.length + template.shift, 'truncate');
  const isHalf = exact.scale === below.scale + 1 && exact.digits.endsWith('5');
  return formatNumber(isHalf && below.units % 2n === 0n ? below : exact, { ...template, fraction });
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
