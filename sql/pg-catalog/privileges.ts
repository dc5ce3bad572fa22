/** The one role that can log in is a superuser, so it has every privilege on whatever exists. */
import { RelationNames } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { defineScalar, stable } from '../functions/define.ts';
import { register } from '../functions/registry.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { SqlArray } from '../types/array-value.ts';
import { boolType, charType, int2Type, nameType, oidType, textType } from '../types/builtin.ts';
import { invalidParameter } from '../types/errors.ts';
import { arrayOf } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import { roleNames } from './builtin-objects.ts';
import { aclItemType } from './types.ts';

type Lookup = (execution: Execution, name: string) => void;

const requireRelation: Lookup = ({ session }, name) => void new RelationNames(session).idOf(name);

const lookups: Readonly<Record<string, Lookup>> = {
  table: requireRelation,
  sequence: requireRelation,
  any_column: requireRelation,
  column: requireRelation,
  schema({ session }, name) {
    if (new RelationNames(session).schemaIdOf(quoteIdentifier(name)) !== undefined) return;
    throw new SqlError('3F000', `schema "${name}" does not exist`);
  },
  database({ session }, name) {
    if (session.server.catalogs.findDatabase(name)) return;
    throw new SqlError('3D000', `database "${name}" does not exist`);
  },
};

function requireRole(role: Value): void {
  if (typeof role !== 'string' || [...roleNames.values()].includes(role)) return;
  throw new SqlError('42704', `role "${role}" does not exist`);
}

/** Takes an optional role, an object by name or oid, any `details`, and the privilege's name. */
function definePrivilege(
  name: string,
  objectTypes: SqlType[],
  details: SqlType[],
  lookUp: Lookup,
): void {
  for (const role of [[], [nameType], [oidType]]) {
    for (const object of objectTypes) {
      register({
        kind: 'scalar',
        name,
        parameters: [...role, object, ...details, textType],
        returns: boolType,
        volatility: 'stable',
        strict: true,
        implement:
          () =>
          (execution, ...args) => {
            const which = args[role.length];
            if (role.length > 0) requireRole(args[0]);
            if (typeof which === 'string') lookUp(execution, which);
            return true;
          },
      });
    }
  }
}

for (const [kind, lookUp] of Object.entries(lookups)) {
  for (const details of kind === 'column' ? [[textType], [int2Type]] : [[]]) {
    definePrivilege(`has_${kind}_privilege`, [textType, oidType], details, lookUp);
  }
}
definePrivilege('pg_has_role', [nameType, oidType], [], (_, role) => requireRole(role));

/** By kind of object: what its owner and what everyone may do when nothing was granted. */
const defaultPrivileges: Readonly<Record<string, readonly [owner: string, everyone: string]>> = {
  c: ['', ''],
  d: ['CTc', 'Tc'],
  f: ['X', 'X'],
  F: ['U', ''],
  l: ['U', 'U'],
  L: ['rw', ''],
  n: ['UC', ''],
  r: ['arwdDxt', ''],
  s: ['rwU', ''],
  S: ['U', ''],
  t: ['C', ''],
  T: ['U', 'U'],
};

defineScalar(
  'acldefault',
  [charType, oidType],
  arrayOf(aclItemType),
  (_, kind, roleId) => {
    if (!Object.hasOwn(defaultPrivileges, kind)) {
      throw invalidParameter(`unrecognized object type abbreviation: ${kind}`);
    }
    const role = roleNames.get(roleId) ?? roleId;
    const [owner, everyone] = defaultPrivileges[kind];
    const items = [everyone && `=${everyone}/${role}`, owner && `${role}=${owner}/${role}`];
    return SqlArray.of(items.filter(Boolean));
  },
  stable,
);
