/** Access control lists: who has given whom which privileges on one object. */
import { SqlError } from '../errors.ts';
import {
  allPrivileges,
  type Privileges,
  publicPrivileges,
  type SecurableKind,
} from './privileges.ts';

/** The grantee that stands for every role. */
export const publicId = 0;

export interface AclItem {
  readonly granteeId: number;
  readonly grantorId: number;
  readonly privileges: Privileges;
  /** Those of `privileges` that the grantee may pass on. */
  readonly grantable: Privileges;
}

/** Holds at most one item for each grantee and grantor. */
export type Acl = readonly AclItem[];

export interface Owned {
  readonly ownerId: number;
  /** Absent as long as it is the default for the kind of object. */
  readonly acl?: Acl;
}

export interface Securable extends Owned {
  readonly kind: SecurableKind;
  readonly name: string;
}

export function defaultAcl(kind: SecurableKind, ownerId: number): Acl {
  if (kind === 'column') return [];
  return [
    { granteeId: publicId, privileges: publicPrivileges[kind] ?? 0 },
    { granteeId: ownerId, privileges: allPrivileges[kind] },
  ].flatMap((item) => (item.privileges ? { ...item, grantorId: ownerId, grantable: 0 } : []));
}

export function aclOf({ kind, ownerId, acl }: Omit<Securable, 'name'>): Acl {
  return acl ?? defaultAcl(kind, ownerId);
}

function samePair(one: AclItem, other: AclItem): boolean {
  return one.granteeId === other.granteeId && one.grantorId === other.grantorId;
}

export function withItem(acl: Acl, added: AclItem): Acl {
  const at = acl.findIndex((item) => samePair(item, added));
  if (at < 0) return added.privileges ? [...acl, added] : acl;
  const privileges = acl[at].privileges | added.privileges;
  return acl.with(at, { ...added, privileges, grantable: acl[at].grantable | added.grantable });
}

/** What a role could pass on if the object had this list. */
export type GrantOptions = (acl: Acl, roleId: number) => Privileges;

export function granted(acl: Acl, added: AclItem, optionsOf: GrantOptions): Acl {
  if (added.grantable) refuseCircle(acl, added, optionsOf);
  return withItem(acl, added);
}

/** Grant options that prop each other up would outlive any REVOKE ... CASCADE. */
function refuseCircle(acl: Acl, added: AclItem, optionsOf: GrantOptions): void {
  const without = acl
    .filter(({ granteeId, grantable }) => granteeId === added.granteeId && grantable)
    .reduce((rest, item) => revoked(rest, item, true, optionsOf), acl);
  if ((added.grantable & ~optionsOf(without, added.grantorId)) === 0) return;
  throw new SqlError('0LP01', 'grant options cannot be granted back to your own grantor');
}

/** With `cascade`, also takes back what the grantee passed on and now has no right to. */
export function revoked(acl: Acl, taken: AclItem, cascade: boolean, optionsOf: GrantOptions): Acl {
  const at = acl.findIndex((item) => samePair(item, taken));
  if (at < 0) return acl;
  const privileges = acl[at].privileges & ~taken.privileges;
  const grantable = acl[at].grantable & ~taken.grantable & privileges;
  const rest = privileges
    ? acl.with(at, { ...taken, privileges, grantable })
    : acl.toSpliced(at, 1);
  const lost = acl[at].grantable & ~grantable & ~optionsOf(rest, taken.granteeId);
  const dependents = rest.filter(
    (item) => item.grantorId === taken.granteeId && item.privileges & lost,
  );
  if (dependents.length > 0 && !cascade) {
    throw new SqlError('2BP01', 'dependent privileges exist', {
      hint: 'Use CASCADE to revoke them too.',
    });
  }
  return dependents.reduce<Acl>(
    (left, item) => revoked(left, { ...item, privileges: lost, grantable: lost }, true, optionsOf),
    rest,
  );
}

/** The new owner takes the old one's place, as grantee and as grantor. */
export function handedOver(acl: Acl | undefined, oldId: number, newId: number): Acl | undefined {
  const swap = (id: number): number => (id === oldId ? newId : id);
  return acl
    ?.map((item) => ({ ...item, granteeId: swap(item.granteeId), grantorId: swap(item.grantorId) }))
    .reduce(withItem, []);
}

export function rolesIn(acl: Acl = []): number[] {
  return acl.flatMap(({ granteeId, grantorId }) => [granteeId, grantorId]);
}
