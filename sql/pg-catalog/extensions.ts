/**
 * An extension's members are always here, and it is listed while an object
 * uses one. That makes a dump create it, which PostgreSQL needs in order to restore those objects.
 */
import type { Node } from '@pgsql/types';
import { walk } from '../binder/expression-tools.ts';
import { fieldValues, names } from '../binder/syntax.ts';
import type { IndexKey, IndexMethod } from '../catalog/descriptors.ts';
import { ownDefaultClass } from '../catalog/index-methods.ts';
import {
  builtInExtensions,
  extensionNaming,
  extensionOfRoutine,
  extensionOfType,
  extensionSchema,
} from '../functions/extension-members.ts';
import { jsonbType } from '../types/builtin.ts';
import { isRangeType } from '../types/range.ts';
import { builtinOwnerId } from './builtin-objects.ts';
import { defineCatalogTable, defineCatalogView } from './define.ts';
import type { Objects } from './objects.ts';

/** PostgreSQL needs `btree_gin` or `btree_gist` to put a plain value into such an index. */
function neededByKey(
  { expression: { type }, operatorClass }: IndexKey,
  method?: IndexMethod,
): unknown {
  if (operatorClass) return extensionNaming(operatorClass);
  if (ownDefaultClass(type, method ?? 'btree')) return undefined;
  return !type.element && type !== jsonbType && !isRangeType(type) && `btree_${method}`;
}

function extensionsInUse({
  trees,
  tables,
  domains,
  composites,
  functions,
  indexes,
  queries,
}: Objects): Set<unknown> {
  const used = new Set<unknown>();
  for (const expression of [...trees.values()].flatMap((tree) => tree.expressions)) {
    walk(expression, (part) => {
      used.add(extensionOfType(part.type));
      if (part.kind === 'call') used.add(extensionOfRoutine(part.callee.routine));
    });
  }
  for (const { columns } of tables) {
    for (const { type, dropped } of columns) used.add(!dropped && extensionOfType(type));
  }
  for (const { type } of [
    ...domains,
    ...composites.flatMap(({ fields }) => fields),
    ...functions.flatMap((own) => [own.result, ...own.parameters]),
  ])
    used.add(extensionOfType(type));
  for (const { index } of indexes) {
    for (const key of index.keys) used.add(neededByKey(key, index.method));
  }
  for (const path of fieldValues(
    [queries.map(({ query }) => query), functions.map((own) => own.statements)],
    ['funcname', 'names'],
  )) {
    used.add(extensionNaming(names(path as Node[]).at(-1) ?? ''));
  }
  return used;
}

defineCatalogTable('pg_extension', 3079, {
  columns: `oid:oid extname extowner:oid extnamespace:oid extrelocatable:bool extversion:text
    extconfig:_oid extcondition:_text`,
  records(objects) {
    const schema = objects.schemas.find(({ name }) => name === extensionSchema);
    if (!schema) return [];
    const used = extensionsInUse(objects);
    return [...builtInExtensions]
      .filter(([name]) => used.has(name))
      .map(([name, { version }]) => ({
        oid: objects.derivedId(schema.id, `extension ${name}`),
        extname: name,
        extowner: builtinOwnerId,
        extnamespace: schema.id,
        extversion: version,
      }));
  },
});

defineCatalogView('pg_available_extensions', {
  columns: 'name default_version:text installed_version:text comment:text',
  records(objects) {
    const used = extensionsInUse(objects);
    return [...builtInExtensions].map(([name, { version }]) => ({
      name,
      default_version: version,
      installed_version: used.has(name) ? version : null,
    }));
  },
});
