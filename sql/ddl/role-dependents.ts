/** What keeps a role from being dropped. */
import { type Acl, rolesIn } from '../access/acl.ts';
import { nounOf } from '../access/checks.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { type DefaultAcl, isType } from '../catalog/descriptors.ts';
import type { DatabaseObject, Entry, IndexEntry } from '../catalog/entries.ts';
import type { Session } from '../session/session.ts';
import { listDependents } from './drop-report.ts';

export type OwnedEntry = Exclude<DatabaseObject, IndexEntry>;

export function databaseIdOf(catalog: CatalogEditor, entry: OwnedEntry): number {
  if (entry.kind === 'database') return entry.id;
  return (entry.kind === 'schema' ? entry : catalog.schema(entry.schemaId)).databaseId;
}

/** The objects, of any database, that the role owns or that have it in one of their lists. */
export function objectsNaming(catalog: CatalogEditor, roleId: number): OwnedEntry[] {
  return catalog
    .mentioning<Entry>(roleId)
    .filter((entry) => entry.kind !== 'role' && entry.kind !== 'index');
}

/** One line for each dependent that this database can see, and one for each other database. */
export function roleDependents(session: Session, roleId: number): string {
  const { catalog } = session;
  const lines: string[] = [];
  const elsewhere = new Map<number, number>();
  for (const entry of objectsNaming(catalog, roleId)) {
    const databaseId = databaseIdOf(catalog, entry);
    const own = ties(session, entry, roleId);
    const all = [...own, ...defaultTies(catalog, entry, roleId)];
    const shown = databaseId === catalog.database.id ? all : entry.kind === 'database' ? own : [];
    lines.push(...shown);
    const hidden = all.length - shown.length;
    if (hidden > 0) elsewhere.set(databaseId, (elsewhere.get(databaseId) ?? 0) + hidden);
  }
  for (const [id, count] of elsewhere) {
    lines.push(`${count} object${count === 1 ? '' : 's'} in database ${catalog.entry(id)?.name}`);
  }
  return listDependents(lines);
}

function ties({ format }: Session, entry: OwnedEntry, roleId: number): string[] {
  const names = isType(entry) ? format.types : format.relations;
  const name =
    format.relations?.functionNameOf(entry.id, true) ??
    ('schemaId' in entry ? names?.nameOf(entry.id) : entry.name);
  const object = `${nounOf(entry)} ${name}`;
  if (entry.ownerId === roleId) return [`owner of ${object}`];
  const isListed = ({ acl }: { acl?: Acl }): boolean => rolesIn(acl).includes(roleId);
  const columns = 'columns' in entry ? entry.columns : [];
  return [
    ...(isListed(entry) ? [object] : []),
    ...columns.filter(isListed).map((column) => `column ${column.name} of ${object}`),
  ].map((each) => `privileges for ${each}`);
}

const plurals: Readonly<Record<DefaultAcl['kind'], string>> = {
  table: 'relations',
  sequence: 'sequences',
  function: 'functions',
  enum: 'types',
  schema: 'schemas',
};

function defaultTies(catalog: CatalogEditor, entry: OwnedEntry, roleId: number): string[] {
  const place = entry.kind === 'schema' ? ` in schema ${entry.name}` : '';
  return (('defaultAcls' in entry && entry.defaultAcls) || []).flatMap(({ kind, ownerId, acl }) => {
    if (ownerId !== roleId && !rolesIn(acl).includes(roleId)) return [];
    const tie = ownerId === roleId ? 'owner of' : 'privileges for';
    const owner = catalog.role(ownerId)?.name;
    return `${tie} default privileges on new ${plurals[kind]} belonging to role ${owner}${place}`;
  });
}
