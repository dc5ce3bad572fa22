/** The types that only PostgreSQL's catalogs use. */
import { SqlError } from '../errors.ts';
import { defineCast } from '../functions/casts.ts';
import { defineOidCasts } from '../functions/conversions.ts';
import { SqlArray } from '../types/array-value.ts';
import { makeArrayType } from '../types/array.ts';
import { int2Type, oidType, textType } from '../types/builtin.ts';
import { registerType } from '../types/registry.ts';
import type { FormatContext, SqlType } from '../types/type.ts';
import { routineIdOf, routineIdOfSignature, routineSignature, routineWithId } from './routines.ts';

/** An array that counts from zero and is written with blanks between its elements. */
function defineVector(name: string, oid: number, element: SqlType): void {
  const type: SqlType<SqlArray> = {
    ...makeArrayType(element, oid),
    name,
    displayName: name,
    input: (text, context) =>
      vector((text.match(/\S+/g) ?? []).map((item) => element.input(item, context) as number)),
    output: (array) => array.elements.join(' '),
  };
  registerType(type);
}

export function vector(elements: readonly number[]): SqlArray {
  return SqlArray.of(elements, 0);
}

defineVector('int2vector', 22, int2Type);
defineVector('oidvector', 30, oidType);

const opaque = { ...textType, preferred: false };
export const aclItemType: SqlType<string> = {
  ...opaque,
  oid: 1033,
  name: 'aclitem',
  displayName: 'aclitem',
  category: 'U',
};
registerType(aclItemType, 1034);
registerType(
  { ...oidType, oid: 28, name: 'xid', displayName: 'xid', category: 'U', preferred: false },
  1011,
);

/** Stands for a stored expression. Its text is a handle that only `pg_get_expr` understands. */
export const nodeTreeType: SqlType<string> = {
  ...opaque,
  oid: 194,
  name: 'pg_node_tree',
  displayName: 'pg_node_tree',
  category: 'Z',
};
registerType(nodeTreeType);
defineCast(nodeTreeType, textType, 'implicit');

interface Naming {
  readonly missing: readonly [code: string, noun: string];
  idOf(name: string, context: FormatContext): number | undefined;
  nameOf(id: number, context: FormatContext): string | undefined;
}

/** An oid that reads and prints as the name of its object. */
function defineReference(
  name: string,
  oid: number,
  arrayOid: number,
  naming: Naming,
): SqlType<number> {
  const type: SqlType<number> = {
    ...oidType,
    oid,
    name,
    displayName: name,
    preferred: false,
    input(text, context) {
      if (text === '-') return 0;
      const id = /^\d+$/.test(text) ? oidType.input(text, context) : naming.idOf(text, context);
      if (id !== undefined) return id;
      throw new SqlError(naming.missing[0], `${naming.missing[1]} "${text}" does not exist`);
    },
    output: (id, context) => (id === 0 ? '-' : (naming.nameOf(id, context) ?? String(id))),
  };
  registerType(type, arrayOid);
  defineOidCasts(type);
  return type;
}

defineReference('regproc', 24, 1008, {
  missing: ['42883', 'function'],
  idOf: (name, { relations }) => routineIdOf(name) ?? relations?.functionIdOf(name),
  nameOf: (id, { relations }) => routineWithId(id)?.name ?? relations?.functionNameOf(id, false),
});
export const regprocedureType = defineReference('regprocedure', 2202, 2207, {
  missing: ['42883', 'function'],
  idOf: (text, { relations }) => relations?.functionIdOf(text) ?? routineIdOfSignature(text),
  nameOf: (id, { relations }) => routineSignature(id) ?? relations?.functionNameOf(id, true),
});
defineReference('regnamespace', 4089, 4090, {
  missing: ['3F000', 'schema'],
  idOf: (name, { relations }) => relations?.schemaIdOf(name),
  nameOf: (id, { relations }) => relations?.schemaNameOf(id),
});
export const regroleType = defineReference('regrole', 4096, 4097, {
  missing: ['42704', 'role'],
  idOf: (name, { relations }) => relations?.roleIdOf(name),
  nameOf: (id, { relations }) => relations?.roleNameOf(id),
});
