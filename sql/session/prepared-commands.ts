/** PREPARE, EXECUTE, DEALLOCATE and DISCARD. */
import type { DeallocateStmt, DiscardStmt, ExecuteStmt, PrepareStmt } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import { bodies } from '../binder/syntax.ts';
import { bindTableExpression } from '../binder/table-expression.ts';
import { bindTypeName } from '../binder/type-name.ts';
import { forgetDrawnValues } from '../catalog/functions.ts';
import { discardTemporary } from '../ddl/temporary.ts';
import { SqlError } from '../errors.ts';
import { compileTableExpression, valueOf } from '../executor/compile-expression.ts';
import { Execution } from '../executor/execution.ts';
import { noModifier, type Value } from '../types/type.ts';
import { command, type Command, type CommandResult } from './command.ts';
import { Portal } from './portal.ts';
import { addStatement, findStatement } from './protocol.ts';
import type { Session } from './session.ts';
import { Statement } from './statement.ts';

export function bindPrepare({ name = '', argtypes, query }: PrepareStmt): Command {
  return command('PREPARE', function* (session) {
    const types = bodies(argtypes, 'TypeName').map((type) => bindTypeName(type, session).type);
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
      portal.start(session, yield* statement.prepare(session));
      const { tag, rows } = yield* portal.gather(session, Infinity);
      return { tag: tag as string, rows };
    },
  };
}

export function bindDeallocate({ name }: DeallocateStmt): Command {
  return command(name === undefined ? 'DEALLOCATE ALL' : 'DEALLOCATE', (session) => {
    if (name === undefined) return session.statements.clear();
    findStatement(session, name);
    session.statements.delete(name);
  });
}

/** Plans follow the catalog by themselves, so they need no work. */
export function bindDiscard({ target = 'DISCARD_ALL' }: DiscardStmt): Command {
  const all = target === 'DISCARD_ALL';
  const discard = command(target.replace('_', ' '), function* (session) {
    if (all || target === 'DISCARD_TEMP') yield* discardTemporary(session);
    if (all || target === 'DISCARD_SEQUENCES') forgetDrawnValues(session);
    if (!all) return;
    session.block.notifications.unlisten();
    session.statements.clear();
    session.portals.closeIf((portal) => portal.lifetime === 'session');
    session.identity.set('session_authorization', undefined, false);
    session.identity.set('role', undefined, false);
    session.settings.resetAll();
    session.txn.unlockAll('advisory');
  });
  return { ...discard, standsAlone: all };
}
