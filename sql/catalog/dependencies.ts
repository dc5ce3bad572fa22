/** What an entry refers to by id, and so cannot outlive. */
import { rolesIn } from '../access/acl.ts';
import type { Expression } from '../binder/expression.ts';
import { walk } from '../binder/expression-tools.ts';
import type { ColumnDescriptor, IndexDescriptor } from './descriptors.ts';
import { domainCastBy } from './domains.ts';
import type { Entry } from './entries.ts';
import { enumIdOf } from './enum-types.ts';
import { relationsNamedIn } from './regclass.ts';
import { firstUserId } from './stored-form.ts';

/** The types that the expressions use and the relations that they name. */
export function mentionedIn(...expressions: readonly (Expression | undefined)[]): number[] {
  return expressions.flatMap((expression) => {
    if (!expression) return [];
    const ids = relationsNamedIn(expression);
    walk(expression, (part) => {
      const id = domainCastBy(part) ?? enumIdOf(part.type);
      if (id !== undefined) ids.push(id);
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
  return dropped ? [] : [domainId ?? enumIdOf(type) ?? [], mentionedIn(generated)].flat();
}

const mentions = new WeakMap<Entry, readonly number[]>();

/** Foreign keys and owned sequences are tracked apart from these. */
export function mentionedBy(entry: Entry): readonly number[] {
  let ids = mentions.get(entry);
  if (!ids) {
    // The built-in roles cannot be dropped.
    ids = [...objectsUsedBy(entry), ...rolesNamedBy(entry).filter((id) => id >= firstUserId)];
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
        entry.domainId ?? enumIdOf(entry.type) ?? [],
        mentionedIn(entry.default, ...entry.checks.map((check) => check.condition)),
      ].flat();
    case 'index':
      return mentionedByIndex(entry);
    case 'view':
      return entry.uses.map(({ id }) => id);
    default:
      return [];
  }
}
