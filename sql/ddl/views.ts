import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { newOwnership } from '../access/new-objects.ts';
import { writableColumns } from '../binder/view-target.ts';
import type { ViewBody } from '../binder/views.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { ViewColumn, ViewDescriptor } from '../catalog/descriptors.ts';
import { temporarySchemaAlias } from '../catalog/catalog-editor.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { formatType } from '../types/registry.ts';
import { requireStorable } from './columns.ts';
import type { ViewOptions } from './definitions.ts';
import { lockEntry, notice, wrongKind } from './lookup.ts';
import { claimRelationName, creationSchema } from './names.ts';
import { isTemporary } from './temporary.ts';

export interface ViewDefinition {
  readonly name: QualifiedName;
  readonly columnNames: readonly string[];
  readonly replace: boolean;
  readonly options: ViewOptions;
  /** Binds the query and locks what it reads. */
  bind(): Task<ViewBody>;
}

export function* createView(session: Session, definition: ViewDefinition): Task<void> {
  const { catalog } = session;
  const body = yield* definition.bind();
  const columns = namedColumns(body.columns, definition.columnNames);
  const schema = yield* creationSchema(session, placeOf(session, definition.name, body));
  const { name } = definition.name;
  const place = { schema: schema.name, name };
  const old = definition.replace && (yield* lockEntry(session, place, LockMode.accessExclusive));
  if (old) {
    if (old.kind !== 'view') throw wrongKind(name, 'view');
    session.checkNotInUse(old, 'CREATE OR REPLACE VIEW');
    storeView(session, {
      ...old,
      ...body,
      ...definition.options,
      columns: replaceColumns(old, columns),
    });
    return;
  }
  yield* claimRelationName(session, schema.id, name);
  const id = yield* session.server.catalogs.ids.allocate();
  yield* lockTable(session, id, LockMode.accessExclusive);
  storeView(session, {
    kind: 'view',
    id,
    schemaId: schema.id,
    name,
    ...newOwnership(catalog, 'table', session.rights.id, schema.id),
    ...body,
    ...definition.options,
    columns,
  });
}

export function storeView(session: Session, view: ViewDescriptor): void {
  session.catalog.put(session.transaction, view);
  if (!view.checkOption || writableColumns(session, view)?.includes(true)) return;
  throw new SqlError(
    '0A000',
    'WITH CHECK OPTION is supported only on automatically updatable views',
  );
}

/** A view of a temporary relation is temporary itself. */
function placeOf(session: Session, name: QualifiedName, { uses }: ViewBody): QualifiedName {
  const used = uses.flatMap(({ id }) => session.catalog.findById(id) ?? []);
  if (name.schema === temporarySchemaAlias || !used.some((entry) => isTemporary(session, entry))) {
    return name;
  }
  notice(session, `view "${name.name}" will be a temporary view`);
  if (name.schema === undefined) return { ...name, schema: temporarySchemaAlias };
  throw new SqlError('42P16', 'cannot create temporary relation in non-temporary schema');
}

function namedColumns(own: readonly ViewColumn[], names: readonly string[]): ViewColumn[] {
  if (names.length > own.length) {
    throw new SqlError('42601', 'CREATE VIEW specifies more column names than columns');
  }
  const seen = new Set<string>();
  return own.map((column, at) => {
    const name = names[at] ?? column.name;
    if (seen.has(name)) throw new SqlError('42701', `column "${name}" specified more than once`);
    seen.add(name);
    requireStorable(name, column.type);
    return { ...column, name };
  });
}

/** Other views rely on the old columns, so new ones can only be added after them. */
function replaceColumns(old: ViewDescriptor, columns: readonly ViewColumn[]): ViewColumn[] {
  if (columns.length < old.columns.length) {
    throw new SqlError('42P16', 'cannot drop columns from view');
  }
  old.columns.forEach(({ name, type, modifier }, at) => {
    const column = columns[at];
    if (column.name !== name) {
      throw new SqlError(
        '42P16',
        `cannot change name of view column "${name}" to "${column.name}"`,
        {
          hint: 'Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.',
        },
      );
    }
    if (column.type !== type || column.modifier !== modifier) {
      const change = `from ${formatType(type, modifier)} to ${formatType(column.type, column.modifier)}`;
      throw new SqlError('42P16', `cannot change data type of view column "${name}" ${change}`);
    }
  });
  return columns.map((column, at) => ({ ...old.columns[at], ...column }));
}
