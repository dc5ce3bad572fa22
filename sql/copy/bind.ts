import type { CopyStmt, Node, RangeVar } from '@pgsql/types';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { permissionDenied } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import { bindBackup } from '../backup/stream.ts';
import { names, qualifiedName, rejectUnknown } from '../binder/syntax.ts';
import { bindTableExpression } from '../binder/table-expression.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { kindOf } from '../catalog/entries.ts';
import { SqlError } from '../errors.ts';
import type { Command } from '../session/command.ts';
import type { Session } from '../session/session.ts';
import { lockRelation } from '../session/table-locks.ts';
import { findSystemView } from '../system-views/index.ts';
import { copyFrom } from './copy-from.ts';
import { copyTo } from './copy-to.ts';
import { bindOptions, type CopyOptions, noSuchColumn } from './options.ts';

export function bindCopy(statement: CopyStmt): Command {
  const isFrom = statement.is_from === true;
  if (statement.filename !== undefined) throw serverAccessRefused(statement);
  const backup = bindBackup(statement);
  if (backup) return backup;
  rejectUnknown(
    statement,
    ['relation', 'query', 'attlist', 'is_from', 'options', 'whereClause'],
    'COPY',
  );
  return {
    name: isFrom ? 'COPY FROM' : 'COPY',
    writes: isFrom,
    *run(session) {
      const count = yield* isFrom ? runFrom(session, statement) : runTo(session, statement);
      return { tag: `COPY ${count}` };
    },
  };
}

function serverAccessRefused({ is_program, is_from }: CopyStmt): SqlError {
  const what = `COPY ${is_from ? 'from' : 'to'} a ${is_program ? 'program' : 'file'} on the server`;
  return new SqlError('0A000', `${what} is not supported`, {
    hint: "Use COPY FROM STDIN or COPY TO STDOUT, as psql's \\copy command does.",
  });
}

function* runFrom(session: Session, statement: CopyStmt): Task<number> {
  const { relation = {}, whereClause, attlist } = statement;
  const table = yield* openTable(session, relation, true);
  const condition =
    whereClause && bindTableExpression(session, whereClause, table, 'COPY FROM WHERE conditions');
  const options = bindOptions(statement.options, true);
  const positions = copiedPositions(table, names(attlist));
  if (!session.rights.mayOnColumns(Privilege.insert, table, positions))
    throw permissionDenied(table);
  checkFreeze(session, table, options);
  return yield* copyFrom(session, { table, positions, condition }, options);
}

function* runTo(session: Session, statement: CopyStmt): Task<number> {
  const { relation = {}, query, attlist } = statement;
  const options = bindOptions(statement.options, false);
  if (query) {
    if (!('SelectStmt' in query || 'returningClause' in Object.values(query)[0])) {
      throw new SqlError('0A000', 'COPY query must have a RETURNING clause');
    }
    return yield* copyTo(session, query, options);
  }
  const table = yield* openTable(session, relation, false);
  const targetList = copiedPositions(table, names(attlist)).map((position): Node => {
    const fields = [{ String: { sval: table.columns[position].name } }];
    return { ResTarget: { val: { ColumnRef: { fields } } } };
  });
  const select: Node = {
    SelectStmt: {
      targetList,
      fromClause: [{ RangeVar: relation }],
      limitOption: 'LIMIT_OPTION_DEFAULT',
      op: 'SETOP_NONE',
    },
  };
  return yield* copyTo(session, select, options, table);
}

function* openTable(session: Session, range: RangeVar, isFrom: boolean): Task<TableDescriptor> {
  const name = qualifiedName(range);
  const mode = isFrom ? LockMode.rowExclusive : LockMode.accessShare;
  const relation = yield* lockRelation(session, name, mode, (found) => {
    const privilege = isFrom ? Privilege.insert : Privilege.select;
    if (!session.rights.mayOnAnyColumn(privilege, found)) throw permissionDenied(found);
  });
  if (relation?.kind === 'table' && !relation.materialized) return relation;
  const kind = relation ? kindOf(relation) : findSystemView(name) && 'view';
  if (!kind) {
    const written = name.schema === undefined ? name.name : `${name.schema}.${name.name}`;
    throw new SqlError('42P01', `relation "${written}" does not exist`);
  }
  throw new SqlError('42809', `cannot copy ${isFrom ? 'to' : 'from'} ${kind} "${name.name}"`, {
    hint: kind.endsWith('view') && !isFrom ? 'Try the COPY (SELECT ...) TO variant.' : undefined,
  });
}

function copiedPositions(table: TableDescriptor, listed: readonly string[]): number[] {
  if (listed.length === 0) {
    return table.columns.flatMap((column, position) =>
      column.dropped || column.generated ? [] : position,
    );
  }
  return listed.map((name, i) => {
    const position = table.columns.findIndex((column) => !column.dropped && column.name === name);
    if (position < 0) throw noSuchColumn(name, table.name);
    if (table.columns[position].generated) {
      throw new SqlError('42P10', `column "${name}" is a generated column`, {
        detail: 'Generated columns cannot be used in COPY.',
      });
    }
    if (listed.indexOf(name) < i) {
      throw new SqlError('42701', `column "${name}" specified more than once`);
    }
    return position;
  });
}

/** A table that qualifies for FREEZE is bulk loaded with or without the option. */
function checkFreeze(session: Session, table: TableDescriptor, { freeze }: CopyOptions): void {
  if (!freeze) return;
  const committed = session.server.catalogs.editor(session.catalog.database).findTable(table.id);
  if (committed?.keyspace !== table.keyspace) return;
  throw new SqlError(
    '55000',
    'cannot perform COPY FREEZE because the table was not created or truncated in the current subtransaction',
  );
}
