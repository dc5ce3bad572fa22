/** Migrations and dumps create, describe and drop the extensions whose functions are always here. */
import type { CreateExtensionStmt, Node } from '@pgsql/types';
import { bodies, names } from '../../binder/syntax.ts';
import { unsupported } from '../../errors.ts';
import { builtInExtensions, extensionSchema } from '../../functions/extension-members.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { notice } from '../lookup.ts';
import { nothingToDo } from './absent-objects.ts';
import { command } from './command.ts';

/** Every PostgreSQL database has it, so schema files name it whether or not they use it. */
const procedureLanguage = 'plpgsql';

export function bindCreateExtension(
  { extname = '', options }: CreateExtensionStmt,
  session: Session,
): Command {
  const create = onlyNotice('CREATE EXTENSION', [extname], session, 'is built in');
  if (extname === procedureLanguage) return create;
  for (const { defname, arg, location } of bodies(options, 'DefElem')) {
    if (
      defname === 'cascade' ||
      (defname === 'schema' && arg && names([arg])[0] === extensionSchema)
    )
      continue;
    throw unsupported('an extension in another schema or version', location);
  }
  return create;
}

export function bindDropExtensions(
  objects: readonly Node[],
  ifExists: boolean,
  session: Session,
): Command {
  return onlyNotice('DROP EXTENSION', names(objects), session, 'is built in, and stays', ifExists);
}

export function bindExtensionComment(object: Node, session: Session): Command {
  return onlyNotice('COMMENT', names([object]), session, 'is built in, and keeps no comment');
}

function onlyNotice(
  tag: string,
  extensions: string[],
  session: Session,
  fact: string,
  ifExists = false,
): Command {
  const unknown = extensions.find(
    (name) => !builtInExtensions.has(name) && name !== procedureLanguage,
  );
  if (unknown !== undefined && !ifExists) throw unsupported(`extension "${unknown}"`);
  return command(tag, () => {
    for (const name of extensions) {
      notice(
        session,
        `extension "${name}" ${builtInExtensions.has(name) ? fact : 'does not exist, skipping'}`,
      );
    }
    return nothingToDo();
  });
}
