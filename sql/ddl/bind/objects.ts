/** Views, enums and comments. */
import type { AlterEnumStmt, CommentStmt, CreateEnumStmt, Node, ViewStmt } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { featureName, items, names, rejectUnknown } from '../../binder/syntax.ts';
import { freezeQuery, type ViewBody } from '../../binder/views.ts';
import type { QualifiedName } from '../../catalog/catalog.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import { compileQuery } from '../../session/compiled-query.ts';
import type { Session } from '../../session/session.ts';
import { type CommentTarget, setComment } from '../comments.ts';
import type { ViewOptions } from '../definitions.ts';
import { addLabel, createEnum, renameLabel } from '../enums.ts';
import { createView, type ViewDefinition } from '../views.ts';
import { command, newRelationName, relationKind } from './command.ts';
import { dottedName, optionFlag, optionsOf } from './options.ts';

export function bindCreateView(node: ViewStmt, session: Session): Command {
  if (node.withCheckOption !== 'NO_CHECK_OPTION') throw unsupported('WITH CHECK OPTION');
  rejectUnknown(
    node,
    ['view', 'aliases', 'query', 'replace', 'options', 'withCheckOption'],
    'CREATE VIEW',
  );
  const query = node.query as Node;
  const definition: ViewDefinition = {
    name: newRelationName(node.view),
    columnNames: names(node.aliases),
    replace: node.replace ?? false,
    options: {
      securityInvoker: undefined,
      securityBarrier: undefined,
      ...bindViewOptions(node.options),
    },
    *bind(): Task<ViewBody> {
      if ((yield* compileQuery(session, query)).sideEffects.length > 0) {
        throw new SqlError('0A000', 'views must not contain data-modifying statements in WITH');
      }
      return freezeQuery(session, query);
    },
  };
  return command('CREATE VIEW', () => createView(session, definition));
}

export function bindViewOptions(list: readonly Node[] | undefined, reset = false): ViewOptions {
  const entries = [...optionsOf(list)].map(([name, option]) => {
    const value = reset ? undefined : optionFlag(option);
    if (name === 'security_invoker') return ['securityInvoker', value];
    if (name === 'security_barrier') return ['securityBarrier', value];
    throw unsupported(`${featureName(name)} for a view`);
  });
  return Object.fromEntries(entries);
}

export function bindCreateEnum({ typeName, vals }: CreateEnumStmt, session: Session): Command {
  return command('CREATE TYPE', () =>
    createEnum(session, dottedName(names(typeName)), names(vals)),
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

export function bindComment({ objtype, object, comment }: CommentStmt, session: Session): Command {
  let target: CommentTarget;
  if (objtype === 'OBJECT_COLUMN' || objtype === 'OBJECT_TABCONSTRAINT') {
    const path = pathOf(object);
    if (path.length < 2) throw new SqlError('42601', 'column name must be qualified');
    const kind = objtype === 'OBJECT_COLUMN' ? 'column' : 'constraint';
    target = { kind, name: dottedName(path.slice(0, -1)), part: path[path.length - 1] };
  } else {
    const others = {
      OBJECT_TYPE: 'type',
      OBJECT_SCHEMA: 'schema',
      OBJECT_DATABASE: 'database',
      OBJECT_ROLE: 'role',
    } as const;
    const kind = others[objtype as keyof typeof others] ?? relationKind(objtype, 'COMMENT ON');
    target = { kind, name: objectName(object) };
  }
  // An empty comment removes the old one, as NULL does.
  return command('COMMENT', () => setComment(session, target, comment || undefined));
}
