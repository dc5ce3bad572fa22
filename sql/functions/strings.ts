/** Functions on text, and those that `bytea` shares with it. Positions count characters from 1. */
import { SqlError } from '../errors.ts';
import {
  anyNonArrayType,
  boolType,
  bpcharType,
  byteaType,
  int4Type,
  textType,
} from '../types/builtin.ts';
import { checkLength, invalidParameter, piecewise } from '../types/errors.ts';
import { checkInt4 } from '../types/integer.ts';
import { search } from '../types/search.ts';
import { trimPadding } from '../types/text.ts';
import { mapCharacters, TextBuilder } from '../types/text-builder.ts';
import type { SqlType, Value } from '../types/type.ts';
import {
  characterCount,
  checkNormalizable,
  lowerCase,
  sliceCharacters,
  unitsAt,
  upperCase,
} from '../types/unicode.ts';
import type { Execution } from '../executor/execution.ts';
import { splitText } from './array-text.ts';
import { findCast } from './casts.ts';
import { defineGeneric, defineScalar, stable } from './define.ts';

function concatenate(left: string, right: string): string {
  checkLength(left.length + right.length);
  return left + right;
}

function substring(text: string, start: number, count = Infinity): string {
  if (count < 0) throw new SqlError('22011', 'negative substring length not allowed');
  return sliceCharacters(text, start - 1, start - 1 + count);
}

function position(text: string, part: string): number {
  const at = search(text, part);
  return at < 0 ? 0 : characterCount(text.slice(0, at)) + 1;
}

function overlay(text: string, part: string, start: number, count = characterCount(part)): string {
  return concatenate(
    substring(text, 1, start - 1) + part,
    substring(text, checkInt4(start + count)),
  );
}

function characterTest(characters: string): (code: number | undefined) => boolean {
  const first = characters.codePointAt(0);
  if (characters.length <= 1) return (code) => code === first;
  const codes = new Set<number | undefined>();
  for (let at = 0; at < characters.length; at += unitsAt(characters, at))
    codes.add(characters.codePointAt(at));
  return (code) => codes.has(code);
}

function trim(text: string, characters: string, left: boolean, right: boolean): string {
  let [start, end] = [0, text.length];
  const trims = characterTest(characters);
  while (left && start < end && trims(text.codePointAt(start))) start += unitsAt(text, start);
  while (right && start < end && trims(text.codePointAt(end - unitsAt(text, end - 2))))
    end -= unitsAt(text, end - 2);
  return text.slice(start, end);
}

// A bytea holds one byte to a character, so the same code serves.
for (const type of [textType, byteaType]) {
  defineScalar('||', [type, type], type, (_, left, right) => concatenate(left, right));
  defineScalar('length', [type], int4Type, (_, text) => characterCount(text));
  defineScalar('position', [type, type], int4Type, (_, text, part) => position(text, part));
  for (const name of ['substring', 'substr']) {
    defineScalar(name, [type, int4Type], type, (_, text, start) => substring(text, start));
    defineScalar(name, [type, int4Type, int4Type], type, (_, text, start, count) =>
      substring(text, start, count),
    );
  }
  defineScalar('overlay', [type, type, int4Type], type, (_, text, part, start) =>
    overlay(text, part, start),
  );
  defineScalar('overlay', [type, type, int4Type, int4Type], type, (_, text, part, start, count) =>
    overlay(text, part, start, count),
  );
  for (const name of ['btrim', 'ltrim', 'rtrim']) {
    const [left, right] = [name !== 'rtrim', name !== 'ltrim'];
    defineScalar(name, [type, type], type, (_, text, characters) =>
      trim(text, characters, left, right),
    );
    if (type === textType)
      defineScalar(name, [type], type, (_, text) => trim(text, ' ', left, right));
  }
}

export function castToText(type: SqlType): (execution: Execution, value: Value) => string {
  const convert = findCast(type, textType, 'explicit')?.convert;
  return (execution, value) => (convert ? convert(execution, value) : value) as string;
}

defineGeneric(
  '||',
  [textType, anyNonArrayType],
  textType,
  ({ parameters }) => {
    const toText = castToText(parameters[1]);
    return (run, left, right) => concatenate(left, toText(run, right));
  },
  stable,
);
defineGeneric(
  '||',
  [anyNonArrayType, textType],
  textType,
  ({ parameters }) => {
    const toText = castToText(parameters[0]);
    return (run, left, right) => concatenate(toText(run, left), right);
  },
  stable,
);

for (const name of ['length', 'char_length', 'character_length']) {
  if (name !== 'length')
    defineScalar(name, [textType], int4Type, (_, text) => characterCount(text));
  defineScalar(name, [bpcharType], int4Type, (_, text) => characterCount(trimPadding(text)));
}
defineScalar('octet_length', [textType], int4Type, (_, text) => Buffer.byteLength(text));
defineScalar('octet_length', [bpcharType], int4Type, (_, text) => Buffer.byteLength(text));
defineScalar('bit_length', [textType], int4Type, (_, text) =>
  checkInt4(Buffer.byteLength(text) * 8),
);

defineScalar('lower', [textType], textType, (_, text) => lowerCase(text));
defineScalar('upper', [textType], textType, (_, text) => upperCase(text));
defineScalar('initcap', [textType], textType, (_, text) =>
  lowerCase(piecewise(text)).replace(/(?<![\p{Alphabetic}\p{Nd}])\p{Alphabetic}/gu, upperCase),
);
defineScalar('strpos', [textType, textType], int4Type, (_, text, part) => position(text, part));
for (const name of ['starts_with', '^@']) {
  defineScalar(name, [textType, textType], boolType, (_, text, prefix) => text.startsWith(prefix));
}
defineScalar('left', [textType, int4Type], textType, (_, text, count) =>
  sliceCharacters(text, 0, count < 0 ? characterCount(text) + count : count),
);
defineScalar('right', [textType, int4Type], textType, (_, text, count) =>
  sliceCharacters(text, count < 0 ? -count : characterCount(text) - count),
);
defineScalar('reverse', [textType], textType, (_, text) => {
  const reversed = new TextBuilder();
  for (let end = text.length; end > 0;) {
    const start = end - unitsAt(text, end - 2);
    reversed.append(text, start, end);
    end = start;
  }
  return reversed.finish();
});
defineScalar('repeat', [textType, int4Type], textType, (_, text, count) => {
  checkLength(text.length * count);
  return text.repeat(Math.max(count, 0));
});
defineScalar('replace', [textType, textType, textType], textType, (_, text, from, to) => {
  if (from === '') return text;
  const result = new TextBuilder();
  let copied = 0;
  for (let at; (at = search(text, from, copied)) >= 0; copied = at + from.length) {
    result.append(text, copied, at);
    result.append(to);
  }
  if (copied === 0) return text;
  result.append(text, copied);
  return result.finish();
});

function translator(from: string, to: string): (text: string) => string {
  const mapping = new Map<number, string>();
  const targets = to[Symbol.iterator]();
  for (const one of from) {
    const [code, target] = [one.codePointAt(0) as number, targets.next().value ?? ''];
    if (!mapping.has(code)) mapping.set(code, target);
  }
  const replace = (code: number): string | undefined => mapping.get(code);
  return (text) => mapCharacters(text, replace);
}

defineGeneric('translate', [textType, textType, textType], textType, () => {
  let last = { from: '', to: '', translate: translator('', '') };
  return (_, text, from, to) => {
    if (from !== last.from || to !== last.to) last = { from, to, translate: translator(from, to) };
    return last.translate(text);
  };
});
defineScalar(
  'split_part',
  [textType, textType, int4Type],
  textType,
  (_, text, delimiter, field) => {
    if (field === 0) throw invalidParameter('field position must not be zero');
    if (field < 0 || delimiter === '')
      return splitText(text, delimiter).at(field > 0 ? field - 1 : field) ?? '';
    let start = 0;
    for (let passed = 1; passed < field; passed++) {
      const at = search(text, delimiter, start);
      if (at < 0) return '';
      start = at + delimiter.length;
    }
    const end = search(text, delimiter, start);
    return end < 0 ? text.slice(start) : text.slice(start, end);
  },
);

function pad(text: string, length: number, filler: string, left: boolean): string {
  checkLength(length);
  const missing = length - characterCount(text);
  if (missing <= 0 || filler === '') return sliceCharacters(text, 0, length);
  const padding = sliceCharacters(
    filler.repeat(Math.ceil(missing / characterCount(filler))),
    0,
    missing,
  );
  return left ? padding + text : text + padding;
}

for (const name of ['lpad', 'rpad']) {
  defineScalar(name, [textType, int4Type], textType, (_, text, length) =>
    pad(text, length, ' ', name === 'lpad'),
  );
  defineScalar(name, [textType, int4Type, textType], textType, (_, text, length, filler) =>
    pad(text, length, filler, name === 'lpad'),
  );
}

defineScalar('ascii', [textType], int4Type, (_, text) => text.codePointAt(0) ?? 0);
defineScalar('chr', [int4Type], textType, (_, code) => {
  if (code < 0) throw invalidParameter('character number must be positive');
  if (code === 0) throw new SqlError('54000', 'null character not permitted');
  if (code > 0x10ffff)
    throw new SqlError('54000', `requested character too large for encoding: ${code}`);
  if (code >= 0xd800 && code <= 0xdfff)
    throw new SqlError('54000', `requested character not valid for encoding: ${code}`);
  return String.fromCodePoint(code);
});

function normalize(text: string, form = 'NFC'): string {
  if (!/^nfk?[cd]$/i.test(form)) throw invalidParameter(`invalid normalization form: ${form}`);
  checkNormalizable(text);
  return text.normalize(form.toUpperCase());
}

defineScalar('normalize', [textType], textType, (_, text) => normalize(text));
defineScalar('normalize', [textType, textType], textType, (_, text, form) => normalize(text, form));
defineScalar('is_normalized', [textType], boolType, (_, text) => normalize(text) === text);
defineScalar(
  'is_normalized',
  [textType, textType],
  boolType,
  (_, text, form) => normalize(text, form) === text,
);
