/** Access lists as `aclitem` values, which are held as their text: `alice=r*w/postgres`. */
import { type Acl, type AclItem, publicId } from '../access/acl.ts';
import { requireRole } from '../access/checks.ts';
import { privilegeLetters } from '../access/privileges.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { SqlError } from '../errors.ts';
import { SqlArray } from '../types/array-value.ts';

export function roleText(catalog: CatalogEditor, id: number): string {
  if (id === publicId) return '';
  const name = catalog.role(id)?.name ?? String(id);
  return /^\w+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

export function aclValue(catalog: CatalogEditor, acl: Acl | undefined): SqlArray | null {
  const items = acl?.map(({ granteeId, grantorId, privileges, grantable }) => {
    const letters = [...privilegeLetters].map((letter, at) =>
      privileges & (1 << at) ? letter + (grantable & (1 << at) ? '*' : '') : '',
    );
    return `${roleText(catalog, granteeId)}=${letters.join('')}/${roleText(catalog, grantorId)}`;
  });
  return items ? SqlArray.of(items) : null;
}

const namePattern = '(\\w*|"(?:[^"]|"")*")';
const itemPattern = new RegExp(`^${namePattern}=((?:[${privilegeLetters}]\\*?)*)/${namePattern}$`);

export function parseAclItem(catalog: CatalogEditor, text: string): AclItem {
  const match = itemPattern.exec(text);
  if (!match) throw new SqlError('22P02', `invalid input syntax for type aclitem: "${text}"`);
  const [, grantee, letters, grantor] = match;
  const idOf = (name: string): number =>
    name === ''
      ? publicId
      : requireRole(catalog, name.replace(/^"(.*)"$/s, '$1').replaceAll('""', '"')).id;
  const bits = (suffix: string): number =>
    [...privilegeLetters].reduce(
      (all, letter, at) => all | (Number(letters.includes(letter + suffix)) << at),
      0,
    );
  return {
    granteeId: idOf(grantee),
    grantorId: idOf(grantor),
    privileges: bits(''),
    grantable: bits('*'),
  };
}
