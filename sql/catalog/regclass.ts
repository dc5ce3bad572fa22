import type { Expression } from '../binder/expression.ts';
import { walk } from '../binder/expression-tools.ts';
import { defineCast } from '../functions/casts.ts';
import { defineOidCasts } from '../functions/conversions.ts';
import { oidType, textType, varcharType } from '../types/builtin.ts';
import { registerType } from '../types/registry.ts';
import type { SqlType } from '../types/type.ts';

/** A relation's id that reads and prints as its name. */
export const regclassType: SqlType<number> = {
  ...oidType,
  oid: 2205,
  name: 'regclass',
  displayName: 'regclass',
  preferred: false,
  input(text, context) {
    if (text === '-') return 0;
    const { relations } = context;
    return /^\d+$/.test(text) || !relations ? oidType.input(text, context) : relations.idOf(text);
  },
  output: (id, { relations }) => (id === 0 ? '-' : (relations?.nameOf(id) ?? String(id))),
};

registerType(regclassType, 2210);
defineOidCasts(regclassType);
for (const type of [textType, varcharType]) {
  defineCast(
    type,
    regclassType,
    'implicit',
    (run, name) => regclassType.input(name, run.format),
    'stable',
  );
}

/** The relations that an expression depends on, as the sequence in `nextval('s')`. */
export function relationsNamedIn(expression: Expression): number[] {
  const ids: number[] = [];
  walk(expression, (part) => {
    if (part.kind !== 'constant' || part.type !== regclassType) return;
    if (part.value !== null) ids.push(part.value as number);
  });
  return ids;
}
