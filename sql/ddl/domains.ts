/** CREATE DOMAIN and ALTER DOMAIN. What they share with other types is in `user-types.ts`. */
import type { Key } from '../../engine/bytes.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireOwner } from '../access/checks.ts';
import { newOwnership } from '../access/new-objects.ts';
import { hasBuiltInEffects } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import { requireImmediate } from '../binder/table-expression.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { CheckDescriptor, DomainDescriptor } from '../catalog/descriptors.ts';
import { passes } from '../catalog/domains.ts';
import type { SchemaMember } from '../catalog/entries.ts';
import { usageLock } from '../catalog/object-locks.ts';
import { arrayOidOffset } from '../catalog/own-types.ts';
import { SqlError, unsupported } from '../errors.ts';
import { Execution } from '../executor/execution.ts';
import type { Session } from '../session/session.ts';
import { lockObject, lockTable } from '../session/table-locks.ts';
import { scanRows } from '../storage/rebuild.ts';
import type { Row, Value } from '../types/type.ts';
import type { ColumnType, DefaultExpression } from './definitions.ts';
import { notice } from './lookup.ts';
import { chooseConstraintName } from './names.ts';
import { inFiringOrder } from './table-change.ts';
import { claimTypeName, lockType, missingType } from './user-types.ts';

export interface DomainCheck {
  readonly name?: string;
  readonly condition: (base: ColumnType) => Expression;
}

export interface DomainDefinition extends ColumnType {
  readonly name: QualifiedName;
  readonly notNull: boolean;
  readonly default?: DefaultExpression;
  readonly checks: readonly DomainCheck[];
}

export function* createDomain(session: Session, definition: DomainDefinition): Task<void> {
  const { catalog } = session;
  const { type, modifier, collation, domainId, notNull } = definition;
  if ('PX'.includes((type.element ?? type).category)) {
    throw new SqlError('42804', `"${type.displayName}" is not a valid base type for a domain`);
  }
  const schemaId = yield* claimTypeName(session, definition.name);
  const base = { name: definition.name.name, type, modifier, collation, domainId };
  let domain: DomainDescriptor = {
    kind: 'domain',
    id: yield* session.server.catalogs.ids.allocate(),
    schemaId,
    ...base,
    ...newOwnership(catalog, 'enum', session.rights.id, schemaId),
    notNull,
    default: definition.default?.(base) ?? catalog.findDomain(domainId ?? 0)?.default,
    checks: [],
  };
  for (const check of definition.checks)
    domain = withCheck(domain, bindCheck(session, domain, check));
  catalog.put(session.transaction, domain);
}

function bindCheck(
  session: Session,
  domain: DomainDescriptor,
  check: DomainCheck,
): CheckDescriptor {
  const isTaken = (name: string): boolean => domain.checks.some((other) => other.name === name);
  const name = check.name ?? chooseConstraintName(session, domain, [], 'check', isTaken);
  if (isTaken(name)) throw new SqlError('42710', `${describe(domain, name, 'for')} already exists`);
  const condition = check.condition(domain);
  if (hasBuiltInEffects(condition)) throw unsupported("a volatile function in a domain's check");
  requireImmediate(session, condition);
  return { name, condition };
}

function withCheck(domain: DomainDescriptor, check: CheckDescriptor): DomainDescriptor {
  return { ...domain, checks: inFiringOrder([...domain.checks, check]) };
}

function describe(domain: DomainDescriptor, constraint: string, word: 'for' | 'of'): string {
  return `constraint "${constraint}" ${word} domain "${domain.name}"`;
}

export type DomainChange = (domain: DomainDescriptor) => Task<DomainDescriptor> | DomainDescriptor;

/** The lock keeps new columns of the domain from being made meanwhile. */
export function* alterDomain(
  session: Session,
  name: QualifiedName,
  change: DomainChange,
): Task<void> {
  const domain = yield* lockType(session, name, LockMode.accessExclusive, requireOwner);
  if (!domain) throw missingType(session, name);
  if (domain.kind !== 'domain') throw new SqlError('42809', `${domain.name} is not a domain`);
  const changed = change(domain);
  session.catalog.put(session.transaction, 'kind' in changed ? changed : yield* changed);
}

export function* addDomainCheck(
  session: Session,
  domain: DomainDescriptor,
  definition: DomainCheck,
): Task<DomainDescriptor> {
  const check = bindCheck(session, domain, definition);
  const problem = ['23514', 'contains values that violate the new constraint'] as const;
  yield* verifyColumns(session, domain.id, problem, (run, value) => passes(run, check, value));
  return withCheck(domain, check);
}

export function* forbidNulls(session: Session, domain: DomainDescriptor): Task<DomainDescriptor> {
  const problem = ['23502', 'contains null values'] as const;
  if (!domain.notNull)
    yield* verifyColumns(session, domain.id, problem, (_, value) => value !== null);
  return { ...domain, notNull: true };
}

export function requireDomainCheck(domain: DomainDescriptor, name: string): CheckDescriptor {
  const check = domain.checks.find((each) => each.name === name);
  if (check) return check;
  throw new SqlError('42704', `${describe(domain, name, 'of')} does not exist`);
}

export function withoutDomainCheck(
  session: Session,
  domain: DomainDescriptor,
  name: string,
  ifExists: boolean,
): DomainDescriptor {
  const checks = domain.checks.filter((check) => check.name !== name);
  if (!ifExists) requireDomainCheck(domain, name);
  else if (checks.length === domain.checks.length) {
    notice(session, `${describe(domain, name, 'of')} does not exist, skipping`);
  }
  return { ...domain, checks };
}

export function withChangedCheck(
  domain: DomainDescriptor,
  name: string,
  fields: Pick<Partial<CheckDescriptor>, 'name' | 'comment'>,
): DomainDescriptor {
  const old = requireDomainCheck(domain, name);
  if (fields.name !== undefined && domain.checks.some((check) => check.name === fields.name)) {
    throw new SqlError('42710', `${describe(domain, fields.name, 'for')} already exists`);
  }
  const others = domain.checks.filter((check) => check !== old);
  return withCheck({ ...domain, checks: others }, { ...old, ...fields });
}

/** Every column of the domain, or of one built on it. Their tables stay locked against writers. */
function* verifyColumns(
  session: Session,
  domainId: number,
  [code, problem]: readonly [string, string],
  accepts: (execution: Execution, value: Value) => boolean,
): Task<void> {
  const { catalog } = session;
  for (const user of catalog.mentioning<SchemaMember>(domainId)) {
    const holders =
      user.kind === 'table' ? user.columns.filter((column) => !column.dropped) : [user];
    if (holders.some((each) => 'domainId' in each && each.domainId === domainId + arrayOidOffset)) {
      const message = `cannot alter type "${catalog.findDomain(domainId)?.name}" because "${user.name}" uses an array of it`;
      throw new SqlError('0A000', message);
    }
    if (user.kind === 'domain' && user.domainId === domainId) {
      yield* lockObject(session, usageLock(user.id), LockMode.accessExclusive);
      yield* verifyColumns(session, user.id, [code, problem], accepts);
    }
    if (user.kind !== 'table') continue;
    yield* lockTable(session, user.id, LockMode.share);
    const table = catalog.findTable(user.id);
    if (!table) continue;
    const positions = table.columns.flatMap((column, at) =>
      column.domainId === domainId ? at : [],
    );
    const execution = new Execution(session, session.transaction, []);
    const verify = function* (_: Key[], rows: Row[]): Task<void> {
      const failed = positions.find((at) => rows.some((row) => !accepts(execution, row[at])));
      if (failed === undefined) return;
      const column = table.columns[failed].name;
      const fields = { schema: catalog.schema(table.schemaId).name, table: table.name, column };
      throw new SqlError(code, `column "${column}" of table "${table.name}" ${problem}`, fields);
    };
    if (positions.length > 0) yield* scanRows(execution, table, verify, new Set(positions));
    yield* execution.finish();
  }
}
