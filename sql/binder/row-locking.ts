/** FOR UPDATE and its weaker kin. */
import type { LockingClause, Node, SelectStmt } from '@pgsql/types';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { Privilege } from '../access/privileges.ts';
import { SqlError } from '../errors.ts';
import { isVolatile } from './expression-tools.ts';
import type { LockedScan, Scan } from './relation.ts';
import type { Query, Source } from './scope.ts';
import type { StatementContext } from './statement-context.ts';
import { bodies } from './syntax.ts';

/** A query's own clause, or one that has been handed down to it. */
export type Locking = LockingClause & { readonly throughView?: boolean };

/** Something in FROM that a locking clause applies to. */
export interface RowMark {
  readonly name: string;
  readonly isTable?: boolean;
  /** The tables that the query is to lock on its behalf. */
  readonly targets: readonly LockedScan[];
  /** For a subquery that takes its locks itself, the clause by which it does. */
  readonly lockedWithin?: string;
}

const strengths = {
  LCS_NONE: { mode: RowLockMode.keyShare, syntax: '' },
  LCS_FORKEYSHARE: { mode: RowLockMode.keyShare, syntax: 'FOR KEY SHARE' },
  LCS_FORSHARE: { mode: RowLockMode.share, syntax: 'FOR SHARE' },
  LCS_FORNOKEYUPDATE: { mode: RowLockMode.noKeyUpdate, syntax: 'FOR NO KEY UPDATE' },
  LCS_FORUPDATE: { mode: RowLockMode.update, syntax: 'FOR UPDATE' },
} as const;

function strongest(clauses: readonly Locking[]): { mode: RowLockMode; syntax: string } {
  return clauses
    .map(({ strength = 'LCS_NONE' }): { mode: RowLockMode; syntax: string } => strengths[strength])
    .reduce((one, other) => (other.mode > one.mode ? other : one));
}

export function lockingClausesFor(select: SelectStmt, name: string): Locking[] {
  return bodies(select.lockingClause, 'LockingClause').filter(
    ({ lockedRels }) =>
      !lockedRels || bodies(lockedRels, 'RangeVar').some((range) => range.relname === name),
  );
}

export function markTable(
  name: string,
  scan: Scan,
  clauses: readonly Locking[],
  statement: StatementContext,
): RowMark[] {
  if (clauses.length === 0) return [];
  if (scan.table.materialized) {
    throw new SqlError('42809', `cannot lock rows in materialized view "${scan.table.name}"`);
  }
  const { mode, syntax } = strongest(clauses);
  statement.needs.use(scan, Privilege.update);
  statement.writes ??= `SELECT ${syntax}`;
  const policies = clauses.map((clause) => clause.waitPolicy);
  const unlessNowait = policies.includes('LockWaitSkip') ? 'skip' : 'wait';
  const policy = policies.includes('LockWaitError') ? 'nowait' : unlessNowait;
  return [{ name, isTable: true, targets: [{ scan, mode, syntax, policy }] }];
}

/**
 * Binds a view or subquery as if `clauses` were its own. Where PostgreSQL would merge it into the
 * outer query, that takes the locks over, so that rows which it drops are not locked.
 */
export function markSubquery(
  name: string,
  node: Node | undefined,
  clauses: readonly Locking[],
  bind: (node: Node | undefined) => Query,
  statement: StatementContext,
): { query: Query; marks: RowMark[] } {
  if (clauses.length === 0) return { query: bind(node), marks: [] };
  const [select] = bodies(node && [node], 'SelectStmt');
  // PostgreSQL refuses to lock a set operation only if it is written in the statement.
  if (!select || select.valuesLists || (select.larg && clauses[0].throughView)) {
    return { query: bind(node), marks: [{ name, targets: [] }] };
  }
  const added = clauses.map((clause) => ({ LockingClause: { ...clause, lockedRels: undefined } }));
  const locking = { ...select, lockingClause: [...(select.lockingClause ?? []), ...added] };
  // The copy is new at each binding, so it must not add to the budget each time.
  statement.visitQuery(locking);
  const query = bind({ SelectStmt: locking });
  const { relation, columns } = query;
  const isPlain =
    !select.lockingClause &&
    !select.sortClause &&
    !columns.some(({ expression }) => isVolatile(expression));
  if (relation.kind === 'lock' && isPlain) {
    const { input, targets } = relation;
    return { query: { ...query, relation: input }, marks: [{ name, targets }] };
  }
  const lockedWithin = select.fromClause && strongest(clauses).syntax;
  return { query, marks: [{ name, targets: [], lockedWithin }] };
}

export function lockOnNullableSide(syntax: string): SqlError {
  const message = `${syntax} cannot be applied to the nullable side of an outer join`;
  return new SqlError('0A000', message);
}

/** The words of the query's first locking clause. */
export function lockingSyntax(select: SelectStmt): string | undefined {
  const [clause] = bodies(select.lockingClause, 'LockingClause');
  return clause && strongest([clause]).syntax;
}

/** Rows can be locked only while each result row still stands for stored rows. */
export function refuseLocking(select: SelectStmt, construct: string): void {
  const syntax = lockingSyntax(select);
  if (syntax) throw new SqlError('0A000', `${syntax} is not allowed with ${construct}`);
}

/** In PostgreSQL's order: as the clauses name them, the query's own tables first. */
export function lockedScans(
  select: SelectStmt,
  { marks, sources }: { marks: readonly RowMark[]; sources: readonly Source[] },
): LockedScan[] {
  const named = bodies(select.lockingClause, 'LockingClause').flatMap((clause) => {
    if (!clause.lockedRels) return marks;
    const { syntax } = strongest([clause]);
    return bodies(clause.lockedRels, 'RangeVar').flatMap(({ schemaname, relname, location }) => {
      if (schemaname !== undefined) {
        const message = `${syntax} must specify unqualified relation names`;
        throw new SqlError('42601', message, { location });
      }
      const found = marks.filter(({ name }) => name === relname);
      if (found.length > 0) return found;
      if (sources.some(({ name }) => name === relname)) {
        throw new SqlError('0A000', `${syntax} cannot be applied to "${relname}"`, { location });
      }
      const message = `relation "${relname}" in ${syntax} clause not found in FROM clause`;
      throw new SqlError('42P01', message, { location });
    });
  });
  return [...new Set([...named.filter(({ isTable }) => isTable), ...named])].flatMap(
    ({ targets }) => targets,
  );
}
