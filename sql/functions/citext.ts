/** Without overloads of its own, a `citext` would be cast to text and so matched with its case. */
import { unsupported } from '../errors.ts';
import { boolType, citextType, int4Type, textType, varcharType } from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import { lowerCase } from '../types/unicode.ts';
import { defineCast } from './casts.ts';
import { defineGeneric, defineScalar } from './define.ts';
import './like.ts';
import './regex/functions.ts';
import { register, routineByKey } from './registry.ts';
import type { ScalarRoutine } from './routine.ts';
import './strings.ts';

for (const type of [textType, varcharType]) {
  defineCast(citextType, type, 'implicit');
  defineCast(type, citextType, 'assignment');
}

function overText(name: string): ScalarRoutine {
  return routineByKey(`${name}(text,text)`) as ScalarRoutine;
}

for (const sign of ['~~', '!~~', '~', '!~']) {
  for (const name of [sign, `${sign}*`]) {
    for (const pattern of [citextType, textType]) {
      register({
        ...overText(`${sign}*`),
        name,
        parameters: [citextType, pattern],
        returns: boolType,
      });
    }
  }
}

const strpos = overText('strpos');
defineGeneric('strpos', [citextType, citextType], int4Type, (signature) => {
  const find = strpos.implement(signature);
  return (execution, text, part) => find(execution, lowerCase(text), lowerCase(part)) as number;
});

const two = [citextType, citextType] as const;
for (const [name, parameters, returns] of [
  ['replace', [...two, citextType], textType],
  ['split_part', [...two, int4Type], textType],
  ['translate', [...two, textType], textType],
  ['regexp_replace', [...two, textType], textType],
  ['regexp_replace', [...two, textType, textType], textType],
  ...['match', 'matches', 'split_to_array', 'split_to_table'].flatMap((use) =>
    [two, [...two, textType]].map((types) => [`regexp_${use}`, types, arrayOf(textType)] as const),
  ),
] as const) {
  defineScalar(name, parameters, returns, () => {
    throw unsupported(`${name}() of a citext, without a cast to text,`);
  });
}
