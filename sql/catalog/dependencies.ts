/** What an entry refers to by id, and so cannot outlive. */
import { rolesIn } from '../access/acl.ts';
import type { Expression } from '../binder/expression.ts';
import { walk } from '../binder/expression-tools.ts';
import type { SqlType } from '../types/type.ts';
import type { ColumnDescriptor, IndexDescriptor } from './descriptors.ts';
import { domainCastBy } from './domains.ts';
import type { Entry } from './entries.ts';
import { ownTypeIdOf, ownTypeIdOfOid } from './own-types.ts';
import { regclassType, relationsNamedIn } from './regclass.ts';
import { firstUserId } from './stored-form.ts';

/** Whether its values are the ids of relations, types or functions, which are written as names. */
export function namesObjects(type: SqlType): boolean {
  const base = type.element ?? type;
  return base.category === 'N' && /^reg(?:class|type|proc)/.test(base.name);
}

/** The types and functions that the expressions use and the relations that they name. */
export function mentionedIn(...expressions: readonly (Expression | undefined)[]): number[] {
  return expressions.flatMap((expression) => {
    if (!expression) return [];
    const ids = relationsNamedIn(expression);
    walk(expression, (part) => {
      const id = domainCastBy(part) ?? ownTypeIdOf(part.type);
      if (id !== undefined) ids.push(ownTypeIdOfOid(id));
      const names =
        part.kind === 'constant' && part.type !== regclassType && namesObjects(part.type);
      if (names && typeof part.value === 'number' && part.value >= firstUserId)
        ids.push(ownTypeIdOfOid(part.value));
      if (part.kind === 'call' && part.callee.own) ids.push(part.callee.own.id);
    });
    return ids;
  });
}

export function mentionedByIndex({ keys, predicate }: IndexDescriptor): number[] {
  return mentionedIn(predicate, ...keys.map((key) => key.expression));
}

/** Its default is left out, since the column can stay when that goes. */
export function mentionedByColumn({
  type,
  domainId,
  generated,
  dropped,
}: ColumnDescriptor): number[] {
  return dropped
    ? []
    : [domainId ?? ownTypeIdOf(type) ?? [], mentionedIn(generated)].flat().map(ownTypeIdOfOid);
}

const mentions = new WeakMap<Entry, readonly number[]>();

/** Foreign keys and owned sequences are tracked apart from these. */
export function mentionedBy(entry: Entry): readonly number[] {
  let ids = mentions.get(entry);
  if (!ids) {
    // The built-in roles cannot be dropped.
    ids = [
      ...objectsUsedBy(entry).map(ownTypeIdOfOid),
      ...rolesNamedBy(entry).filter((id) => id >= firstUserId),
    ];
    mentions.set(entry, ids);
  }
  return ids;
}

function rolesNamedBy(entry: Entry): number[] {
  if (entry.kind === 'index') return [];
  if (entry.kind === 'role') return entry.memberships.map(({ roleId }) => roleId);
  const columns = 'columns' in entry ? entry.columns : [];
  const defaults = ('defaultAcls' in entry && entry.defaultAcls) || [];
  return [
    ...[entry, ...defaults].map(({ ownerId }) => ownerId),
    ...[entry, ...columns, ...defaults].flatMap(({ acl }) => rolesIn(acl)),
  ];
}

function objectsUsedBy(entry: Entry): number[] {
  switch (entry.kind) {
    case 'table':
      return [
        ...entry.columns.flatMap(mentionedByColumn),
        ...entry.columns.flatMap((column) => mentionedIn(column.default)),
        ...entry.checks.flatMap((check) => mentionedIn(check.condition)),
        ...(entry.materialized?.uses ?? []).map(({ id }) => id),
      ];
    case 'domain':
      return [
        entry.domainId ?? ownTypeIdOf(entry.type) ?? [],
        mentionedIn(entry.default, ...entry.checks.map((check) => check.condition)),
      ].flat();
    case 'composite':
      return entry.fields.flatMap(({ type }) => ownTypeIdOf(type) ?? []);
    case 'function':
      return [
        ...[entry.result, ...entry.parameters].flatMap(
          (each) => each.domainId ?? each.relationId ?? ownTypeIdOf(each.type) ?? [],
        ),
        ...mentionedIn(...entry.parameters.map((parameter) => parameter.default)),
        ...entry.uses.map(({ id }) => id),
      ];
    case 'index':
      return mentionedByIndex(entry);
    case 'view':
      return entry.uses.map(({ id }) => id);
    default:
      return [];
  }
}
