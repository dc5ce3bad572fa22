/** The catalogs of constraints, dependencies and comments. */
import { referencedColumns } from '../binder/expression-tools.ts';
import {
  mentionedBy,
  mentionedByColumn,
  mentionedByIndex,
  mentionedIn,
} from '../catalog/dependencies.ts';
import type { ReferentialAction, ViewUse } from '../catalog/descriptors.ts';
import { ownTypeIdOf } from '../catalog/own-types.ts';
import type { Execution } from '../executor/execution.ts';
import { keyColumns } from '../storage/index-keys.ts';
import { SqlArray } from '../types/array-value.ts';
import { arrayOf } from '../types/registry.ts';
import { classIds } from './builtin-objects.ts';
import { ruleIdOf } from './class-catalogs.ts';
import { defineCatalogTable, type Fields } from './define.ts';
import type { Constraint, Objects } from './objects.ts';

const actionCodes: Readonly<Record<ReferentialAction, string>> = {
  'no action': 'a',
  restrict: 'r',
  cascade: 'c',
  'set null': 'n',
  'set default': 'd',
};

export function constrainedColumns(constraint: Constraint): readonly number[] {
  if (constraint.kind === 'check') return [...referencedColumns(constraint.check.condition)];
  return constraint.kind === 'foreign key'
    ? constraint.foreignKey.columns
    : keyColumns(constraint.index);
}

function columnNumbers(positions: readonly number[]): SqlArray | null {
  return positions.length > 0 ? SqlArray.of(positions.map((position) => position + 1)) : null;
}

function particulars(objects: Objects, constraint: Constraint): Fields {
  if (constraint.kind === 'check') {
    const conbin = objects.tree('check', constraint.id);
    return {
      convalidated: !constraint.check.notValid,
      connoinherit: constraint.check.noInherit ?? false,
      conbin,
    };
  }
  if (constraint.kind !== 'foreign key') {
    const { id, deferral } = constraint.index;
    return {
      conindid: id,
      condeferrable: deferral !== undefined,
      condeferred: deferral === 'deferred',
    };
  }
  const key = constraint.foreignKey;
  return {
    condeferrable: key.deferrable,
    condeferred: key.initiallyDeferred,
    convalidated: !key.notValid,
    conindid: key.parentIndexId,
    confrelid: key.parentId,
    confupdtype: actionCodes[key.onUpdate],
    confdeltype: actionCodes[key.onDelete],
    confmatchtype: key.matchFull ? 'f' : 's',
    confdelsetcols: columnNumbers(key.setOnDelete ?? []),
    confkey: columnNumbers(key.parentColumns),
  };
}

function tableConstraints(objects: Objects): Fields[] {
  return [...objects.constraints.values()].map((constraint) => ({
    oid: constraint.id,
    conname: constraint.name,
    connamespace: constraint.table.schemaId,
    contype: constraint.kind === 'exclusion' ? 'x' : constraint.kind[0],
    conrelid: constraint.table.id,
    connoinherit: true,
    conkey: columnNumbers(constrainedColumns(constraint)),
    ...particulars(objects, constraint),
  }));
}

function domainConstraints(objects: Objects): Fields[] {
  return [...objects.domainChecks].map(([oid, { domain, check }]) => ({
    oid,
    conname: check.name,
    connamespace: domain.schemaId,
    contype: 'c',
    contypid: domain.id,
    conbin: objects.tree('check', oid),
  }));
}

defineCatalogTable('pg_constraint', classIds.constraint, {
  columns: `oid:oid conname connamespace:oid contype:char condeferrable:bool condeferred:bool
    convalidated:bool conrelid:oid contypid:oid conindid:oid conparentid:oid confrelid:oid
    confupdtype:char confdeltype:char confmatchtype:char conislocal:bool coninhcount:int4
    connoinherit:bool conkey:_int2 confkey:_int2 conpfeqop:_oid conppeqop:_oid
    conffeqop:_oid confdelsetcols:_int2 conexclop:_oid conbin:pg_node_tree`,
  keys: { oid: 1, conname: 1, conrelid: 3, confrelid: 2, conindid: 1 },
  records: (objects) =>
    [...tableConstraints(objects), ...domainConstraints(objects)].map((record) => ({
      convalidated: true,
      confupdtype: ' ',
      confdeltype: ' ',
      confmatchtype: ' ',
      conislocal: true,
      ...record,
    })),
});

/** An object as `pg_depend` and `pg_description` name it: its catalog, its oid and its column. */
type Address = readonly [classId: number, id: number, columnNumber?: number];

/** `pg_dump` orders its output by these. */
function dependencies(objects: Objects, { session, format }: Execution): Fields[] {
  const records: Fields[] = [];
  const link = (from: Address, to: Address, deptype: 'n' | 'a' | 'i' = 'n'): void => {
    const [[classid, objid, objsubid], [refclassid, refobjid, refobjsubid]] = [from, to];
    records.push({ classid, objid, objsubid, refclassid, refobjid, refobjsubid, deptype });
  };
  const relation = (id: number, position = -1): Address => [classIds.relation, id, position + 1];
  const mentions = (from: Address, ids: readonly number[]): void => {
    for (const id of new Set(ids)) {
      if (session.catalog.findFunction(id)) link(from, [classIds.function, id]);
      else link(from, session.catalog.findTypeById(id) ? [classIds.type, id] : relation(id));
    }
  };
  const constraintOfIndex = new Map<number, Address>();
  for (const constraint of objects.constraints.values()) {
    const own: Address = [classIds.constraint, constraint.id];
    const positions = constrainedColumns(constraint);
    for (const at of positions.length > 0 ? positions : [-1])
      link(own, relation(constraint.table.id, at), 'a');
    if (constraint.kind === 'check') mentions(own, mentionedIn(constraint.check.condition));
    else if (constraint.kind !== 'foreign key') constraintOfIndex.set(constraint.index.id, own);
    else {
      const { parentId, parentColumns, parentIndexId } = constraint.foreignKey;
      for (const at of parentColumns) link(own, relation(parentId, at));
      link(own, relation(parentIndexId));
    }
  }
  for (const { table, index } of objects.indexes) {
    const owner = constraintOfIndex.get(index.id);
    if (owner) link(relation(index.id), owner, 'i');
    else
      for (const at of new Set(keyColumns(index)))
        link(relation(index.id), relation(table.id, at), 'a');
    mentions(relation(index.id), mentionedByIndex(index));
  }
  for (const { id, table, position, expression } of objects.defaults) {
    link(
      [classIds.default, id],
      relation(table.id, position),
      table.columns[position].generated ? 'i' : 'a',
    );
    mentions([classIds.default, id], mentionedIn(expression));
  }
  for (const { id, columns } of objects.tables) {
    for (const [at, column] of columns.entries())
      mentions(relation(id, at), mentionedByColumn(column));
  }
  for (const { id, owner } of objects.sequences) {
    if (!owner) continue;
    const { identity } = session.catalog.table(owner.tableId).columns[owner.column];
    link(relation(id), relation(owner.tableId, owner.column), identity ? 'i' : 'a');
  }
  const reads = (from: Address, uses: readonly ViewUse[]): void => {
    for (const { id, columns } of uses) {
      const constraint = constraintOfIndex.get(id);
      if (constraint) link(from, constraint);
      else if (columns.length === 0) mentions(from, [id]);
      for (const at of columns) link(from, relation(id, at));
    }
  };
  for (const view of objects.queries) {
    const rule: Address = [classIds.rule, ruleIdOf(objects, view.id)];
    link(rule, relation(view.id), 'i');
    reads(rule, view.uses);
  }
  for (const own of objects.functions) {
    const address: Address = [classIds.function, own.id];
    link(address, [classIds.schema, own.schemaId]);
    mentions(
      address,
      mentionedBy({ ...own, uses: [] }).filter((id) => !session.catalog.role(id)),
    );
    reads(address, own.uses);
  }
  for (const { id, schemaId } of [...objects.tables, ...objects.sequences, ...objects.views]) {
    link(relation(id), [classIds.schema, schemaId]);
  }
  for (const domain of objects.domains) {
    link([classIds.type, domain.id], [classIds.schema, domain.schemaId]);
    mentions(
      [classIds.type, domain.id],
      mentionedBy({ ...domain, checks: [] }).filter((id) => !session.catalog.role(id)),
    );
  }
  for (const [id, { domain, check }] of objects.domainChecks) {
    link([classIds.constraint, id], [classIds.type, domain.id], 'a');
    mentions([classIds.constraint, id], mentionedIn(check.condition));
  }
  for (const { id, fields } of objects.composites) {
    link(relation(id), [classIds.type, id], 'i');
    for (const [at, { type }] of fields.entries())
      mentions(relation(id, at), [ownTypeIdOf(type) ?? []].flat());
  }
  for (const { id, schemaId } of [...objects.enums, ...objects.composites]) {
    const type = format.types?.byOid(id);
    link([classIds.type, id], [classIds.schema, schemaId]);
    if (type) link([classIds.type, arrayOf(type).oid], [classIds.type, id], 'i');
  }
  return records;
}

defineCatalogTable('pg_depend', 2608, {
  columns: `classid:oid objid:oid objsubid:int4 refclassid:oid refobjid:oid refobjsubid:int4
    deptype:char`,
  keys: { objid: 2, refobjid: 5 },
  typicalRows: 5000,
  records: dependencies,
});

function descriptions(objects: Objects): Fields[] {
  const records: Fields[] = [];
  const add = (classoid: number, objoid: number, description?: string, objsubid = 0): void => {
    if (description !== undefined) records.push({ objoid, classoid, objsubid, description });
  };
  const indexes = objects.indexes.map(({ index }) => index);
  for (const { id, comment } of objects.schemas) add(classIds.schema, id, comment);
  for (const { id, comment } of [...objects.enums, ...objects.domains, ...objects.composites])
    add(classIds.type, id, comment);
  for (const { id, fields } of objects.composites)
    for (const [at, { comment }] of fields.entries()) add(classIds.relation, id, comment, at + 1);
  for (const { id, comment } of objects.functions) add(classIds.function, id, comment);
  for (const [id, { check }] of objects.domainChecks) add(classIds.constraint, id, check.comment);
  for (const { id, comment } of objects.constraints.values()) add(classIds.constraint, id, comment);
  for (const { id, comment } of [...indexes, ...objects.sequences])
    add(classIds.relation, id, comment);
  for (const { id, comment, columns } of [...objects.tables, ...objects.views]) {
    add(classIds.relation, id, comment);
    for (const [at, column] of columns.entries()) {
      if (!('dropped' in column && column.dropped))
        add(classIds.relation, id, column.comment, at + 1);
    }
  }
  return records;
}

defineCatalogTable('pg_description', 2609, {
  columns: 'objoid:oid classoid:oid objsubid:int4 description:text',
  keys: { objoid: 2 },
  records: descriptions,
});
