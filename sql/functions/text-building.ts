/** Functions that put values of any type into text: `concat`, `format` and the quoting family. */
import { SqlError } from '../errors.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { anyElementType, anyType, int4Type, textType } from '../types/builtin.ts';
import { checkLength, invalidParameter, piecewise } from '../types/errors.ts';
import { doubled, replaceCharacters } from '../types/escaping.ts';
import type { FormatContext, SqlType, Value } from '../types/type.ts';
import { characterCount } from '../types/unicode.ts';
import { joinTexts } from './array-text.ts';
import { defineGeneric, defineScalar, nullable, stable, variadic } from './define.ts';
import { castToText } from './strings.ts';

type Text = string | null;

function quoteLiteral(text: Text): string {
  if (text === null) return 'NULL';
  return `${text.includes('\\') ? 'E' : ''}'${replaceCharacters(text, /['\\]/g, doubled)}'`;
}

function outputAll(types: readonly SqlType[], values: Value[], format: FormatContext): Text[] {
  return values.map((value, i) => (value === null ? null : types[i].output(value, format)));
}

function joinPresent(texts: Text[], separator: string): string {
  return joinTexts(
    texts.filter((text) => text !== null),
    separator,
  );
}

const percentHint = 'For a single "%" use "%%".';

function convert(type: string, text: Text): string {
  if (type === 's') return text ?? '';
  if (type === 'L') return quoteLiteral(text);
  if (text === null)
    throw new SqlError('22004', 'null values cannot be formatted as an SQL identifier');
  return quoteIdentifier(text);
}

/** A specifier is `%[position$][-][width]type`, and a width of `*[position$]` is an argument. */
function formatText(template: string, args: Text[], context: FormatContext): string {
  let [next, length] = [0, 0];
  const take = (position: string | undefined): Text => {
    if (position !== undefined) next = Number(position) - 1;
    if (next < 0)
      throw invalidParameter('format specifies argument 0, but arguments are numbered from 1');
    if (next >= args.length) throw invalidParameter('too few arguments for format()');
    return args[next++];
  };
  const specifier = /%%|%(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)\$)?)?(.?)/gsu;
  return piecewise(template).replace(specifier, (all, ...parts: (string | undefined)[]) => {
    if (all === '%%') return '%';
    const [position, minus, digits = '0', star, widthPosition, type] = parts;
    if (!type) throw invalidParameter('unterminated format() type specifier', percentHint);
    if (!'sIL'.includes(type))
      throw invalidParameter(`unrecognized format() type specifier "${type}"`, percentHint);
    const width = star ? int4Type.input(take(widthPosition) ?? '0', context) : Number(digits);
    const text = convert(type, take(position));
    checkLength((length += Math.max(text.length, Math.abs(width))));
    const padding = ' '.repeat(Math.max(Math.abs(width) - characterCount(text), 0));
    return minus || width < 0 ? text + padding : padding + text;
  });
}

const anyValues = { ...stable, ...nullable, ...variadic };

defineGeneric(
  'concat',
  [anyType],
  textType,
  ({ parameters }) =>
    ({ format }, ...values) =>
      joinPresent(outputAll(parameters, values, format), ''),
  anyValues,
);
defineGeneric(
  'concat_ws',
  [textType, anyType],
  textType,
  ({ parameters }) =>
    ({ format }, ...values) => {
      const [separator, ...texts] = outputAll(parameters, values, format);
      return separator === null ? null : joinPresent(texts, separator);
    },
  anyValues,
);
defineScalar(
  'format',
  [textType],
  textType,
  ({ format }, template) => formatText(template, [], format),
  stable,
);
defineGeneric(
  'format',
  [textType, anyType],
  textType,
  ({ parameters }) =>
    ({ format }, ...values) => {
      const [template, ...texts] = outputAll(parameters, values, format);
      return template === null ? null : formatText(template, texts, format);
    },
  anyValues,
);

defineScalar('quote_ident', [textType], textType, (_, name) => quoteIdentifier(name));
for (const [name, strict] of [
  ['quote_literal', true],
  ['quote_nullable', false],
] as const) {
  defineScalar(name, [textType], textType, (_, text) => quoteLiteral(text), { strict });
  defineGeneric(
    name,
    [anyElementType],
    textType,
    ({ parameters }) => {
      const toText = castToText(parameters[0]);
      return (run, value) => quoteLiteral(value === null ? null : toText(run, value));
    },
    { ...stable, strict },
  );
}
