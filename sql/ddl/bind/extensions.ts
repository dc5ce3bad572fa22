import type { CreateExtensionStmt } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { bodies, names } from '../../binder/syntax.ts';
import { unsupported } from '../../errors.ts';
import { builtInExtensions } from '../../functions/extensions.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { notice } from '../lookup.ts';
import { command } from './command.ts';

/** Migrations and dumps begin by creating the extensions whose functions are always here. */
export function bindCreateExtension(
  { extname = '', options }: CreateExtensionStmt,
  session: Session,
): Command {
  if (!builtInExtensions.includes(extname)) throw unsupported(`extension "${extname}"`);
  for (const { defname, arg, location } of bodies(options, 'DefElem')) {
    if (defname === 'cascade' || (defname === 'schema' && arg && names([arg])[0] === 'public'))
      continue;
    throw unsupported('an extension in another schema or version', location);
  }
  return command('CREATE EXTENSION', () => {
    notice(session, `extension "${extname}" is built in`);
    return nothingToDo();
  });
}

function* nothingToDo(): Task<void> {}
