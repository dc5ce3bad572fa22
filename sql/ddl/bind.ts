import type { DropStmt, Node } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import { names } from '../binder/syntax.ts';
import { SqlError } from '../errors.ts';
import type { Command } from '../session/command.ts';
import type { Session } from '../session/session.ts';
import { bindDropAbsent } from './bind/absent-objects.ts';
import {
  bindAlterSequence,
  bindAlterTable,
  bindRename,
  bindSetOwner,
  bindSetSchema,
} from './bind/alter.ts';
import { command, relationKind, typeNoun } from './bind/command.ts';
import {
  bindCreateSchema,
  bindCreateSequence,
  bindCreateTable,
  bindCreateTableAs,
  bindSelectInto,
} from './bind/create.ts';
import {
  bindAlterDatabase,
  bindCreateDatabase,
  bindDatabaseSetting,
  bindDropDatabase,
} from './bind/databases.ts';
import { bindAlterDomain, bindCreateDomain } from './bind/domains.ts';
import {
  bindCreateExtension,
  bindDropExtensions,
  bindExtensionComment,
} from './bind/extensions.ts';
import {
  bindAlterFunction,
  bindCreateFunction,
  bindDropFunctions,
  functionNoun,
} from './bind/functions.ts';
import { bindDefaultPrivileges, bindGrant } from './bind/grants.ts';
import { bindCreateIndex } from './bind/indexes.ts';
import { bindLock, bindReindex, bindTruncate, bindVacuum } from './bind/maintenance.ts';
import {
  bindAlterEnum,
  bindComment,
  bindCreateComposite,
  bindCreateEnum,
  objectName,
} from './bind/objects.ts';
import { bindRoleCommand } from './bind/roles.ts';
import { bindCreateMaterializedView, bindCreateView, bindRefresh } from './bind/views.ts';
import { dropRelations } from './drop.ts';
import { dropTypes } from './user-types.ts';
import { dropSchemas } from './schemas.ts';

/** Undefined if the statement is not DDL. Names are looked up only when the command runs. */
export function bindDdl(node: Node, session: Session): Command | undefined {
  if ('SelectStmt' in node) return bindSelectInto(node.SelectStmt, session);
  if ('CreateStmt' in node) return bindCreateTable(node.CreateStmt, session);
  if ('IndexStmt' in node) return bindCreateIndex(node.IndexStmt, session);
  if ('CreateSeqStmt' in node) return bindCreateSequence(node.CreateSeqStmt, session);
  if ('CreateSchemaStmt' in node) return bindCreateSchema(node.CreateSchemaStmt, session);
  if ('ViewStmt' in node) return bindCreateView(node.ViewStmt, session);
  if ('CreateEnumStmt' in node) return bindCreateEnum(node.CreateEnumStmt, session);
  if ('CompositeTypeStmt' in node) return bindCreateComposite(node.CompositeTypeStmt, session);
  if ('AlterEnumStmt' in node) return bindAlterEnum(node.AlterEnumStmt, session);
  if ('CreateFunctionStmt' in node) return bindCreateFunction(node.CreateFunctionStmt, session);
  if ('AlterFunctionStmt' in node) return bindAlterFunction(node.AlterFunctionStmt, session);
  if ('CreateDomainStmt' in node) return bindCreateDomain(node.CreateDomainStmt, session);
  if ('AlterDomainStmt' in node) return bindAlterDomain(node.AlterDomainStmt, session);
  if ('RefreshMatViewStmt' in node) return bindRefresh(node.RefreshMatViewStmt, session);
  if ('CreateExtensionStmt' in node) return bindCreateExtension(node.CreateExtensionStmt, session);
  if ('CommentStmt' in node) {
    const { objtype, object } = node.CommentStmt;
    if (objtype === 'OBJECT_EXTENSION') return bindExtensionComment(object as Node, session);
    return bindComment(node.CommentStmt, session);
  }
  if ('CreatedbStmt' in node) return bindCreateDatabase(node.CreatedbStmt, session);
  if ('AlterTableStmt' in node) return bindAlterTable(node.AlterTableStmt, session);
  if ('AlterSeqStmt' in node) return bindAlterSequence(node.AlterSeqStmt, session);
  if ('AlterObjectSchemaStmt' in node) return bindSetSchema(node.AlterObjectSchemaStmt, session);
  if ('AlterOwnerStmt' in node) return bindSetOwner(node.AlterOwnerStmt, session);
  if ('RenameStmt' in node) return bindRename(node.RenameStmt, session);
  if ('DropStmt' in node) return bindDrop(node.DropStmt, session);
  if ('DropdbStmt' in node) return bindDropDatabase(node.DropdbStmt, session);
  if ('TruncateStmt' in node) return bindTruncate(node.TruncateStmt, session);
  if ('VacuumStmt' in node) return bindVacuum(node.VacuumStmt, session);
  if ('ReindexStmt' in node) return bindReindex(node.ReindexStmt, session);
  if ('LockStmt' in node) return bindLock(node.LockStmt, session);
  if ('AlterDatabaseStmt' in node) return bindAlterDatabase(node.AlterDatabaseStmt, session);
  if ('AlterDatabaseSetStmt' in node)
    return bindDatabaseSetting(node.AlterDatabaseSetStmt, session);
  if ('GrantStmt' in node) return bindGrant(node.GrantStmt, session);
  if ('AlterDefaultPrivilegesStmt' in node)
    return bindDefaultPrivileges(node.AlterDefaultPrivilegesStmt, session);
  if (!('CreateTableAsStmt' in node)) return bindRoleCommand(node, session);
  const { into = {}, query, objtype, if_not_exists = false } = node.CreateTableAsStmt;
  if (objtype === 'OBJECT_MATVIEW')
    return bindCreateMaterializedView(node.CreateTableAsStmt, session);
  return bindCreateTableAs(into, query as Node, if_not_exists, session);
}

function bindDrop(node: DropStmt, session: Session): Command {
  const { removeType, objects = [] } = node;
  const options = { ifExists: node.missing_ok ?? false, cascade: node.behavior === 'DROP_CASCADE' };
  if (removeType === 'OBJECT_SCHEMA') {
    return command('DROP SCHEMA', () => dropSchemas(session, names(objects), options));
  }
  if (removeType === 'OBJECT_EXTENSION')
    return bindDropExtensions(objects, options.ifExists, session);
  if (functionNoun(removeType)) return bindDropFunctions(node, options, session);
  const absent = bindDropAbsent(node, session);
  if (absent) return absent;
  const noun = typeNoun(removeType);
  if (noun) {
    return command(`DROP ${noun}`, () =>
      dropTypes(session, objects.map(objectName), options, noun === 'DOMAIN'),
    );
  }
  const kind = relationKind(removeType, 'DROP');
  const relations = objects.map(objectName);
  if (node.concurrent) {
    if (relations.length > 1)
      throw new SqlError(
        '0A000',
        'DROP INDEX CONCURRENTLY does not support dropping multiple objects',
      );
    if (options.cascade)
      throw new SqlError('0A000', 'DROP INDEX CONCURRENTLY does not support CASCADE');
    const drop = function* (): Task<string> {
      yield* dropRelations(session, kind, relations, options);
      return 'DROP INDEX';
    };
    return command('DROP INDEX CONCURRENTLY', drop, { standsAlone: true });
  }
  return command(`DROP ${kind.toUpperCase()}`, () =>
    dropRelations(session, kind, relations, options),
  );
}
