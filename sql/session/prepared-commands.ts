/** The SQL for what the extended protocol does with messages: prepared statements and cursors. */
import type {
  ClosePortalStmt,
  DeallocateStmt,
  DeclareCursorStmt,
  DiscardStmt,
  ExecuteStmt,
  FetchStmt,
  PrepareStmt,
} from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import { bodies } from '../binder/syntax.ts';
import { bindTableExpression } from '../binder/table-expression.ts';
import { bindTypeName } from '../binder/type-name.ts';
import { forgetDrawnValues } from '../catalog/functions.ts';
import { SqlError, unsupported } from '../errors.ts';
import { compileTableExpression, valueOf } from '../executor/compile-expression.ts';
import { Execution } from '../executor/execution.ts';
import { noModifier, type Row, type Value } from '../types/type.ts';
import type { Command, CommandResult } from './command.ts';
import { Portal, type RowSink } from './portal.ts';
import { addStatement, findStatement } from './protocol.ts';
import type { Session } from './session.ts';
import { Statement } from './statement.ts';

export function command(name: string, act: (session: Session) => Task<void> | void): Command {
  return {
    name,
    *run(session): Task<CommandResult> {
      const work = act(session);
      if (work) yield* work;
      return { tag: name };
    },
  };
}

export function bindPrepare({ name = '', argtypes, query }: PrepareStmt): Command {
  const types = bodies(argtypes, 'TypeName').map((typeName) => bindTypeName(typeName).type);
  return command('PREPARE', function* (session) {
    const statement = new Statement(session.activity.query, { node: query }, types);
    yield* statement.prepare(session);
    addStatement(session, name, statement);
  });
}

export function bindExecute({ name = '', params = [] }: ExecuteStmt, session: Session): Command {
  const statement = findStatement(session, name);
  const types = statement.parameterTypes;
  if (params.length !== types.length) {
    throw new SqlError('42601', `wrong number of parameters for prepared statement "${name}"`, {
      detail: `Expected ${types.length} parameters but got ${params.length}.`,
    });
  }
  const parameters = params.map((node, index) => {
    const target = { type: types[index], modifier: noModifier, name: `$${index + 1}` };
    const expression = bindTableExpression(session, node, undefined, 'EXECUTE parameters', target);
    return compileTableExpression(expression);
  });
  return {
    name: 'EXECUTE',
    columns: statement.columns,
    *run(): Task<CommandResult> {
      const execution = new Execution(session, session.transaction, []);
      const values: Value[] = [];
      for (const parameter of parameters) values.push(yield* valueOf(parameter, [], execution));
      yield* execution.finish();
      const portal = new Portal(statement, values, []);
      portal.start(session, statement.tryPrepare(session) ?? (yield* statement.prepare(session)));
      const rows: Row[] = [];
      const tag = yield* portal.run(session, Infinity, sinkInto(rows, session));
      return { tag: tag as string, rows };
    },
  };
}

function sinkInto(all: Row[], { client }: Session): RowSink {
  return { rows: (rows) => void all.push(...rows), congested: false, drain: () => client.drain() };
}

export function bindDeallocate({ name }: DeallocateStmt): Command {
  return command(name === undefined ? 'DEALLOCATE ALL' : 'DEALLOCATE', (session) => {
    if (name === undefined) return session.statements.clear();
    findStatement(session, name);
    session.statements.delete(name);
  });
}

/** The parser's option bits. */
const cursorOptions = { BINARY: 0x1, SCROLL: 0x2, 'WITH HOLD': 0x20 };

export function bindDeclare({ portalname = '', options = 0, query }: DeclareCursorStmt): Command {
  for (const [option, bit] of Object.entries(cursorOptions)) {
    if (options & bit) throw unsupported(`a ${option} cursor`);
  }
  return command('DECLARE CURSOR', function* (session) {
    if (!session.inBlock) {
      throw new SqlError('25P01', 'DECLARE CURSOR can only be used in transaction blocks');
    }
    const statement = new Statement(session.activity.query, { node: query });
    const runnable = yield* statement.prepare(session);
    if ('run' in runnable || runnable.sideEffects.length > 0) {
      throw unsupported('a cursor over a statement that writes');
    }
    const portal = new Portal(statement, [], []);
    session.portals.add(portalname, portal);
    portal.start(session, runnable);
  });
}

/** What the parser gives for ALL. */
const fetchAll = 2 ** 31 - 1;

export function bindFetch(node: FetchStmt, session: Session): Command {
  const { portalname = '', direction, howMany = 0, ismove } = node;
  const name = ismove ? 'MOVE' : 'FETCH';
  if (direction !== 'FETCH_FORWARD' || howMany <= 0)
    throw unsupported(`${name} other than forward`);
  const portal = session.portals.find(portalname, 'cursor');
  return {
    name,
    columns: ismove ? undefined : portal.statement.columns,
    *run(): Task<CommandResult> {
      if (!portal.started) portal.start(session, yield* portal.statement.prepare(session));
      const rows: Row[] = [];
      yield* portal.run(
        session,
        howMany >= fetchAll ? Infinity : Number(howMany),
        sinkInto(rows, session),
      );
      return { tag: `${name} ${rows.length}`, rows: ismove ? undefined : rows };
    },
  };
}

export function bindClose({ portalname }: ClosePortalStmt): Command {
  return command(portalname === undefined ? 'CLOSE CURSOR ALL' : 'CLOSE CURSOR', ({ portals }) => {
    if (portalname === undefined) return portals.closeAll();
    portals.find(portalname, 'cursor');
    portals.close(portalname);
  });
}

/** Plans follow the catalog by themselves and there are no temporary tables, so neither needs work. */
export function bindDiscard({ target = 'DISCARD_ALL' }: DiscardStmt): Command {
  const all = target === 'DISCARD_ALL';
  const discard = command(target.replace('_', ' '), (session) => {
    if (all || target === 'DISCARD_SEQUENCES') forgetDrawnValues(session);
    if (!all) return;
    session.block.notifications.unlisten();
    session.statements.clear();
    session.settings.resetAll();
    session.txn.unlockAll('advisory');
  });
  return { ...discard, standsAlone: all };
}
