/** The catalogs of types, functions and operators. They list what the registries hold. */
import { deparse } from '../catalog/deparse.ts';
import type { DomainDescriptor, FunctionDescriptor } from '../catalog/descriptors.ts';
import { indexMethodIds, namedClasses, ownDefaultClass } from '../catalog/index-methods.ts';
import { elementOf } from '../functions/polymorphism.ts';
import { arrayOidOffset } from '../catalog/own-types.ts';
import type { Routine } from '../functions/routine.ts';
import type { Execution } from '../executor/execution.ts';
import { SqlArray } from '../types/array-value.ts';
import { isMultirangeType, multirangeTypes } from '../types/multirange.ts';
import { configurationIds } from '../types/regconfig.ts';
import { allTypes, arrayOf, findArrayOf, findType } from '../types/registry.ts';
import type { SqlType, TypeCategory } from '../types/type.ts';
import { declaredOid, inputsOf } from '../user-functions/signature.ts';
import { aclValue } from './acl-text.ts';
import { builtinOwnerId, catalogSchemaId } from './builtin-objects.ts';
import { defineCatalogTable, type Fields } from './define.ts';
import { defaultCost, defaultRows } from './function-text.ts';
import type { Objects } from './objects.ts';
import { isOperator, numberedRoutines } from './routines.ts';
import { collationOf, layoutOf, namedClassId, operatorClassOf } from './type-traits.ts';
import { vector } from './types.ts';

const internalLanguageId = 12;
const sqlLanguageId = 14;
const typeKinds: Partial<Record<TypeCategory, string>> = { C: 'c', E: 'e', P: 'p', R: 'r', X: 'p' };

function typeRecord(type: SqlType, typname: string, typnamespace: number): Fields {
  const { byValue, align, storage } = layoutOf(type);
  return {
    oid: type.oid,
    typname,
    typnamespace,
    typowner: builtinOwnerId,
    typlen: type.length,
    typbyval: byValue,
    typtype: isMultirangeType(type) ? 'm' : (typeKinds[type.category] ?? 'b'),
    typcategory: type.category,
    typispreferred: type.preferred,
    typisdefined: true,
    typdelim: (type.element ?? type).delimiter ?? ',',
    typelem: (type.element ?? type.part)?.oid,
    typrelid: type.fields && type.oid,
    typarray: findArrayOf(type)?.oid,
    typalign: align,
    typstorage: storage,
    typtypmod: -1,
    typcollation: collationOf(type),
  };
}

function domainRecord(objects: Objects, execution: Execution, domain: DomainDescriptor): Fields {
  const { id, type, domainId } = domain;
  return {
    ...typeRecord(type, domain.name, domain.schemaId),
    oid: id,
    typowner: domain.ownerId,
    typtype: 'd',
    typispreferred: false,
    typelem: 0,
    typarray: findArrayOf(type) ? id + arrayOidOffset : 0,
    typnotnull: domain.notNull,
    typbasetype: domainId ?? type.oid,
    typtypmod: domainId ? -1 : domain.modifier,
    typndims: type.element ? 1 : 0,
    typcollation: collationOf(type, domain.collation),
    typdefaultbin: objects.tree('default', id),
    typdefault: domain.default && deparse(domain.default, { execution }),
    typacl: aclValue(execution.session.catalog, domain.acl),
  };
}

function domainArrayRecord({
  id,
  type,
  name,
  schemaId,
  ownerId,
  collation,
}: DomainDescriptor): Fields[] {
  const array = findArrayOf(type);
  if (!array) return [];
  const record = typeRecord(array, `_${name}`, schemaId);
  const typcollation = collationOf(type, collation);
  return [{ ...record, oid: id + arrayOidOffset, typelem: id, typowner: ownerId, typcollation }];
}

function typeRecords(objects: Objects, execution: Execution): Fields[] {
  const { session } = execution;
  const builtin = [...allTypes()].map((type) => typeRecord(type, type.name, catalogSchemaId));
  const own = [...objects.enums, ...objects.composites].flatMap(
    ({ id, name, schemaId, ownerId, acl }) => {
      const type = session.server.catalogs.ownTypes.get(id);
      return [
        {
          ...typeRecord(type, name, schemaId),
          typowner: ownerId,
          typacl: aclValue(session.catalog, acl),
        },
        { ...typeRecord(arrayOf(type), `_${name}`, schemaId), typowner: ownerId },
      ];
    },
  );
  return [
    ...builtin,
    ...own,
    ...objects.domains.map((each) => domainRecord(objects, execution, each)),
    ...objects.domains.flatMap(domainArrayRecord),
  ];
}

defineCatalogTable('pg_type', 1247, {
  columns: `oid:oid typname typnamespace:oid typowner:oid typlen:int2 typbyval:bool typtype:char
    typcategory:char typispreferred:bool typisdefined:bool typdelim:char typrelid:oid
    typsubscript:regproc typelem:oid typarray:oid typinput:regproc typoutput:regproc
    typreceive:regproc typsend:regproc typmodin:regproc typmodout:regproc
    typanalyze:regproc typalign:char typstorage:char typnotnull:bool typbasetype:oid
    typtypmod:int4 typndims:int4 typcollation:oid typdefaultbin:pg_node_tree
    typdefault:text typacl:_aclitem`,
  keys: { oid: 1, typname: 1 },
  typicalRows: 200,
  records: typeRecords,
});

defineCatalogTable('pg_enum', 3501, {
  columns: 'oid:oid enumtypid:oid enumsortorder:float4 enumlabel',
  keys: { enumtypid: 5 },
  records: (objects) =>
    objects.enums.flatMap(({ id, values }) =>
      values.map(({ key, label }, at) => ({
        oid: objects.derivedId(id, `label ${key}`),
        enumtypid: id,
        enumsortorder: at + 1,
        enumlabel: label,
      })),
    ),
});

defineCatalogTable('pg_range', 3541, {
  columns: `rngtypid:oid rngsubtype:oid rngmultitypid:oid rngcollation:oid rngsubopc:oid
    rngcanonical:regproc rngsubdiff:regproc`,
  typicalRows: multirangeTypes.length,
  records: () =>
    multirangeTypes.map(({ oid: rngmultitypid, rangeType: { oid, subtype } }) => ({
      rngtypid: oid,
      rngmultitypid,
      rngsubtype: subtype.oid,
      rngsubopc: operatorClassOf(subtype).id,
    })),
});

defineCatalogTable('pg_ts_config', 3602, {
  columns: 'oid:oid cfgname cfgnamespace:oid cfgowner:oid cfgparser:oid',
  typicalRows: 2,
  records: () =>
    Object.entries(configurationIds).map(([cfgname, oid]) => ({
      oid,
      cfgname,
      cfgnamespace: catalogSchemaId,
      cfgowner: builtinOwnerId,
    })),
});

defineCatalogTable('pg_opclass', 2616, {
  columns: `oid:oid opcmethod:oid opcname opcnamespace:oid opcowner:oid opcfamily:oid
    opcintype:oid opcdefault:bool opckeytype:oid`,
  keys: { oid: 1 },
  typicalRows: 50,
  records({ enums }, { session }) {
    const own = enums.map(({ id }) => session.server.catalogs.ownTypes.get(id));
    const classes = [...allTypes(), ...own]
      .filter((type) => type.ordering && !ownDefaultClass(type, 'btree'))
      .map((type) => operatorClassOf(type));
    const defaults = [...new Map(classes.map((each) => [each.id, each])).values()].map((each) => ({
      oid: each.id,
      opcmethod: indexMethodIds.btree,
      opcname: each.name,
      opcnamespace: catalogSchemaId,
      opcowner: builtinOwnerId,
      opcintype: each.typeId,
      opcdefault: true,
    }));
    const named = namedClasses.map(({ name, method, type, isDefault }) => ({
      oid: namedClassId(name, method),
      opcdefault: isDefault === true,
      opcmethod: indexMethodIds[method],
      opcname: name,
      opcnamespace: catalogSchemaId,
      opcowner: builtinOwnerId,
      opcintype: findType(type)?.oid,
    }));
    return [...defaults, ...named];
  },
});

function procedure(oid: number, routine: Routine): Fields {
  const { name: proname, kind, parameters } = routine;
  return {
    oid,
    proname,
    pronamespace: catalogSchemaId,
    proowner: builtinOwnerId,
    prolang: internalLanguageId,
    procost: 1,
    provariadic: routine.variadic ? parameters.at(-1)?.oid : 0,
    prokind: kind === 'aggregate' ? 'a' : kind === 'window' ? 'w' : 'f',
    proisstrict: routine.strict,
    proretset: kind === 'set',
    provolatile: routine.volatility[0],
    proparallel: 'u',
    pronargs: parameters.length,
    prorettype: routine.returns.oid,
    proargtypes: vector(parameters.map((type) => type.oid)),
    prosrc: proname,
  };
}

const modeLetters = { in: 'i', out: 'o', inout: 'b', variadic: 'v', table: 't' };

function ownProcedure(objects: Objects, { session }: Execution, own: FunctionDescriptor): Fields {
  const { id, parameters, source } = own;
  const inputs = inputsOf(own);
  const variadic = inputs.find(({ mode }) => mode === 'variadic');
  const hasModes = parameters.some(({ mode }) => mode !== 'in');
  return {
    oid: id,
    proname: own.name,
    pronamespace: own.schemaId,
    proowner: own.ownerId,
    prolang: sqlLanguageId,
    procost: Math.fround(own.cost ?? defaultCost),
    prorows: own.returnsSet ? Math.fround(own.rows ?? defaultRows) : 0,
    provariadic: variadic && elementOf(variadic.type).oid,
    prokind: 'f',
    proleakproof: own.leakproof,
    proisstrict: own.strict,
    proretset: own.returnsSet,
    provolatile: own.volatility[0],
    proparallel: (own.parallel ?? 'unsafe')[0],
    pronargs: inputs.length,
    pronargdefaults: inputs.filter((input) => input.default).length,
    prorettype: declaredOid(own.result),
    proargtypes: vector(inputs.map(declaredOid)),
    proallargtypes: hasModes ? SqlArray.of(parameters.map(declaredOid)) : null,
    proargmodes: hasModes ? SqlArray.of(parameters.map(({ mode }) => modeLetters[mode])) : null,
    proargnames: parameters.some(({ name }) => name)
      ? SqlArray.of(parameters.map(({ name = '' }) => name))
      : null,
    proargdefaults: objects.tree('default', id),
    prosrc: source ?? '',
    prosqlbody: source === undefined ? `{body ${id}}` : null,
    proacl: aclValue(session.catalog, own.acl),
  };
}

defineCatalogTable('pg_proc', 1255, {
  columns: `oid:oid proname pronamespace:oid proowner:oid prolang:oid procost:float4
    prorows:float4 provariadic:oid prosupport:regproc prokind:char prosecdef:bool
    proleakproof:bool proisstrict:bool proretset:bool provolatile:char proparallel:char
    pronargs:int2 pronargdefaults:int2 prorettype:oid proargtypes:oidvector
    proallargtypes:_oid proargmodes:_char proargnames:_text proargdefaults:pg_node_tree
    protrftypes:_oid prosrc:text probin:text prosqlbody:pg_node_tree proconfig:_text
    proacl:_aclitem`,
  keys: { oid: 1, proname: 2 },
  records: (objects, execution) => [
    ...numberedRoutines().flatMap(({ id, routine }) =>
      isOperator(routine) ? [] : [procedure(id, routine)],
    ),
    ...objects.functions.map((own) => ownProcedure(objects, execution, own)),
  ],
});

defineCatalogTable('pg_operator', 2617, {
  columns: `oid:oid oprname oprnamespace:oid oprowner:oid oprkind:char oprcanmerge:bool
    oprcanhash:bool oprleft:oid oprright:oid oprresult:oid oprcom:oid oprnegate:oid
    oprcode:regproc oprrest:regproc oprjoin:regproc`,
  keys: { oid: 1 },
  records: () =>
    numberedRoutines()
      .filter(({ routine }) => isOperator(routine))
      .map(({ id, routine: { name, parameters, returns } }) => ({
        oid: id,
        oprname: name,
        oprnamespace: catalogSchemaId,
        oprowner: builtinOwnerId,
        oprkind: parameters.length === 2 ? 'b' : 'l',
        oprleft: parameters.at(-2)?.oid,
        oprright: parameters.at(-1)?.oid,
        oprresult: returns.oid,
        oprcode: id,
      })),
});

defineCatalogTable('pg_language', 2612, {
  columns: `oid:oid lanname lanowner:oid lanispl:bool lanpltrusted:bool lanplcallfoid:oid
    laninline:oid lanvalidator:oid lanacl:_aclitem`,
  typicalRows: 2,
  records: () => [
    { oid: internalLanguageId, lanname: 'internal', lanowner: builtinOwnerId },
    { oid: sqlLanguageId, lanname: 'sql', lanowner: builtinOwnerId, lanpltrusted: true },
  ],
});
