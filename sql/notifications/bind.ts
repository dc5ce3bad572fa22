import type { Node } from '@pgsql/types';
import { command, type Command } from '../session/command.ts';
import { entryBytes } from '../session/holdings.ts';

/** LISTEN, UNLISTEN or NOTIFY; undefined for any other statement. */
export function bindNotification(node: Node): Command | undefined {
  if ('ListenStmt' in node) {
    const { conditionname = '' } = node.ListenStmt;
    return command('LISTEN', ({ block, holdings }) => {
      holdings.add(entryBytes);
      block.notifications.listen(conditionname);
    });
  }
  if ('UnlistenStmt' in node) {
    const { conditionname } = node.UnlistenStmt;
    return command('UNLISTEN', ({ block }) => block.notifications.unlisten(conditionname));
  }
  if (!('NotifyStmt' in node)) return undefined;
  const { conditionname = '', payload = '' } = node.NotifyStmt;
  return command('NOTIFY', ({ block }) => block.notifications.notify(conditionname, payload));
}
