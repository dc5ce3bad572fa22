/** `information_schema`'s views of schemas, relations and columns. */
import { allPrivileges, Privilege } from '../access/privileges.ts';
import { writableColumns } from '../binder/view-target.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { deparse } from '../catalog/deparse.ts';
import type { DomainDescriptor, SequenceDescriptor } from '../catalog/descriptors.ts';
import { arrayOidOffset, ownTypeIdOf } from '../catalog/own-types.ts';
import type { Execution } from '../executor/execution.ts';
import { extensionOfType, extensionSchema } from '../functions/extension-members.ts';
import { formatType } from '../types/registry.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { systemSchemas } from './builtin-objects.ts';
import { defineStandardView, type Fields } from './define.ts';
import { defaultOf } from './objects.ts';
import {
  concerns,
  isTemporary,
  type ListedColumn,
  type ListedRelation,
  schemaNames,
  tablesAndViews,
} from './relations.ts';
import { viewText } from './view-text/view-text.ts';

export const yesOrNo = (value: boolean | undefined): string => (value ? 'YES' : 'NO');

const binaryPrecisions: Readonly<Record<string, number>> = {
  int2: 16,
  int4: 32,
  int8: 64,
  float4: 24,
  float8: 53,
};
const characterBytesMax = 4;
const textBytesMax = 2 ** 30;

/** The numbers that were written after the type's name. */
function modifierParts(type: SqlType, modifier: number): number[] {
  return /\((.*)\)/.exec(formatType(type, modifier))?.[1].split(',').map(Number) ?? [];
}

function numericFields(type: SqlType, modifier: number): Fields {
  if (type.name === 'numeric') {
    const [precision, scale] = modifierParts(type, modifier);
    return { numeric_precision: precision, numeric_precision_radix: 10, numeric_scale: scale };
  }
  if (!Object.hasOwn(binaryPrecisions, type.name)) return {};
  return {
    numeric_precision: binaryPrecisions[type.name],
    numeric_precision_radix: 2,
    numeric_scale: type.name.startsWith('int') ? 0 : null,
  };
}

function typeFields(
  { session }: Execution,
  { type, modifier = noModifier, domainId = 0 }: ListedColumn,
): Fields {
  const { catalog } = session;
  const own =
    catalog.findDomain(domainId - arrayOidOffset) ?? catalog.findTypeById(ownTypeIdOf(type) ?? 0);
  const isAdded = extensionOfType(type) !== undefined;
  const names = {
    data_type: type.element ? 'ARRAY' : own || isAdded ? 'USER-DEFINED' : type.displayName,
    udt_catalog: catalog.database.name,
    udt_schema: own ? catalog.schema(own.schemaId).name : isAdded ? extensionSchema : 'pg_catalog',
    udt_name: own ? `${type.element ? '_' : ''}${own.name}` : type.name,
  };
  const size = modifierParts(type, modifier).at(0);
  if (type.category === 'S' && type.length < 0 && !isAdded) {
    const bytes = size === undefined ? textBytesMax : size * characterBytesMax;
    return { ...names, character_maximum_length: size, character_octet_length: bytes };
  }
  if (type.category === 'V') return { ...names, character_maximum_length: size };
  if (type.category === 'D' || type.category === 'T') {
    const fields = /^interval (.+)/.exec(formatType(type, modifier))?.[1].toUpperCase();
    return {
      ...names,
      datetime_precision: type.name === 'date' ? 0 : (size ?? 6),
      interval_type: fields,
    };
  }
  return type.category === 'N' ? { ...names, ...numericFields(type, modifier) } : names;
}

function identityFields(column: ListedColumn, sequence: SequenceDescriptor | undefined): Fields {
  if (!column.identity || !sequence) return { is_identity: 'NO', identity_cycle: 'NO' };
  return {
    is_identity: 'YES',
    identity_generation: column.identity.toUpperCase(),
    identity_start: String(sequence.start),
    identity_increment: String(sequence.increment),
    identity_maximum: String(sequence.maximum),
    identity_minimum: String(sequence.minimum),
    identity_cycle: yesOrNo(sequence.cycle),
  };
}

function writableIn({ session }: Execution, id: number): boolean[] | undefined {
  const entry = session.catalog.findById(id);
  if (entry?.kind === 'table') return entry.columns.map(() => true);
  return entry?.kind === 'view' ? writableColumns(session, entry) : undefined;
}

function isWritable(execution: Execution, id: number): string {
  const isTable = execution.session.catalog.findTable(id) !== undefined;
  return yesOrNo(isTable || writableIn(execution, id)?.includes(true));
}

function domainNames(catalog: CatalogEditor, { schemaId, name }: DomainDescriptor): Fields {
  return {
    domain_catalog: catalog.database.name,
    domain_schema: catalog.schema(schemaId).name,
    domain_name: name,
  };
}

function columnRecords(execution: Execution, relation: ListedRelation, schema?: string): Fields[] {
  const { catalog, rights } = execution.session;
  const printing = { columns: relation.columns, execution };
  const sequences = catalog.sequencesOwnedBy(relation.id);
  const writable = writableIn(execution, relation.id);
  return relation.columns.flatMap((column, position) => {
    const isShown =
      rights.owns(relation) || rights.mayOnColumn(allPrivileges.column, relation, position);
    if (column.dropped || !isShown) return [];
    const { generated, collation = column.type.name === 'name' ? 'C' : undefined } = column;
    const expression = defaultOf(column);
    const domain = catalog.findDomain(column.domainId ?? 0);
    return {
      table_catalog: catalog.database.name,
      table_schema: schema,
      table_name: relation.name,
      column_name: column.name,
      ordinal_position: position + 1,
      column_default: expression && !generated ? deparse(expression, printing) : null,
      is_nullable: yesOrNo(!column.notNull && !domain?.notNull),
      ...(domain && domainNames(catalog, domain)),
      dtd_identifier: String(position + 1),
      is_self_referencing: 'NO',
      is_generated: generated ? 'ALWAYS' : 'NEVER',
      generation_expression: generated && deparse(generated, printing),
      is_updatable: yesOrNo(writable?.[position]),
      ...(collation && {
        collation_catalog: catalog.database.name,
        collation_schema: 'pg_catalog',
        collation_name: collation,
      }),
      ...typeFields(execution, column),
      ...identityFields(
        column,
        sequences.find(({ owner }) => owner?.column === position),
      ),
    };
  });
}

defineStandardView('columns', {
  columns: `table_catalog table_schema table_name column_name ordinal_position:int4
    column_default:varchar is_nullable:varchar data_type:varchar
    character_maximum_length:int4 character_octet_length:int4 numeric_precision:int4
    numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4
    interval_type:varchar interval_precision:int4 character_set_catalog
    character_set_schema character_set_name collation_catalog collation_schema
    collation_name domain_catalog domain_schema domain_name udt_catalog udt_schema
    udt_name scope_catalog scope_schema scope_name maximum_cardinality:int4 dtd_identifier
    is_self_referencing:varchar is_identity:varchar identity_generation:varchar
    identity_start:varchar identity_increment:varchar identity_maximum:varchar
    identity_minimum:varchar identity_cycle:varchar is_generated:varchar
    generation_expression:varchar is_updatable:varchar`,
  keys: { table_name: 5 },
  typicalRows: 5000,
  records(objects, execution) {
    const schemas = schemaNames(objects);
    return tablesAndViews(objects).flatMap((relation) =>
      columnRecords(execution, relation, schemas.get(relation.schemaId)),
    );
  },
});

defineStandardView('domains', {
  columns: `domain_catalog domain_schema domain_name data_type:varchar character_maximum_length:int4
    character_octet_length:int4 character_set_catalog character_set_schema character_set_name
    collation_catalog collation_schema collation_name numeric_precision:int4
    numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 interval_type:varchar
    interval_precision:int4 domain_default:varchar udt_catalog udt_schema udt_name scope_catalog
    scope_schema scope_name maximum_cardinality:int4 dtd_identifier`,
  records: ({ domains }, execution) =>
    domains
      .filter((domain) => execution.session.rights.may(Privilege.usage, domain))
      .map((domain) => ({
        ...domainNames(execution.session.catalog, domain),
        ...typeFields(execution, domain),
        collation_name: domain.collation,
        domain_default: domain.default && deparse(domain.default, { execution }),
        dtd_identifier: '1',
      })),
});

defineStandardView('tables', {
  columns: `table_catalog table_schema table_name table_type:varchar self_referencing_column_name
    reference_generation:varchar user_defined_type_catalog user_defined_type_schema
    user_defined_type_name is_insertable_into:varchar is_typed:varchar
    commit_action:varchar`,
  keys: { table_name: 1 },
  records(objects, execution) {
    const { catalog, rights } = execution.session;
    const schemas = schemaNames(objects);
    return tablesAndViews(objects)
      .filter((relation) => concerns(rights, relation))
      .map(({ id, kind, schemaId, name }) => ({
        table_catalog: catalog.database.name,
        table_schema: schemas.get(schemaId),
        table_name: name,
        table_type: isTemporary(objects, schemaId)
          ? 'LOCAL TEMPORARY'
          : kind === 'view'
            ? 'VIEW'
            : 'BASE TABLE',
        is_insertable_into: isWritable(execution, id),
        is_typed: 'NO',
      }));
  },
});

defineStandardView('views', {
  columns: `table_catalog table_schema table_name view_definition:varchar check_option:varchar
    is_updatable:varchar is_insertable_into:varchar is_trigger_updatable:varchar
    is_trigger_deletable:varchar is_trigger_insertable_into:varchar`,
  records: ({ views }, execution) => {
    const { session } = execution;
    return views
      .filter((view) => concerns(session.rights, view))
      .map((view) => ({
        table_catalog: session.catalog.database.name,
        table_schema: session.catalog.schema(view.schemaId).name,
        table_name: view.name,
        view_definition: session.rights.owns(view) ? viewText(execution, view) : null,
        check_option: view.checkOption?.toUpperCase() ?? 'NONE',
        is_updatable: isWritable(execution, view.id),
        is_insertable_into: isWritable(execution, view.id),
        is_trigger_updatable: 'NO',
        is_trigger_deletable: 'NO',
        is_trigger_insertable_into: 'NO',
      }));
  },
});

defineStandardView('sequences', {
  columns: `sequence_catalog sequence_schema sequence_name data_type:varchar
    numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4
    start_value:varchar minimum_value:varchar maximum_value:varchar increment:varchar
    cycle_option:varchar`,
  records: ({ sequences }, { session: { catalog, rights } }) =>
    sequences
      .filter((sequence) => concerns(rights, sequence))
      .filter(({ owner }) => !owner || !catalog.table(owner.tableId).columns[owner.column].identity)
      .map((sequence) => ({
        sequence_catalog: catalog.database.name,
        sequence_schema: catalog.schema(sequence.schemaId).name,
        sequence_name: sequence.name,
        data_type: sequence.type.displayName,
        ...numericFields(sequence.type, noModifier),
        start_value: String(sequence.start),
        minimum_value: String(sequence.minimum),
        maximum_value: String(sequence.maximum),
        increment: String(sequence.increment),
        cycle_option: yesOrNo(sequence.cycle),
      })),
});

defineStandardView('schemata', {
  columns: `catalog_name schema_name schema_owner default_character_set_catalog
    default_character_set_schema default_character_set_name sql_path:varchar`,
  records: ({ schemas }, { session }) =>
    [...systemSchemas, ...schemas]
      .filter((schema) => concerns(session.rights, schema))
      .map(({ name, ownerId }) => ({
        catalog_name: session.catalog.database.name,
        schema_name: name,
        schema_owner: session.catalog.role(ownerId)?.name,
      })),
});
