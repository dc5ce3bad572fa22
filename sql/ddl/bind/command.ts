import type { ObjectType, RangeVar } from '@pgsql/types';
import { LockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import { requirePrivilege } from '../../access/checks.ts';
import { Privilege } from '../../access/privileges.ts';
import { qualifiedName } from '../../binder/syntax.ts';
import { temporarySchemaAlias } from '../../catalog/catalog-editor.ts';
import type { QualifiedName } from '../../catalog/catalog.ts';
import { usageLock } from '../../catalog/object-locks.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { lockObject } from '../../session/table-locks.ts';
import type { RelationKind } from '../definitions.ts';

/** A command that changes the catalog. Its tag is its name, unless `work` gives another. */
export function command(
  name: string,
  work: () => Task<unknown>,
  traits: Pick<Command, 'writes' | 'standsAlone'> = {},
): Command {
  return {
    name,
    writes: true,
    ...traits,
    *run(session) {
      const { catalog, transaction } = session;
      const mark = catalog.mark();
      const tag = yield* work();
      for (const id of catalog.mentionedSince(mark)) yield* keepInUse(session, id);
      if (transaction.overBudget) yield* transaction.relieve();
      return { tag: typeof tag === 'string' ? tag : name };
    },
  };
}

/** Keeps a concurrent DROP from missing the new dependent, or notices that it came first. */
function* keepInUse(session: Session, id: number): Task<void> {
  const { catalog } = session;
  yield* lockObject(session, usageLock(id), LockMode.accessShare);
  const type = catalog.findTypeById(id);
  if (type) requirePrivilege(session, Privilege.usage, type);
  if (catalog.entry(id)) return;
  throw new SqlError('42704', `object with OID ${id} was concurrently dropped`);
}

/** UNLOGGED allows a relation to be lost in a crash; here it never is. */
export function newRelationName(range: RangeVar = {}): QualifiedName {
  const name = qualifiedName(range);
  if (range.relpersistence !== 't') return name;
  const { schema = temporarySchemaAlias, location } = name;
  if (schema === temporarySchemaAlias) return { ...name, schema };
  throw new SqlError('42P16', 'cannot create temporary relation in non-temporary schema', {
    location,
  });
}

/** `verb` names the statement in the error for any other kind of object. */
export function relationKind(type: ObjectType | undefined, verb: string): RelationKind {
  const word = (type ?? '').replace('OBJECT_', '').replaceAll('_', ' ');
  const kind = word.toLowerCase();
  if (kind === 'matview') return 'materialized view';
  if (kind === 'table' || kind === 'index' || kind === 'sequence' || kind === 'view') return kind;
  throw unsupported(`${verb} ${word}`);
}

/** Undefined unless the statement is about a type. */
export function typeNoun(type: ObjectType | undefined): 'TYPE' | 'DOMAIN' | undefined {
  return type === 'OBJECT_TYPE' ? 'TYPE' : type === 'OBJECT_DOMAIN' ? 'DOMAIN' : undefined;
}
