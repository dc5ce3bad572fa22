/** Enums, composite types and comments. */
import type {
  AlterEnumStmt,
  CommentStmt,
  CompositeTypeStmt,
  CreateEnumStmt,
  Node,
} from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { bodies, items, names, qualifiedName } from '../../binder/syntax.ts';
import type { QualifiedName } from '../../catalog/catalog.ts';
import { SqlError } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { type CommentTarget, setComment } from '../comments.ts';
import { createComposite } from '../composites.ts';
import { alterDomain, withChangedCheck } from '../domains.ts';
import { addLabel, createEnum, renameLabel } from '../enums.ts';
import { requireFunction } from '../functions.ts';
import { bindColumnType } from './columns.ts';
import { command, relationKind } from './command.ts';
import { bindFunctionReference, functionNoun } from './functions.ts';
import { dottedName } from './options.ts';

export function bindCreateEnum({ typeName, vals }: CreateEnumStmt, session: Session): Command {
  return command('CREATE TYPE', () =>
    createEnum(session, dottedName(names(typeName)), names(vals)),
  );
}

export function bindCreateComposite(
  { typevar = {}, coldeflist }: CompositeTypeStmt,
  session: Session,
): Command {
  return command('CREATE TYPE', () =>
    createComposite(
      session,
      qualifiedName(typevar),
      bodies(coldeflist, 'ColumnDef').map((column) => ({
        name: column.colname ?? '',
        ...bindColumnType(session, column),
      })),
    ),
  );
}

export function bindAlterEnum(node: AlterEnumStmt, session: Session): Command {
  const name = dottedName(names(node.typeName));
  const { oldVal, newVal: label = '', newValNeighbor: neighbour } = node;
  if (oldVal !== undefined) {
    return command('ALTER TYPE', () => renameLabel(session, name, oldVal, label));
  }
  const { newValIsAfter: after = false, skipIfNewValExists: ifNotExists = false } = node;
  return command('ALTER TYPE', () =>
    addLabel(session, name, { label, neighbour, after, ifNotExists }),
  );
}

/** The parser gives an object's name in one of three forms, depending on the statement. */
function pathOf(object: Node | undefined): string[] {
  if (object && 'TypeName' in object) return names(object.TypeName.names);
  return names(object && 'String' in object ? [object] : items(object));
}

export function objectName(object: Node | undefined): QualifiedName {
  return dottedName(pathOf(object));
}

export function bindComment(
  { objtype, object, comment: text }: CommentStmt,
  session: Session,
): Command {
  // An empty comment removes the old one, as NULL does.
  const comment = text || undefined;
  if (objtype === 'OBJECT_DOMCONSTRAINT') {
    const [name, check] = items(object);
    return command('COMMENT', () =>
      alterDomain(session, objectName(name), (domain) =>
        withChangedCheck(domain, names([check])[0], { comment }),
      ),
    );
  }
  if (functionNoun(objtype)) {
    return command('COMMENT', function* (): Task<void> {
      const own = yield* requireFunction(session, bindFunctionReference(session, object));
      session.catalog.put(session.transaction, { ...own, comment });
    });
  }
  let target: CommentTarget;
  if (objtype === 'OBJECT_COLUMN' || objtype === 'OBJECT_TABCONSTRAINT') {
    const path = pathOf(object);
    if (path.length < 2) throw new SqlError('42601', 'column name must be qualified');
    const kind = objtype === 'OBJECT_COLUMN' ? 'column' : 'constraint';
    target = { kind, name: dottedName(path.slice(0, -1)), part: path[path.length - 1] };
  } else {
    const others = {
      OBJECT_TYPE: 'type',
      OBJECT_DOMAIN: 'type',
      OBJECT_SCHEMA: 'schema',
      OBJECT_DATABASE: 'database',
      OBJECT_ROLE: 'role',
    } as const;
    const kind = others[objtype as keyof typeof others] ?? relationKind(objtype, 'COMMENT ON');
    target = { kind, name: objectName(object) };
  }
  return command('COMMENT', () => setComment(session, target, comment));
}
