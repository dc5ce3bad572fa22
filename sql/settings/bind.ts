import type { Node, VariableSetStmt, VariableShowStmt } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import type { SettingChange } from '../ddl/stored-settings.ts';
import { SqlError, unsupported } from '../errors.ts';
import { quoteIdentifier } from '../identifiers.ts';
import type { ResultColumn } from '../session/client.ts';
import type { Command, CommandResult } from '../session/command.ts';
import type { Session } from '../session/session.ts';
import { textType } from '../types/builtin.ts';
import { noModifier, type Row } from '../types/type.ts';
import { findDefinition } from './settings.ts';

/** SET and RESET, but for SET TRANSACTION and SET SESSION CHARACTERISTICS. */
export function bindSet(statement: VariableSetStmt): Command {
  const name = statement.name ?? '';
  const local = statement.is_local ?? false;
  switch (statement.kind) {
    case 'VAR_SET_VALUE':
      return assignment('SET', name, local, () => joinArguments(name, statement.args ?? []));
    case 'VAR_SET_CURRENT':
      return assignment('SET', name, local, (session) => session.getSetting(name));
    case 'VAR_SET_DEFAULT':
      return assignment('SET', name, local, () => undefined);
    case 'VAR_RESET':
      return assignment('RESET', name, false, () => undefined);
    case 'VAR_RESET_ALL':
      return command('RESET', undefined, (session) => void session.settings.resetAll());
    default:
      throw unsupported(`SET ${name}`);
  }
}

/** The SET or RESET within ALTER ROLE or ALTER DATABASE. */
export function settingChangeOf(
  { kind, name, args = [] }: VariableSetStmt,
  session: Session,
): SettingChange {
  if (name === undefined) return {};
  if (kind === 'VAR_SET_MULTI') throw unsupported(`SET ${name} for a role or database`);
  if (kind === 'VAR_SET_CURRENT') return { name, value: session.getSetting(name) };
  return kind === 'VAR_SET_VALUE' ? { name, value: joinArguments(name, args) } : { name };
}

export function bindShow(statement: VariableShowStmt): Command {
  const name = statement.name ?? '';
  if (name.toLowerCase() !== 'all') {
    const heading = findDefinition(name)?.name ?? name;
    return command('SHOW', [heading], (session) => [[session.getSetting(name)]]);
  }
  return command('SHOW', ['name', 'setting', 'description'], (session) =>
    session.settings
      .all()
      .map(({ definition }) => [
        definition.name,
        session.getSetting(definition.name),
        definition.description,
      ]),
  );
}

function command(
  tag: string,
  headings: string[] | undefined,
  act: (session: Session) => Row[] | undefined,
): Command {
  return {
    name: tag,
    columns: headings?.map(textColumn),
    *run(session): Task<CommandResult> {
      return { tag, rows: act(session) };
    },
  };
}

function textColumn(name: string): ResultColumn {
  return { name, type: textType, modifier: noModifier, tableId: 0, columnNumber: 0 };
}

function assignment(
  tag: string,
  name: string,
  local: boolean,
  value: (session: Session) => string | undefined,
): Command {
  return command(tag, undefined, (session): undefined => {
    if (local && !session.inBlock) {
      const message = 'SET LOCAL can only be used in transaction blocks';
      session.notice({ severity: 'WARNING', code: '25P01', message });
    }
    session.setSetting(name, value(session), local);
  });
}

/** The text that `set_config` would be given for the same effect. */
function joinArguments(name: string, nodes: Node[]): string {
  const list = findDefinition(name)?.list;
  if (!list && nodes.length > 1) throw new SqlError('22023', `SET ${name} takes only one argument`);
  return nodes.map((node) => argumentText(node, list === 'names')).join(', ');
}

function argumentText(node: Node, quote: boolean): string {
  // The grammar allows a cast only in SET TIME ZONE INTERVAL.
  if ('TypeCast' in node && node.TypeCast.arg) {
    return `INTERVAL '${argumentText(node.TypeCast.arg, false)}'`;
  }
  if (!('A_Const' in node)) {
    const parameter = 'ParamRef' in node ? node.ParamRef : undefined;
    const message = `syntax error at or near "$${parameter?.number}"`;
    throw new SqlError('42601', message, { location: parameter?.location });
  }
  const { ival, fval, sval } = node.A_Const;
  if (!sval) return fval?.fval ?? String(ival?.ival ?? 0);
  return quote ? quoteIdentifier(sval.sval ?? '') : (sval.sval ?? '');
}
