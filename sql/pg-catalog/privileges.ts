/** The functions that ask about privileges. An unknown oid gives NULL, and an unknown name an error. */
import { defaultAcl, publicId, type Securable } from '../access/acl.ts';
import { nounOf, requireRole } from '../access/checks.ts';
import {
  allPrivileges,
  eachPrivilege,
  privilegeNamed,
  type SecurableKind,
} from '../access/privileges.ts';
import { Rights, type SecurableRelation } from '../access/rights.ts';
import type { DatabaseDescriptor, SchemaDescriptor } from '../catalog/descriptors.ts';
import { ownTypeIdOfOid } from '../catalog/own-types.ts';
import { RelationNames } from '../catalog/relation-names.ts';
import { findDatabase } from '../ddl/databases.ts';
import { requireColumn } from '../ddl/lookup.ts';
import { SqlError } from '../errors.ts';
import { defineScalar, defineTable, stable } from '../functions/define.ts';
import { register } from '../functions/registry.ts';
import type { Session } from '../session/session.ts';
import { systemRelationWithId } from '../system-views/registry.ts';
import { SqlArray } from '../types/array-value.ts';
import { boolType, charType, int2Type, nameType, oidType, textType } from '../types/builtin.ts';
import { invalidParameter } from '../types/errors.ts';
import { arrayOf, typeByOid } from '../types/registry.ts';
import { regtypeType } from '../types/regtype.ts';
import type { SqlType, Value } from '../types/type.ts';
import { aclValue, parseAclItem, roleText } from './acl-text.ts';
import { builtinOwnerId, systemSchemas } from './builtin-objects.ts';
import { listedSystemRelation } from './relations.ts';
import { routineWithId } from './routines.ts';
import { aclItemType, regprocedureType } from './types.ts';

type Reference = string | number;

/** One item of a list such as `SELECT, INSERT WITH GRANT OPTION`. */
interface Wanted {
  readonly word: string;
  readonly withOption: boolean;
}

type Answer = (
  session: Session,
  rights: Rights,
  args: Reference[],
  wanted: Wanted[],
) => boolean | null;

/** Takes an optional role, an object by name or oid, any `details`, and the list. One item is enough. */
function defineInquiry(name: string, nameLike: SqlType, details: SqlType[], answer: Answer): void {
  for (const role of [[], [nameType], [oidType]]) {
    for (const object of [nameLike, oidType]) {
      register({
        kind: 'scalar',
        name,
        parameters: [...role, object, ...details, textType],
        returns: boolType,
        volatility: 'stable',
        strict: true,
        implement:
          () =>
          ({ session }, ...args): Value => {
            const rights =
              role.length > 0 ? rightsOf(session, args[0] as Reference) : session.rights;
            const wanted = String(args.at(-1)).split(',').map(parseWanted);
            return answer(session, rights, args.slice(role.length, -1) as Reference[], wanted);
          },
      });
    }
  }
}

function parseWanted(text: string): Wanted {
  const word = text.trim().replace(/ WITH (GRANT|ADMIN) OPTION$/i, '');
  return { word, withOption: word !== text.trim() };
}

function roleIdOf({ catalog }: Session, role: Reference): number {
  return typeof role === 'number' ? role : requireRole(catalog, role).id;
}

function rightsOf(session: Session, role: Reference): Rights {
  return new Rights(session.catalog, role === 'public' ? publicId : roleIdOf(session, role));
}

function unrecognized({ word }: Wanted): SqlError {
  return invalidParameter(`unrecognized privilege type: "${word}"`);
}

/** A test of whether the role has, on one object, any of what is wanted. */
function tester(
  rights: Rights,
  kind: SecurableKind,
  wanted: Wanted[],
): (object: Securable) => boolean {
  let [held, grantable] = [0, 0];
  for (const each of wanted) {
    const bit = (privilegeNamed(each.word) ?? 0) & allPrivileges[kind];
    if (!bit) throw unrecognized(each);
    if (each.withOption) grantable |= bit;
    else held |= bit;
  }
  return (object) =>
    (held !== 0 && rights.may(held, object)) || (rights.grantable(object) & grantable) !== 0;
}

type Relation = SecurableRelation & { readonly columns?: readonly { readonly name: string }[] };

function findRelation(session: Session, which: Reference): Relation | undefined {
  const id = typeof which === 'string' ? new RelationNames(session).idOf(which) : which;
  const system = systemRelationWithId(id);
  if (system) return listedSystemRelation(system);
  const entry = session.catalog.findById(id);
  if (entry?.kind !== 'index') return entry;
  return { kind: 'table', name: entry.name, ownerId: session.catalog.table(entry.tableId).ownerId };
}

const finders = {
  table: findRelation,
  sequence(session: Session, which: Reference): Securable | undefined {
    const found = findRelation(session, which);
    if (!found || found.kind === 'sequence') return found;
    throw new SqlError('42809', `"${found.name}" is not a sequence`);
  },
  schema({ catalog }: Session, which: Reference): Securable | undefined {
    const all = [...systemSchemas, ...catalog.children<SchemaDescriptor>(catalog.database.id)];
    const found = all.find(({ id, name }) => id === which || name === which);
    if (found || typeof which === 'number') return found;
    throw new SqlError('3F000', `schema "${which}" does not exist`);
  },
  database(session: Session, which: Reference): DatabaseDescriptor | undefined {
    if (typeof which === 'string') return findDatabase(session, which);
    const entry = session.catalog.entry(which);
    return entry?.kind === 'database' ? entry : undefined;
  },
  enum({ catalog, format }: Session, which: Reference): Securable | undefined {
    const oid = typeof which === 'string' ? regtypeType.input(which, format) : which;
    const builtin = typeByOid(oid);
    if (builtin) return { kind: 'enum', name: builtin.name, ownerId: builtinOwnerId };
    return catalog.findTypeById(ownTypeIdOfOid(oid));
  },
  function({ catalog, format }: Session, which: Reference): Securable | undefined {
    const id = typeof which === 'string' ? regprocedureType.input(which, format) : which;
    const routine = routineWithId(id);
    if (!routine) return catalog.findFunction(id);
    return { kind: 'function', name: routine.name, ownerId: builtinOwnerId };
  },
};

for (const kind of Object.keys(finders) as (keyof typeof finders)[]) {
  defineInquiry(
    `has_${nounOf({ kind })}_privilege`,
    textType,
    [],
    (session, rights, [which], wanted) => {
      const object = finders[kind](session, which);
      const test = tester(rights, kind, wanted);
      return object ? test(object) : null;
    },
  );
}

/** The table, and each of its columns that is asked about, as objects of their own. */
function withColumns(relation: Relation, position?: number): Securable[] {
  const columns = (relation.columns ?? []).filter(
    (_, at) => position === undefined || at === position,
  );
  return [relation, ...columns.map(({ acl }) => ({ ...relation, kind: 'column' as const, acl }))];
}

defineInquiry('has_any_column_privilege', textType, [], (session, rights, [which], wanted) => {
  const relation = findRelation(session, which);
  const test = tester(rights, 'column', wanted);
  return relation ? withColumns(relation).some(test) : null;
});

for (const columnType of [textType, int2Type]) {
  defineInquiry(
    'has_column_privilege',
    textType,
    [columnType],
    (session, rights, [which, column], wanted) => {
      const relation = findRelation(session, which);
      const test = tester(rights, 'column', wanted);
      if (!relation) return null;
      const { name, columns = [] } = relation;
      const position =
        typeof column === 'number' ? column - 1 : requireColumn({ name, columns }, column);
      return columns[position] && !columns[position].dropped
        ? withColumns(relation, position).some(test)
        : null;
    },
  );
}

defineInquiry('pg_has_role', nameType, [], (session, rights, [role], wanted) => {
  const id = roleIdOf(session, role);
  const answers = wanted.map((each) => {
    if (!/^(usage|member)$/i.test(each.word)) throw unrecognized(each);
    if (each.withOption) return rights.isAdminOf(id);
    return /^usage$/i.test(each.word) ? rights.actsAs(id) : rights.isMemberOf(id);
  });
  return answers.includes(true);
});

const kindsByLetter: Readonly<Record<string, SecurableKind>> = {
  c: 'column',
  d: 'database',
  f: 'function',
  l: 'enum',
  n: 'schema',
  r: 'table',
  s: 'sequence',
  T: 'enum',
};

/** What the owner may do with the kinds of object that only PostgreSQL has. */
const ownerLetters: Readonly<Record<string, string>> = { F: 'U', L: 'rw', S: 'U', t: 'C' };

defineScalar(
  'acldefault',
  [charType, oidType],
  arrayOf(aclItemType),
  ({ session: { catalog } }, letter, ownerId) => {
    if (Object.hasOwn(kindsByLetter, letter)) {
      return aclValue(catalog, defaultAcl(kindsByLetter[letter], ownerId));
    }
    if (!Object.hasOwn(ownerLetters, letter)) {
      throw invalidParameter(`unrecognized object type abbreviation: ${letter}`);
    }
    const owner = roleText(catalog, ownerId);
    return SqlArray.of([`${owner}=${ownerLetters[letter]}/${owner}`]);
  },
  stable,
);

defineTable(
  'aclexplode',
  [arrayOf(aclItemType)],
  { grantor: oidType, grantee: oidType, privilege_type: textType, is_grantable: boolType },
  ({ session }, acl) =>
    acl.elements.flatMap((text) => {
      const { grantorId, granteeId, privileges, grantable } = parseAclItem(
        session.catalog,
        String(text),
      );
      return eachPrivilege(privileges).map(({ bit, name }) => [
        grantorId,
        granteeId,
        name,
        (grantable & bit) !== 0,
      ]);
    }),
  stable,
);
