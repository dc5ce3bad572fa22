import type { Node } from '@pgsql/types';
import { arrayOidOffset } from '../catalog/own-types.ts';
import { TypeNames } from '../catalog/type-names.ts';
import { SqlError, unsupported } from '../errors.ts';
import { withoutExtensionSchema } from '../functions/extension-members.ts';
import type { Session } from '../session/session.ts';
import { arrayOf, findType, isPostgresTypeName } from '../types/registry.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { relationNamedBy } from './row-types.ts';
import { builtinName, located, names, rejectUnknown } from './syntax.ts';
import type { FrozenTypeName, ViewRecorder } from './views.ts';

export interface NamedType {
  readonly type: SqlType;
  readonly modifier: number;
  readonly domainId?: number;
}

/** For a place where nothing would hold values to a domain's rule. */
export function bindTypeName(
  typeName: FrozenTypeName,
  session: Session,
  recorder?: ViewRecorder,
): NamedType {
  const bound = bindTypeOrDomain(typeName, session, recorder);
  if (bound.domainId === undefined) return bound;
  throw unsupported('a domain here', typeName.location);
}

export function bindTypeOrDomain(
  typeName: FrozenTypeName,
  session: Session,
  recorder?: ViewRecorder,
): NamedType {
  const { frozen } = typeName;
  if (frozen) return 'oid' in frozen ? { type: frozen, modifier: noModifier } : frozen;
  rejectUnknown(typeName, ['names', 'typmods', 'typemod', 'arrayBounds'], 'a type name');
  return located(typeName.location, () => {
    const name = withoutExtensionSchema(builtinName(typeName.names));
    const userTypes = new TypeNames(session);
    const own = findType(name) ? undefined : userTypes.findByPath(names(typeName.names));
    const base = own ? userTypes.byOid(own.id) : findType(name);
    if (!base) {
      if (isPostgresTypeName(name)) throw unsupported(`type ${name}`);
      if (relationNamedBy(typeName, session)) throw unsupported(`the row type of "${name}" here`);
      throw new SqlError(
        '42704',
        `type "${name}${typeName.arrayBounds ? '[]' : ''}" does not exist`,
      );
    }
    if (typeName.typmods && (own || !base.modifier)) {
      throw new SqlError('42601', `type modifier is not allowed for type "${name}"`);
    }
    if (own?.kind === 'domain') {
      if (typeName.arrayBounds && base.element)
        throw unsupported('an array of a domain over an array');
      const domain = typeName.arrayBounds
        ? { type: arrayOf(base), modifier: own.modifier, domainId: own.id + arrayOidOffset }
        : { type: base, modifier: own.modifier, domainId: own.id };
      recorder?.userType(typeName, domain);
      return domain;
    }
    const type = typeName.arrayBounds ? requireArrayOf(base) : base;
    if (own) recorder?.userType(typeName, type);
    if (!typeName.typmods || !base.modifier) return { type, modifier: noModifier };
    return { type, modifier: base.modifier.parse(typeName.typmods.map(modifierPart)) };
  });
}

export function requireArrayOf(element: SqlType): SqlType {
  return element.element ? element : arrayOf(element);
}

function modifierPart(node: Node): number {
  if ('A_Const' in node && node.A_Const.ival) return node.A_Const.ival.ival ?? 0;
  throw new SqlError('42601', 'type modifiers must be simple constants or identifiers');
}
