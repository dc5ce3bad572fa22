/** The name and value lists that many statements take. */
import type { DefElem, Node, RoleSpec } from '@pgsql/types';
import { requireRole, roleWithId } from '../../access/checks.ts';
import { bodies, items, names } from '../../binder/syntax.ts';
import { bindTypeName } from '../../binder/type-name.ts';
import type { QualifiedName } from '../../catalog/catalog.ts';
import type { RoleDescriptor } from '../../catalog/descriptors.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Session } from '../../session/session.ts';
import { int8Type } from '../../types/builtin.ts';
import type { SequenceOptions } from '../definitions.ts';

/** The options by name. None may be given twice. */
export function optionsOf(list: readonly Node[] | undefined): Map<string, DefElem> {
  const options = new Map<string, DefElem>();
  for (const option of bodies(list, 'DefElem')) {
    if (options.has(option.defname ?? '')) throw redundant(option);
    options.set(option.defname ?? '', option);
  }
  return options;
}

function redundant({ location }: DefElem): SqlError {
  return new SqlError('42601', 'conflicting or redundant options', { location });
}

/** Undefined if the option was written without a value. */
export function optionText({ arg }: DefElem): string | undefined {
  if (!arg) return undefined;
  if ('Integer' in arg) return String(arg.Integer.ival ?? 0);
  if ('Float' in arg) return arg.Float.fval;
  if ('Boolean' in arg) return String(arg.Boolean.boolval ?? false);
  return names('TypeName' in arg ? arg.TypeName.names : [arg]).join('.');
}

export function optionFlag(option: DefElem): boolean {
  const text = optionText(option)?.toLowerCase() ?? 'true';
  if (['true', 'on', '1'].includes(text)) return true;
  if (['false', 'off', '0'].includes(text)) return false;
  throw new SqlError('42601', `${option.defname} requires a Boolean value`);
}

export function dottedName(parts: readonly string[]): QualifiedName {
  if (parts.length > 2) {
    const message = `cross-database references are not implemented: "${parts.join('.')}"`;
    throw new SqlError('0A000', message);
  }
  return { schema: parts.at(-2), name: parts[parts.length - 1] };
}

/** An empty `spec` stands for the current role. */
export function roleName({ catalog, settings }: Session, { roletype, rolename }: RoleSpec): string {
  if (roletype === 'ROLESPEC_PUBLIC') return 'public';
  const id = roletype === 'ROLESPEC_SESSION_USER' ? settings.sessionRoleId : settings.roleId;
  return rolename ?? roleWithId(catalog, id).name;
}

export function bindRole(session: Session, spec: RoleSpec): RoleDescriptor {
  return requireRole(session.catalog, roleName(session, spec));
}

export function requireTablespace(name: string | undefined): void {
  if (name === undefined || name === 'pg_default') return;
  throw new SqlError('42704', `tablespace "${name}" does not exist`);
}

export function bindSequenceOptions(
  session: Session,
  list: readonly Node[] | undefined,
  use: 'sequence' | 'identity',
): SequenceOptions {
  const result: SequenceOptions = {};
  for (const [name, option] of optionsOf(list)) {
    const { arg, location } = option;
    const integer = (): bigint => BigInt(int8Type.input(optionText(option) ?? '', session.format));
    if (name === 'increment' || name === 'start' || name === 'cache') result[name] = integer();
    else if (name === 'minvalue') result.minimum = arg ? integer() : null;
    else if (name === 'maxvalue') result.maximum = arg ? integer() : null;
    else if (name === 'restart') result.restart = arg ? integer() : null;
    else if (name === 'cycle') result.cycle = optionFlag(option);
    else if (name === 'as' && arg && 'TypeName' in arg) {
      if (use === 'identity') throw redundant(option);
      result.type = bindTypeName(arg.TypeName, session).type;
    } else if (name === 'owned_by' && use === 'sequence')
      result.owner = bindOwner(names(items(arg)));
    else if (name === 'sequence_name') {
      if (use === 'sequence') {
        throw new SqlError('42601', 'invalid sequence option SEQUENCE NAME', { location });
      }
      result.name = dottedName(names(items(arg)));
    } else if (name !== 'generated') {
      throw unsupported(`${name.replace('_', ' ').toUpperCase()} for this sequence`, location);
    }
  }
  return result;
}

function bindOwner(parts: readonly string[]): SequenceOptions['owner'] {
  if (parts.length > 1) {
    return { table: dottedName(parts.slice(0, -1)), column: parts[parts.length - 1] };
  }
  if (parts[0] === 'none') return null;
  throw new SqlError('42601', 'invalid OWNED BY option', {
    hint: 'Specify OWNED BY table.column or OWNED BY NONE.',
  });
}
