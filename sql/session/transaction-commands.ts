/** BEGIN, COMMIT, savepoints, SET TRANSACTION and SET CONSTRAINTS. */
import type { ConstraintsSetStmt, Node, TransactionStmt, VariableSetStmt } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import { bodies } from '../binder/syntax.ts';
import type { IndexEntry } from '../catalog/entries.ts';
import { SqlError, unsupported } from '../errors.ts';
import { command, type Command, type CommandResult } from './command.ts';
import { importSnapshot } from './exported-snapshots.ts';
import type { Session } from './session.ts';

type Modes = readonly (readonly [setting: string, value: string])[];

function bindModes(options: readonly Node[] | undefined): Modes {
  return bodies(options, 'DefElem').map(({ defname = '', arg }) => {
    const [{ sval, ival }] = bodies(arg && [arg], 'A_Const');
    return [defname, sval?.sval ?? (ival?.ival ? 'on' : 'off')];
  });
}

function warn(session: Session, code: string, message: string): void {
  session.notice({ severity: 'WARNING', code, message });
}

function outsideBlock(name: string): string {
  return `${name} can only be used in transaction blocks`;
}

function requireBlock(session: Session, name: string): void {
  if (session.block.status === 'I') throw new SqlError('25P01', outsideBlock(name));
}

function control(
  name: string,
  recovers: boolean,
  act: (session: Session) => Task<void> | void,
): Command {
  return { ...command(name, act), recovers, reusable: true };
}

export function bindTransactionControl(node: TransactionStmt): Command {
  const name = node.savepoint_name ?? '';
  switch (node.kind) {
    case 'TRANS_STMT_BEGIN':
    case 'TRANS_STMT_START': {
      const modes = bindModes(node.options);
      const tag = node.kind === 'TRANS_STMT_BEGIN' ? 'BEGIN' : 'START TRANSACTION';
      return control(tag, false, (session) => begin(session, modes));
    }
    case 'TRANS_STMT_COMMIT':
      return ending('COMMIT', node.chain ?? false);
    case 'TRANS_STMT_ROLLBACK':
      return ending('ROLLBACK', node.chain ?? false);
    case 'TRANS_STMT_SAVEPOINT':
      return control('SAVEPOINT', false, (session) => {
        requireBlock(session, 'SAVEPOINT');
        session.block.savepoint(name);
      });
    case 'TRANS_STMT_RELEASE':
      return control('RELEASE', false, (session) => {
        requireBlock(session, 'RELEASE SAVEPOINT');
        session.block.release(name);
      });
    case 'TRANS_STMT_ROLLBACK_TO':
      return control('ROLLBACK', true, (session) => {
        requireBlock(session, 'ROLLBACK TO SAVEPOINT');
        return session.block.rollbackTo(name);
      });
    default:
      throw unsupported('two-phase commit');
  }
}

function begin(session: Session, modes: Modes): void {
  const { block } = session;
  if (block.status === 'T') warn(session, '25001', 'there is already a transaction in progress');
  block.open();
  block.status = 'T';
  for (const [setting, value] of modes) session.setSetting(setting, value, true);
}

function ending(name: 'COMMIT' | 'ROLLBACK', chain: boolean): Command {
  const [committed, rolledBack] = [{ tag: 'COMMIT' }, { tag: 'ROLLBACK' }];
  return {
    name,
    recovers: true,
    reusable: true,
    *run(session): Task<CommandResult> {
      const { block } = session;
      if (chain) requireBlock(session, `${name} AND CHAIN`);
      if (block.status === 'I') warn(session, '25P01', 'there is no transaction in progress');
      const { isolation, readOnly } = block;
      const commits = name === 'COMMIT' && block.status !== 'E';
      if (commits) yield* block.commit();
      else block.rollback();
      if (chain) {
        begin(session, [['transaction_isolation', isolation]]);
        block.readOnly = readOnly;
      }
      return commits ? committed : rolledBack;
    },
  };
}

/** SET TRANSACTION and SET SESSION CHARACTERISTICS. */
export function bindSetTransaction({ name, args, is_local = false }: VariableSetStmt): Command {
  if (name === 'TRANSACTION SNAPSHOT') {
    const [{ sval }] = bodies(args, 'A_Const');
    return control('SET', false, (session) => {
      if (!session.inBlock) warn(session, '25P01', outsideBlock('SET TRANSACTION'));
      importSnapshot(session, sval?.sval ?? '');
    });
  }
  const modes = bindModes(args);
  const prefix = name === 'TRANSACTION' ? '' : 'default_';
  return control('SET', false, (session) => {
    if (!prefix && !session.inBlock) warn(session, '25P01', outsideBlock('SET TRANSACTION'));
    for (const [setting, value] of modes) session.setSetting(prefix + setting, value, is_local);
  });
}

export function bindSetConstraints({ constraints, deferred = false }: ConstraintsSetStmt): Command {
  const names = constraints && bodies(constraints, 'RangeVar').map(({ relname = '' }) => relname);
  return control('SET CONSTRAINTS', false, (session) => {
    if (!session.inBlock) warn(session, '25P01', outsideBlock('SET CONSTRAINTS'));
    for (const name of names ?? []) requireDeferrable(session, name, deferred);
    return session.block.setDeferred(names, deferred);
  });
}

function requireDeferrable(
  { catalog, searchPath }: Session,
  name: string,
  deferred: boolean,
): void {
  const schemas = searchPath.schemas.flatMap((schema) => catalog.findSchema(schema) ?? []);
  const uniqueKeyIn = (schemaId: number): IndexEntry | undefined => {
    const entry = catalog.findChild(schemaId, name);
    return entry?.kind === 'index' && entry.constraint ? entry : undefined;
  };
  const schema = schemas.find(({ id }) => catalog.hasConstraint(id, name) || uniqueKeyIn(id));
  if (!schema) throw new SqlError('42704', `constraint "${name}" does not exist`);
  if (uniqueKeyIn(schema.id)?.deferral) return;
  const keys = catalog
    .children(schema.id)
    .flatMap(({ kind, id }) => (kind === 'table' ? catalog.table(id).foreignKeys : []));
  if (deferred && !keys.some((key) => key.name === name && key.deferrable)) {
    throw new SqlError('42809', `constraint "${name}" is not deferrable`);
  }
}
