/** `information_schema`'s views of functions. All of them are built in. */
import type { Routine } from '../functions/routine.ts';
import type { SqlType } from '../types/type.ts';
import { defineStandardView, type Fields } from './define.ts';
import { isOperator, numberedRoutines } from './routines.ts';
import { yesOrNo } from './standard-columns.ts';

const schema = 'pg_catalog';
const typeColumns = `data_type:varchar character_maximum_length:int4 character_octet_length:int4
  character_set_catalog character_set_schema character_set_name collation_catalog collation_schema
  collation_name numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4
  datetime_precision:int4 interval_type:varchar interval_precision:int4`;
const scopeColumns =
  'scope_catalog scope_schema scope_name maximum_cardinality:int4 dtd_identifier';

function dataType(type: SqlType): string {
  return type.element ? 'ARRAY' : type.displayName;
}

function eachFunction(database: string, recordsOf: (routine: Routine) => Fields[]): Fields[] {
  return numberedRoutines().flatMap(({ id, routine }) =>
    (isOperator(routine) ? [] : recordsOf(routine)).map((record) =>
      Object.assign(record, {
        specific_catalog: database,
        specific_schema: schema,
        specific_name: `${routine.name}_${id}`,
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
  records: (_, { session: { catalog } }) =>
    eachFunction(catalog.database.name, ({ name, kind, returns, volatility, strict }) => [
      {
        routine_catalog: catalog.database.name,
        routine_schema: schema,
        routine_name: name,
        routine_type: kind === 'aggregate' || kind === 'window' ? null : 'FUNCTION',
        data_type: dataType(returns),
        type_udt_catalog: catalog.database.name,
        type_udt_schema: schema,
        type_udt_name: returns.name,
        dtd_identifier: '0',
        routine_body: 'EXTERNAL',
        external_language: 'INTERNAL',
        parameter_style: 'GENERAL',
        is_deterministic: yesOrNo(volatility === 'immutable'),
        sql_data_access: 'MODIFIES',
        is_null_call: yesOrNo(strict),
        schema_level_routine: 'YES',
        max_dynamic_result_sets: 0,
        security_type: 'INVOKER',
        as_locator: 'NO',
      },
    ]),
});

defineStandardView('parameters', {
  columns: `specific_catalog specific_schema specific_name ordinal_position:int4
    parameter_mode:varchar is_result:varchar as_locator:varchar parameter_name ${typeColumns}
    udt_catalog udt_schema udt_name ${scopeColumns} parameter_default:varchar`,
  keys: { specific_name: 2 },
  records: (_, { session: { catalog } }) =>
    eachFunction(catalog.database.name, ({ parameters }) =>
      parameters.map((type, at) => ({
        ordinal_position: at + 1,
        parameter_mode: 'IN',
        is_result: 'NO',
        as_locator: 'NO',
        data_type: dataType(type),
        udt_catalog: catalog.database.name,
        udt_schema: schema,
        udt_name: type.name,
        dtd_identifier: String(at + 1),
      })),
    ),
});
