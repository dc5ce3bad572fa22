/** `information_schema`'s views of functions. */
import { Privilege } from '../access/privileges.ts';
import { deparse } from '../catalog/deparse.ts';
import type { DeclaredType, FunctionDescriptor } from '../catalog/descriptors.ts';
import { ownTypeIdOf, ownTypeIdOfOid } from '../catalog/own-types.ts';
import type { Execution } from '../executor/execution.ts';
import { defineStandardView, type Fields } from './define.ts';
import type { Objects } from './objects.ts';
import { isOperator, numberedRoutines } from './routines.ts';
import { yesOrNo } from './standard-columns.ts';

const typeColumns = `data_type:varchar character_maximum_length:int4 character_octet_length:int4
  character_set_catalog character_set_schema character_set_name collation_catalog collation_schema
  collation_name numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4
  datetime_precision:int4 interval_type:varchar interval_precision:int4`;
const scopeColumns =
  'scope_catalog scope_schema scope_name maximum_cardinality:int4 dtd_identifier';

const standardModes = { in: 'IN', out: 'OUT', inout: 'INOUT', variadic: 'IN', table: 'OUT' };

/** A function that is built in, or one of the user's. */
interface Listed extends Pick<
  FunctionDescriptor,
  'id' | 'name' | 'parameters' | 'result' | 'volatility' | 'strict'
> {
  readonly schema: string;
  readonly isAggregate?: boolean;
  readonly own?: FunctionDescriptor;
}

function describeType(
  { session: { catalog } }: Execution,
  declared: DeclaredType,
  prefix: string,
): Fields {
  const { type, domainId, relationId } = declared;
  const own =
    catalog.findById(relationId ?? 0) ??
    catalog.findTypeById(ownTypeIdOfOid(domainId ?? ownTypeIdOf(type) ?? 0));
  const isArray = type.element && (!domainId || domainId !== own?.id);
  return {
    data_type: isArray ? 'ARRAY' : own ? 'USER-DEFINED' : type.displayName,
    [`${prefix}_catalog`]: catalog.database.name,
    [`${prefix}_schema`]: own ? catalog.schema(own.schemaId).name : 'pg_catalog',
    [`${prefix}_name`]: own ? `${isArray ? '_' : ''}${own.name}` : type.name,
  };
}

function eachFunction(
  { functions }: Objects,
  { session }: Execution,
  recordsOf: (listed: Listed) => Fields[],
): Fields[] {
  const { catalog, rights } = session;
  const builtIn = numberedRoutines()
    .filter(({ routine }) => !isOperator(routine))
    .map(({ id, routine }): Listed => ({
      ...routine,
      own: undefined,
      id,
      schema: 'pg_catalog',
      parameters: routine.parameters.map((type) => ({ type, mode: 'in' })),
      result: { type: routine.returns },
      isAggregate: routine.kind === 'aggregate' || routine.kind === 'window',
    }));
  const usable = functions
    .filter((own) => rights.owns(own) || rights.may(Privilege.execute, own))
    .map((own): Listed => ({ ...own, schema: catalog.schema(own.schemaId).name, own }));
  return [...builtIn, ...usable].flatMap((listed) =>
    recordsOf(listed).map((record) =>
      Object.assign(record, {
        specific_catalog: catalog.database.name,
        specific_schema: listed.schema,
        specific_name: `${listed.name}_${listed.id}`,
      }),
    ),
  );
}

defineStandardView('routines', {
  columns: `specific_catalog specific_schema specific_name routine_catalog routine_schema
    routine_name routine_type:varchar module_catalog module_schema module_name udt_catalog
    udt_schema udt_name ${typeColumns} type_udt_catalog type_udt_schema type_udt_name
    ${scopeColumns} routine_body:varchar routine_definition:varchar external_name:varchar
    external_language:varchar parameter_style:varchar is_deterministic:varchar
    sql_data_access:varchar is_null_call:varchar sql_path:varchar schema_level_routine:varchar
    max_dynamic_result_sets:int4 is_user_defined_cast:varchar is_implicitly_invocable:varchar
    security_type:varchar to_sql_specific_catalog to_sql_specific_schema to_sql_specific_name
    as_locator:varchar created:timestamptz last_altered:timestamptz`,
  keys: { routine_name: 2, specific_name: 1 },
  records: (objects, execution) =>
    eachFunction(
      objects,
      execution,
      ({ name, schema, isAggregate, result, volatility, strict, own }) => [
        {
          routine_catalog: execution.session.catalog.database.name,
          routine_schema: schema,
          routine_name: name,
          routine_type: isAggregate ? null : 'FUNCTION',
          ...describeType(execution, result, 'type_udt'),
          dtd_identifier: '0',
          routine_body: own ? 'SQL' : 'EXTERNAL',
          routine_definition: own && execution.session.rights.owns(own) ? (own.source ?? '') : null,
          external_language: own ? 'SQL' : 'INTERNAL',
          parameter_style: 'GENERAL',
          is_deterministic: yesOrNo(volatility === 'immutable'),
          sql_data_access: 'MODIFIES',
          is_null_call: yesOrNo(strict),
          schema_level_routine: 'YES',
          max_dynamic_result_sets: 0,
          security_type: 'INVOKER',
          as_locator: 'NO',
        },
      ],
    ),
});

defineStandardView('parameters', {
  columns: `specific_catalog specific_schema specific_name ordinal_position:int4
    parameter_mode:varchar is_result:varchar as_locator:varchar parameter_name ${typeColumns}
    udt_catalog udt_schema udt_name ${scopeColumns} parameter_default:varchar`,
  keys: { specific_name: 2 },
  records: (objects, execution) =>
    eachFunction(objects, execution, ({ parameters, own }) =>
      parameters.map((parameter, at) => ({
        ordinal_position: at + 1,
        parameter_mode: standardModes[parameter.mode],
        is_result: 'NO',
        as_locator: 'NO',
        parameter_name: parameter.name,
        ...describeType(execution, parameter, 'udt'),
        parameter_default:
          own && execution.session.rights.owns(own)
            ? parameter.default && deparse(parameter.default, { execution })
            : null,
        dtd_identifier: String(at + 1),
      })),
    ),
});
