import type {
  AlterObjectSchemaStmt,
  AlterOwnerStmt,
  AlterSeqStmt,
  AlterTableCmd,
  AlterTableStmt,
  Node,
  ObjectType,
  RangeVar,
  RenameStmt,
} from '@pgsql/types';
import { LockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import {
  bodies,
  featureName,
  items,
  names,
  qualifiedName,
  rejectUnknown,
} from '../../binder/syntax.ts';
import { bindTableExpression } from '../../binder/table-expression.ts';
import { unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { alterTable } from '../alter-table.ts';
import { renameDatabase, requireDatabase } from '../databases.ts';
import type { AlterAction, AlterTarget } from '../definitions.ts';
import { alterDomain, withChangedCheck } from '../domains.ts';
import { moveFunction, requireFunction } from '../functions.ts';
import { moveType, requireType } from '../user-types.ts';
import { setOwner } from '../owners.ts';
import { moveToSchema, renameColumn, renameConstraint, renameRelation } from '../rename.ts';
import type { OwnedEntry } from '../role-dependents.ts';
import { renameRole } from '../roles.ts';
import { renameSchema, requireSchema } from '../schemas.ts';
import { alterSequence } from '../sequences.ts';
import { bindColumn, bindColumnType, bindDefault, identityOf } from './columns.ts';
import { command, relationKind, typeNoun } from './command.ts';
import { bindConstraint } from './constraints.ts';
import { bindFunctionReference, functionNoun } from './functions.ts';
import { objectName } from './objects.ts';
import {
  bindRole,
  bindSequenceOptions,
  optionsOf,
  optionText,
  requireTablespace,
} from './options.ts';
import { bindStorageParameters, withoutParameters } from './storage-parameters.ts';
import { bindViewOptions } from './views.ts';

function targetOf(
  type: ObjectType | undefined,
  { relation = {}, missing_ok = false }: { relation?: RangeVar; missing_ok?: boolean },
): AlterTarget {
  if (type === 'OBJECT_TYPE' || type === 'OBJECT_ATTRIBUTE')
    throw unsupported('changing the attributes of a type');
  return { kind: relationKind(type, 'ALTER'), name: qualifiedName(relation), ifExists: missing_ok };
}

function tagOf({ kind }: AlterTarget): string {
  return `ALTER ${kind.toUpperCase()}`;
}

export function bindAlterTable(node: AlterTableStmt, session: Session): Command {
  const target = targetOf(node.objtype, node);
  const actions = bodies(node.cmds, 'AlterTableCmd').map(
    (action) =>
      bindColumnAction(action, target, session) ?? bindTableAction(action, target, session),
  );
  return command(tagOf(target), () => alterTable(session, target, actions));
}

function bindColumnAction(
  { subtype, name: column = '', def, behavior, missing_ok = false }: AlterTableCmd,
  target: AlterTarget,
  session: Session,
): AlterAction | undefined {
  const operand: Node[] = def ? [def] : [];
  switch (subtype) {
    case 'AT_AddColumn': {
      const bound = bindColumn(session, bodies(operand, 'ColumnDef')[0], target.name.name);
      return { kind: 'add column', ...bound, ifNotExists: missing_ok };
    }
    case 'AT_DropColumn':
      return {
        kind: 'drop column',
        column,
        ifExists: missing_ok,
        cascade: behavior === 'DROP_CASCADE',
      };
    case 'AT_ColumnDefault':
      if (!def) return { kind: 'drop default', column };
      return { kind: 'set default', column, value: bindDefault(session, def) };
    case 'AT_SetNotNull':
      return { kind: 'set not null', column };
    case 'AT_DropNotNull':
      return { kind: 'drop not null', column };
    case 'AT_AlterColumnType': {
      const [node] = bodies(operand, 'ColumnDef');
      const { raw_default: using } = node;
      const type = bindColumnType(session, node);
      if (!using) return { kind: 'set type', column, ...type };
      // A bare literal takes the new type; anything else is cast by the caller, with its own error.
      const literal = 'A_Const' in using && (using.A_Const.sval || using.A_Const.isnull);
      return {
        kind: 'set type',
        column,
        ...type,
        using: (table) =>
          bindTableExpression(
            session,
            using,
            table,
            'transform expressions',
            literal ? type : undefined,
          ),
      };
    }
    case 'AT_AddIdentity': {
      const [{ generated_when, options }] = bodies(operand, 'Constraint');
      const sequence = bindSequenceOptions(session, options, 'identity');
      return { kind: 'add identity', column, identity: identityOf(generated_when), sequence };
    }
    case 'AT_SetIdentity': {
      const generated = optionsOf(items(def)).get('generated');
      const identity = generated && identityOf(String.fromCharCode(Number(optionText(generated))));
      const sequence = bindSequenceOptions(session, items(def), 'identity');
      return { kind: 'set identity', column, identity, sequence };
    }
    case 'AT_DropExpression':
      return { kind: 'drop expression', column, ifExists: missing_ok };
    case 'AT_SetStatistics':
    case 'AT_SetStorage':
    case 'AT_SetCompression':
    case 'AT_SetOptions':
    case 'AT_ResetOptions':
      return { kind: 'tune column', column };
    case 'AT_DropIdentity':
      return { kind: 'drop identity', column, ifExists: missing_ok };
    default:
      return undefined;
  }
}

function bindTableAction(
  {
    subtype = 'AT_AddColumn',
    name = '',
    def,
    behavior,
    missing_ok = false,
    newowner,
  }: AlterTableCmd,
  target: AlterTarget,
  session: Session,
): AlterAction {
  const operand: Node[] = def ? [def] : [];
  switch (subtype) {
    case 'AT_AddConstraint': {
      const constraint = bindConstraint(session, bodies(operand, 'Constraint')[0]);
      return { kind: 'add constraint', constraint };
    }
    case 'AT_DropConstraint':
      return {
        kind: 'drop constraint',
        name,
        ifExists: missing_ok,
        cascade: behavior === 'DROP_CASCADE',
      };
    case 'AT_ValidateConstraint':
      return { kind: 'validate constraint', name };
    case 'AT_AlterConstraint': {
      const [node] = bodies(operand, 'ATAlterConstraint');
      const handled = [
        'conname',
        'is_enforced',
        'alterDeferrability',
        'deferrable',
        'initdeferred',
      ];
      rejectUnknown(node, handled, 'ALTER CONSTRAINT');
      const { conname = '', deferrable = false, initdeferred: initiallyDeferred = false } = node;
      return { kind: 'alter constraint', name: conname, deferrable, initiallyDeferred };
    }
    case 'AT_ChangeOwner':
      return { kind: 'set owner', owner: bindRole(session, newowner ?? {}) };
    case 'AT_SetRelOptions':
      return {
        kind: 'set parameters',
        viewOptions: () => bindViewOptions(items(def)),
        change: (present, of) => bindStorageParameters(items(def), of, present),
      };
    case 'AT_ResetRelOptions':
      return {
        kind: 'set parameters',
        viewOptions: () => bindViewOptions(items(def), true),
        change: (present) => withoutParameters(items(def), present),
      };
    case 'AT_EnableTrigAll':
      return { kind: 'enable triggers' };
    case 'AT_DisableTrigAll':
      return { kind: 'disable triggers' };
    case 'AT_ReplicaIdentity': {
      const [{ identity_type: code = 'd' }] = bodies(operand, 'ReplicaIdentityStmt');
      if (code === 'i') throw unsupported('REPLICA IDENTITY USING INDEX');
      return { kind: 'replica identity', code };
    }
    case 'AT_SetTableSpace':
      requireTablespace(name);
      return { kind: 'nothing' };
    case 'AT_SetLogged':
    case 'AT_SetUnLogged':
    case 'AT_EnableTrigUser':
    case 'AT_DisableTrigUser':
    case 'AT_DisableRowSecurity':
    case 'AT_NoForceRowSecurity':
    case 'AT_DropCluster':
    case 'AT_DropOids':
      return { kind: 'nothing' };
    default:
      throw unsupported(`${tagOf(target)} ... ${featureName(subtype.slice('AT_'.length))}`);
  }
}

export function bindRename(node: RenameStmt, session: Session): Command {
  const { renameType, subname = '', newname = '' } = node;
  switch (renameType) {
    case 'OBJECT_DATABASE':
      return command('ALTER DATABASE', () => renameDatabase(session, subname, newname));
    case 'OBJECT_ROLE':
      return command('ALTER ROLE', () => renameRole(session, subname, newname));
    case 'OBJECT_SCHEMA':
      return command('ALTER SCHEMA', () => renameSchema(session, subname, newname));
    case 'OBJECT_DOMCONSTRAINT':
      return command('ALTER DOMAIN', () =>
        alterDomain(session, objectName(node.object), (domain) =>
          withChangedCheck(domain, subname, { name: newname }),
        ),
      );
    case 'OBJECT_TYPE':
    case 'OBJECT_DOMAIN':
      return command(`ALTER ${typeNoun(renameType)}`, () =>
        moveType(session, objectName(node.object), { name: newname }),
      );
    case 'OBJECT_FUNCTION':
    case 'OBJECT_ROUTINE':
      return command(`ALTER ${functionNoun(renameType)}`, () =>
        moveFunction(session, bindFunctionReference(session, node.object), { name: newname }),
      );
    case 'OBJECT_COLUMN': {
      const target = targetOf(node.relationType, node);
      return command(tagOf(target), () => renameColumn(session, target, subname, newname));
    }
    case 'OBJECT_TABCONSTRAINT': {
      const target = targetOf('OBJECT_TABLE', node);
      return command('ALTER TABLE', () => renameConstraint(session, target, subname, newname));
    }
    default: {
      const target = targetOf(renameType, node);
      return command(tagOf(target), () => renameRelation(session, target, newname));
    }
  }
}

export function bindSetSchema(node: AlterObjectSchemaStmt, session: Session): Command {
  if (functionNoun(node.objectType)) {
    return command(`ALTER ${functionNoun(node.objectType)}`, () =>
      moveFunction(session, bindFunctionReference(session, node.object), {
        schema: node.newschema,
      }),
    );
  }
  if (typeNoun(node.objectType)) {
    return command(`ALTER ${typeNoun(node.objectType)}`, () =>
      moveType(session, objectName(node.object), { schema: node.newschema }),
    );
  }
  const target = targetOf(node.objectType, node);
  return command(tagOf(target), () => moveToSchema(session, target, node.newschema ?? ''));
}

export function bindSetOwner(node: AlterOwnerStmt, session: Session): Command {
  const { objectType, object, newowner = {} } = node;
  const [name] = names(object && [object]);
  const handOver = (tag: string, lock: () => Task<OwnedEntry>): Command =>
    command(tag, function* (): Task<void> {
      const owner = bindRole(session, newowner);
      yield* setOwner(session, yield* lock(), owner);
    });
  if (objectType === 'OBJECT_SCHEMA') {
    return handOver('ALTER SCHEMA', () => requireSchema(session, name, LockMode.exclusive));
  }
  if (typeNoun(objectType)) {
    return handOver(`ALTER ${typeNoun(objectType)}`, () =>
      requireType(session, objectName(object)),
    );
  }
  if (functionNoun(objectType)) {
    return handOver(`ALTER ${functionNoun(objectType)}`, () =>
      requireFunction(session, bindFunctionReference(session, object)),
    );
  }
  if (objectType === 'OBJECT_DATABASE') {
    return handOver('ALTER DATABASE', () => requireDatabase(session, name, LockMode.exclusive));
  }
  throw unsupported(`ALTER ${relationKind(objectType, 'ALTER')} ... OWNER TO`);
}

export function bindAlterSequence(node: AlterSeqStmt, session: Session): Command {
  const target = targetOf('OBJECT_SEQUENCE', { ...node, relation: node.sequence });
  const options = bindSequenceOptions(session, node.options, 'sequence');
  return command('ALTER SEQUENCE', () => alterSequence(session, target, options));
}
