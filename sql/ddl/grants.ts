/** GRANT and REVOKE of privileges on objects. */
import type { Task } from '../../txn/task.ts';
import { type Acl, aclOf, granted, publicId, revoked } from '../access/acl.ts';
import { permissionDenied, refusal } from '../access/checks.ts';
import { allPrivileges, eachPrivilege, Privilege, type Privileges } from '../access/privileges.ts';
import { Rights } from '../access/rights.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { ViewColumn } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { requireColumn } from './lookup.ts';
import { lockOwned } from './owned-entries.ts';
import type { OwnedEntry } from './role-dependents.ts';

export interface Grant {
  readonly isGrant: boolean;
  readonly granteeIds: readonly number[];
  /** On the object as a whole. */
  readonly privileges: Privileges | 'all';
  readonly columns: readonly { readonly name: string; readonly privileges: Privileges }[];
  /** WITH GRANT OPTION, or in a REVOKE, GRANT OPTION FOR. */
  readonly grantOption: boolean;
  readonly cascade: boolean;
}

type WithColumns = Extract<OwnedEntry, { kind: 'table' | 'view' }>;

/** `acl` after the change, which `grantorId` makes for exactly these privileges. */
export function applyGrant(
  catalog: CatalogEditor,
  { kind, ownerId, acl }: Pick<Subject, 'kind' | 'ownerId' | 'acl'>,
  grant: Grant,
  grantorId: number,
  privileges: Privileges,
): Acl {
  const optionsOf = (list: Acl, roleId: number): Privileges =>
    new Rights(catalog, roleId).grantable({ kind, ownerId, acl: list });
  const { isGrant, grantOption, cascade } = grant;
  return grant.granteeIds.reduce((list, granteeId) => {
    const item = { granteeId, grantorId, privileges, grantable: grantOption ? privileges : 0 };
    if (!isGrant) {
      return revoked(list, grantOption ? { ...item, privileges: 0 } : item, cascade, optionsOf);
    }
    if (grantOption && granteeId === publicId) {
      throw new SqlError('0LP01', 'grant options can only be granted to roles');
    }
    // A column's list does not show the options that its grantor holds on the table.
    return granted(list, item, kind === 'column' ? () => privileges : optionsOf);
  }, acl);
}

/** An object or one of its columns. */
interface Subject {
  readonly kind: keyof typeof allPrivileges;
  readonly ownerId: number;
  readonly acl: Acl;
}

export function* changePrivileges(session: Session, found: OwnedEntry, grant: Grant): Task<void> {
  // Whoever has nothing to give or take is told so without holding up the owner's DDL.
  const mayChange =
    session.rights.owns(found) || listsOf(found).some((acl) => hasOption(session, acl));
  let entry: OwnedEntry | undefined = mayChange ? yield* lockOwned(session, found) : found;
  if (!entry) throw new SqlError('XX000', 'tuple concurrently deleted');
  const privileges = wantedOn(session, entry, grant.privileges);
  const before = aclOf(entry);
  if (privileges) {
    requireAnyPrivilege(session, entry);
    const subject = { ...entry, acl: before };
    const named = grant.privileges === 'all' ? undefined : privileges;
    const { grantorId, allowed } = chooseGrantor(session, subject, privileges);
    warnOfRest(session, grant, `"${entry.name}"`, allowed, named);
    entry = { ...entry, acl: applyGrant(session.catalog, subject, grant, grantorId, allowed) };
  }
  if (entry.kind === 'table' || entry.kind === 'view') {
    entry = withColumnGrants(session, entry, before, grant, privileges);
  } else if (grant.columns.length > 0) {
    throw new SqlError('0LP01', 'column privileges are only valid for relations');
  }
  if (mayChange) session.catalog.put(session.transaction, entry);
}

function listsOf(entry: OwnedEntry): Acl[] {
  return [entry, ...('columns' in entry ? entry.columns : [])].map(({ acl = [] }) => acl);
}

function hasOption({ rights }: Session, acl: Acl): boolean {
  return acl.some(({ granteeId, grantable }) => grantable && rights.inherited.has(granteeId));
}

function requireAnyPrivilege({ rights }: Session, entry: OwnedEntry): void {
  if (rights.owns(entry) || rights.may(allPrivileges[entry.kind], entry)) return;
  throw permissionDenied(entry);
}

/** GRANT ON TABLE takes sequences too, so only now is it known which privileges make sense. */
function wantedOn(session: Session, entry: OwnedEntry, named: Grant['privileges']): Privileges {
  const all = allPrivileges[entry.kind];
  if (named === 'all') return all;
  if (entry.kind !== 'sequence' && named & ~all & Privilege.usage) {
    throw new SqlError('0LP01', 'invalid privilege type USAGE for table');
  }
  if (named & ~all) {
    const message = `sequence "${entry.name}" only supports USAGE, SELECT, and UPDATE privileges`;
    session.notice({ severity: 'WARNING', code: '0LP01', message });
  }
  return named & all;
}

/** Of the roles that the current one acts as, the one that may pass on the most of `wanted`. */
function chooseGrantor(
  { rights }: Session,
  { ownerId, acl }: Subject,
  wanted: Privileges,
): { grantorId: number; allowed: Privileges } {
  if (rights.isSuperuser) return { grantorId: ownerId, allowed: wanted };
  const candidates = [...rights.inherited].map((grantorId) => {
    const own = acl.filter(({ granteeId }) => granteeId === grantorId);
    const options = own.reduce((all, { grantable }) => all | grantable, 0);
    return { grantorId, allowed: grantorId === ownerId ? wanted : options & wanted };
  });
  const count = ({ allowed }: { allowed: Privileges }): number => eachPrivilege(allowed).length;
  return candidates.reduce((best, each) => (count(each) > count(best) ? each : best));
}

function warnOfRest(
  session: Session,
  { isGrant }: Grant,
  subject: string,
  allowed: Privileges,
  named: Privileges | undefined,
): void {
  if (allowed !== 0 && (named === undefined || named === allowed)) return;
  const outcome = isGrant ? 'were granted' : 'could be revoked';
  const message = `${allowed ? 'not all' : 'no'} privileges ${outcome} for ${subject}`;
  session.notice({ severity: 'WARNING', code: isGrant ? '01007' : '01006', message });
}

/** What is revoked on the table is revoked on each of its columns too. */
function withColumnGrants<E extends WithColumns>(
  session: Session,
  entry: E,
  tableAcl: Acl,
  grant: Grant,
  onTable: Privileges,
): E {
  const named = new Map<number, Privileges>();
  for (const { name, privileges } of grant.columns) {
    const position = requireColumn(entry, name);
    named.set(position, (named.get(position) ?? 0) | privileges);
  }
  const implied = grant.isGrant ? 0 : onTable & allPrivileges.column;
  const { rights, catalog } = session;
  const columns = entry.columns.map((column: ViewColumn, position) => {
    const own = named.get(position) ?? 0;
    if (!own && !(implied && column.acl)) return column;
    const description = `column "${column.name}" of relation "${entry.name}"`;
    if (own && !rights.owns(entry) && !rights.mayOnColumn(allPrivileges.column, entry, position)) {
      throw refusal(`permission denied for ${description}`);
    }
    const subject = { kind: 'column', ownerId: entry.ownerId, acl: column.acl ?? [] } as const;
    const both = { ...subject, acl: [...tableAcl, ...subject.acl] };
    const { grantorId, allowed } = chooseGrantor(session, both, own | implied);
    if (own) warnOfRest(session, grant, description, allowed & own, own);
    const acl = applyGrant(catalog, subject, grant, grantorId, allowed);
    return { ...column, acl: acl.length > 0 ? acl : undefined };
  });
  return { ...entry, columns };
}
