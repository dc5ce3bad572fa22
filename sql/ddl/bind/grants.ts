/** GRANT and REVOKE on objects, and ALTER DEFAULT PRIVILEGES. */
import type { AlterDefaultPrivilegesStmt, GrantStmt, Node, ObjectType } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { publicId } from '../../access/acl.ts';
import { requireMember, roleWithId } from '../../access/checks.ts';
import {
  allPrivileges,
  eachPrivilege,
  Privilege,
  privilegeNamed,
  type Privileges,
} from '../../access/privileges.ts';
import { bodies, items, names, qualifiedName } from '../../binder/syntax.ts';
import type { DefaultAcl } from '../../catalog/descriptors.ts';
import type { SchemaMember } from '../../catalog/entries.ts';
import { missingRelation } from '../../catalog/relation-names.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { findSystemRelation } from '../../system-views/registry.ts';
import { findDatabase } from '../databases.ts';
import { changeDefaultPrivileges } from '../default-privileges.ts';
import { findFunction, missingFunction } from '../functions.ts';
import { findUserType } from '../user-types.ts';
import { changePrivileges, type Grant } from '../grants.ts';
import { wrongKind } from '../lookup.ts';
import type { OwnedEntry } from '../role-dependents.ts';
import { findSchema } from '../schemas.ts';
import { command } from './command.ts';
import { bindFunctionReference } from './functions.ts';
import { objectName } from './objects.ts';
import { bindRole, optionsOf } from './options.ts';

type Kind = DefaultAcl['kind'] | 'database';

const kinds: Partial<Record<ObjectType, Kind>> = {
  OBJECT_TABLE: 'table',
  OBJECT_SEQUENCE: 'sequence',
  OBJECT_SCHEMA: 'schema',
  OBJECT_DATABASE: 'database',
  OBJECT_TYPE: 'enum',
  OBJECT_DOMAIN: 'enum',
  OBJECT_FUNCTION: 'function',
  OBJECT_PROCEDURE: 'function',
  OBJECT_ROUTINE: 'function',
};

function kindOf({ objtype = 'OBJECT_TABLE' }: GrantStmt): Kind {
  const kind = kinds[objtype];
  if (kind) return kind;
  throw unsupported(`a privilege on a ${objtype.slice('OBJECT_'.length).replaceAll('_', ' ')}`);
}

function requireAmong(privileges: Privileges, valid: Privileges, noun: string): Privileges {
  const [invalid] = eachPrivilege(privileges & ~valid);
  if (!invalid) return privileges;
  const name = invalid.bit === Privilege.temporary ? 'TEMP' : invalid.name;
  throw new SqlError('0LP01', `invalid privilege type ${name} for ${noun}`);
}

function grantOf(node: GrantStmt, session: Session, valid: Privileges): Grant {
  const kind = kindOf(node);
  const noun = kind === 'table' ? 'relation' : kind === 'enum' ? 'type' : kind;
  const granteeIds = bodies(node.grantees, 'RoleSpec').map((spec) =>
    spec.roletype === 'ROLESPEC_PUBLIC' ? publicId : bindRole(session, spec).id,
  );
  let privileges = 0;
  const columns: Grant['columns'][number][] = [];
  for (const { priv_name: word, cols } of bodies(node.privileges, 'AccessPriv')) {
    const named = word === undefined ? allPrivileges.column : privilegeNamed(word);
    if (named === undefined) throw new SqlError('42601', `unrecognized privilege type "${word}"`);
    if (!cols) privileges |= requireAmong(named, valid, noun);
    for (const name of names(cols)) {
      columns.push({ name, privileges: requireAmong(named, allPrivileges.column, 'column') });
    }
  }
  return {
    isGrant: node.is_grant ?? false,
    granteeIds,
    privileges: node.privileges ? privileges : 'all',
    columns,
    grantOption: node.grant_option ?? false,
    cascade: node.behavior === 'DROP_CASCADE',
  };
}

export function bindGrant(node: GrantStmt, session: Session): Command {
  const kind = kindOf(node);
  return command(node.is_grant ? 'GRANT' : 'REVOKE', function* (): Task<void> {
    if (node.grantor && bindRole(session, node.grantor).id !== session.rights.id) {
      throw new SqlError('0A000', 'grantor must be current user');
    }
    // No procedure can exist.
    const isProcedures = node.objtype === 'OBJECT_PROCEDURE';
    if (isProcedures && node.targtype !== 'ACL_TARGET_ALL_IN_SCHEMA')
      throw unsupported('a privilege on a procedure');
    const objects = (node.objects ?? []).flatMap((object) =>
      node.targtype === 'ACL_TARGET_ALL_IN_SCHEMA'
        ? allInSchema(session, kind, names([object])[0])
        : findObject(session, kind, object),
    );
    const valid = allPrivileges[kind] | (kind === 'table' ? allPrivileges.sequence : 0);
    const grant = grantOf(node, session, valid);
    for (const object of isProcedures ? [] : objects) {
      yield* changePrivileges(session, object, grant);
      const pause = session.server.pacer.pause();
      if (pause) yield pause;
    }
  });
}

function allInSchema(session: Session, kind: Kind, name: string): OwnedEntry[] {
  const schema = findSchema(session, name);
  session.searchPath.requireUsage(schema);
  return session.catalog
    .children<SchemaMember>(schema.id)
    .filter((entry) => entry.kind !== 'index')
    .filter((entry) => (entry.kind === 'view' ? 'table' : entry.kind) === kind);
}

function findObject(session: Session, kind: Kind, node: Node): OwnedEntry {
  if (kind === 'function') {
    const reference = bindFunctionReference(session, node);
    const own = findFunction(session, reference);
    if (own) return own;
    throw missingFunction(session, reference);
  }
  if (kind === 'database') return findDatabase(session, names([node])[0]);
  if (kind === 'schema') return findSchema(session, names([node])[0]);
  if (kind === 'enum') return findUserType(session, objectName(node));
  const name = { ...qualifiedName(bodies([node], 'RangeVar')[0]), location: undefined };
  if (findSystemRelation(name)) throw unsupported('a privilege on a system catalog');
  const entry = session.catalog.findByName(name, session.searchPath);
  if (!entry) throw missingRelation(session.catalog, name);
  if (entry.kind === 'index') throw new SqlError('42809', `"${entry.name}" is an index`);
  if (kind === 'sequence' && entry.kind !== kind) throw wrongKind(entry.name, kind);
  return entry;
}

export function bindDefaultPrivileges(node: AlterDefaultPrivilegesStmt, session: Session): Command {
  const { action = {} } = node;
  const kind = kindOf(action) as DefaultAcl['kind'];
  const options = optionsOf(node.options);
  const schemas = names(items(options.get('schemas')?.arg));
  return command('ALTER DEFAULT PRIVILEGES', function* (): Task<void> {
    const { catalog } = session;
    const grant = grantOf(action, session, allPrivileges[kind]);
    if (grant.columns.length > 0) {
      throw new SqlError('0LP01', 'default privileges cannot be set for columns');
    }
    if (kind === 'schema' && schemas.length > 0) {
      const message = 'cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS';
      throw new SqlError('0LP01', message);
    }
    const listed = bodies(items(options.get('roles')?.arg), 'RoleSpec').map((spec) =>
      bindRole(session, spec),
    );
    const places = schemas.map((name) => findSchema(session, name));
    for (const owner of listed.length > 0 ? listed : [roleWithId(catalog, session.rights.id)]) {
      requireMember(session, owner);
      for (const place of places.length > 0 ? places : [catalog.currentDatabase]) {
        yield* changeDefaultPrivileges(session, place, { kind, ownerId: owner.id }, grant);
      }
    }
  });
}
