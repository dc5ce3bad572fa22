import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { DefaultAcl } from '../catalog/descriptors.ts';
import { type Acl, defaultAcl, type Owned, withItem } from './acl.ts';

export function findDefaultAcl(
  holder: { readonly defaultAcls?: readonly DefaultAcl[] },
  kind: DefaultAcl['kind'],
  ownerId: number,
): Acl | undefined {
  return holder.defaultAcls?.find((each) => each.kind === kind && each.ownerId === ownerId)?.acl;
}

export function sortedAcl(acl: Acl): Acl {
  return acl.toSorted((a, b) => a.granteeId - b.granteeId || a.grantorId - b.grantorId);
}

export function sameAcl(one: Acl, other: Acl): boolean {
  const fields = ['granteeId', 'grantorId', 'privileges', 'grantable'];
  return JSON.stringify(sortedAcl(one), fields) === JSON.stringify(sortedAcl(other), fields);
}

/** The owner and the list that an object starts with, after ALTER DEFAULT PRIVILEGES. */
export function newOwnership(
  catalog: CatalogEditor,
  kind: DefaultAcl['kind'],
  ownerId: number,
  schemaId?: number,
): Owned {
  const builtin = defaultAcl(kind, ownerId);
  const everywhere = findDefaultAcl(catalog.currentDatabase, kind, ownerId) ?? builtin;
  const here =
    schemaId === undefined ? [] : findDefaultAcl(catalog.schema(schemaId), kind, ownerId);
  const acl = sortedAcl((here ?? []).reduce(withItem, everywhere));
  return { ownerId, acl: sameAcl(acl, builtin) ? undefined : acl };
}
