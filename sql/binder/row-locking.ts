/** FOR UPDATE and its weaker kin. */
import type { LockingClause, Node, SelectStmt } from '@pgsql/types';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { Privilege } from '../access/privileges.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { LockedScan, Recheck, Relation, Scan } from './relation.ts';
import type { Scope } from './scope.ts';
import { bodies } from './syntax.ts';

const strengths = {
  LCS_NONE: { mode: RowLockMode.keyShare, syntax: '' },
  LCS_FORKEYSHARE: { mode: RowLockMode.keyShare, syntax: 'FOR KEY SHARE' },
  LCS_FORSHARE: { mode: RowLockMode.share, syntax: 'FOR SHARE' },
  LCS_FORNOKEYUPDATE: { mode: RowLockMode.noKeyUpdate, syntax: 'FOR NO KEY UPDATE' },
  LCS_FORUPDATE: { mode: RowLockMode.update, syntax: 'FOR UPDATE' },
} as const;

function strengthOf(clause: LockingClause): { mode: RowLockMode; syntax: string } {
  return strengths[clause.strength ?? 'LCS_NONE'];
}

export function lockingClausesFor(select: SelectStmt, name: string): LockingClause[] {
  return bodies(select.lockingClause, 'LockingClause').filter(
    ({ lockedRels }) =>
      !lockedRels || bodies(lockedRels, 'RangeVar').some((range) => range.relname === name),
  );
}

/**
 * The subquery with the outer query's locking clauses as its own. That is right only where LIMIT or
 * OFFSET keeps the outer conditions out: any other would lock rows that those conditions drop.
 */
export function withLocking(
  subquery: Node | undefined,
  clauses: readonly LockingClause[],
): Node | undefined {
  if (clauses.length === 0 || !subquery || !('SelectStmt' in subquery)) return undefined;
  const select = subquery.SelectStmt;
  if (!select.limitCount && !select.limitOffset) return undefined;
  const added = clauses.map((clause) => ({ LockingClause: { ...clause, lockedRels: undefined } }));
  return { SelectStmt: { ...select, lockingClause: [...(select.lockingClause ?? []), ...added] } };
}

/**
 * The table under a view or subquery that only picks its rows and columns, and the conditions that
 * pick them. A computed column rules it out, since that would not follow a row's newest version.
 */
export function pickedFrom(picked: Relation): { scan: Scan; rechecks: Recheck[] } | undefined {
  const rechecks: Recheck[] = [];
  for (let relation = picked; ; relation = relation.input) {
    if (relation.kind === 'scan') return { scan: relation, rechecks };
    if (relation.kind === 'filter') rechecks.unshift({ condition: relation.condition });
    else if (relation.kind === 'extend') {
      if (relation.columns.some(({ expression }) => expression.kind !== 'constant'))
        return undefined;
    } else if (relation.kind !== 'sort') return undefined;
  }
}

/** Rows can be locked only while each result row still stands for stored rows. */
export function refuseLocking(select: SelectStmt, construct: string): void {
  const [clause] = bodies(select.lockingClause, 'LockingClause');
  if (!clause) return;
  throw new SqlError('0A000', `${strengthOf(clause).syntax} is not allowed with ${construct}`);
}

export function bindLockedScans(select: SelectStmt, { sources, statement }: Scope): LockedScan[] {
  for (const clause of bodies(select.lockingClause, 'LockingClause')) {
    for (const { relname, location } of bodies(clause.lockedRels, 'RangeVar')) {
      const source = sources.find(({ name }) => name === relname);
      const { syntax } = strengthOf(clause);
      if (source?.kind === 'other') throw unsupported(`${syntax} of "${relname}"`, location);
      if (source) continue;
      const message = `relation "${relname}" in ${syntax} clause not found in FROM clause`;
      throw new SqlError('42P01', message, { location });
    }
  }
  return sources.flatMap(({ name, kind, nullable, locksItself, ...source }): LockedScan[] => {
    const scan = source.scan ?? source.scanBeneath;
    const clauses = lockingClausesFor(select, name);
    if (clauses.length === 0 || kind === 'other') return [];
    const { mode, syntax } = clauses.map(strengthOf).reduce((a, b) => (b.mode > a.mode ? b : a));
    if (locksItself && !nullable) return [];
    if (!scan) throw unsupported(`${syntax} of a view or subquery that joins or computes`);
    if (nullable) {
      throw new SqlError(
        '0A000',
        `${syntax} cannot be applied to the nullable side of an outer join`,
      );
    }
    statement.needs.use(scan, Privilege.update);
    statement.writes ??= `SELECT ${syntax}`;
    const policies = clauses.map((clause) => clause.waitPolicy);
    if (policies.includes('LockWaitError')) return [{ scan, mode, policy: 'nowait' }];
    return [{ scan, mode, policy: policies.includes('LockWaitSkip') ? 'skip' : 'wait' }];
  });
}
