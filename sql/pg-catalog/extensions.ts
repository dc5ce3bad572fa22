/**
 * An extension's functions are always here, and it is listed while a stored expression or a view
 * calls one. That makes a dump create it, which PostgreSQL needs in order to restore those objects.
 */
import type { Node } from '@pgsql/types';
import { walk } from '../binder/expression-tools.ts';
import { fieldValues, names } from '../binder/syntax.ts';
import { builtInExtensions, extensionSchema } from '../functions/extensions.ts';
import { builtinOwnerId } from './builtin-objects.ts';
import { defineCatalogTable } from './define.ts';
import type { Objects } from './objects.ts';

function calledFunctions({ trees, views }: Objects): string[] {
  const called = new Set<string>();
  for (const expression of [...trees.values()].flatMap((tree) => tree.expressions)) {
    walk(expression, (part) => part.kind === 'call' && called.add(part.callee.routine.name));
  }
  for (const path of views.flatMap(({ query }) => fieldValues(query, ['funcname']))) {
    called.add(names(path as Node[]).at(-1) ?? '');
  }
  return [...called];
}

defineCatalogTable('pg_extension', 3079, {
  columns: `oid:oid extname extowner:oid extnamespace:oid extrelocatable:bool extversion:text
    extconfig:_oid extcondition:_text`,
  records(objects) {
    const schema = objects.schemas.find(({ name }) => name === extensionSchema);
    if (!schema) return [];
    const called = calledFunctions(objects);
    return [...builtInExtensions]
      .filter(([, { functions }]) => called.some((name) => functions.test(name)))
      .map(([name, { version }]) => ({
        oid: objects.derivedId(schema.id, `extension ${name}`),
        extname: name,
        extowner: builtinOwnerId,
        extnamespace: schema.id,
        extversion: version,
      }));
  },
});
