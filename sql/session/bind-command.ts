import type { Node } from '@pgsql/types';
import { unsupportedNode } from '../binder/syntax.ts';
import { bindCopy } from '../copy/bind.ts';
import { bindDdl } from '../ddl/bind.ts';
import { bindNotification } from '../notifications/bind.ts';
import { bindSet, bindShow } from '../settings/bind.ts';
import type { Command } from './command.ts';
import { bindClose, bindDeclare, bindFetch } from './cursor-commands.ts';
import { bindDeallocate, bindDiscard, bindExecute, bindPrepare } from './prepared-commands.ts';
import type { Session } from './session.ts';
import {
  bindSetConstraints,
  bindSetTransaction,
  bindTransactionControl,
} from './transaction-commands.ts';

/** Any statement that is not a query. */
export function bindCommand(node: Node, session: Session): Command {
  if ('TransactionStmt' in node) return bindTransactionControl(node.TransactionStmt);
  if ('ConstraintsSetStmt' in node) return bindSetConstraints(node.ConstraintsSetStmt);
  if ('VariableSetStmt' in node) {
    const set = node.VariableSetStmt;
    return set.kind === 'VAR_SET_MULTI' ? bindSetTransaction(set) : bindSet(set);
  }
  if ('VariableShowStmt' in node) return bindShow(node.VariableShowStmt);
  if ('CopyStmt' in node) return bindCopy(node.CopyStmt);
  if ('PrepareStmt' in node) return bindPrepare(node.PrepareStmt);
  if ('ExecuteStmt' in node) return bindExecute(node.ExecuteStmt, session);
  if ('DeallocateStmt' in node) return bindDeallocate(node.DeallocateStmt);
  if ('DeclareCursorStmt' in node) return bindDeclare(node.DeclareCursorStmt);
  if ('FetchStmt' in node) return bindFetch(node.FetchStmt, session);
  if ('ClosePortalStmt' in node) return bindClose(node.ClosePortalStmt);
  if ('DiscardStmt' in node) return bindDiscard(node.DiscardStmt);
  const command = bindNotification(node) ?? bindDdl(node, session);
  if (!command) throw unsupportedNode(node);
  return command;
}
