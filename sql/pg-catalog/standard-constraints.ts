/** `information_schema`'s views of constraints. The standard counts NOT NULL as a check. */
import { allPrivileges, Privilege, type Privileges } from '../access/privileges.ts';
import { allIndexes, type IndexDescriptor, type TableDescriptor } from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import { keyColumns } from '../storage/index-keys.ts';
import { constrainedColumns } from './constraint-catalogs.ts';
import { defineStandardView, type Fields } from './define.ts';
import { constraintDefinition } from './definitions.ts';
import type { Constraint, Objects } from './objects.ts';
import { concerns } from './relations.ts';
import { yesOrNo } from './standard-columns.ts';

interface Referenced {
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor;
  readonly columns: readonly number[];
}

/** The three columns, all beginning with `prefix`, that name something in `table`'s schema. */
function naming(
  { session: { catalog } }: Execution,
  prefix: string,
  table: TableDescriptor,
  name: string,
): Fields {
  return {
    [`${prefix}_catalog`]: catalog.database.name,
    [`${prefix}_schema`]: catalog.schema(table.schemaId).name,
    [`${prefix}_name`]: name,
  };
}

/** Besides a table's owner, some views are for those who may do more than read it. */
const beyondReading = allPrivileges.table & ~Privilege.select;
const ownerOnly = 0;

function eachConstraint(
  privileges: Privileges,
  records: (constraint: Constraint, execution: Execution) => Fields[],
): (objects: Objects, execution: Execution) => Fields[] {
  return ({ constraints }, execution) =>
    [...constraints.values()].flatMap((constraint) => {
      if (constraint.kind === 'exclusion') return [];
      if (!concerns(execution.session.rights, constraint.table, privileges)) return [];
      const own = naming(execution, 'constraint', constraint.table, constraint.name);
      return records(constraint, execution).map((record) => Object.assign(record, own));
    });
}

function eachNotNull(
  { tables }: Objects,
  execution: Execution,
  privileges: Privileges,
  record: (table: TableDescriptor, column: string) => Fields,
): Fields[] {
  return tables
    .filter((table) => concerns(execution.session.rights, table, privileges))
    .flatMap((table) =>
      table.columns.flatMap(({ name, notNull, dropped }, position) => {
        if (!notNull || dropped) return [];
        const constraint = `${table.schemaId}_${table.id}_${position + 1}_not_null`;
        return [
          Object.assign(record(table, name), naming(execution, 'constraint', table, constraint)),
        ];
      }),
    );
}

function tableConstraint(
  execution: Execution,
  table: TableDescriptor,
  constraint?: Constraint,
): Fields {
  const key = constraint?.kind === 'foreign key' ? constraint.foreignKey : undefined;
  const index = constraint?.kind === 'unique' ? constraint.index : undefined;
  return {
    ...naming(execution, 'table', table, table.name),
    constraint_type: constraint?.kind.toUpperCase() ?? 'CHECK',
    is_deferrable: yesOrNo(key?.deferrable ?? index?.deferral !== undefined),
    initially_deferred: yesOrNo(key?.initiallyDeferred ?? index?.deferral === 'deferred'),
    enforced: 'YES',
    nulls_distinct: index && yesOrNo(!index.nullsEqual),
  };
}

defineStandardView('table_constraints', {
  columns: `constraint_catalog constraint_schema constraint_name table_catalog table_schema
    table_name constraint_type:varchar is_deferrable:varchar initially_deferred:varchar
    enforced:varchar nulls_distinct:varchar`,
  keys: { table_name: 5, constraint_name: 1 },
  records: (objects, execution) => [
    ...eachConstraint(beyondReading, (each) => [tableConstraint(execution, each.table, each)])(
      objects,
      execution,
    ),
    ...eachNotNull(objects, execution, beyondReading, (table) => tableConstraint(execution, table)),
  ],
});

defineStandardView('check_constraints', {
  columns: 'constraint_catalog constraint_schema constraint_name check_clause:varchar',
  records: (objects, execution) => [
    ...eachConstraint(ownerOnly, (each) =>
      each.kind === 'check'
        ? [{ check_clause: constraintDefinition(execution, each, false).slice('CHECK '.length) }]
        : [],
    )(objects, execution),
    ...eachNotNull(objects, execution, ownerOnly, (_, column) => ({
      check_clause: `${column} IS NOT NULL`,
    })),
  ],
});

/** The parent's side of a constraint, if it is a foreign key. */
function referenced({ session }: Execution, constraint: Constraint): Referenced | undefined {
  if (constraint.kind !== 'foreign key') return undefined;
  const { parentId, parentIndexId, parentColumns } = constraint.foreignKey;
  const table = session.catalog.table(parentId);
  const index = allIndexes(table).find(({ id }) => id === parentIndexId) as IndexDescriptor;
  return { table, index, columns: parentColumns };
}

defineStandardView('key_column_usage', {
  columns: `constraint_catalog constraint_schema constraint_name table_catalog table_schema
    table_name column_name ordinal_position:int4 position_in_unique_constraint:int4`,
  keys: { table_name: 3, constraint_name: 1 },
  records: eachConstraint(allPrivileges.column, (constraint, execution) => {
    if (constraint.kind === 'check') return [];
    const { table } = constraint;
    const parent = referenced(execution, constraint);
    return constrainedColumns(constraint).map((position, at) => ({
      ...naming(execution, 'table', table, table.name),
      column_name: table.columns[position].name,
      ordinal_position: at + 1,
      position_in_unique_constraint:
        parent && keyColumns(parent.index).indexOf(parent.columns[at]) + 1,
    }));
  }),
});

defineStandardView('constraint_column_usage', {
  columns: `table_catalog table_schema table_name column_name constraint_catalog constraint_schema
    constraint_name`,
  keys: { table_name: 3, constraint_name: 1 },
  records: eachConstraint(ownerOnly, (constraint, execution) => {
    const parent = referenced(execution, constraint);
    const { table } = parent ?? constraint;
    return (parent?.columns ?? constrainedColumns(constraint)).map((position) => ({
      ...naming(execution, 'table', table, table.name),
      column_name: table.columns[position].name,
    }));
  }),
});

defineStandardView('referential_constraints', {
  columns: `constraint_catalog constraint_schema constraint_name unique_constraint_catalog
    unique_constraint_schema unique_constraint_name match_option:varchar
    update_rule:varchar delete_rule:varchar`,
  records: eachConstraint(beyondReading, (constraint, execution) => {
    const parent = referenced(execution, constraint);
    if (!parent || constraint.kind !== 'foreign key') return [];
    const { matchFull, onUpdate, onDelete } = constraint.foreignKey;
    const { table, index } = parent;
    return [
      {
        ...(index.constraint && naming(execution, 'unique_constraint', table, index.name)),
        match_option: matchFull ? 'FULL' : 'NONE',
        update_rule: onUpdate.toUpperCase(),
        delete_rule: onDelete.toUpperCase(),
      },
    ];
  }),
});

defineStandardView('triggers', {
  columns: `trigger_catalog trigger_schema trigger_name event_manipulation:varchar
    event_object_catalog event_object_schema event_object_table action_order:int4
    action_condition:varchar action_statement:varchar action_orientation:varchar
    action_timing:varchar action_reference_old_table action_reference_new_table
    action_reference_old_row action_reference_new_row created:timestamptz`,
});
