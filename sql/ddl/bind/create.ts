/** CREATE TABLE, SEQUENCE and SCHEMA. */
import type {
  CreateSchemaStmt,
  CreateSeqStmt,
  CreateStmt,
  IntoClause,
  Node,
  OnCommitAction,
  SelectStmt,
  TableLikeClause,
} from '@pgsql/types';
import { intoClauseOf } from '../../binder/bind-statement.ts';
import { bodies, names, qualifiedName, rejectUnknown } from '../../binder/syntax.ts';
import { temporarySchemaAlias } from '../../catalog/catalog-editor.ts';
import type { QualifiedName } from '../../catalog/catalog.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import { compileQuery } from '../../session/compiled-query.ts';
import { openQuery } from '../../session/open-query.ts';
import type { Session } from '../../session/session.ts';
import { createTable, createTableAs, type TableFromQuery } from '../create-table.ts';
import type {
  ColumnDefinition,
  ConstraintDefinition,
  LikeDefinition,
  Likeness,
  TableDefinition,
} from '../definitions.ts';
import { createSchema } from '../schemas.ts';
import { createSequence } from '../sequences.ts';
import { bindColumn } from './columns.ts';
import { command, newRelationName } from './command.ts';
import { bindConstraint } from './constraints.ts';
import { bindRole, bindSequenceOptions, requireTablespace } from './options.ts';
import { bindStorageParameters } from './storage-parameters.ts';

export function bindCreateTable(node: CreateStmt, session: Session): Command {
  if (node.partspec || node.partbound) throw unsupported('table partitioning');
  if (node.inhRelations) throw unsupported('table inheritance');
  const storage = ['options', 'oncommit', 'tablespacename', 'accessMethod'];
  rejectUnknown(node, ['relation', 'tableElts', 'if_not_exists', ...storage], 'CREATE TABLE');
  const name = newRelationName(node.relation);
  const onCommit = bindOnCommit(node.oncommit, name);
  const parameters = bindStorage({ ...node, tableSpaceName: node.tablespacename });

  const columns: (ColumnDefinition | LikeDefinition)[] = [];
  const constraints: ConstraintDefinition[] = [];
  for (const element of node.tableElts ?? []) {
    if ('ColumnDef' in element) {
      const bound = bindColumn(session, element.ColumnDef, name.name);
      columns.push(bound.column);
      constraints.push(...bound.constraints);
    } else if ('Constraint' in element) {
      constraints.push(bindConstraint(session, element.Constraint));
    } else columns.push(bindLike(bodies([element], 'TableLikeClause')[0]));
  }
  const definition = {
    name,
    ifNotExists: node.if_not_exists ?? false,
    columns,
    constraints,
    onCommit,
    parameters,
  };
  return command('CREATE TABLE', () => createTable(session, definition));
}

/** The parser's bit for each option of LIKE that has an effect here. */
const likenessBits: Readonly<Record<Likeness, number>> = {
  comments: 1,
  constraints: 4,
  defaults: 8,
  generated: 16,
  identity: 32,
  indexes: 64,
};

function bindLike({ relation = {}, options = 0 }: TableLikeClause): LikeDefinition {
  const all = Object.keys(likenessBits) as Likeness[];
  return {
    source: qualifiedName(relation),
    including: new Set(all.filter((one) => options & likenessBits[one])),
  };
}

function bindOnCommit(
  action: OnCommitAction | undefined,
  { schema }: QualifiedName,
): TableDefinition['onCommit'] {
  if (action !== 'ONCOMMIT_NOOP' && schema !== temporarySchemaAlias) {
    throw new SqlError('42P16', 'ON COMMIT can only be used on temporary tables');
  }
  if (action === 'ONCOMMIT_DROP') return 'drop';
  return action === 'ONCOMMIT_DELETE_ROWS' ? 'delete rows' : undefined;
}

export function bindStorage({
  options,
  tableSpaceName,
  accessMethod,
}: IntoClause): TableDefinition['parameters'] {
  if (accessMethod !== undefined && accessMethod !== 'heap') {
    throw new SqlError('42704', `access method "${accessMethod}" does not exist`);
  }
  requireTablespace(tableSpaceName);
  return bindStorageParameters(options, 'table');
}

export function bindCreateTableAs(
  into: IntoClause,
  query: Node,
  ifNotExists: boolean,
  session: Session,
  commandName = 'CREATE TABLE AS',
): Command {
  const storage = ['options', 'onCommit', 'tableSpaceName', 'accessMethod'];
  rejectUnknown(into, ['rel', 'colNames', 'skipData', ...storage], commandName);
  if (!('SelectStmt' in query)) throw unsupported('CREATE TABLE AS EXECUTE');
  const name = newRelationName(into.rel);
  bindStorage(into);
  const definition: TableFromQuery = {
    name,
    ifNotExists,
    onCommit: bindOnCommit(into.onCommit, name),
    columnNames: names(into.colNames),
    *open() {
      if (!into.skipData) return yield* openQuery(session, query);
      return { columns: (yield* compileQuery(session, query)).columns ?? [] };
    },
  };
  return command(commandName, () => createTableAs(session, definition));
}

/** Undefined for a SELECT without INTO. */
export function bindSelectInto(node: SelectStmt, session: Session): Command | undefined {
  const into = intoClauseOf(node);
  if (!into) return undefined;
  const query = { SelectStmt: withoutInto(node) };
  return bindCreateTableAs(into, query, false, session, 'SELECT INTO');
}

function withoutInto(select: SelectStmt): SelectStmt {
  const copy = { ...select };
  delete copy.intoClause;
  return select.larg ? { ...copy, larg: withoutInto(select.larg) } : copy;
}

export function bindCreateSequence(node: CreateSeqStmt, session: Session): Command {
  rejectUnknown(node, ['sequence', 'options', 'if_not_exists'], 'CREATE SEQUENCE');
  const name = newRelationName(node.sequence);
  const options = bindSequenceOptions(session, node.options, 'sequence');
  const ifNotExists = node.if_not_exists ?? false;
  return command('CREATE SEQUENCE', () => createSequence(session, name, options, ifNotExists));
}

export function bindCreateSchema(node: CreateSchemaStmt, session: Session): Command {
  if (node.schemaElts) throw unsupported('creating objects within CREATE SCHEMA');
  rejectUnknown(node, ['schemaname', 'authrole', 'if_not_exists'], 'CREATE SCHEMA');
  const owner = bindRole(session, node.authrole ?? {});
  const ifNotExists = node.if_not_exists ?? false;
  return command('CREATE SCHEMA', () =>
    createSchema(session, node.schemaname ?? owner.name, owner, ifNotExists),
  );
}
