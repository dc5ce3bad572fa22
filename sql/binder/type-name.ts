import type { Node, TypeName } from '@pgsql/types';
import { TypeNames } from '../catalog/type-names.ts';
import { SqlError, unsupported } from '../errors.ts';
import { withoutExtensionSchema } from '../functions/extension-members.ts';
import type { Session } from '../session/session.ts';
import { arrayOf, findType, isPostgresTypeName } from '../types/registry.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { relationNamedBy } from './row-types.ts';
import { builtinName, located, names, rejectUnknown } from './syntax.ts';
import type { Frozen, ViewRecorder } from './views.ts';

export function bindTypeName(
  typeName: Frozen<TypeName, SqlType>,
  session: Session,
  recorder?: ViewRecorder,
): { type: SqlType; modifier: number } {
  if (typeName.frozen) return { type: typeName.frozen, modifier: noModifier };
  rejectUnknown(typeName, ['names', 'typmods', 'typemod', 'arrayBounds'], 'a type name');
  return located(typeName.location, () => {
    const name = withoutExtensionSchema(builtinName(typeName.names));
    const base = findType(name) ?? new TypeNames(session).findByPath(names(typeName.names));
    if (!base) {
      if (isPostgresTypeName(name)) throw unsupported(`type ${name}`);
      if (relationNamedBy(typeName, session)) throw unsupported(`the row type of "${name}" here`);
      throw new SqlError(
        '42704',
        `type "${name}${typeName.arrayBounds ? '[]' : ''}" does not exist`,
      );
    }
    const type = typeName.arrayBounds ? requireArrayOf(base) : base;
    if (base.category === 'E') recorder?.userType(typeName, type);
    if (!typeName.typmods) return { type, modifier: noModifier };
    if (!base.modifier) {
      throw new SqlError('42601', `type modifier is not allowed for type "${name}"`);
    }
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
